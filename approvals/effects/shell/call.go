package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/programs"
	"nodbot/approvals/rich"
)

func (w *walker) call(c *syntax.CallExpr) (succeeded []string) {
	words := w.expandAll(c.Args)
	var settings []effects.Part
	for _, a := range c.Assigns {
		switch value := w.assignedValue(a); {
		case len(words) == 0:
			w.assign(a.Name.Value, value, a)
		case a.Name.Value != "IFS" || words[0] != (word{text: "read"}):
			settings = append(settings, setting(a.Name.Value, value))
		case value != (word{}):
			w.stdin.lines = nil
		}
	}
	if w.printed = nil; len(words) == 0 {
		return nil
	}
	w.with(settings, w.source(c), func() {
		var builtin bool
		if succeeded, builtin = w.builtin(words, c); !builtin {
			w.run(words, w.source(c))
		}
	})
	return succeeded
}

// with walks a command under some environment settings.
func (w *walker) with(settings []effects.Part, source string, walk func()) {
	settings = slices.DeleteFunc(settings, func(p effects.Part) bool { return p.Effects == 0 && p.Shape == "" })
	if len(settings) == 0 {
		walk()
		return
	}
	var outer effects.Part
	shapes := make([]string, len(settings))
	for i, setting := range settings {
		outer.Add(setting)
		shapes[i] = setting.Shape
	}
	if !slices.Contains(shapes, "") {
		outer.Shape = strings.Join(shapes, " ")
	}
	w.wrap(outer, false, source, walk)
}

// wrap walks what another command runs, and joins what that one does to each part found.
func (w *walker) wrap(outer effects.Part, transparent bool, source string, walk func()) {
	start := len(w.parts)
	walk()
	if start == len(w.parts) {
		if !transparent {
			outer.Shape = ""
		}
		w.add(outer, source)
		return
	}
	w.spend((len(w.parts) - start) / 4)
	only := len(w.parts) == start+1
	for i := start; i < len(w.parts); i++ {
		part := &w.parts[i]
		switch {
		case part.Shape == "" || transparent:
		case outer.Shape == "" || len(outer.Shape)+len(part.Shape) > maxShape:
			part.Shape = ""
		default:
			part.Shape = outer.Shape + " " + part.Shape
		}
		if only {
			part.Source = rich.Cut(source, maxSource)
		}
		if outer.Effects.Gravest() > part.Effects.Gravest() {
			part.Action, part.Targets = effects.Run, nil
			if outer.Action != "" && outer.Effects.Gravest() != effects.Unknown {
				part.Action, part.Targets = outer.Action, slices.Clip(outer.Targets)
			}
		}
		if part.Action == effects.Run {
			part.Targets = []string{part.Source}
		}
		part.Add(effects.Part{Effects: outer.Effects, Hosts: outer.Hosts, Cause: outer.Cause, ProjectCode: outer.ProjectCode})
	}
}

var systemFolders = []string{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/homebrew/bin/"}

// run judges a program with its arguments.
func (w *walker) run(words []word, source string) {
	defer w.leave()
	if !w.enter() || !w.spend(len(words)/8) {
		return
	}
	if words[0].kind != literal {
		w.add(effects.Doubt(effects.Dynamic, source), source)
		return
	}
	dir, name := path.Split(words[0].text)
	program := w.tables.Find(name)
	if program == nil {
		program = w.tables.Find(strings.TrimRight(name, "0123456789.")) // python3.13
		if program != nil && program.Stdin != programs.Code && program.Name != "pip" {
			program = nil
		}
	}
	own := dir != "" && !slices.Contains(systemFolders, dir)
	if name == "find" && !own {
		w.find(words, source)
		return
	}
	if program == nil {
		w.add(w.unlisted(words, own), source)
		return
	}
	in := w.read(program, words[1:])
	in.shape[0].text = name
	if own {
		in.shape[0].text = w.scriptName(words[0].text)
		in.found.Add(effects.Doubt(effects.RunsCode, words[0].text))
		in.found.ProjectCode = true
	}
	w.judge(in, source)
	if w.printed = nil; !own {
		w.printed = w.output(in)
	}
}

// unlisted judges a program that has no table. Nothing tells which of its words matter, so all are in its shape.
func (w *walker) unlisted(words []word, own bool) effects.Part {
	part := effects.Doubt(effects.UnlistedProgram, words[0].text)
	if own {
		part.Cause.Kind, part.ProjectCode = effects.RunsCode, true
	}
	if w.guess(words[1:], &part); own {
		words = w.scriptShape(words)
	}
	if !w.stdin.fed && words[0].text != "" {
		part.Shape = w.placed(shape(words))
	}
	return part
}
