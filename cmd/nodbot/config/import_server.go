package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// translation turns one server of another client's into nodbot's.
type translation struct {
	*importer
	ImportedServer
	workspace string
	// ownEnv names the variables that the server is given, and may expand in its arguments by itself.
	ownEnv []string
}

var importedKeys = []string{
	"command", "args", "env", "cwd", "url", "serverUrl", "httpUrl", "headers", "type", "transportType", "transport", "oauth",
	"includeTools", "excludeTools", "disabledTools", "disabled", "enabled", "description", "name", "gallery", "version", "tool_timeout_sec",
}

func (t *translation) line(format string, a ...any) {
	t.Entry = append(t.Entry, fmt.Sprintf(format, a...))
}

func (t *translation) translate(n *node, hidden []string) {
	f := n.fields(importedKeys, func(e entry) bool {
		if v := e.value; !v.absent() && v.raw != "false" && (v.kind == scalar || len(v.items)+len(v.entries) > 0) {
			t.note(v, "%.40q was left out; %s", e.key, cmp.Or(foreignFix(e.key), "nodbot has no such key, or does not import it"))
		}
		return true
	})
	t.line("enabled: false")
	address := cmp.Or(given(f["httpUrl"]), given(f["url"]), given(f["serverUrl"]))
	switch {
	case (given(f["command"]) == nil) == (address == nil):
		t.failAt(n.line, "it needs exactly one of command and url")
	case address == nil:
		t.local(f)
	default:
		t.remote(f, address)
	}
	if seconds := given(f["tool_timeout_sec"]); seconds != nil {
		t.line("request_timeout: %s", strconv.Quote(plainNumber(seconds.literal())+"s"))
	}
	for _, tool := range hidden {
		f["excludeTools"] = &node{loader: n.loader, kind: list, items: append(f["excludeTools"].list(), n.setting("tools", tool).value)}
	}
	t.rules(f)
}

// given is nil for a value that is left empty, as clients' own forms save them.
func given(n *node) *node {
	if n.absent() || n.kind == scalar && strings.TrimSpace(n.raw) == "" {
		return nil
	}
	return n
}

func (t *translation) note(at *node, format string, a ...any) {
	t.cautions = append(t.cautions, remark{at.line, t.Name + ": " + fmt.Sprintf(format, a...)})
}

// literal is a single value with no variable filled in.
func (n *node) literal() string {
	if n.absent() {
		return ""
	}
	if n.kind != scalar {
		n.fail("this takes a single value")
	}
	return n.raw
}

func (t *translation) local(f fields) {
	for _, e := range f["env"].pairs() {
		t.ownEnv = append(t.ownEnv, e.key)
	}
	at := f["command"]
	words := commandWords(strings.TrimSpace(strings.ReplaceAll(at.literal(), "\u00a0", " ")))
	nodes := slices.Repeat([]*node{at}, len(words))
	for _, item := range f["args"].list() {
		words, nodes = append(words, item.literal()), append(nodes, item)
	}
	if len(words) > 2 && strings.TrimSuffix(strings.ToLower(words[0]), ".exe") == "cmd" && strings.EqualFold(words[1], "/c") {
		words, nodes = words[2:], nodes[2:] // how Windows has to start npx
	}

	dir := t.workspace
	if cwd := given(f["cwd"]); cwd != nil {
		dir = beneath(t.workspace, t.value(cwd, "cwd", cwd.literal(), plainValue))
	}
	if dir == t.options.Dir {
		dir = ""
	}
	program := t.value(nodes[0], "command", words[0], plainValue)
	if strings.Contains(program, "/") {
		program = beneath(dir, program)
	}
	t.line("command: %s", yamlWord(program))
	var arguments []string
	for i := 1; i < len(words); i++ {
		flag := ""
		if strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(words[i], "-") {
			flag = words[i-1]
		}
		kind := argumentValue
		if slices.ContainsFunc(words[:i], filesystemServer.MatchString) {
			kind = folderValue
		}
		arguments = append(arguments, t.value(nodes[i], flag, words[i], kind))
	}
	if len(arguments) > 0 {
		t.line("args: %s", yamlList(arguments))
	}
	t.settings("env", f["env"])
	if dir != "" {
		t.line("cwd: %s", yamlWord(dir))
	}
	t.guardFilesystem(append([]string{program}, arguments...), dir)
}

