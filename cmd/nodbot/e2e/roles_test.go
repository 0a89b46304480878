package e2e

import (
	"slices"
	"strings"

	"nodbot/approvals/audit"
)

// offered names the tools of the servers that the model is shown for a person's request.
func (d desk) offered(name string) (tools []string) {
	d.t.Helper()
	d.Ask(name, "hello from "+name, "You said:", "hello from "+name)
	requests := d.team.Model.Requests()
	for _, tool := range requests[len(requests)-1].Tools {
		if strings.HasPrefix(tool.Name, "ops_") || strings.HasPrefix(tool.Name, "fs_") || strings.HasPrefix(tool.Name, "docs_") {
			tools = append(tools, tool.Name)
		}
	}
	return tools
}

var roleCases = []deskCase{
	{"each requester's model gets their tools", func(d desk) {
		if tools := d.offered("dev"); !slices.Contains(tools, "fs_write") || slices.Contains(tools, "ops_spare") || slices.Contains(tools, "docs_read") {
			d.t.Errorf("a member is offered %s", tools)
		}
		if tools := d.offered("visitor"); !slices.Equal(tools, []string{"ops_get_status", "ops_tag"}) {
			d.t.Errorf("a guest is offered %s", tools)
		}
		if tools := d.offered("trainee"); slices.Contains(tools, "fs_read") || !slices.Contains(tools, "ops_tag") {
			d.t.Errorf("an intern is offered %s", tools)
		}
	}},
	{"a custom role's strictest list wins", func(d desk) {
		d.runs("trainee", `ops_get_logs {}`, `ops_get_logs {}`, `ops_get_logs {}`)
		d.asks("trainee", `ops_note {}`)
		d.Ask("lead", "/mcp allow fs_list --to trainee", "cannot be granted", "forever_blocked")
		d.Ask("lead", "/mcp allow fs_list --to anyone", "Granted")
		d.Ask("trainee", "/mcp run fs_list", "did not run", "forever_blocked")
	}},
	{"a guest borrows nobody's rights", func(d desk) {
		d.Ask("lead", "/mcp allow ops_tag --times 5", "any listed person")
		d.Ask("lead", "/mcp auto ops_tag", "is auto")
		d.Ask("lead", "/mcp allow ops_deploy --to anyone", "guests too")
		d.runs("visitor", `ops_get_status {}`)
		d.refuses("visitor", `ops_note {}`, "only the tools that their role lists")
		d.refuses("visitor", `ops_deploy {}`, "a guest may not use")
		d.refuses("visitor", `request_server {"server":"docs","need":"To read."}`, "has no tools to ask for")
		d.Ask("visitor", "/mcp run ops_get_status", "Only a listed person")
		d.decide(d.asks("visitor", `ops_tag {}`, "A guest asked for this."), "Approve")
		d.Ask("lead", "/mcp allow ops_tag --to anyone", "guests too")
		d.runs("visitor", `ops_tag {}`)
	}},
	{"the wrong person decides nothing", func(d desk) {
		card := d.asks("dev", `ops_tag {"by":"the wrong person"}`)
		card.Tap("dev", "Approve")
		d.Told("dev", "You may not decide", "lead", "oncall")
		card.Tap("visitor", "Allow 5 more")
		d.Told("visitor", "You may not decide")
		d.Ask("dev", "/mcp approve "+card.ID, "You may not decide")
		d.Ask("dev", "/mcp allow ops_tag", "Only an approver or an owner may grant a tool", "Ask ", "oncall")
		if d.team.Chat.Name() == "telegram" {
			d.team.Telegram.SayAnonymously(d.Place, "/mcp approve "+card.ID)
			d.Expect("I cannot tell who you are")
		}
		d.sent("the wrong person", 0)
		refused := slices.DeleteFunc(d.team.Audit("--call", card.ID), func(e audit.Entry) bool { return e.Event != audit.Refused })
		if len(refused) != 3 {
			d.t.Errorf("the log has %d refusals of it, want 3", len(refused))
		}
		d.Ask("oncall", "/mcp approve "+card.ID, "Approved call")
		d.Expect("Done:", "the wrong person")
	}},
}
