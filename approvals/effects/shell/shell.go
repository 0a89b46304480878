// Package shell tells what a shell command does, without running it.
//
// It reads the command as bash would. Where dash or zsh would do more with the same
// text, the answer is unknown.
package shell

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
	"nodbot/approvals/rich"
)

// Past these limits a command is unknown.
const (
	MaxLength = 128 << 10
	// MaxDepth counts blocks, substitutions and wrappers inside one another.
	MaxDepth = 32
	// MaxWords is how many words one word may expand to.
	MaxWords = 256
	// Loops, braces and variables multiply work, so a command gets this many steps,
	// and one more for each of its bytes.
	baseSteps = 4096
	// maxFolders is how many folders a command may be in, since each cd may fail.
	maxFolders = 8
	maxSource  = 1024
)

// Judge returns what a command does. Tables may be nil.
func Judge(command string, place files.Place, tables *programs.Tables) effects.Report {
	if place.Home = place.HomeDir(); place.Cwd == "" && place.Disk == nil {
		place.Cwd = files.Somewhere
	}
	w := &walker{
		findings: &findings{steps: baseSteps + len(command)},
		tables:   tables, place: place, cwds: []string{place.Cwd},
	}
	w.script(command)
	if w.steps < 0 {
		w.add(effects.Doubt(effects.TooLarge, ""), command)
	}
	if len(w.parts) == 0 {
		w.add(effects.Part{Effects: effects.Read}, command)
	}
	return effects.NewReport(distinct(w.parts)...)
}

// JudgeWords is Judge for a command that is given as a list, and that no shell reads.
func JudgeWords(words []string, place files.Place, tables *programs.Tables) effects.Report {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return Judge(strings.Join(quoted, " "), place, tables)
}

// findings is shared by a walker and those of the shells that it starts.
type findings struct {
	parts []effects.Part
	steps int
	depth int
	// arrivals lists the folders into which the command moves or copies others.
	arrivals []string
	// exported starts each later shape with the settings that aim a command.
	exported string
}

// walker follows one shell through its text.
type walker struct {
	*findings
	tables *programs.Tables
	place  files.Place
	text   string
	remote bool
	// cwds lists the folders that the shell may be in, the likeliest first. "" is an unknown one.
	cwds []string
	variables
	stdin input
	// printed is the lines that the last command printed, or nil if they cannot be told.
	printed []word
}

// input is what a command gets on its standard input.
type input struct {
	fed   bool
	text  *word // a here-document
	lines []word
	// from is the first command of its pipeline.
	from *syntax.Stmt
	// filler says that it is a device such as /dev/null.
	filler bool
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func (w *walker) script(text string) {
	if len(text) > MaxLength {
		w.add(effects.Doubt(effects.TooLarge, ""), text)
		return
	}
	// The parser takes a carriage return for space; a shell does not.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		w.add(effects.Doubt(effects.Syntax, "a carriage return or other control character"), text)
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		w.add(effects.Doubt(effects.Syntax, err.Error()), text)
		return
	}
	w.text = text
	w.statements(file.Stmts)
}

// child is a walker for a program that this shell starts, here or on another machine.
func (w *walker) child(remote bool) *walker {
	c := &walker{findings: w.findings, tables: w.tables, place: w.place, text: w.text, remote: w.remote, cwds: w.cwds, stdin: w.stdin}
	if remote {
		c.remote, c.place = true, files.Place{Cwd: files.Somewhere, Home: "/root"}
		c.cwds = []string{c.place.Cwd}
	}
	return c
}

// spend takes steps from the budget, and reports whether there were any left.
func (f *findings) spend(steps int) bool {
	f.steps -= steps
	return f.steps >= 0
}

// enter goes one level down. Every call is paired with leave.
func (f *findings) enter() bool {
	if f.depth++; f.depth > MaxDepth {
		f.steps = -1
	}
	return f.spend(1)
}

func (f *findings) leave() { f.depth-- }

func (w *walker) source(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	if start > end || end > len(w.text) {
		return ""
	}
	return w.text[start:end]
}

func (w *walker) doubt(kind effects.CauseKind, node syntax.Node) {
	w.add(effects.Doubt(kind, w.source(node)), w.source(node))
}

// add records a part. One that nothing better describes is the running of its source.
func (w *walker) add(part effects.Part, source string) {
	if part.Effects == 0 {
		return
	}
	part.Source, part.Cause.Subject = rich.Cut(source, maxSource), rich.Cut(part.Cause.Subject, maxSource)
	mild := slices.Contains([]effects.Action{effects.Look, effects.Get, effects.Write, effects.Move}, part.Action)
	if part.Action == "" || part.Action == effects.Run || mild && part.Effects.Gravest() == effects.Unknown {
		part.Action, part.Targets = effects.Run, []string{part.Source}
	}
	if part.Effects.Has(effects.Fetch) && (w.remote || len(part.Hosts) == 0) {
		part.Hosts = []string{effects.AnyHost} // another machine's localhost is not ours
	}
	w.parts = append(w.parts, part)
}

// distinct joins the parts that the turns of a loop gave for one command.
func distinct(parts []effects.Part) []effects.Part {
	type key struct {
		source, shape string
		effects       effects.Set
		action        effects.Action
	}
	seen := make(map[key]int, len(parts))
	kept := parts[:0]
	for _, part := range parts {
		k := key{part.Source, part.Shape, part.Effects, part.Action}
		if i, ok := seen[k]; ok {
			kept[i].Targets, kept[i].Hosts = append(kept[i].Targets, part.Targets...), append(kept[i].Hosts, part.Hosts...)
			continue
		}
		seen[k] = len(kept)
		part.Targets, part.Hosts = slices.Clip(part.Targets), slices.Clip(part.Hosts)
		kept = append(kept, part)
	}
	for i := range kept {
		kept[i].Targets, kept[i].Hosts = unique(kept[i].Targets), unique(kept[i].Hosts)
	}
	return kept
}

func unique(list []string) (kept []string) {
	if len(list) < 2 {
		return list
	}
	seen := map[string]bool{}
	for _, item := range list {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}

func (w *walker) in(cwd string) files.Place {
	place := w.place
	place.Cwd = cwd
	return place
}

// everywhere judges something in each folder that the shell may be in.
func (w *walker) everywhere(judge func(files.Place) effects.Part) (part effects.Part) {
	for i, cwd := range w.cwds {
		switch found := judge(w.in(cwd)); {
		case i == 0:
			part = found
		case !found.Effects.Only(part.Effects):
			part.Add(found)
			part.Shape = ""
		case found.Shape != part.Shape && found.Effects.Has(effects.Change):
			part.Shape = ""
		}
	}
	return part
}
