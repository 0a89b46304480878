package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// RequestAccess asks people to turn a server's off tools manual in the session.
func (g *Gate) RequestAccess(tx *store.Tx, r Request, server string) Call {
	p := g.Policy()
	names := args.Value{Kind: args.Array}
	for _, s := range g.Survey(tx, r.Session, r.Requester, r.Turn) {
		if s.Tool.Server == server && s.closed(p) {
			names.Items = append(names.Items, args.Text(s.Tool.Name))
		}
	}
	r.Tool, r.Args = "turn-on:"+clip(server, 64), args.Value{}.With("tools", names)
	call := g.newCall(tx, r)
	call.Kind, call.Server = AccessCall, clip(server, 64)
	call.Terms = Terms{Timeout: cmp.Or(p.Timeout, policy.DefaultTimeout), Quorum: policy.Quorum{Need: 1}}

	switch full := sessionFull(tx, r.Session); {
	case slices.Contains(loadSession(tx, r.Session).Declined, server):
		g.block(tx, &call, "turning this server on was already refused in this session")
	case len(names.Items) == 0:
		g.block(tx, &call, "that server has no tools that could be turned on")
	case full != "":
		g.block(tx, &call, full)
	default:
		g.ask(tx, p, &call, &policy.Rule{}, Tool{})
	}
	return call
}

// AskedFor names the tools that an AccessCall would turn on.
func (c Call) AskedFor() []string {
	list, _ := c.Args.Get("tools")
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Text)
	}
	return names
}

func (g *Gate) turnOn(tx *store.Tx, call *Call) {
	p, asked := g.Policy(), call.AskedFor()
	var tools []string
	for _, s := range g.Survey(tx, call.Session, call.Requester, "") {
		// A tool that someone turned off while the card waited stays off.
		if s.closed(p) && slices.Contains(asked, s.Tool.Name) {
			tools = append(tools, s.Tool.Name)
		}
	}
	by := Caller{Actor: call.Votes[len(call.Votes)-1].By, Session: call.Session}
	g.putLevels(tx, by, policy.FromSession, policy.Setting{Level: policy.Manual, By: by.Name}, tools...)
	g.end(tx, call, Succeeded, "")
}
