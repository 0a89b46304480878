package approvals

import (
	"cmp"
	"fmt"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/pins"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

func (g *Gate) hasChanged(tx *store.Tx, p *policy.Policy, tool tools.Tool) bool {
	return pins.HasChanged(tx, p, g.tools.Known(), tool)
}

// RequestAccept puts all of a server's changed definitions on one card, for an owner.
func (g *Gate) RequestAccept(tx *store.Tx, by calls.Caller, server string) (calls.Call, error) {
	if err := g.People.May(tx, by, people.AcceptChanges); err != nil {
		return calls.Call{}, err
	}
	p, catalog := g.Policy(), g.tools.Known()
	pinned := pins.Of(tx, p, catalog, server)
	var definitions args.Value
	var change strings.Builder
	for _, tool := range catalog.Of(server) {
		if pinned.Changed(tool) {
			definitions = definitions.With(tool.Name, args.Text(calls.DefinitionOf(p, tool)))
			fmt.Fprintf(&change, "=== %s\n%s\n", tool.Name, pins.Diff(tx, tool))
		}
	}
	if len(definitions.Fields) == 0 {
		return calls.Call{}, msg.NoChangedTools.With(server)
	}
	if full := sessionFull(tx, by.Session); !full.IsZero() {
		return calls.Call{}, msg.NotNow.With(full)
	}

	call := g.newCall(tx, calls.Request{Session: by.Session, Requester: by.Actor, Tool: "accept:" + server, Args: definitions})
	call.Kind, call.Server, call.Card = calls.AcceptCall, server, &calls.Card{Change: strings.TrimSpace(change.String())}
	owners := policy.Quorum{Need: 1, Lists: [][]string{{people.AcceptChanges.Rank.String()}}}
	call.Terms = calls.Terms{Timeout: cmp.Or(p.Timeout, policy.DefaultTimeout), Quorum: owners}
	g.ask(tx, p, &call, &policy.Rule{}, tools.Tool{})
	return call, nil
}

func (g *Gate) acceptAll(tx *store.Tx, call *calls.Call) {
	if missed := len(call.Args.Fields) - g.accept(tx, *call, call.Args); missed > 0 {
		g.end(tx, call, calls.Failed, msg.ChangedAgain.With(msg.Tools.With(missed), call.Server))
		return
	}
	g.end(tx, call, calls.Succeeded, msg.Message{})
}

// accept pins tools, where they still have the definitions that people were shown, and says how many.
func (g *Gate) accept(tx *store.Tx, call calls.Call, shown args.Value) int {
	p, catalog := g.Policy(), g.tools.Known()
	pinned := pins.Of(tx, p, catalog, call.Server)
	var accepted []tools.Tool
	for _, field := range shown.Fields {
		if tool, found := catalog.Find(field.Name); found && pinned != nil && calls.DefinitionOf(p, tool) == field.Value.Text {
			entry := call.Entry(audit.Accepted)
			entry.Tool, entry.By, accepted = tool.Name, strings.Join(call.DecidedBy, ", "), append(accepted, tool)
			g.audit.Append(tx, entry)
		}
	}
	pinned.Pin(tx, accepted...)
	return len(accepted)
}
