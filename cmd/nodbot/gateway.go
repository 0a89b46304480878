package main

import (
	"strings"

	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/bot/runs"
	"nodbot/mcp/gateway"
	"nodbot/store"
)

func (a *app) newGateway(tokens map[string][]string) *gateway.Gateway {
	g := gateway.New(gateway.Options{Gate: a.gate, Store: a.store, Redactor: a.redactor, Log: a.log, Runs: clientRuns{a.bot.Runs}, Version: version()})
	g.SetTokens(tokens)
	return g
}

// clientTools stands in for the tools that no server lists, so that rules for them are not taken for slips.
func clientTools(p *policy.Policy) (names []string) {
	for client := range p.Clients {
		names = append(names, tools.AskAgent)
		for _, rule := range p.Rules.All() {
			if name := strings.Replace(rule.Match.String(), client+":", client+"_", 1); strings.HasPrefix(name, client+"_") {
				// One of a group's choices, which the rule then matches.
				before, group, _ := strings.Cut(name, "{")
				choices, after, _ := strings.Cut(group, "}")
				first, _, _ := strings.Cut(choices, ",")
				names = append(names, before+first+after)
			}
		}
	}
	return names
}

// clientRuns gives the gateway the bot's runs.
type clientRuns struct{ runner *runs.Runner }

func (c clientRuns) Available() bool { return c.runner.HasModel() }

func (c clientRuns) Listen(id string) (<-chan struct{}, func()) { return c.runner.Listen(id) }

func (c clientRuns) Start(tx *store.Tx, r gateway.RunRequest) (_ gateway.Run, err error) {
	request := runs.Request{
		Key: r.Key, Digest: r.Digest, Requester: r.Client.Actor, Chat: r.Client.Session.Chat,
		Title: r.Title, Prompt: r.Prompt, Input: r.Data, Untrusted: r.Untrusted,
	}
	var run runs.Run
	if r.Alert != nil {
		run, err = c.runner.Notify(tx, request, *r.Alert)
	} else {
		run, err = c.runner.Start(tx, request)
	}
	shown := runForClient(run)
	shown.Repeat = !run.Created.Equal(tx.Now())
	return shown, err
}

func (c clientRuns) Find(tx *store.Tx, client, id string) (gateway.Run, bool) {
	run, _ := c.runner.Find(tx, id)
	if run.Requester.Name != policy.ClientPrefix+client {
		return gateway.Run{}, false
	}
	return runForClient(run), true
}

func runForClient(run runs.Run) gateway.Run {
	shown := gateway.Run{ID: run.ID, State: string(run.State), Answer: run.Answer, Created: run.Created, Ended: run.Ended, Untrusted: run.Untrusted}
	if run.State == runs.Failed {
		shown.Answer, shown.Error = "", run.Answer
	}
	return shown
}
