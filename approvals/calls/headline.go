package calls

import (
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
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

// Headline says what the call does, in words that come from its arguments and never from a model.
// It leads with the gravest part, and counts the others that are no reads.
func (c Call) Headline(redactor *redact.Redactor) msg.Message {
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
		if part.Action == first.Action && part.Action != effects.Run && part.Action != effects.Move {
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
	brief := func(s string) msg.Message { return msg.Text(rich.OneLine(redactor.Text(s), targetLength)) }
	var targets []msg.Message
	all := slices.Compact(part.Targets)
	for _, target := range all[:min(len(all), mostTargets)] {
		targets = append(targets, brief(target))
	}
	if more := len(all) - mostTargets; more > 0 {
		targets = append(targets, msg.DoOthers.With(more))
	}

	verb, known := headlines[part.Action]
	switch {
	case known && part.Object != "":
		return verb.With(brief(strings.TrimSpace(part.Object + " " + c.Target(redactor))))
	case part.Action == effects.Move && len(all) == 2:
		return msg.DoMoveTo.With(targets[0], targets[1])
	case known && len(targets) > 0:
		return verb.With(msg.AndOf(targets...))
	case part.Source != "":
		return msg.DoRun.With(brief(part.Source))
	}
	return msg.DoCall.With(brief(strings.TrimSpace(c.Tool + " " + c.Target(redactor))))
}
