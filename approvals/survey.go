package approvals

import (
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
// A pause is left out of account: it refuses calls, with its own reason, and turns no tool off.
func (g *Gate) Survey(tx *store.Tx, session Session, requester policy.Actor, turn string) []Standing {
	p, around := g.Policy(), loadSurroundings(tx, session, turn)
	around.global.Paused = false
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

// Configured says how each known tool stands for a member by the config alone.
func (g *Gate) Configured() []Standing {
	p := g.Policy()
	var standings []Standing
	for _, tool := range g.tools.Known().Tools {
		var call Call
		call.bind(p, tool)
		subject := call.subject(p)
		subject.Requester.Role = policy.Member.String()
		standings = append(standings, Standing{Tool: tool, Outlook: p.Survey(subject, policy.Situation{}, g.store.Now())})
	}
	return standings
}

// supposedCall is a call of the tool, with no arguments, by whoever asks in the caller's session.
func supposedCall(p *policy.Policy, by Caller, tool Tool) Call {
	call := Call{Request: Request{Session: by.Session, Requester: by.Actor}}
	if client := by.Session.Client; client != "" {
		call.Requester = policy.Actor{Name: policy.ClientPrefix + client}
		if tool.Server == client {
			call.Runner = ByCaller
		}
	}
	call.bind(p, tool)
	return call
}

// Explain says what would happen to the caller's call of a tool. With no
// arguments, it has no Outcome and tells of the tool in general. It spends nothing.
func (g *Gate) Explain(tx *store.Tx, by Caller, tool Tool, arguments *args.Value) policy.Outlook {
	p := g.Policy()
	call := supposedCall(p, by, tool)
	if arguments == nil {
		return p.Survey(call.subject(p), loadSurroundings(tx, by.Session, "").situation(tx, tool.Name), tx.Now())
	}
	call.Args = *arguments
	return policy.Outlook{Decision: g.decide(tx, p, call, tool)}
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
	return p.MayTouch(call.subject(p).Subject, g.store.Now())
}
