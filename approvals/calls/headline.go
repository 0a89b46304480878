package calls

import (
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
)

var headlines = map[effects.Action]msg.Entry1[msg.Message]{
	effects.Look: msg.DoRead, effects.Reveal: msg.DoReveal, effects.Get: msg.DoFetch, effects.Send: msg.DoSend,
	effects.Write: msg.DoWrite, effects.Move: msg.DoMove, effects.Delete: msg.DoDelete, effects.Discard: msg.DoDiscard,
	effects.Run: msg.DoRun, effects.Create: msg.DoCreate, effects.Update: msg.DoUpdate, effects.Start: msg.DoStart,
	effects.Stop: msg.DoStop, effects.Restart: msg.DoRestart, effects.Scale: msg.DoScale, effects.Apply: msg.DoApply,
	effects.Install: msg.DoInstall, effects.Remove: msg.DoUninstall, effects.Commit: msg.DoCommit, effects.Push: msg.DoPush,
	effects.AddRows: msg.DoAddRows, effects.DeleteRows: msg.DoDeleteRows,
}

const (
	mostTargets  = 3
	targetLength = 80
)

// Headline says what the call does, in words that come from its arguments and its preview, and never from a model.
// It leads with the gravest part, and counts the others that are no reads.
func (c Call) Headline(redactor *redact.Redactor) msg.Message {
	if c.Card != nil && !c.Card.Preview.Private && !c.Card.Preview.Headline.IsZero() {
		return c.Card.Preview.Headline
	}
	parts := c.Effects.Beyond(effects.Read)
	if len(parts) == 0 {
		parts = c.Effects.Parts[:min(1, len(c.Effects.Parts))]
	}
	if len(parts) == 0 {
		return c.headline(redactor, effects.Part{})
	}
	first, others := parts[0], 0
	first.Targets = slices.Clone(first.Targets)
	for _, part := range parts[1:] {
		if part.Action == first.Action && part.Action != effects.Move && hasVerb(first) && hasVerb(part) {
			first.Targets = append(first.Targets, part.Targets...)
		} else {
			others++
		}
	}
	if others > 0 {
		return msg.DoAndMore.With(c.headline(redactor, first), others)
	}
	return c.headline(redactor, first)
}

func (c Call) headline(redactor *redact.Redactor, part effects.Part) msg.Message {
	brief := func(m msg.Message) msg.Message {
		return m.Map(func(s string) string { return Shorten(redactor.Text(s)) })
	}
	var targets []string
	seen := map[string]bool{}
	for _, target := range part.Targets {
		if !seen[target] {
			targets, seen[target] = append(targets, target), true
		}
	}

	verb, known := headlines[part.Action]
	switch {
	case known && part.Object != "":
		if target := c.Target(redactor); target != "" {
			return brief(verb.With(msg.Text(part.Object + " " + target)))
		}
		return brief(verb.With(msg.DoObject.With(part.Object)))
	case part.Action == effects.Move && len(targets) == 2 && hasVerb(part):
		return brief(msg.DoMoveTo.With(msg.Text(targets[0]), msg.Text(targets[1])))
	case part.Action == effects.Send && len(targets) > 0 && strings.HasPrefix(targets[0], "http"):
		return brief(msg.DoRequest.With(SomeOf(targets)))
	case hasVerb(part):
		return brief(verb.With(underFolder(targets)))
	case part.Source != "":
		return brief(msg.DoRun.With(msg.Text(part.Source)))
	}
	return brief(msg.DoCall.With(msg.Text(c.Tool + " " + c.Target(redactor))))
}

// hasVerb reports whether a verb with the part's targets says more than its command would.
// "Install ." and "Create https://…" do not, and what is not understood must not sound as if it were.
func hasVerb(part effects.Part) bool {
	_, known := headlines[part.Action]
	unclear := func(target string) bool {
		return part.Action == effects.Install && strings.HasPrefix(target, ".") || part.Action == effects.Create && strings.ContainsAny(target, ":@")
	}
	return known && len(part.Targets) > 0 &&
		(part.Source == "" || part.Action != effects.Run && part.Effects.Gravest() != effects.Unknown && !slices.ContainsFunc(part.Targets, unclear))
}

// underFolder counts paths that are too many or too long to name, if they share a folder.
func underFolder(targets []string) msg.Message {
	if len(targets) == 1 || len(targets) <= mostTargets && len(strings.Join(targets, "")) <= targetLength {
		return SomeOf(targets)
	}
	folder := targets[0]
	for _, target := range targets {
		for folder != "" && (!strings.HasSuffix(folder, "/") || !strings.HasPrefix(target, folder) || target == folder) {
			folder = folder[:strings.LastIndex(folder[:len(folder)-1], "/")+1]
		}
		if strings.Contains(target, "..") || strings.Contains(target, "://") {
			return SomeOf(targets)
		}
	}
	if len(folder) <= len("/") {
		return SomeOf(targets)
	}
	return msg.DoPathsUnder.With(len(targets), folder)
}

// SomeOf names the first few, and counts the rest.
func SomeOf(names []string) msg.Message {
	if more := len(names) - mostTargets; more > 0 {
		return msg.AndOf(append(msg.And(names[:mostTargets]).Args, msg.DoOthers.With(more))...)
	}
	return msg.And(names)
}

// Shorten fits masked text into a headline. It keeps the end too, which in a path is the file's name.
func Shorten(s string) string {
	const tail = targetLength / 3
	runes := []rune(strings.Join(strings.Fields(s), " "))
	if len(runes) <= targetLength {
		return string(runes)
	}
	return string(runes[:targetLength-tail-1]) + "…" + string(runes[len(runes)-tail:])
}
