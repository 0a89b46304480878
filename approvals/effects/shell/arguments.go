package shell

import (
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/programs"
)

// invocation is a command's words, read by its program's table.
type invocation struct {
	program *programs.Program
	command *programs.Command
	// scopes holds the commands whose flags apply, the innermost last.
	scopes []*programs.Command
	// name is the program with its subcommands.
	name string
	// path is the subcommands and groups.
	path     []string
	flags    []string
	values   []argument
	operands []argument
	// rest is the wrapped command, or a script with its arguments.
	rest     []word
	restRole programs.Role

	roles     programs.Operands
	skipFirst bool
	fileRole  programs.Role
	action    effects.Action
	does      effects.Set
	// instead holds what each rule put in place of the command's effects; a flag given again takes it back.
	instead map[*programs.Rule]effects.Set
	found   effects.Part
	// loose says that some word may turn out to be a flag.
	loose bool
	// exact says that some word was not understood, so that none may be left out of the shape.
	exact bool
	help  bool
	// lost says that a subcommand is not listed.
	lost bool
	// unlisted is the length that the shape had after the last unlisted flag.
	unlisted int
	// inline says that it is given code which cannot be judged.
	inline bool
	// fromStdin says that it takes its code from standard input.
	fromStdin bool
	shape     []shapeWord
}

type argument struct {
	word
	role programs.Role
	flag string
	// at is its place in the shape.
	at int
}

type shapeWord struct {
	word
	// harmless marks a harmless flag or its value; operand, one that a shape may leave free.
	harmless, operand bool
}

func (in *invocation) doubt(kind effects.CauseKind, subject string) {
	in.found.Add(effects.Doubt(kind, strings.TrimSpace(in.name+" "+subject)))
	in.exact = true
}

func (w *walker) read(program *programs.Program, words []word) *invocation {
	in := &invocation{program: program, name: program.Name, shape: make([]shapeWord, 1, len(words)+1)}
	in.descend(&program.Command)
	flagsEnded, listed, afterUnlisted := false, true, false
	for len(words) > 0 {
		x := words[0]
		words = words[1:]
		if !flagsEnded && x == (word{text: "--"}) {
			flagsEnded = true
			in.shape = append(in.shape, shapeWord{word: x})
			if rule, _ := in.command.Words.Find("--"); in.command.Words.Exact("--") {
				in.apply("", rule, nil, len(in.shape)-1)
			}
			continue
		}
		if !flagsEnded && len(x.text) > 1 && x.text[0] == '-' && !x.split {
			if len(words) == 0 && listed && in.asksForHelp(x) {
				in.help = true
				in.shape = append(in.shape, shapeWord{word: x})
				break
			}
			words = w.flag(in, x, words)
			afterUnlisted = in.unlisted == len(in.shape) && !strings.Contains(x.text, "=")
			continue
		}
		// In "kubectl --as admin delete", what is no subcommand is taken for the value of the unlisted flag.
		if _, sub := in.command.Commands.Find(x.text); afterUnlisted && !sub && !in.command.Commands.Empty() && len(in.operands) == 0 && len(in.roles.Roles) == 0 {
			afterUnlisted, in.shape = false, append(in.shape, shapeWord{word: x})
			continue
		}
		afterUnlisted = false
		if len(in.operands) == 0 && x.kind == literal && !flagsEnded {
			if program.AnyCase && in.command.Commands.Exact(strings.ToLower(x.text)) {
				x.text = strings.ToLower(x.text)
			}
			if sub, ok := in.command.Commands.Find(x.text); ok && (in.command.Commands.Exact(x.text) || !in.command.Groups.Exact(x.text)) {
				// After a setting's name, as in "git config user.name", --help is its value.
				listed = listed && in.command.Commands.Exact(x.text) && !strings.Contains(x.text, ".")
				in.name, in.path = in.name+" "+x.text, append(in.path, x.text)
				if sub.Like != "" && w.tables.Find(sub.Like) != nil {
					sub = &w.tables.Find(sub.Like).Command
				}
				in.descend(sub)
				in.shape = append(in.shape, shapeWord{word: x})
				continue
			}
			if _, ok := in.command.Groups.Find(x.text); ok {
				in.path = append(in.path, x.text)
				in.shape = append(in.shape, shapeWord{word: x})
				continue
			}
		}
		if len(in.operands) == 0 && x.kind != literal && !in.command.Commands.Empty() {
			in.doubt(effects.Dynamic, x.text)
		}
		if role := in.nextRole(); role.TakesRest() {
			// "kubectl exec web echo -- rm x" runs rm.
			if in.command.Dashes && (!flagsEnded || in.shape[len(in.shape)-1].text != "--") {
				in.doubt(effects.BadArgument, x.text)
			}
			in.rest, in.restRole = append([]word{x}, words...), role
			break
		}
		if !flagsEnded && w.mayBeFlag(x) {
			in.unsure(x)
		}
		flagsEnded = flagsEnded || program.FlagsFirst
		in.operands = append(in.operands, argument{word: x, at: len(in.shape)})
		in.shape = append(in.shape, shapeWord{word: x, operand: true})
	}
	if program.Name == "sed" && in.has("-i") {
		in.readAsBSD()
	}
	in.castOperands()
	in.readAsQuery()
	return in
}

