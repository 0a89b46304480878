package match

import (
	"path"
	"regexp"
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
	shellPrograms Words = " sh bash zsh dash ksh mksh ash fish csh tcsh rbash pwsh powershell "
	// These run another command that their arguments name.
	wrapperPrograms = shellPrograms + "eval exec command builtin trap alias sudo doas su env xargs find nohup nice ionice time timeout" +
		" watch stdbuf setsid chroot flock busybox parallel ssh docker podman kubectl oc nerdctl source . coproc noglob nocorrect" +
		" gtimeout genv gxargs gfind gnice gnohup gtime fd toybox caffeinate arch xcrun sandbox-exec script unbuffer strace ltrace" +
		" taskset chrt prlimit setpriv setarch numactl nsenter unshare runuser pkexec run0 sg fakeroot firejail bwrap systemd-run" +
		" chronic entr tmux screen direnv dotenv wsl "
)

// commandTest applies a pattern to each command of a shell line.
type commandTest struct {
	matches func(command string) bool
	prefix  string // what every match starts with
	within  *Call
}

// command tests a line. A list of words beside it, as in {"command": "env", "args": ["rm", "x"]}, can only raise a doubt.
func (t commandTest) command(text string) Truth {
	truth := t.line(text, 0)
	for _, field := range t.within.Args.Fields {
		if truth == No && Words(" args argv arguments ").Has(field.Name) {
			words := []string{text, field.Value.Text}
			for _, word := range field.Value.Items[:min(len(field.Value.Items), maxWrappedWords)] {
				words = append(words, "'"+strings.ReplaceAll(word.Text, "'", `'\''`)+"'")
			}
			truth = min(Maybe, t.line(strings.Join(words, " "), 0))
		}
	}
	return truth
}

// line is Yes if every command matches and the line does nothing else, and No if none can match.
func (t commandTest) line(text string, depth int) Truth {
	if depth > maxCommandNesting {
		return Maybe
	}
	parsed := remembered(&t.within.seen.lines, text, parseLine)
	calls, plain := parsed.calls, parsed.plain
	if !parsed.ok {
		return Maybe
	}
	truth := No
	if len(calls) > 0 {
		truth = agreeOn(calls, func(call shellCall) Truth { return t.call(call, depth) })
	}
	if truth == Yes && !plain || truth == No && t.matches(strings.TrimSpace(text)) {
		return Maybe
	}
	return truth
}

// shellLine is the commands in a line. plain means that the line does nothing else.
type shellLine struct {
	calls     []shellCall
	plain, ok bool
}

// shellCall is one command: its words, those joined, and how it was written.
type shellCall struct {
	words           []shellWord
	joined, written string
}

func parseLine(text string) shellLine {
	if len(text) > maxCommandLength || strings.Count(text, "(") > maxCommandGroups ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return shellLine{}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return shellLine{}
	}
	var calls []shellCall
	plain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				calls = append(calls, readCall(text, node))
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
	return shellLine{calls, plain, true}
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

func readCall(line string, call *syntax.CallExpr) shellCall {
	words := make([]shellWord, len(call.Args))
	for i, word := range call.Args {
		words[i] = readShellWord(word)
	}
	end := min(call.Args[len(words)-1].End().Offset(), uint(len(line)))
	return shellCall{words, joinShellWords(words), line[min(call.Args[0].Pos().Offset(), end):end]}
}

func (t commandTest) call(call shellCall, depth int) Truth {
	words := call.words
	if t.matches(call.joined) || t.matches(call.written) {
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
	words[0].text = programName(words[0].text)
	if written, _, _ := strings.Cut(t.prefix, " "); written != "" && programName(written) == words[0].text {
		words[0].text = written
	}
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

// programName is the same for each spelling that finds a program, on a file system that ignores letter case too.
func programName(word string) string {
	return strings.TrimSuffix(foldText(path.Base(strings.TrimPrefix(word, "="))), ".exe")
}

var optionName = regexp.MustCompile(`^(?:[\w-]+=|-\w)`)

// mayBeIn looks for the command in one word, which may start with an option: env -S'rm x'.
func (t commandTest) mayBeIn(word string, depth int) bool {
	return strings.ContainsAny(word, " \t\n;&|") && slices.ContainsFunc(slices.Compact([]string{word, optionName.ReplaceAllString(word, "")}),
		func(line string) bool { return t.line(line, depth+1) != No })
}

// mayWrap looks for the command among the arguments of sudo, xargs, sh -c and their like.
func (t commandTest) mayWrap(words []shellWord, depth int) bool {
	if !wrapperPrograms.Has(programName(words[0].text)) {
		return false
	}
	runs := func(w shellWord) bool {
		return w.fixed >= 0 || Words(" -exec -execdir -ok -okdir ").Has(w.text)
	}
	if programName(words[0].text) == "find" && !slices.ContainsFunc(words, runs) {
		return false
	}
	if len(words) > maxWrappedWords {
		return true
	}
	for i, word := range words {
		readsInput := shellPrograms.Has(programName(word.text)) &&
			!slices.ContainsFunc(words[i+1:], func(w shellWord) bool { return !strings.HasPrefix(w.text, "-") })
		if readsInput || i > 0 && (t.mayRun(words[i:]) || t.mayBeIn(word.text, depth)) {
			return true
		}
	}
	return false
}
