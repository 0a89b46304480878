package e2e

import "strings"

var commandCases = []deskCase{
	{"a phone's spelling and a platform's links", func(d desk) {
		d.Ask("oncall", "MCP\u00a0Allow `OPS_TAG` —times ２ –arg url=https://good.example/a?b&c —arg note=“<it’s> *”.",
			"2 calls", "url=https://good.example/a?b&c", "note=<it’s> *")
		d.runs("dev", `ops_tag {"url":"https://good.example/a?b&c","note":"<it’s> fine"}`)
		d.Ask("oncall", "/mcp revoke ops:tag。", "Ended 1 grant")
		d.Ask("dev", "mcp is a protocol", "You said:")
	}},
	{"a mistake changes nothing", func(d desk) {
		d.Ask("oncall", "/mcp alow ops_tag", "Did you mean /mcp allow?")
		d.Ask("oncall", "/mcp allow ops_tga", "Did you mean ops_tag?")
		d.Ask("oncall", "/mcp auto ops_tag --tims 3", "Did you mean --times?")
		if status := d.Ask("dev", "/mcp", "Tools in this session").Text; strings.Contains(status, "ops_tag") {
			d.t.Errorf("the status is %q", status)
		}
	}},
	{"a person runs a tool through the gate", func(d desk) {
		d.Ask("dev", `/mcp run ops_get_status n=7 who="a person"`, `"n":7,"who":"a person"`)
		d.Say("dev", `/mcp run fs_write path=run.txt content=42`)
		card := d.Card("fs_write", "run.txt")
		d.Ask("dev", "/mcp pending", card.ID, "fs_write run.txt")
		d.Say("oncall", "/mcp edit "+card.ID+" content=43")
		edited := d.Card("fs_write", "+43")
		d.Ask("lead", "/mcp approve "+edited.ID, "Approved call")
		d.Expect("Created run.txt")
		d.team.ExpectFile("workspace/run.txt", "43")
		d.Say("dev", "/mcp show "+edited.ID)
		d.Told("dev", "Exact arguments", `"content": "43"`)
	}},
	{"a note lets the model ask again, and stop ends its turn", func(d desk) {
		card := d.asks("dev", `ops_tag {"try":"first"}`+"\n"+`call ops_tag {"try":"stopped"}`)
		d.Ask("oncall", "/mcp reject "+card.ID+" Try the other one.", "Your note goes to")
		second := d.Card("ops_tag", "expires")
		d.Ask("dev", "/mcp stop", "Stopped 1 request and 1 call in this session.")
		second.Becomes("was cancelled")
		d.sent(`"try"`, 0)
	}},
	{"looking around", func(d desk) {
		d.Ask("dev", "/mcp whoami", "You are dev, with the role member", d.team.Chat.User("dev"), d.Chat)
		d.Ask("oncall", "/mcp help all", "/mcp allow TOOL")
		d.Ask("oncall", "/mcp reconnect ops", "ops is connected")
		d.Ask("dev", "/mcp servers", "ops: connected")
	}},
}
