package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
)

// word is what is known of a word after expansion.
type word struct {
	// text is a literal's value, a glob's pattern, or the known start of a dynamic word.
	text string
	kind kind
	// many says that it may stand for any number of words.
	many bool
	// split says that those words may be pieces of a value, and so begin with anything.
	split bool
	// plain says that a dynamic word is made of ids, such as a commit's or a pod's: it is no flag, glob or path.
	plain bool
}

type kind uint8

const (
	literal kind = iota
	number       // some whole number
	glob         // a path that matches text
	dynamic
)

// pipe stands for the file name that a process substitution gives.
const pipe = "/dev/fd/63"

// builder joins the pieces of a word.
type builder struct {
	text        strings.Builder
	kind        kind
	many, split bool
	pieces      int
	// ids says that a piece is plain; other, that one is neither plain nor what joins git revisions.
	ids, other bool
}

func (b *builder) literal(text string) { b.add(word{text: text}) }

func (b *builder) add(piece word) {
	if b.kind != dynamic {
		b.text.WriteString(piece.text)
	}
	b.kind, b.many, b.split = max(b.kind, piece.kind), b.many || piece.many, b.split || piece.split
	b.pieces++
	b.ids = b.ids || piece.plain
	b.other = b.other || !piece.plain && (piece.kind != literal || !slices.Contains(revisionJoints, piece.text))
}

var revisionJoints = []string{"", "..", "...", "..HEAD", "...HEAD", "^", "~1"}

func (b *builder) word() word {
	if b.kind == number && b.pieces > 1 {
		b.kind = glob
	}
	return word{b.text.String(), b.kind, b.many, b.split, b.ids && !b.other}
}

var someNumber = word{text: "*", kind: number}

// expandAll expands the words of a command, braces included.
func (w *walker) expandAll(list []*syntax.Word) []word {
	words := make([]word, 0, len(list))
	for _, source := range list {
		if lines := w.substitutedLines(source); lines != nil {
			words = append(words, lines...)
			continue
		}
		braced := *source
		if braces := literalBraces(source); braces == 0 {
			words = w.appendWord(words, source)
			continue
		} else if braces > MaxDepth || !syntax.SplitBraces(&braced) {
			words = w.appendWord(words, source)
			if braces > MaxDepth {
				w.doubt(effects.TooLarge, source)
			}
			continue
		}
		count := 0
		for one, err := range expand.BracesSeq(nil, &braced) {
			if count++; err != nil || count > MaxWords || !w.spend(1+len(w.source(source))/64) {
				w.doubt(effects.TooLarge, source)
				break
			}
			words = w.appendWord(words, one)
		}
	}
	return words
}

func literalBraces(source *syntax.Word) (count int) {
	for _, part := range source.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			count += strings.Count(lit.Value, "{")
		}
	}
	return count
}

// appendWord leaves out a word that is empty and has no quotes, as a shell does.
func (w *walker) appendWord(words []word, source *syntax.Word) []word {
	expanded := w.expand(source)
	for _, part := range source.Parts {
		switch part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return append(words, expanded)
		}
	}
	if expanded == (word{}) {
		return words
	}
	return append(words, expanded)
}

// substitutedLines expands a word that is only $(command) to the lines that the command prints.
func (w *walker) substitutedLines(source *syntax.Word) (words []word) {
	substitution, ok := source.Parts[0].(*syntax.CmdSubst)
	if !ok || len(source.Parts) > 1 {
		return nil
	}
	for _, line := range w.substitute(substitution) {
		words = append(words, unquoted(line))
	}
	return words
}

// expand walks what a word runs, and returns what is known of its value.
func (w *walker) expand(source *syntax.Word) word {
	defer w.leave()
	if source == nil || !w.enter() {
		return word{}
	}
	var b builder
	for i, part := range source.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text := p.Value
			if i == 0 && strings.HasPrefix(text, "~") {
				text = w.tilde(&b, text, len(source.Parts) > 1)
			}
			b.add(unescape(text))
		case *syntax.SglQuoted:
			text := p.Value
			if p.Dollar {
				if text = plainEscapes.Replace(text); strings.Contains(text, `\`) {
					w.doubt(effects.Syntax, p)
				}
			}
			b.literal(text)
		case *syntax.DblQuoted:
			w.quoted(&b, p.Parts, "$`\\\"")
		case *syntax.ProcSubst:
			stdin := w.stdin
			w.stdin = input{fed: true}
			w.subshell(func() { w.statements(p.Stmts) })
			w.stdin = stdin
			b.literal(pipe)
		default:
			b.add(unquoted(w.value(part)))
		}
	}
	w.spend(b.text.Len() / 256)
	return b.word()
}

