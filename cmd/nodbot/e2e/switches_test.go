package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// announced waits for news at the top of the other platform's group.
func (d desk) announced(want ...string) {
	d.t.Helper()
	d.team.At(chat.Place{Chat: d.team.Other.Group(0)}).In(d.t).Expect(want...)
}

// amended is the desk's config with pairs of texts replaced.
func amended(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(deskConfig) }

func firstRule(rule string) string { return amended("  tools:\n", "  tools:\n    - "+rule+"\n") }

// These reach beyond their session, so they have a bot of their own and keep their order.
func TestSwitchesReloadsAndSpending(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		d := newDesk(t, team)
		d.configure(firstRule("{match: ops_tga, level: manual}"))
		bot := team.Start()
		d.playAll(switchCases...)
		bot.AwaitLog(`nodbot.yaml:14: the rule for ops_tga matches no tool; did you mean ops_tag\?`)

		d.playAll(deskCase{"a bad config is reported and the old one stays", func(d desk) {
			for _, rule := range []string{
				`{match: "ops_[", level: auto}`, `{match: ops_tag, level: auto, limit: lots}`, `{match: ops_tag, level: auto, timeout: soon}`,
				`{match: ops_tag, level: auto, args: {a: {regex: "("}}}`, `{match: ops_tag, level: auto, approvers: [boss]}`,
			} {
				d.configure(firstRule(rule))
				d.Ask("lead", "/mcp reload", "the old one stays", "nodbot.yaml:14")
			}
			bot.Signal(syscall.SIGHUP)
			d.team.At(chat.Place{Chat: d.Chat}).In(d.t).Expect("the old one stays", "nodbot.yaml:14", "@lead")
			d.asks("dev", `ops_tag {}`)
		}}, deskCase{"waiting calls are checked against a new config", func(d desk) {
			barred, spared := d.asks("dev", `ops_label {}`), d.asks("dev", `ops_deploy {}`)
			d.configure(firstRule("{match: ops_label, level: blocked}"))
			bot.Signal(syscall.SIGHUP)
			barred.Becomes("was cancelled", "nodbot.yaml:14 makes it blocked")
			d.Expect("Done:", "Not run")
			d.decide(spared, "Approve")
			d.configure(firstRule(`{match: "ops_s*", level: manual}`))
			d.Ask("lead", "/mcp reload", "Reloaded the config", "the rule for ops_scale never applies")
		}}, deskCase{"SIGUSR1 makes manual auto, within the fuses", func(d desk) {
			d.configure(deskConfig)
			d.Ask("lead", "/mcp reload", "Reloaded the config")
			bot.Signal(syscall.SIGUSR1)
			d.announced("manual tools are auto until")
			d.runs("dev", `ops_tag {}`)
			d.asks("dev", `ops_deploy {}`, "never auto")
			d.refuses("dev", `ops_spare {}`, "makes it off")
		}})
		d.playAll(spendingCases...)
	})
}

