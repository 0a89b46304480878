package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
)

// withoutConfig leaves a team with its tokens and its model's key, and starts a bot. It returns the bot's pairing code.
func withoutConfig(t *testing.T, team *rig.Team) (*rig.Process, string) {
	t.Helper()
	if err := os.RemoveAll(filepath.Join(team.Dir, "nodbot.yaml")); err != nil {
		t.Fatal(err)
	}
	team.Env = slices.DeleteFunc(team.Env, func(variable string) bool { return strings.HasPrefix(variable, "NODBOT_MODEL=") })
	bot := team.Start()
	return bot, bot.AwaitLog(`/mcp pair (\w+) `)[1]
}

// answered waits for a text in any message, since what is not stored is shown to its sender alone where that can be done.
func answered(t *testing.T, team *rig.Team, times int, text string) {
	t.Helper()
	rig.Eventually(t, text, func() bool {
		return len(slices.DeleteFunc(team.Chat.Board().All(), func(m chattest.Seen) bool { return !strings.Contains(m.Text, text) })) >= times
	})
}

const writeHello = `call fs_write {"path": "hello.txt", "content": "hi"}`

func TestFromATokenToAnApprovedCall(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		_, code := withoutConfig(t, team)
		s := team.Session()
		s.Say("lead", "hello")
		answered(t, team, 1, "no owner yet")
		for range 5 {
			s.Say("stranger", "/mcp pair 222222222222")
		}
		answered(t, team, 5, "That code is wrong")
		s.Say("stranger", "/mcp pair "+code)
		answered(t, team, 1, "too many wrong codes")

		s.Ask("lead", "/mcp Pair："+strings.ToLower(code[:6])+" - "+code[6:]+" to it.", "you are my owner, as lead")
		s.Say("dev", "/mcp pair "+code)
		answered(t, team, 1, "no code works")
		s.Say("lead", writeHello)
		s.Card("hello.txt").Tap("lead", "Approve")
		if answer := s.Expect("Done:").Text; !strings.HasSuffix(answer, "\n1 approved") {
			t.Errorf("the answer is %q", answer)
		}
		team.ExpectFile("workspace/hello.txt", "hi")
		team.ExpectFile("nodbot.yaml", rig.Missing)

		if kept := team.Run("", "store", "export").Stdout; !strings.Contains(kept, "paired") || strings.Contains(strings.ToUpper(kept), code) {
			t.Errorf("the store and its log lack the pairing, or hold its code")
		}
		if said := team.Run("", "doctor").Stdout; !strings.Contains(said, "the owner is lead") {
			t.Errorf("doctor said: %s", said)
		}
	})
}

func TestOwnersManagePeopleAndChats(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		team.Telegram.GiveUsername("oncall")
		oncall := "@" + team.Chat.User("oncall")
		if team.Chat.Name() == "telegram" {
			oncall = "@OnCall"
		}
		team.WriteFile("nodbot.yaml", "pace_chats: false\nmcpServers: {fs: {builtin: files, root: workspace, enabled: true}}\npolicy: {tools: [{match: '*', level: manual}]}\n")
		bot := team.Start()
		var otherCode string
		if team.Redis != nil {
			otherCode = team.Start().AwaitLog(`/mcp pair (\w+) `)[1]
		}
		s := team.Session()
		s.Ask("lead", "/mcp pair "+bot.AwaitLog(`/mcp pair (\w+) `)[1], "Paired")
		s.Say("dev", "/mcp pair "+otherCode)
		answered(t, team, 1, "no code works")

		s.Ask("lead", "/mcp people add "+oncall+" boss", "There is no role")
		s.Ask("lead", "/mcp people add "+oncall+" approver", "the role approver")
		s.Ask("oncall", "/mcp people remove lead", "Only an owner")
		s.Ask("lead", "/mcp people remove lead", "last owner")
		s.Ask("lead", "/mcp people add lead member", "last owner")

		// By reply.
		place := chat.Place{Chat: s.Chat, Thread: s.Thread}
		if team.Chat.Name() == "slack" {
			place.Thread = team.Slack.Chatter("dev", chat.Place{Chat: s.Chat}, "add me").Message
			team.At(place).Say("lead", "/mcp people add")
		} else {
			team.Chat.Reply("lead", team.Telegram.Type("dev", place, "add me"), "/mcp people add")
		}
		team.At(place).Expect("dev", "the role member")

		s.Say("dev", writeHello)
		s.Card("hello.txt").Tap("oncall", "Approve")
		s.Expect("Done:")
		s.Say("dev", `call fs_write {"path": "later.txt", "content": "hi"}`)
		card := s.Card("later.txt")
		s.Ask("lead", "/mcp people remove "+oncall, "oncall", "is removed")
		card.Tap("oncall", "Approve")
		card.Tap("oncall", "Approve") // whichever replica takes it
		card.Tap("lead", "Reject")
		s.Expect("Done:", "lead rejected")
		team.ExpectFile("workspace/later.txt", rig.Missing)

		side := team.At(team.Chat.NewSession(team.Chat.Group(1)))
		side.Say("dev", "/mcp chats add")
		side.Say("lead", "say Too early.")
		answered(t, team, 1, "I do not work in this chat yet")
		side.Ask("lead", "/mcp chats add", "I now work in")
		side.Ask("dev", "say Welcome.", "Welcome.")
		side.Ask("lead", "/mcp chats remove", "no longer work")
		side.Say("lead", "say Too late.")
		answered(t, team, 2, "I do not work in this chat yet")

		var events []audit.Event
		for _, entry := range team.Audit("--by", "lead") {
			events = append(events, entry.Event)
		}
		for _, want := range []audit.Event{audit.Paired, audit.PersonSet, audit.PersonRemoved, audit.ChatAdded, audit.ChatRemoved} {
			if !slices.Contains(events, want) {
				t.Errorf("the log lacks %s: %v", want, events)
			}
		}
	})
}

func TestNeitherABackupNorPairingOverrulesWhoIsListed(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	bot, code := withoutConfig(t, team)
	s := team.Session()
	s.Ask("lead", "/mcp pair "+code, "Paired")
	s.Ask("lead", "/mcp people add @"+team.Chat.User("oncall")+" approver", "approver")
	backup := team.Run("", "store", "export").Stdout
	bot.Stop()

	team.Env = append(team.Env, "NODBOT_DATA_DIR=restored")
	if imported := team.Run(backup, "store", "import"); imported.Code != 0 || !strings.Contains(imported.Stderr, "Pair again") {
		t.Fatalf("the import ended with %+v", imported)
	}
	_, code = withoutConfig(t, team)
	s.Ask("lead", "/mcp pair "+code, "Paired", "not in force", "oncall: approver")
	s.Ask("oncall", "/mcp people", "your role is guest")
	s.Ask("lead", "/mcp people add oncall", "the role approver")

	team.Configure("people: {dev: {role: owner, ids: [" + team.Chat.User("dev") + "]}}")
	s.Ask("lead", "/mcp reload", "eloaded")
	s.Ask("lead", "/mcp people add oncall owner", "your role is guest")
	s.Ask("dev", "/mcp people add oncall owner", "only it can change them")
}
