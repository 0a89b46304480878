package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
)

// builtin judges a command that changes the shell itself, and reports whether it was one.
func (w *walker) builtin(words []word, c *syntax.CallExpr) (succeeded []string, ok bool) {
	if words[0].kind != literal {
		return nil, false
	}
	source, arguments := w.source(c), words[1:]
	switch words[0].text {
	case "cd", "pushd", "popd":
		succeeded = w.changeFolder(words)
		w.cwds = union(succeeded, w.cwds)
	case "read":
		w.readLine(arguments, c)
	case "unset":
		for _, name := range arguments {
			w.assignName(name, word{kind: dynamic}, c)
		}
	case "set":
		if len(arguments) == 0 {
			w.add(revealed("env"), source)
		} else if !harmlessOptions.MatchString(strings.TrimPrefix(source, "set")) {
			w.doubt(effects.UnlistedFlag, c)
		}
	case "exit", "break", "continue", "shift", "wait":
		if slices.ContainsFunc(arguments, func(x word) bool { return !x.isNumber() }) {
			w.doubt(effects.BadArgument, c)
		}
	default:
		return nil, w.pureBuiltin(words, source)
	}
	return succeeded, true
}

var harmlessOptions = regexp.MustCompile(`^( +[-+]([euxvE]+|[euxvE]*o +(pipefail|errexit|nounset|xtrace)))+$`)

func (w *walker) changeFolder(words []word) []string {
	arguments := words[1:]
	if len(arguments) > 1 && arguments[0] == (word{text: "--"}) {
		arguments = arguments[1:]
	}
	switch {
	case len(arguments) == 0 && words[0].text == "cd":
		return []string{w.place.Home}
	case len(arguments) != 1 || words[0].text == "popd" || strings.IndexAny(arguments[0].text, "-+") == 0:
		return []string{""}
	}
	return w.folders(arguments[0])
}

func (w *walker) readLine(arguments []word, c *syntax.CallExpr) {
	line := word{kind: dynamic}
	if len(arguments) > 0 && arguments[0] == (word{text: "-r"}) {
		arguments = arguments[1:]
	}
	if len(arguments) > 2 && arguments[0] == (word{text: "-d"}) && arguments[1] == (word{}) {
		arguments = arguments[2:]
	}
	if len(arguments) == 1 && len(w.stdin.lines) == 1 {
		line = w.stdin.lines[0]
		line.many = false
	}
	if len(arguments) == 0 {
		w.set("REPLY", line)
	}
	for _, name := range arguments {
		w.assignName(name, line, c)
	}
}

func (w *walker) assignName(name, value word, c *syntax.CallExpr) {
	if name.kind != literal || !isName(name.text) {
		w.doubt(effects.BadArgument, c)
		return
	}
	w.assign(name.text, value, c)
}

// assigningFormat is printf's %n, which sets a variable.
var assigningFormat = regexp.MustCompile(`%[^a-zA-Z%]*[hjlLtz]*n`)

// pureBuiltin judges a command whose arguments follow no table, and reports whether it was one.
func (w *walker) pureBuiltin(words []word, source string) bool {
	if words[0].kind != literal {
		return false
	}
	harmless := true
	switch arguments := words[1:]; words[0].text {
	case "echo", ":", "true", "false":
	case "printf":
		if len(arguments) > 0 && arguments[0] == (word{text: "--"}) {
			arguments = arguments[1:]
		}
		harmless = len(arguments) == 0 || arguments[0].kind == literal &&
			!strings.HasPrefix(arguments[0].text, "-v") && !assigningFormat.MatchString(arguments[0].text)
	case "test", "[":
		harmless = harmlessTest(arguments)
	default:
		return false
	}
	part := effects.Part{Effects: effects.Read, Action: effects.Look, Shape: words[0].text}
	if !harmless {
		part = effects.Doubt(effects.Dynamic, source)
	}
	w.add(part, source)
	return true
}

// harmlessTest looks for what could be -v NAME, since bash evaluates an index in the name.
func harmlessTest(words []word) bool {
	for i, x := range words {
		if x.kind == dynamic && x.split {
			return false
		}
		mayAsk := x.kind > number || x.text == "-v" || x.text == "-R"
		if mayAsk && i+1 < len(words) && (words[i+1].kind > number || strings.Contains(words[i+1].text, "[")) {
			return false
		}
	}
	return true
}
