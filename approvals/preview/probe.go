// Package preview finds out what a call would do: which harmless call shows it, and what that call's result means.
package preview

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
)

// Configured reports whether there is a way to preview the call.
func Configured(server policy.Server, call calls.Call) bool {
	_, configured := server.Previews[call.LocalName]
	return configured && call.Runner != calls.ByCaller
}

// Probe is the harmless call that shows what call would do. Its error says why there is none.
func Probe(p *policy.Policy, slot tools.Slot, call calls.Call, how policy.Preview) (probe calls.Call, tool tools.Tool, err error) {
	probe = call
	tool, found := slot.Tool(call.Tool)
	switch {
	case !found || calls.DefinitionOf(p, tool) != call.Definition:
		return probe, tool, msg.PreviewToolChanged
	case how.DryRun != "" && !p.Servers[call.Server].Builtin && !declares(tool, how.DryRun):
		// A server may ignore an argument that it does not know, and do the real thing.
		return probe, tool, msg.NoDryRunArgument.With(how.DryRun)
	case how.DryRun != "":
		// A server that ignores letter case could take the call's own spelling over this one.
		probe.Args.Fields = slices.DeleteFunc(slices.Clone(call.Args.Fields), func(f args.Field) bool { return strings.EqualFold(f.Name, how.DryRun) })
		probe.Args = probe.Args.With(how.DryRun, args.Value{Kind: args.Bool, Text: "true"})
		return probe, tool, nil
	}
	if tool, found = slot.Tool(call.Server + "_" + how.Read); !found {
		return probe, tool, msg.NoPreviewTool.With(strconv.Quote(how.Read))
	}
	probe.Bind(p, tool)
	probe.Args = args.Value{}
	for name, from := range how.Args {
		if value, given := call.Args.Get(from); given {
			probe.Args = probe.Args.With(name, value)
		}
	}
	return probe, tool, nil
}

func declares(tool tools.Tool, argument string) bool {
	_, declared := tool.Properties().Get(argument)
	return declared
}

// Reader is the read that shows what a call's preview does: its own, or for a dry run
// the one that the server's other previews use. It is zero if none is known.
func Reader(server policy.Server, call calls.Call) policy.Preview {
	if _, moves := call.Args.Get("source"); server.Builtin && moves {
		return policy.Preview{Read: "read", Args: map[string]string{"path": "source"}}
	} else if server.Builtin {
		return policy.Preview{Read: "read", Args: map[string]string{"path": "path"}}
	}
	if own := server.Previews[call.LocalName]; own.Read != "" {
		return own
	}
	for _, other := range slices.Sorted(maps.Keys(server.Previews)) {
		if how := server.Previews[other]; how.Content != "" {
			return how
		}
	}
	return policy.Preview{}
}

// Private keeps a preview that tells of an existing target for those who may decide.
// Even that a dry run fails tells whether the target holds a text.
func Private(preview calls.Preview) calls.Preview {
	if preview.Problem.Is(msg.DryRunFailed) {
		preview.Text = preview.Problem
	}
	if !preview.Text.IsZero() && !preview.Text.Is(msg.CreatesFile) && !slices.Contains(strings.Split(preview.Text.Text, "\n"), calls.NewFileNote) {
		preview.Private, preview.Covers = true, nil
	}
	return preview
}

// StillHolds reports whether a call would still do what its card showed. Where an earlier call
// of its reply has changed the target, the same lines added and removed are enough.
func StillHolds(call calls.Call, now calls.Preview) bool {
	shown := call.Card.Preview
	return now.Hash == shown.Hash || call.Order.TargetChanged && shown.Lines != "" && now.Lines == shown.Lines
}
