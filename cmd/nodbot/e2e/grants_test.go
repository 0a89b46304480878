package e2e

import (
	"regexp"
	"strings"

	"nodbot/bot/chat"
)

var grantCases = []deskCase{
	{"a grant is used once", func(d desk) {
		d.Ask("oncall", "/mcp allow ops_tag --once", "1 call in this session", "until")
		d.runs("dev", `ops_tag {}`)
		d.asks("dev", `ops_tag {"n":"the waiting one"}`)
		d.Ask("oncall", "/mcp on ops_tag", "It went to the waiting call", "is used up")
		d.Expect("Done:", "the waiting one")
		d.asks("dev", `ops_tag {"n":"a third"}`, "a third")
	}},
	{"a grant is as wide as it said", func(d desk) {
		const whoami = `ops_deploy {"cmd":"whoami"}`
		d.Ask("oncall", "/mcp allow ops_deploy --times 3 --arg cmd=whoami", "3 calls in this session", "cmd=whoami")
		d.asks("dev", `ops_deploy {"cmd":"whoami; id"}`)
		d.elsewhere(0).asks("dev", whoami)
		d.elsewhere(1).asks("dev", whoami)
		d.runs("dev", whoami, whoami)
		d.Ask("dev", "/mcp", "Grants", "ops_deploy: 1 call in this session")
		d.runs("dev", whoami)
		d.asks("dev", whoami)
		d.sent("whoami", 3)
	}},
	{"a timed grant shows an off tool until it is revoked", func(d desk) {
		d.Ask("oncall", "/mcp allow ops_deploy --for 1h", "only counted grants")
		reply := d.Ask("oncall", "/mcp allow ops_spare --for 1h --to dev", "any number of calls", "asked for by dev")
		d.runs("dev", `ops_spare {}`, `ops_spare {}`, `ops_spare {}`, `ops_spare {}`)
		d.refuses("lead", `ops_spare {}`, "makes it off")
		d.Ask("oncall", regexp.MustCompile(`/mcp revoke \w+`).FindString(reply.Text), "Ended 1 grant")
		d.refuses("dev", `ops_spare {}`, "makes it off")
	}},
	{"exact arguments are compared as values", func(d desk) {
		const exact = `{"id": 10000000000000000001, "to": ["a"]}`
		d.team.WriteFile("plans/plan.json", "\ufeff"+exact+"\r\n")
		d.team.WriteFile("stray.json", exact)
		d.Ask("oncall", "/mcp allow ops_tag --args-file ../stray.json", "outside policy.args_dir")
		d.Ask("oncall", "/mcp allow ops_tag --args "+exact, "exactly the arguments")
		d.Ask("oncall", "/mcp allow ops_tag --args-file plan.json", "exactly the arguments")
		d.Say("oncall", "/mcp allow ops_tag --args-file sent.json", chat.File{Name: "sent.json", MIME: "application/json", Data: []byte(exact)})
		d.Expect("exactly the arguments")
		d.asks("dev", `ops_tag {"id":10000000000000000000,"to":["a"]}`)
		d.asks("dev", `ops_tag {"id":10000000000000000001,"to":["a"],"more":1}`)
		const same = `ops_tag {"to":["a"],"id":10000000000000000001}`
		d.runs("dev", same, same, same)
		d.asks("dev", same)
	}},
	{"five more like this", func(d desk) {
		const alike = `ops_deploy {"path":"five more","content":"first"}`
		card := d.asks("dev", alike, "same arguments")
		if card = card.More("lead"); strings.Contains(card.Labels(), "Allow for") {
			d.t.Errorf("a high-risk card offers %s", card.Labels())
		}
		d.decide(card, "Allow 5 more")
		d.Expect("lead allowed ops_deploy", "5 calls in this session")
		d.asks("dev", `ops_deploy {"path":"five more","content":"another"}`)
		d.asks("oncall", alike)
		d.runs("dev", alike, alike, alike, alike, alike)
		d.asks("dev", alike)
		d.sent("five more", 6)
	}},
	{"like this for ten minutes", func(d desk) {
		const call = `ops_tag {"path":"a"}`
		d.decide(d.asks("dev", call), "Allow for 10 minutes")
		d.Expect("any number of calls in this session", "until")
		d.runs("dev", call, call, call, call, call, call)
		d.Ask("oncall", "/mcp revoke all", "Ended 1 grant")
		d.asks("dev", call)
	}},
	{"a slash command is for the channel", func(d desk) {
		if d.team.Chat.Name() != "slack" {
			return
		}
		channel, thread := d.team.At(chat.Place{Chat: d.team.Chat.Group(1)}).In(d.t), d.elsewhere(1)
		channel.Ask("oncall", "/mcp allow ops_label --times 2", "2 calls in this chat, asked for by oncall")
		thread.asks("dev", `ops_label {}`)
		d.asks("oncall", `ops_label {}`)
		thread.runs("oncall", `ops_label {}`)
		channel.Ask("oncall", "/mcp revoke ops_label", "Ended 1 grant")
		for _, target := range []string{"ops_label", "all"} {
			other := d.elsewhere(1)
			other.Ask("oncall", "/mcp allow ops_label --times 2", "2 calls in this session")
			channel.Ask("oncall", "/mcp revoke "+target, "Ended 1 grant")
			other.Ask("oncall", "/mcp revoke all", "no grant to end")
		}
		channel.Ask("oncall", "/mcp on ops_label --once", "Granted")
		channel.Ask("oncall", "/mcp off ops_label", "off in this chat")
		thread.Expect("Done:", "cancelled") // the card that waited
		thread.refuses("oncall", `ops_label {}`, "off in this chat")
		channel.Ask("oncall", "/mcp reset ops_label", "no longer set in this chat")
		channel.Ask("oncall", "/mcp allow ops_label --to @"+d.team.Chat.User("dev"), "1 call in this chat, asked for by dev")
		d.elsewhere(1).runs("dev", `ops_label {}`)
		channel.Say("dev", "/mcp on ops_label")
		channel.Told("dev", "may grant a tool")
	}},
}
