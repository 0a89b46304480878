package policy

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Past these, a command is too involved to be sure of.
const (
	maxCommandLength  = 32 << 10
	maxCommandNesting = 3
	maxWrappedWords   = 64
	maxCommandGroups  = 256
)

const (
	shellPrograms vocabulary = " sh bash zsh dash ksh ash fish "
	// These run another command that their arguments name.
	wrapperPrograms = shellPrograms + "eval exec command builtin trap alias sudo doas su env xargs find nohup nice ionice time timeout" +
		" watch stdbuf setsid chroot flock busybox parallel ssh docker podman kubectl "
)

// commandTest applies a pattern to each command of a shell line.
type commandTest struct {
	matches func(command string) bool
	prefix  string // what every match starts with
}

// line is Yes if every command matches and the line does nothing else, and No if none can match.
func (t commandTest) line(text string, depth int) Truth {
	if depth > maxCommandNesting {
		return Maybe
	}
	calls, plain, ok := parseCommands(text)
	if !ok {
		return Maybe
	}
	truth := No
	if len(calls) > 0 {
		truth = agreeOn(calls, func(call *syntax.CallExpr) Truth { return t.call(text, call, depth) })
	}
	if truth == Yes && !plain || truth == No && t.matches(strings.TrimSpace(text)) {
		return Maybe
	}
	return truth
}

// parseCommands finds the commands in a shell line. plain means that the line does nothing else.
func parseCommands(text string) (calls []*syntax.CallExpr, plain, ok bool) {
	if len(text) > maxCommandLength || strings.Count(text, "(") > maxCommandGroups ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return nil, false, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, false, false
	}
	plain = true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				calls = append(calls, node)
			}
		case *syntax.Redirect:
			plain = plain && harmlessRedirect(node)
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
		return true
	})
	return calls, plain, true
}

// harmlessRedirect accepts 2>&1 and >/dev/null.
func harmlessRedirect(r *syntax.Redirect) bool {
	if r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
		return false
	}
	target := r.Word.Lit()
	return r.Op == syntax.DplOut && (target == "1" || target == "2") ||
		target == "/dev/null" && (r.Op == syntax.RdrOut || r.Op == syntax.RdrAll || r.Op == syntax.RdrIn)
}

// shellWord is a word without its quotes, and how much of it the shell leaves alone.
type shellWord struct {
	text    string
	fixed   int  // the length of the part before any wildcard or expansion
	expands bool // into more than file names
}

func readShellWord(word *syntax.Word) shellWord {
	var text strings.Builder
	w := shellWord{fixed: -1}
	varies := func(expands bool) {
		if w.fixed < 0 {
			w.fixed = text.Len()
		}
		w.expands = w.expands || expands
	}
	var read func(parts []syntax.WordPart, quoted bool)
	read = func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				for value := part.Value; value != ""; value = value[1:] {
					switch c := value[0]; {
					case c == '\\' && len(value) > 1 && (!quoted || strings.IndexByte("$`\"\\", value[1]) >= 0):
						value = value[1:]
					case !quoted && c == '{' && !strings.HasPrefix(value, "{}"):
						varies(true)
					case !quoted && (c == '*' || c == '?' || c == '[' && word.Lit() != "["):
						varies(false)
					}
					text.WriteByte(value[0])
				}
			case *syntax.SglQuoted:
				if part.Dollar {
					varies(true)
				}
				text.WriteString(part.Value)
			case *syntax.DblQuoted:
				read(part.Parts, true)
			default:
				varies(true)
				text.WriteString("$_")
			}
		}
	}
	read(word.Parts, false)
	w.text = text.String()
	return w
}

func joinShellWords(words []shellWord) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.text
	}
	return strings.Join(texts, " ")
}

func (t commandTest) call(line string, call *syntax.CallExpr, depth int) Truth {
	words := make([]shellWord, len(call.Args))
	for i, word := range call.Args {
		words[i] = readShellWord(word)
	}
	written := line[call.Args[0].Pos().Offset():call.Args[len(words)-1].End().Offset()]
	if t.matches(joinShellWords(words)) || t.matches(written) {
		oddProgram := words[0].fixed >= 0 || strings.ContainsAny(words[0].text, " \t\n") || climbs(words[0].text)
		if oddProgram || slices.ContainsFunc(words, func(w shellWord) bool { return w.expands || climbs(w.text) && strings.Contains(t.prefix, "/") }) {
			return Maybe
		}
		return Yes
	}
	return perhaps(t.mayRun(words) || t.mayWrap(words, depth))
}

// mayRun reports whether the words could match, once the shell has expanded them and found the program.
func (t commandTest) mayRun(words []shellWord) bool {
	if words[0].fixed >= 0 {
		return true
	}
	words = slices.Clone(words)
	words[0].text = strings.ToLower(path.Base(words[0].text))
	if text := joinShellWords(words); t.matches(text) || t.matches(text+" ") {
		return true
	}
	i := slices.IndexFunc(words, func(w shellWord) bool { return w.fixed >= 0 })
	if i < 0 {
		return false
	}
	known := joinShellWords(words[:i]) + " " + words[i].text[:words[i].fixed]
	// With no prefix to go by, only an expansion is a doubt, and not a mere file wildcard.
	return strings.HasPrefix(t.prefix, known) ||
		strings.HasPrefix(known, t.prefix) && (t.prefix != "" || slices.ContainsFunc(words, func(w shellWord) bool { return w.expands }))
}

// mayWrap looks for the command among the arguments of sudo, xargs, sh -c and their like.
func (t commandTest) mayWrap(words []shellWord, depth int) bool {
	if !wrapperPrograms.has(path.Base(words[0].text)) {
		return false
	}
	if len(words) > maxWrappedWords {
		return true
	}
	for i, word := range words {
		readsInput := shellPrograms.has(path.Base(word.text)) &&
			!slices.ContainsFunc(words[i+1:], func(w shellWord) bool { return !strings.HasPrefix(w.text, "-") })
		if readsInput || i > 0 && (t.mayRun(words[i:]) || strings.ContainsAny(word.text, " \t\n;&|") && t.line(word.text, depth+1) != No) {
			return true
		}
	}
	return false
}
