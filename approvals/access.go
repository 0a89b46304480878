package approvals

import (
	"cmp"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// Standing is how one tool stands for one requester in a session.
type Standing struct {
	Tool Tool
	policy.Outlook
	// Changed means that its definition is not the pinned one.
	Changed bool
}

// closed reports whether the tool is off only because the config leaves it so.
func (s Standing) closed(p *policy.Policy) bool {
	return !s.Usable() && !s.Hard && (s.From == policy.FromDefault || s.From == policy.FromRule) &&
		s.Rule.Level == policy.Off && !p.Servers[s.Tool.Server].Debug
}

// Survey says how each known tool stands for the requester. turn may be empty.
func (g *Gate) Survey(tx *store.Tx, session Session, requester policy.Actor, turn string) []Standing {
	p, around := g.Policy(), loadSurroundings(tx, session, turn)
	hashes := map[string]map[string]string{}
	var standings []Standing
	for _, tool := range g.tools.Known().Tools {
		if _, loaded := hashes[tool.Server]; !loaded {
			hashes[tool.Server] = g.pinsOf(tx, p, tool.Server)
		}
		call := Call{Request: Request{Session: session, Requester: requester}}
		call.bind(p, tool)
		outlook := p.Survey(call.subject(p), around.situation(tx, tool.Name), tx.Now())
		standings = append(standings, Standing{tool, outlook, differs(hashes[tool.Server], tool)})
	}
	return standings
}

// Offer returns the tools that the requester may use now, and the servers whose
// other tools they may ask to have turned on.
func (g *Gate) Offer(tx *store.Tx, session Session, requester policy.Actor, turn string) (tools []Tool, closed []string) {
	p, declined := g.Policy(), loadSession(tx, session).Declined
	for _, s := range g.Survey(tx, session, requester, turn) {
		switch server := s.Tool.Server; {
		case s.Usable() && s.Changed:
			// A definition is an instruction to the model, so a new one waits for a person's yes.
			old, _ := pins.Get(tx, s.Tool.Name)
			s.Tool.Description, s.Tool.InputSchema, s.Tool.Definition = old.Description, old.InputSchema, old.Definition
			tools = append(tools, s.Tool)
		case s.Usable():
			tools = append(tools, s.Tool)
		case s.closed(p) && !slices.Contains(declined, server) && !slices.Contains(closed, server):
			closed = append(closed, server)
		}
	}
	return tools, closed
}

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

// Reach says, for a built-in server's call that is being run or previewed, which entries of a folder it may touch.
func (g *Gate) Reach(server, localName string, arguments []byte) func(argument, path string) bool {
	p := g.Policy()
	parsed, err := args.Parse(arguments)
	tool, found := g.Known().Find(server + "_" + localName)
	if err != nil || !found {
		return func(string, string) bool { return false }
	}
	call := Call{Request: Request{Args: parsed}}
	call.bind(p, tool)
	return p.Reach(call.subject(p).Subject, g.store.Now())
}