// commandWords splits a whole command line, which some clients take as the command.
func commandWords(command string) []string {
	if first, _, spaced := strings.Cut(command, " "); !spaced || strings.Contains(first, `\`) || strings.Contains(first, "/") && !strings.Contains(command, " -") {
		return []string{command}
	}
	words, err := shell.Fields(strings.NewReplacer("$", "\uE000", "~", "\uE001", "{", "\uE002").Replace(command), func(string) string { return "" })
	if err != nil || len(words) == 0 {
		return []string{command}
	}
	for i, word := range words {
		words[i] = strings.NewReplacer("\uE000", "$", "\uE001", "~", "\uE002", "{").Replace(word)
	}
	return words
}

// beneath keeps a relative path meaning what it meant in dir.
func beneath(dir, path string) string {
	if dir == "" || strings.IndexAny(path, "/~$") == 0 {
		return path
	}
	return filepath.Join(dir, path)
}

var filesystemServer = regexp.MustCompile(`(^@modelcontextprotocol/server-filesystem(@[^/]*)?|/@modelcontextprotocol/server-filesystem/dist/index\.js|(^|/)mcp-server-filesystem|^mcp/filesystem(:.*)?)$`)

// servedFolders are those that follow the reference file server's name in a command, if it starts that one.
func servedFolders(words []string, dir string) (folders []string, starts bool) {
	i := slices.IndexFunc(words, filesystemServer.MatchString)
	if i < 0 {
		return nil, false
	}
	for _, folder := range words[i+1:] {
		if folder != "" && !strings.HasPrefix(folder, "-") && !filesystemServer.MatchString(folder) {
			folders = append(folders, beneath(dir, folder))
		}
	}
	return folders, true
}

// guardFilesystem gives the reference file server its previews, and its folders as roots.
func (t *translation) guardFilesystem(words []string, dir string) {
	roots, starts := servedFolders(words, dir)
	if !starts {
		return
	}
	t.line("preview: server-filesystem")
	if len(roots) > 0 {
		t.line("roots: %s", yamlList(roots))
	}
}

func (t *translation) remote(f fields, address *node) {
	t.line("# mode: trusted   # needed once enabled; or debug: never auto, and only where an owner turns a tool on")
	t.line("url: %s", strconv.Quote(t.value(address, "url", strings.TrimSpace(address.literal()), plainValue)))
	stated := cmp.Or(f["type"], f["transportType"], f["transport"])
	if address == f["httpUrl"] {
		t.line("type: http")
	} else if given(stated) != nil && stated.raw != "remote" {
		kinds := map[string]string{"http": "http", "streamablehttp": "http", "sse": "sse", "ws": "ws", "websocket": "ws"}
		if kind := kinds[strings.ToLower(separators.Replace(strings.TrimSpace(stated.raw)))]; kind != "" {
			t.line("type: %s", kind)
		} else {
			t.note(stated, "its type is not http, sse or ws, and was left out; nodbot goes by the URL, and tries Streamable HTTP before SSE")
		}
	}
	t.settings("headers", f["headers"])
	if n := f["oauth"]; !n.absent() && n.kind == mapping {
		var parts []string
		keys := []string{"client_id", "client_secret", "scopes"}
		oauth := n.fields(append(keys, "scope"), func(entry) bool { return true })
		oauth["scopes"] = cmp.Or(oauth["scopes"], oauth["scope"])
		for _, key := range keys {
			if value := given(oauth[key].joined(" ")); value != nil {
				parts = append(parts, key+": "+strconv.Quote(t.value(value, key, value.literal(), plainValue)))
			}
		}
		if len(parts) > 0 {
			t.line("oauth: {%s}", strings.Join(parts, ", "))
		}
		t.note(n, "it uses OAuth; run nodbot login %s", t.Name)
	}
}

func (t *translation) settings(key string, n *node) {
	pairs := slices.DeleteFunc(slices.Clone(n.pairs()), func(e entry) bool { return e.value.absent() })
	if len(pairs) > 0 {
		t.line("%s:", key)
	}
	for _, e := range pairs {
		name := strings.TrimSpace(e.key)
		t.line("  %s: %s", yamlWord(name), strconv.Quote(t.value(e.value, name, e.value.literal(), settingValue)))
	}
}

// rules keep what the other client hid, hidden. All else gets a card.
func (t *translation) rules(f fields) {
	ruled := map[string]bool{}
	rule := func(level string, tools ...*node) {
		var patterns []string
		for _, tool := range tools {
			name, _, _ := strings.Cut(tool.literal(), "(") // Gemini CLI allows name(arguments)
			if pattern := t.Name + "_" + strings.TrimSpace(name); !ruled[pattern] {
				ruled[pattern], patterns = true, append(patterns, pattern)
			}
		}
		if len(patterns) > 0 {
			t.Rules = append(t.Rules, fmt.Sprintf("{match: %s, level: %s}", yamlList(patterns), level))
		}
	}
	rule(`"off"`, slices.Concat(f["excludeTools"].list(), f["disabledTools"].list())...)
	rule("manual", f["includeTools"].list()...)
	rest := "manual"
	if !f["includeTools"].absent() {
		rest = `"off"`
	}
	if !ruled[t.Name+"_*"] {
		t.Rules = append(t.Rules, fmt.Sprintf("{match: %q, level: %s}", t.Name+"_*", rest))
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)

func yamlWord(text string) string {
	if plainWord.MatchString(text) && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func yamlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
