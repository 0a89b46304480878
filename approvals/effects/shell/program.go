package shell

import (
	"cmp"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
	"nodbot/approvals/rich"
)

// judge records what an invocation does.
func (w *walker) judge(in *invocation, source string) {
	before := w.cwds
	defer func() { w.cwds = before }()
	for _, dir := range in.all(programs.Dir) {
		w.cwds = w.folders(dir.word)
	}
	if in.help {
		in.found.Add(effects.Part{Effects: effects.Read})
		in.found.Shape = w.placed(w.shapeOf(in))
		w.add(in.found, source)
		return
	}
	part := in.own()
	w.judgeArguments(in, &part)
	if inner, remote := w.inner(in, &part); inner != nil {
		part.Add(in.found)
		if part.Shape = w.shapeOf(in); remote {
			part.Shape = w.placed(part.Shape)
		}
		transparent := in.command.Shape == programs.ShapeInner && part.Effects.Only(effects.Read)
		start := len(w.parts)
		w.wrap(part, transparent, source, func() { inner(w.child(remote)) })
		// "Delete /srv" would not say on which machine.
		if remote {
			whole := rich.Cut(source, maxSource)
			for i := start; i < len(w.parts); i++ {
				w.parts[i].Action, w.parts[i].Source, w.parts[i].Targets = effects.Run, whole, []string{whole}
			}
		}
		return
	}
	part.Add(in.found)
	if part.Effects == 0 {
		part.Effects = in.ownEffects()
	}
	// A test runner's operands name tests, such as "delete".
	if (in.ownEffects().Has(effects.Unknown) || in.lost) && in.command.Shape != programs.ShapeCommand {
		w.guess(in.ownWords(), &part)
	}
	if part.Effects.Only(effects.Fetch|effects.Read) && len(part.Hosts) == 1 && len(in.all(programs.URL)) == 1 {
		part.Shape = "fetch " + part.Hosts[0]
	} else if written := w.writeShape(in, part); written != "" {
		part.Shape = written
	} else if part.Cause.Kind != effects.RunsLater && !in.alone() {
		part.Shape = w.placed(w.shapeOf(in))
	}
	w.add(part, source)
}

func (in *invocation) ownEffects() effects.Set {
	var own effects.Set
	for _, instead := range in.instead {
		own |= instead
	}
	if own == 0 && len(in.operands)+len(in.rest) == 0 {
		own = in.command.Bare
	}
	return cmp.Or(own, in.command.Does, effects.Unknown) | in.does
}

// own is what the table says of the command, but for what its paths and addresses tell better.
func (in *invocation) own() effects.Part {
	part := effects.Part{Effects: in.ownEffects(), ProjectCode: in.command.Project}
	if part.Effects.Has(effects.Unknown) && !in.exact {
		part.Cause = effects.Cause{Kind: effects.RunsCode, Subject: in.name}
	}
	part.Effects &^= effects.Edit
	if part.Effects.Has(effects.Fetch) && len(in.all(programs.URL)) > 0 {
		part.Effects &^= effects.Fetch
	}
	if part.Effects.Has(effects.Destroy) && len(in.all(programs.Delete)) > 0 {
		part.Effects &^= effects.Destroy
	}
	switch part.Action = cmp.Or(in.action, in.command.Action, effects.Run); part.Effects.Gravest() {
	case 0:
		part.Action = ""
		return part
	case effects.Read:
		part.Action = effects.Look
	case effects.Secret:
		part.Action = effects.Reveal
	}
	part.Targets = in.names(part.Action)
	if part.Action == effects.Reveal && part.Targets == nil {
		part.Targets = []string{in.name}
	}
	// The verb would hide a flag that is not understood, or one that destroys, as --force does.
	if part.Effects.Has(effects.Change|effects.Destroy) && (in.exact || in.does.Has(effects.Destroy) && in.action == "") {
		part.Action = effects.Run
	}
	return part
}

// names lists what the command acts on.
func (in *invocation) names(action effects.Action) (names []string) {
	noun := ""
	// What "docker volume rm" and "git branch -D" delete is named by a subcommand.
	for _, step := range in.path {
		if action == effects.Delete && !deletingWord.MatchString(step) && step != "compose" && step != "s3" {
			noun = step + " "
		}
	}
	for _, a := range in.all(programs.Name, programs.Noun) {
		if a.role == programs.Noun && !strings.Contains(a.text, "/") {
			noun = a.shown() + " "
		} else {
			names = append(names, noun+a.shown())
		}
	}
	return names
}

func (x word) shown() string {
	if x.kind == dynamic {
		return x.text + "…"
	}
	return x.text
}

