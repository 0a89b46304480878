package shell

import (
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/programs"
)

func (in *invocation) lookUp(name string) (programs.Flag, bool) {
	for _, scope := range slices.Backward(in.scopes) {
		if flag, ok := scope.Flags[name]; ok {
			return flag, true
		}
	}
	return programs.Flag{}, false
}

var looksLikeFlag = regexp.MustCompile(`^--?[a-zA-Z][\w-]*($|=)`)

// flag reads one word of flags, and returns the words after their values.
func (w *walker) flag(in *invocation, x word, words []word) []word {
	at := len(in.shape)
	in.shape = append(in.shape, shapeWord{word: x, harmless: true})
	name, attached, hasValue := strings.Cut(x.text, "=")
	flag, ok := in.lookUp(name)
	long := x.text[1] == '-' || in.program.WholeFlags
	if _, counts := in.lookUp("-NUM"); !ok && counts && isDigits(x.text[1:]) && x.kind == literal {
		return words
	}
	// In -abcVALUE, each letter is a flag until one takes a value.
	if !long && (!ok || hasValue && len(name) == 2) {
		for i := 1; ; i++ {
			name, attached = "-"+x.text[i:i+1], x.text[i+1:]
			hasValue = attached != ""
			if flag, ok = in.lookUp(name); !ok || !hasValue || flag.Values > 0 || flag.Optional {
				break
			}
			in.apply(name, flag.Rule, nil, at)
		}
	}
	switch {
	// A harmless switch is harmless set either way, as in --follow=true.
	case ok && long && flag == (programs.Flag{}) && x.kind == literal && (attached == "true" || attached == "false"):
		in.apply(x.text, nil, nil, at)
		return words
	case !ok || hasValue && flag.Values == 0 && !flag.Optional:
		in.doubt(effects.UnlistedFlag, name)
		in.unlisted = len(in.shape)
		return words
	case x.kind != literal && !hasValue && (x.kind != dynamic || flag.Values == 0):
		in.unsure(x)
		return words
	case x.kind != literal && !hasValue:
		in.unsure(x) // were the rest empty, the next word would be its value
		hasValue = true
	}
	var value *word
	needed := flag.Values
	if hasValue {
		value, needed = &word{text: attached, kind: x.kind}, needed-1
	}
	for ; needed > 0; needed-- {
		if len(words) == 0 {
			in.doubt(effects.BadArgument, name)
			return nil
		}
		value, words = &words[0], words[1:]
		in.shape = append(in.shape, shapeWord{word: *value, harmless: flag.Rule == nil})
		// Should the program not take a value here after all, this would be a flag.
		if flag.Rule == nil && in.command.Inert == "" && looksLikeFlag.MatchString(value.text) {
			in.doubt(effects.BadArgument, value.text)
		}
		if value.many || value.split {
			in.unsure(*value)
			in.values = append(in.values, argument{word: *value, role: programs.Read}) // the words after the first
		}
	}
	in.apply(name, flag.Rule, value, at)
	return words
}

func (in *invocation) apply(flag string, rule *programs.Rule, value *word, at int) {
	if flag != "" {
		in.flags = append(in.flags, flag)
	}
	if rule == nil {
		return
	}
	in.shape[at].harmless, in.shape[at].operand = false, false
	if in.instead == nil {
		in.instead = map[*programs.Rule]effects.Set{}
	}
	delete(in.instead, rule)
	for step := rule; step != nil; {
		in.does |= step.Does
		in.skipFirst = in.skipFirst || step.First
		if step.Instead != 0 {
			in.instead[rule] = step.Instead
		}
		if step.Action != "" {
			in.action = step.Action
		}
		if step.Files != "" {
			in.fileRole = step.Files
		}
		if step.Operands.Roles != nil {
			in.roles = step.Operands
		}
		if step.Value != "" && value != nil {
			in.values = append(in.values, argument{word: *value, role: step.Value, flag: flag})
		}
		if step.When.Empty() {
			return
		}
		var given word
		if value != nil {
			given = *value
		}
		var ok bool
		if step, ok = step.When.Find(strings.ToLower(given.text)); !ok || given.kind != literal {
			in.doubt(effects.BadArgument, flag)
			return
		}
	}
}
