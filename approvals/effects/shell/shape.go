package shell

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

const (
	maxShape = 300
	// anyFile stands in a shape for any file of the project. No quoted word is spelled so.
	anyFile = "<file>"
)

// shape writes words as a shape, or nothing if they are not the same each time.
func shape(words []word) string {
	var out strings.Builder
	for i, x := range words {
		if i > 0 {
			out.WriteByte(' ')
		}
		if x == someFile {
			out.WriteString(anyFile)
			continue
		}
		_, value, _ := strings.Cut(x.text, "=")
		if x.kind != literal || x.text == pipe || strings.Contains(x.text, "\n") || out.Len()+len(x.text) > maxShape ||
			i > 0 && (files.NamesCredential(x.text) || value != "" && files.NamesCredential(value)) {
			return ""
		}
		out.WriteString(quote(x.text))
	}
	return out.String()
}

var someFile = word{text: anyFile, kind: number}

// placed adds to a shape what was exported, and the folder of a command that runs outside the project.
func (w *walker) placed(shape string) string {
	if shape == "" || len(w.exported) > maxShape {
		return ""
	}
	shape = w.exported + shape
	for _, cwd := range w.cwds {
		switch {
		case cwd == "" || strings.ContainsAny(cwd, "*?[") && cwd != w.place.Cwd:
			return ""
		case cwd == w.place.Cwd && (w.remote || w.place.Project == "") || w.place.Inside(cwd):
		case !w.remote && strings.HasPrefix(cwd+"/", files.Somewhere+"/"):
		default:
			shape += " (in " + quote(cwd) + ")"
		}
	}
	return shape
}

// scriptShape names a script by its path from the project, so that a cd cannot put another in
// its place. Which of the project's files a script of the project is given is left free.
func (w *walker) scriptShape(words []word) []word {
	words = slices.Clone(words)
	for i, x := range words {
		isFile := x.kind == literal && strings.ContainsAny(x.text, "/") && strings.Trim(x.text, "./") != "" &&
			x.text[0] != '-' && !strings.ContainsAny(x.text, " \t\n:=@") && !files.NamesCredential(x.text)
		if i > 0 && isFile && w.inside(x.text) && w.inside(words[0].text) {
			words[i] = someFile
		}
	}
	words[0].text = w.scriptName(words[0].text)
	return words
}

func (w *walker) scriptName(file string) string {
	var names []string
	for _, cwd := range w.cwds {
		name := w.in(cwd).Show(file)
		if !path.IsAbs(name) {
			name = "./" + name
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// alone reports an interpreter or a wrapper that is given inline code, or nothing to run.
func (in *invocation) alone() bool {
	return in.fromStdin || in.inline ||
		len(in.rest) == 0 && slices.ContainsFunc(in.roles.Roles, programs.Role.TakesRest)
}

// shapeOf is the invocation's shape, without any command that it wraps.
func (w *walker) shapeOf(in *invocation) string {
	kind, wraps := in.command.Shape, in.restRole != "" && in.restRole != programs.Script
	if kind == programs.ShapeNever || in.exact && wraps {
		return ""
	}
	if in.exact {
		kind = ""
	}
	// What comes in on standard input may be anything, such as a manifest.
	if w.stdin.fed && !wraps && kind != programs.ShapeCommand && in.ownEffects() != effects.Read {
		return ""
	}
	for _, operand := range in.operands {
		if operand.role != programs.Text && operand.role != programs.Name && operand.role != programs.Noun && kind == programs.ShapeCommand {
			in.shape[operand.at].operand = operand.kind != dynamic && w.inside(operand.text) &&
				!strings.Contains(operand.text, "@") // a file of flags, or a module to download
		}
	}
	words := make([]word, 0, len(in.shape))
	for _, x := range in.shape {
		free := x.harmless && (kind == programs.ShapeOperands || kind == programs.ShapeCommand) || x.operand && kind == programs.ShapeCommand
		if !free {
			words = append(words, x.word)
		}
	}
	return shape(words)
}

// writeShape gives a program that only writes the files it names, such as tee or mkdir, the shape of a redirect to them.
func (w *walker) writeShape(in *invocation, part effects.Part) (shared string) {
	if part.Cause.Kind != effects.OutsideProject || !part.Effects.Only(effects.Read|effects.Edit|effects.Change) ||
		!in.ownEffects().Only(effects.Read|effects.Edit) || len(in.values) > 0 || in.exact {
		return ""
	}
	for _, operand := range in.operands {
		if operand.role != programs.Write {
			return ""
		}
		shape := w.file(programs.Write, operand.word).Shape
		if shape == "" || shared != "" && shape != shared {
			return ""
		}
		shared = shape
	}
	return shared
}

func (w *walker) inside(file string) bool {
	return !slices.ContainsFunc(w.cwds, func(cwd string) bool { return !w.in(cwd).Inside(file) })
}
