package standin

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nodbot/bot/agent"
)

// step is one thing that was asked for.
type step struct {
	tool      string
	arguments map[string]any
	result    *agent.Message
}

func (s step) text(name string) string { text, _ := s.arguments[name].(string); return text }

func (s step) paths() []string {
	if s.tool == "fs_move" {
		return []string{s.text("source"), s.text("destination")}
	}
	return []string{s.text("path")}
}

func (s step) overlaps(other step) bool {
	folder := func(p string) string { return strings.TrimSuffix(path.Clean("/"+p), "/") + "/" }
	for _, a := range s.paths() {
		for _, b := range other.paths() {
			if strings.HasPrefix(folder(a), folder(b)) || strings.HasPrefix(folder(b), folder(a)) {
				return true
			}
		}
	}
	return false
}

const (
	quoted   = "\"[^\"]*\"|“[^”]*”|‘[^’]*’|`[^`]*`|\\B'[^']*'\\B"
	courtesy = `(?:(?:please|now|also|hi|hey|(?:can|could|would) you)[,\s]+)*`
	verbs    = `write|save|put|create|make|read|show|open|cat|list|search|find|grep|replace|change|rename|move|delete|remove`
)

// notNames are words that stand where a path would, and are none.
var notNames = []string{"it", "file", "files", "folder", "directory", "all", "everything"}

// grammar is tried in order. <name> is a path, {name} is any text, and each
// fills the argument of that name.
var grammar = []struct{ tool, pattern string }{
	{"fs_list", `(?:list|ls|show(?: me)?)(?: all)?(?: the| my)?(?: files| folder| everything)?(?: here)?`},
	{"fs_list", `(?:what|which) files (?:are there|are here|do (?:we|you|i) have)|what(?:['’]s| is) (?:here|in the folder)`},
	{"fs_list", `(?:(?:list|show(?: me)?)(?: all)?(?: the)? files (?:in|under)|list|ls) <path>`},
	{"fs_read", `(?:read|show(?: me)?|open|cat|what(?:['’]s| is) in)(?: the contents? of)? <path>`},
	{"fs_search", `(?:search|grep)(?: the| all)?(?: files)? for {query}(?: in (?:(?:the|all) files|<path>))?`},
	{"fs_search", `search <path> for {query}`},
	{"fs_search", `(?:search|find|grep) {query}(?: in (?:(?:the|all) files|<path>))?`},
	{"fs_edit", `replace {old_text} (?:with|by) {new_text} in <path>`},
	{"fs_edit", `change {old_text} (?:to|into) {new_text} in <path>`},
	{"fs_edit", `in <path>,? replace {old_text} with {new_text}`},
	{"fs_move", `(?:rename|move) <source> (?:to|as|into) <destination>`},
	{"fs_delete", `(?:delete|remove) <path>(?: and (?:everything|all) in it| recursively)?`},
	{"fs_write", `(?:write|create|make|save)(?: to)? <path>(?:,? (?:with(?: the)? (?:text|contents?|words?|line)|with|containing|saying|that says):?|:) {content}`},
	{"fs_write", `(?:write|save|put) {content} (?:to|into|in) <path>`},
	{"fs_write", `(?:create|make)(?: an empty file)? <path>`},
}

var rules = sync.OnceValue(func() (compiled []*regexp.Regexp) {
	slots := regexp.MustCompile(`<\w+>|\{\w+\}`)
	for _, rule := range grammar {
		pattern := slots.ReplaceAllStringFunc(rule.pattern, func(slot string) string {
			name := slot[1 : len(slot)-1]
			if slot[0] == '{' {
				return `(?P<` + name + `>` + quoted + `|.+?)`
			}
			return `(?:(?:the|a|a new|an empty) )?(?:(?:file|(?P<folder>folder|directory)) )?(?:(?:called|named) )?` +
				`(?P<` + name + `>` + quoted + `|\S+?)(?: file| (?P<folder>folder|directory))?`
		})
		compiled = append(compiled, regexp.MustCompile(`(?is)^`+courtesy+`(?:`+strings.ReplaceAll(pattern, " ", `\s+`)+`)(?:,?\s+please)?(?P<stop>[.!?]*)$`))
	}
	return compiled
})

// joints finds where one request ends and the next begins. It also matches
// quotations, so that nothing in one counts.
var joints = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + quoted + `|([,;.]?\s+(?:and\s+then|and|then)\s+|[,;]\s+)` + courtesy + `(?:` + verbs + `)\b`)
})

// understand returns nothing unless it understands every part of the request.
func understand(request string) (steps []step) {
	var clauses []string
	start := 0
	for _, match := range joints().FindAllStringSubmatchIndex(request, -1) {
		if match[2] >= 0 {
			clauses, start = append(clauses, request[start:match[2]]), match[3]
		}
	}
	previous := ""
	for i, clause := range append(clauses, request[start:]) {
		if i == 0 && slices.Contains([]string{"please", "hi", "hey"}, strings.ToLower(clause)) {
			continue
		}
		s, ok := parse(strings.TrimSpace(clause), previous)
		if !ok {
			return nil
		}
		steps, previous = append(steps, s), s.paths()[len(s.paths())-1]
	}
	return steps
}

// parse reads one clause, in which "it" is the path previous.
func parse(clause, previous string) (step, bool) {
	for i, rule := range rules() {
		match := rule.FindStringSubmatch(clause)
		if match == nil {
			continue
		}
		parts := map[string]string{}
		for j, name := range rule.SubexpNames() {
			if name != "" && match[j] != "" {
				parts[name] = match[j]
			}
		}
		return build(grammar[i].tool, parts, clause, previous)
	}
	return step{}, false
}

func build(tool string, parts map[string]string, clause, previous string) (step, bool) {
	s := step{tool: tool, arguments: map[string]any{}}
	for name, value := range parts {
		switch name {
		case "folder", "stop":
			continue
		case "path", "source", "destination":
			if strings.EqualFold(value, "it") && previous != "" {
				value = previous
			} else if slices.Contains(notNames, strings.ToLower(value)) {
				return s, false
			}
		case "content":
			if value == unquote(value) && strings.HasSuffix(clause, value+parts["stop"]) {
				value += parts["stop"] // the sentence is the file's
			}
		}
		s.arguments[name] = unquote(value)
	}
	switch tool {
	case "fs_write":
		content := strings.ReplaceAll(s.text("content"), `\n`, "\n")
		if content != "" && !strings.HasSuffix(content, "\n") {
			content += "\n"
		}
		s.arguments["content"] = content
		return s, parts["folder"] == ""
	case "fs_move":
		if to := s.text("destination"); strings.HasSuffix(to, "/") {
			s.arguments["destination"] = to + path.Base(s.text("source"))
		}
	case "fs_delete":
		if parts["folder"] != "" || strings.HasSuffix(s.text("path"), "/") || path.Ext(s.text("path")) == "" {
			s.arguments["recursive"] = true
		}
	case "fs_list":
		s.arguments["recursive"] = true
	}
	return s, true
}

func unquote(s string) string {
	for _, marks := range [][2]string{{`"`, `"`}, {"“", "”"}, {"‘", "’"}, {"`", "`"}, {"'", "'"}} {
		if inner, ok := strings.CutPrefix(s, marks[0]); ok {
			if inner, ok = strings.CutSuffix(inner, marks[1]); ok {
				return inner
			}
		}
	}
	return s
}