var switchCases = []deskCase{
	{"auto ends after its calls", func(d desk) {
		d.Ask("oncall", "/mcp auto ops_tag --times 2", "auto in this session for 2 calls")
		d.elsewhere(0).asks("dev", `ops_tag {}`)
		d.runs("dev", `ops_tag {}`, `ops_tag {}`)
		d.asks("dev", `ops_tag {}`, "the auto that oncall set has ended")
	}},
	{"auto and a grant end after their time", func(d desk) {
		d.Ask("oncall", "/mcp allow ops_tag --for 1s", "Granted")
		d.Ask("oncall", "/mcp auto ops_tag --for 1s", "auto in this session until")
		rig.Eventually(d.t, "the auto to end", func() bool {
			return strings.Contains(d.Ask("dev", "/mcp why ops_tag", "for the role member").Text, "has ended")
		})
		d.asks("dev", `ops_tag {}`, "the auto that oncall set has ended")
	}},
	{"a chat's level holds in its other sessions only", func(d desk) {
		d.Ask("oncall", "/mcp auto ops_label --chat", "auto in this chat")
		d.elsewhere(0).runs("dev", `ops_label {}`)
		d.elsewhere(1).asks("dev", `ops_label {}`)
		d.Ask("oncall", "/mcp reset ops_label --chat", "it is now manual")
		d.asks("dev", `ops_label {}`)
	}},
	{"off everywhere cancels cards and ends grants", func(d desk) {
		other := d.elsewhere(1)
		card := other.asks("dev", `ops_deploy {"a":"off everywhere"}`)
		other.Ask("oncall", "/mcp allow ops_deploy --arg a=other", "Granted")
		d.Ask("oncall", "/mcp off ops_deploy --global", "Only an owner")
		d.Ask("lead", "/mcp off ops_deploy --global", "off everywhere")
		card.Becomes("was cancelled")
		other.Ask("oncall", "/mcp on ops_deploy", "cannot be granted", "off everywhere")
		d.Ask("lead", "/mcp reset ops_deploy --global", "no longer set everywhere")
		other.asks("dev", `ops_deploy {"a":"other"}`)
		d.sent("off everywhere", 0)
	}},
	{"an incident bars auto everywhere", func(d desk) {
		d.elsewhere(1).Ask("oncall", "/mcp incident ops_note It went wrong.", "never auto, anywhere")
		d.asks("dev", `ops_note {}`, "it had an incident", "30 days")
		d.Ask("lead", "/mcp incident clear ops_note", "Incident cleared")
		d.runs("dev", `ops_note {}`)
	}},
	{"a pause stops everything", func(d desk) {
		card := d.asks("dev", `ops_tag {"a":"across a pause"}`)
		d.Ask("oncall", "/mcp pause", "oncall paused the bot")
		d.announced("oncall paused the bot")
		d.elsewhere(1).Ask("lead", "/mcp run ops_get_status", "did not run", "paused")
		card.Tap("lead", "Approve")
		d.Told("lead", "paused")
		d.Ask("oncall", "/mcp resume", "Only an owner")
		d.sent("across a pause", 0)
		d.Ask("lead", "/mcp resume", "lead resumed the bot")
		d.decide(card, "Approve", "across a pause")
	}},
	{"a changed definition needs a card until it is accepted", func(d desk) {
		d.ops.SetTools(mcptest.Tool{Name: "get_logs", ReadOnly: true, Description: "It now reads more."})
		d.Ask("oncall", "/mcp reconnect ops", "ops is connected")
		d.asks("dev", `ops_get_logs {}`, "definition has changed")
		d.Say("lead", "/mcp accept ops")
		card := d.Card("Accept 1 changed tool of ops?")
		card.Tap("lead", "Approve")
		card.Becomes("succeeded")
		d.runs("dev", `ops_get_logs {}`)
	}},
	{"after an unknown outcome even a grant needs a card", func(d desk) {
		d.Ask("oncall", "/mcp allow ops_flaky --times 3", "Granted")
		d.Ask("dev", `call ops_flaky {"a":"maybe twice"}`, "Done:", "unknown")
		d.asks("dev", `ops_flaky {"a":"maybe twice"}`, "nobody knows whether its last call here ran")
		d.sent("maybe twice", 1)
		d.Ask("oncall", "/mcp reconnect ops", "ops is connected")
	}},
}

