package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

// redirects judges a statement's redirects, and reports whether they change what it prints.
func (w *walker) redirects(stmt *syntax.Stmt) (diverted bool) {
	for _, r := range stmt.Redirs {
		// {name}> sets a variable, and after 1<file, a write to /dev/stdout changes the file.
		if r.N != nil && (len(r.N.Value) > 1 || r.Op == syntax.RdrIn && r.N.Value != "0") {
			w.doubt(effects.Syntax, r)
		}
		source := w.source(r)
		diverted = diverted || source != "2>/dev/null" && r.Op != syntax.RdrIn
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			w.feed(r, new(w.hereDocument(r)))
		case syntax.WordHdoc:
			w.feed(r, new(w.expand(r.Word)))
		case syntax.RdrIn:
			w.feed(r, nil)
			w.stdin.filler = files.IsFiller(r.Word.Lit())
			w.redirectFile(r, programs.Read, false)
		case syntax.RdrInOut:
			w.feed(r, nil)
			w.redirectFile(r, programs.Update, false)
		case syntax.DplIn, syntax.DplOut:
			if r.Op == syntax.DplIn || r.N != nil && r.N.Value == "0" {
				w.feed(r, nil)
			}
			if target := r.Word.Lit(); target != "1" && target != "2" && target != "-" {
				w.doubt(effects.Syntax, r) // bash expands a name here twice
				w.expand(r.Word)
			}
		case syntax.RdrAll, syntax.AppAll:
			// To dash, the words after &> are a new command.
			if stmt.Cmd != nil && stmt.Cmd.End().After(r.Pos()) {
				w.doubt(effects.Syntax, r)
			}
			fallthrough
		default:
			w.redirectFile(r, programs.Write, w.empties(stmt, r))
		}
	}
	return diverted
}

func (w *walker) feed(r *syntax.Redirect, text *word) {
	// zsh feeds a command from all of its inputs, one after another.
	if w.stdin.fed || r.N != nil && r.N.Value != "0" {
		text = nil
	}
	w.stdin = input{fed: true, text: text}
}

func (w *walker) redirectFile(r *syntax.Redirect, role programs.Role, empties bool) {
	for _, target := range w.expandAll([]*syntax.Word{r.Word}) {
		if target.text == "-" {
			target.text = "./-"
		}
		part := w.file(role, target)
		if empties {
			part.Add(w.emptied(target))
		}
		if part.Effects != effects.Read {
			w.add(part, w.source(r))
		}
	}
}

var unquoter = strings.NewReplacer(`'`, "", `"`, "", `\`, "")

func (w *walker) hereDocument(r *syntax.Redirect) word {
	end, quoted := w.source(r.Word), false
	if strings.ContainsAny(end, `'"\`) {
		end, quoted = unquoter.Replace(end), true
	}
	// Bash joins a line that ends in a backslash before it looks for the end, and takes "END)" for one.
	body := w.text[min(int(r.Word.End().Offset()), len(w.text)):]
	if r.ClosePos.IsValid() && r.ClosePos.After(r.Word.End()) {
		body = body[:min(int(r.ClosePos.Offset()-r.Word.End().Offset()), len(body))]
	}
	unsure := !w.spend(len(body)/256) || strings.Contains(end, "$")
	for line := range strings.Lines(body) {
		rest, starts := strings.CutPrefix(strings.TrimLeft(line, "\t"), end)
		unsure = unsure || starts && strings.ContainsAny(rest, ")`") || !quoted && strings.HasSuffix(line, "\\\n")
	}
	if unsure {
		w.doubt(effects.Syntax, r.Word)
	}
	if r.Hdoc == nil {
		return word{}
	}
	if quoted {
		return word{text: r.Hdoc.Lit()}
	}
	var b builder
	w.quoted(&b, r.Hdoc.Parts, "$`\\")
	return b.word()
}