// inner returns a walk of the command or shell text that the invocation runs, if it runs any.
// It judges a script, and SQL on standard input, on the way.
func (w *walker) inner(in *invocation, part *effects.Part) (walk func(*walker), remote bool) {
	texts := in.all(programs.Shell, programs.RemoteShell)
	switch in.restRole {
	case programs.Run, programs.RemoteRun:
		words := in.rest
		if in.program.Name == "xargs" {
			words = w.xargs(in)
		}
		if len(texts) > 0 {
			in.doubt(effects.BadArgument, words[0].text)
		}
		return func(c *walker) { c.wrapped(words) }, in.restRole == programs.RemoteRun
	case programs.Shell, programs.RemoteShell:
		var b builder
		for _, x := range in.rest {
			b.add(x)
			b.literal(" ")
		}
		texts = append(texts, argument{word: b.word(), role: in.restRole})
	case programs.Script:
		w.runsScript(in, part)
	}
	given := len(texts)+len(in.rest)+len(in.all(programs.SQL, programs.Code, programs.Script)) > 0
	if role := in.command.Stdin; role != "" && (!given && len(in.instead) == 0 || role == programs.SQL && w.stdin.fed) {
		text := *cmp.Or(w.stdin.text, &word{kind: dynamic})
		if role == programs.Shell || role == programs.RemoteShell {
			texts = append(texts, argument{word: text, role: role})
		} else {
			part.Add(language(role, text, in.name))
		}
		in.fromStdin = true
	}
	if len(texts) == 0 {
		return nil, false
	}
	return func(c *walker) {
		if in.fromStdin {
			c.stdin = input{fed: true}
		}
		for _, text := range texts {
			if text.kind != literal {
				c.add(effects.Doubt(effects.RunsCode, in.name), in.name)
				c.scriptStart(text.text)
			} else if c.spend(len(text.text) / 16) {
				c.script(text.text)
			}
		}
	}, texts[0].role == programs.RemoteShell
}

// scriptStart looks for what destroys or reveals in the known start of a text, as in "rm -r $dir".
func (w *walker) scriptStart(text string) {
	if text == "" || !w.spend(len(text)/16) {
		return
	}
	start := len(w.parts)
	w.script(text + `"$rest"`)
	grave := slices.DeleteFunc(w.parts[start:], func(p effects.Part) bool { return !p.Effects.Has(effects.Destroy | effects.Secret) })
	w.parts = w.parts[:start+len(grave)]
}

func (w *walker) runsScript(in *invocation, part *effects.Part) {
	script := in.rest[0]
	part.Add(effects.Doubt(effects.RunsCode, script.text))
	part.ProjectCode = true
	if script.kind == literal && files.NamesCredential(script.text) {
		part.Add(w.file(programs.Read, script))
	}
	if script.text == "-" || strings.HasPrefix(script.text, "/dev/") || strings.HasPrefix(script.text, "/proc/") || in.exact {
		script.kind = dynamic
	}
	for _, x := range w.scriptShape(append([]word{script}, in.rest[1:]...)) {
		in.shape = append(in.shape, shapeWord{word: x})
	}
}

// wrapped judges the command that a wrapper runs. env and sudo take settings before it.
func (w *walker) wrapped(words []word) {
	texts := make([]string, len(words))
	for i, x := range words {
		texts[i] = x.shown()
	}
	source := strings.Join(texts, " ")
	var settings []effects.Part
	for len(words) > 0 {
		name, value, ok := strings.Cut(words[0].text, "=")
		if !ok || !isName(name) || words[0].many || words[0].split {
			break
		}
		settings, words = append(settings, setting(name, word{text: value, kind: words[0].kind})), words[1:]
	}
	if len(words) == 0 {
		w.add(revealed("env"), source)
		return
	}
	w.with(settings, source, func() {
		if !w.pureBuiltin(words, source) {
			w.run(words, source)
		}
	})
}

// xargs returns the command that xargs runs, with what it reads in place.
func (w *walker) xargs(in *invocation) []word {
	items := slices.Clone(w.stdin.lines)
	if items == nil || in.has("-a", "--arg-file", "-d", "--delimiter") {
		items = []word{{kind: dynamic}}
	}
	for _, marker := range in.values {
		if marker.flag != "-I" {
			continue
		}
		// A later -n or -L makes it append after all.
		if marker.kind != literal || marker.text == "" || in.has("-n", "-L", "--max-args") || len(in.values) > 1 {
			in.doubt(effects.Dynamic, "-I")
		}
		return replace(in.rest, marker.text, items)
	}
	for i := range items {
		items[i].many, items[i].split = true, !items[i].plain && (items[i].split || !in.has("-0", "--null") || items[i].kind == dynamic)
	}
	return slices.Concat(in.rest, items)
}

// replace puts items where find -exec and xargs -I put each of them.
func replace(words []word, marker string, items []word) (replaced []word) {
	for _, x := range words {
		before, after, found := strings.Cut(x.text, marker)
		switch {
		case x.kind != literal:
			replaced = append(replaced, word{kind: dynamic, many: x.many, split: x.split})
		case !found:
			replaced = append(replaced, x)
		case before+after != "":
			replaced = append(replaced, word{text: before, kind: dynamic})
		default:
			for _, item := range items {
				item.many = item.many && len(items) > 1
				replaced = append(replaced, item)
			}
		}
	}
	return replaced
}