func (in *invocation) descend(command *programs.Command) {
	if in.command != nil && in.command.LocalFlags {
		in.scopes = in.scopes[:len(in.scopes)-1]
	}
	in.command, in.scopes = command, append(in.scopes, command)
	if in.roles.Roles == nil || in.command.Operands.Roles != nil || !slices.ContainsFunc(in.roles.Roles, programs.Role.TakesRest) {
		in.roles = command.Operands
	}
}

func (in *invocation) asksForHelp(x word) bool {
	if x.kind != literal || in.program.NoHelp || len(in.flags)+len(in.operands) > 0 {
		return false
	}
	return x.text == "--help" && !in.command.Project || (x.text == "--version" || x.text == in.program.Version) && len(in.shape) == 1
}

func (in *invocation) unsure(x word) {
	in.loose = true
	if inert := in.command.Inert; inert == "" || inert == programs.InertGlobs && x.kind == dynamic {
		in.doubt(effects.Dynamic, x.text)
	}
}

func (w *walker) mayBeFlag(x word) bool {
	switch x.kind {
	case literal, number:
		return false
	case glob:
		return x.split || slices.ContainsFunc(w.cwds, func(cwd string) bool { return w.in(cwd).MayBeFlag(x.text) })
	}
	return !x.plain && (x.split || x.text == "" || x.text[0] == '-')
}

func (in *invocation) nextRole() programs.Role {
	i := len(in.operands)
	if in.skipFirst {
		i++
	}
	if i >= len(in.roles.Roles) || in.roles.Repeats >= 0 && i > in.roles.Repeats {
		return ""
	}
	return in.roles.Roles[i]
}

// castOperands gives each operand its role, which is known only once all flags are read.
func (in *invocation) castOperands() {
	for _, operand := range in.operands {
		if rule, ok := in.command.Words.Find(strings.ToLower(operand.text)); ok {
			in.apply("", rule, &operand.word, operand.at)
		}
		if operand.kind != literal && !in.command.Words.Empty() {
			in.doubt(effects.Dynamic, operand.text)
		}
	}
	skipped := 0
	if in.skipFirst {
		skipped = 1
	}
	for i := range in.operands {
		operand := &in.operands[i]
		index := in.roles.Index(i+skipped, len(in.operands)+skipped)
		if index < 0 || in.roles.Roles[index].TakesRest() {
			if in.command.Commands.Empty() {
				in.doubt(effects.BadArgument, operand.text)
			} else {
				in.doubt(effects.UnlistedCommand, operand.text)
				in.lost = true
			}
			continue
		}
		operand.role = in.cast(in.roles.Roles[index])
		// A word that becomes several, or none, moves the others to other roles.
		if (operand.many || operand.split) && index != in.roles.Repeats {
			if in.roles.Repeats < 0 && index == len(in.roles.Roles)-1 && !operand.plain {
				in.doubt(effects.Dynamic, operand.text)
			}
			for _, later := range in.roles.Roles[index+1:] {
				if later.TakesRest() {
					in.doubt(effects.Dynamic, operand.text)
				} else {
					in.values = append(in.values, argument{word: operand.word, role: in.cast(later)})
				}
			}
		}
	}
}

func (in *invocation) cast(role programs.Role) programs.Role {
	if role == programs.Read && in.fileRole != "" {
		return in.fileRole
	}
	return role
}

func (in *invocation) has(flags ...string) bool {
	return slices.ContainsFunc(in.flags, func(flag string) bool { return slices.Contains(flags, flag) })
}

// onlyFlags reports whether the invocation was understood, and has no flag but these.
func (in *invocation) onlyFlags(flags ...string) bool {
	return !in.exact && !in.loose && !in.help && !slices.ContainsFunc(in.flags, func(flag string) bool { return !slices.Contains(flags, flag) })
}

// all returns the values and operands that have one of the roles.
func (in *invocation) all(roles ...programs.Role) (found []argument) {
	for _, list := range [][]argument{in.values, in.operands} {
		for _, a := range list {
			if slices.Contains(roles, a.role) {
				found = append(found, a)
			}
		}
	}
	return found
}