var plainEscapes = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r")

func (w *walker) tilde(b *builder, text string, continues bool) (rest string) {
	user, _, slash := strings.Cut(text[1:], "/")
	switch {
	case continues && !slash || user != "" && !isName(user):
		b.add(word{kind: dynamic})
	case user == "":
		b.literal(w.place.Home)
	case user == "root":
		b.literal("/root")
	default:
		b.literal("/home/" + user)
	}
	return text[1+len(user):]
}

// namesNoFile is for addresses and kubectl's templates, whose ? and [*] match nothing and so stay as they are.
var namesNoFile = regexp.MustCompile(`^(https?://|(-o=?)?(jsonpath|custom-columns)=|/?(repos|orgs|users|search)/[\w/{}.-]+\?\w+=)`)

// unescape reads text outside quotes.
func unescape(text string) word {
	if !strings.ContainsAny(text, `\*?[`) {
		return word{text: text}
	}
	var out strings.Builder
	var wild bool
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		} else if text[i] == '*' || text[i] == '?' || text[i] == '[' && text != "[" {
			wild = true
		}
		out.WriteByte(text[i])
	}
	if wild && !namesNoFile.MatchString(text) {
		return word{text: out.String(), kind: glob, many: true}
	}
	return word{text: out.String()}
}

func (w *walker) quoted(b *builder, parts []syntax.WordPart, escapable string) {
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			b.add(w.value(part))
			continue
		}
		for text := lit.Value; text != ""; {
			before, after, escaped := strings.Cut(text, `\`)
			b.literal(before)
			if text = after; escaped && after != "" && strings.Contains(escapable, after[:1]) {
				b.literal(after[:1])
				text = after[1:]
			} else if escaped {
				b.literal(`\`)
			}
		}
	}
}

// value is what an expansion gives inside double quotes.
func (w *walker) value(part syntax.WordPart) word {
	switch p := part.(type) {
	case *syntax.ParamExp:
		return w.parameter(p)
	case *syntax.ArithmExp:
		w.perhaps(func() { w.arithmetic(p.X) })
		return someNumber
	case *syntax.CmdSubst:
		if lines := w.substitute(p); len(lines) == 1 && !lines[0].many {
			return lines[0]
		} else if len(lines) == 1 && lines[0].plain {
			return word{kind: dynamic, plain: true}
		}
	default:
		w.doubt(effects.Syntax, part) // such as *(e:code:), which zsh runs
	}
	return word{kind: dynamic}
}

func (w *walker) substitute(c *syntax.CmdSubst) []word {
	if c.TempFile || c.ReplyVar || c.Backquotes && strings.ContainsAny(w.source(c), `\#`) {
		w.doubt(effects.Syntax, c)
	}
	w.subshell(func() { w.statements(c.Stmts) })
	if w.printed == nil {
		return []word{{kind: dynamic}}
	}
	return w.printed
}

// unquoted is a value after the shell has split it at spaces and matched it as a glob.
func unquoted(value word) word {
	switch {
	case value.kind == number:
	case value.plain:
		value.many = true
	case value.kind == dynamic || strings.ContainsAny(value.text, " \t\n\\"):
		return word{kind: dynamic, many: true, split: true}
	case value.kind == glob:
		value.split = true
	case strings.ContainsAny(value.text, "*?["):
		value.kind, value.many = glob, true
	}
	return value
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isName(text string) bool { return syntax.ValidName(text) }

// quote writes a word so that a shell reads it back.
func quote(text string) string {
	plain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("-_./:=@%+,", r)
	}
	if text != "" && strings.TrimFunc(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
