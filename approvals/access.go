package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/pins"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// Offer returns the tools that the requester may use now, and the servers whose
// other tools they may ask to have turned on. turn may be empty.
func (g *Gate) Offer(tx *store.Tx, by calls.Caller, turn string) (usable []tools.Tool, closed []string) {
	declined, barred := permissions.LoadSession(tx, by.Session).Declined, loadTurn(tx, turn).Barred
	for _, s := range g.Permissions.ToolStatuses(tx, by) {
		switch server := s.Tool.Server; {
		case slices.Contains(barred, s.Tool.Name):
		case s.Usable() && s.Changed:
			usable = append(usable, pins.AsPinned(tx, s.Tool))
		case s.Usable():
			usable = append(usable, s.Tool)
		case s.Closed && !slices.Contains(declined, server) && !slices.Contains(closed, server):
			closed = append(closed, server)
		}
	}
	return usable, closed
}

// Explain says what would happen to the caller's call of a tool. With no
// arguments, it has no Outcome and tells of the tool in general. It spends nothing.
func (g *Gate) Explain(tx *store.Tx, by calls.Caller, tool tools.Tool, arguments *args.Value) policy.ToolPolicy {
	p := g.Policy()
	call := calls.Supposed(p, by, tool)
	if arguments == nil {
		return p.ForTool(call.Subject(p), permissions.Load(tx, by.Session).State(tool.Name, tx.Now()), tx.Now())
	}
	call.Args = *arguments
	return policy.ToolPolicy{Decision: g.decide(tx, p, &call, tool)}
}

// MayTouch says, for a built-in server's call that is being run or previewed, which entries of a folder it may touch.
func (g *Gate) MayTouch(server, localName string, arguments []byte) func(argument, path string) bool {
	p := g.Policy()
	parsed, err := args.Parse(arguments)
	tool, found := g.tools.Known().Find(server + "_" + localName)
	if err != nil || !found {
		return func(string, string) bool { return false }
	}
	call := calls.Call{Request: calls.Request{Args: parsed}}
	call.Bind(p, tool)
	call.Judge(p)
	// The server does not know whose call it is, so the limits of every chat that a rule names hold.
	chats := []string{""}
	for _, rule := range p.Rules.For(tool.Name) {
		chats = append(chats, rule.Chats...)
	}
	slices.Sort(chats)
	var tests []func(argument, path string) bool
	for _, call.Session.Chat = range slices.Compact(chats) {
		tests = append(tests, p.MayTouch(call.Subject(p).Subject, g.store.Now()))
	}
	return func(argument, path string) bool {
		return !slices.ContainsFunc(tests, func(may func(string, string) bool) bool { return !may(argument, path) })
	}
}

// RequestAccess asks people to turn a server's off tools manual in the session.
func (g *Gate) RequestAccess(tx *store.Tx, r calls.Request, server string) calls.Call {
	p, names := g.Policy(), args.Value{Kind: args.Array}
	for _, name := range g.closedTools(tx, r.Caller(), server) {
		names.Items = append(names.Items, args.Text(name))
	}
	r.Tool, r.Args = "turn-on:"+rich.Cut(server, 64), args.Value{}.With("tools", names)
	call := g.newCall(tx, r)
	call.Kind, call.Server = calls.AccessCall, rich.Cut(server, 64)
	call.Terms = calls.Terms{Timeout: cmp.Or(p.Timeout, policy.DefaultTimeout), Quorum: policy.Quorum{Need: 1}}

	switch full := sessionFull(tx, r.Session); {
	case slices.Contains(permissions.LoadSession(tx, r.Session).Declined, server):
		g.block(tx, &call, msg.ServerDeclined)
	case len(names.Items) == 0:
		g.block(tx, &call, msg.NothingToTurnOn)
	case !full.IsZero():
		g.block(tx, &call, full)
	default:
		g.ask(tx, p, &call, &policy.Rule{}, tools.Tool{})
	}
	return call
}

func (g *Gate) closedTools(tx *store.Tx, by calls.Caller, server string) (names []string) {
	for _, s := range g.Permissions.ToolStatuses(tx, by) {
		if s.Tool.Server == server && s.Closed {
			names = append(names, s.Tool.Name)
		}
	}
	return names
}

func (g *Gate) turnOn(tx *store.Tx, call *calls.Call) {
	// A tool that someone turned off while the card waited stays off.
	asked := call.AskedFor()
	names := slices.DeleteFunc(g.closedTools(tx, call.Caller(), call.Server), func(name string) bool { return !slices.Contains(asked, name) })
	by := calls.Caller{Actor: call.Votes[len(call.Votes)-1].By, Session: call.Session}
	g.Permissions.PutLevels(tx, by, policy.FromSession, policy.Setting{Level: policy.Manual, By: by.Name}, names...)
	g.end(tx, call, calls.Succeeded, msg.Message{})
}