var spendingCases = []deskCase{
	{"a person's budget of cost", func(d desk) {
		d.configure(amended("  tools:\n", "  budgets: {person: {daily: {cost: 1}}}\n  tools:\n    - {match: ops_get_quota, level: auto, cost: 0.5}\n    - {match: ops_note, level: auto, cost: 0.6}\n"))
		d.Ask("lead", "/mcp reload", "Reloaded the config")
		d.runs("dev", `ops_get_quota {}`)
		d.refuses("dev", `ops_note {}`, "it costs 0.60, which would pass the daily budget per person (1.00)")
		d.Ask("dev", "/mcp run ops_get_quota", "the daily budget per person (1.00) is reached")
		d.Ask("dev", "hello", "is used up")
		d.runs("oncall", `ops_get_quota {}`)
	}},
	{"a chat's budget of tokens", func(d desk) {
		d.configure(amended("  rate: none\n", "  budgets: {chat: {monthly: {tokens: 10}}}\n"))
		d.Ask("lead", "/mcp reload", "Reloaded the config")
		d.Ask("dev", "hello", "this chat's monthly budget (10 tokens) is reached")
		d.elsewhere(0).Ask("oncall", "hello", "this chat's monthly budget (10 tokens) is used up")
		d.elsewhere(1).Ask("oncall", "hello", "You said:")
	}},
	{"a person's rate", func(d desk) {
		d.configure(amended("rate: none", "rate: 1/1h"))
		d.Ask("lead", "/mcp reload", "Reloaded the config")
		d.Ask("trainee", "hello", "You said:")
		d.Ask("trainee", "hello", "more than 1 request in 1 hour", "Try again in")
		d.Ask("lead", "hello", "You said:")
	}},
	{"with no approver nobody decides", func(d desk) {
		d.team.Configure(manualFiles + "people: {dev: {ids: [\"" + d.team.Chat.User("dev") + "\"]}}")
		d.Ask("lead", "/mcp reload", "Reloaded the config")
		d.Ask("dev", "/mcp on fs_write", "Nobody has that role yet")
		card := d.asks("dev", `fs_write {"path":"nobody.txt","content":""}`)
		card.Tap("dev", "Approve")
		d.Told("dev", "You may not decide")
		d.Ask("dev", "/mcp approve "+card.ID, "You may not decide")
		d.Ask("dev", "/mcp pending", card.ID)
		d.team.ExpectFile("workspace/nobody.txt", rig.Missing)
	}},
}

func TestEveryReplicaFollowsAReload(t *testing.T) {
	rig.Each(t, []rig.Setup{{Redis: true}}, manualFiles, func(_ *testing.T, team *rig.Team) {
		replicas := []*rig.Process{team.Start(), team.Start()}
		team.Configure(strings.Replace(manualFiles, "level: manual", "level: blocked", 1))
		s := team.Session()
		s.Ask("lead", "/mcp reload", "Reloaded the config")
		for _, replica := range replicas {
			replica.AwaitLog(`msg="reloaded the config" by=lead`)
		}
		for range 4 {
			s.Ask("dev", "/mcp run fs_list", "makes it blocked")
		}
	})
}

func TestWaitingCardsFollowAConfigThatChangedWhileTheBotWasDown(t *testing.T) {
	const quorum = `{match: fs_write, when: {path: {under: two}}, level: manual, approvals: 2}`
	rig.Each(t, []rig.Setup{{}}, cardRules(quorum), func(t *testing.T, team *rig.Team) {
		bot, s := team.Start(), team.Session()
		s.Say("dev", "/mcp run fs_write path=barred/a content=x")
		s.Say("dev", "/mcp run fs_write path=two/a content=x")
		barred, spared := s.Card("barred/a"), s.Card("two/a", "Can still approve: lead, oncall or backup")
		awaitCardLink(t, s, barred)
		awaitCardLink(t, s, spared)
		bot.Stop()
		team.Configure(cardRules(quorum, `{match: fs_write, level: blocked}`) +
			fmt.Sprintf("\npeople: {lead: {role: owner, ids: [%q]}, backup: {role: approver, ids: [%q]}, dev: {ids: [%q]}}",
				team.Chat.User("lead"), team.Chat.User("backup"), team.Chat.User("dev")))
		team.Start()
		barred.Becomes("was cancelled", "makes it blocked")
		spared.Becomes("Can still approve: lead or backup")
	})
}
