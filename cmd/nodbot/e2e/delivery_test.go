package e2e

import (
	"strings"
	"testing"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/slacktest"
)

const routedToBoth = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: fs_write, level: manual, route: ["$GROUP", "$OTHER_GROUP"]}
`

func TestSlackShowsOnceWhatArrivedWithoutAReply(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	team.Start()
	for name, s := range map[string]*rig.Session{"thread": team.Session(), "direct": team.At(team.Slack.DirectChat("lead"))} {
		team.Slack.LoseReply(slacktest.Posts)
		s.Say("lead", write(name, "hi"))
		card := s.Card(name)
		team.Slack.LoseReply(slacktest.Posts)
		card.Tap("lead", "Approve")
		card.Becomes("succeeded")
		s.Expect("Done:")
		s.Ask("lead", "thanks", "You said")
		if cards, answers := s.Messages("Call "+card.ID), s.Messages("Done:"); len(cards) != 1 || len(answers) != 1 {
			t.Errorf("%s: %d cards and %d answers", name, len(cards), len(answers))
		}
	}
}

func TestTelegramGoesOnWhileSlackHangs(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, routedToBoth)
	team.Start()
	slack, telegram := team.At(chat.Place{Chat: team.Slack.Group(0)}), team.At(chat.Place{Chat: team.Telegram.Group(0)})
	resume := team.Slack.Stall()
	telegram.Say("dev", write("a.txt", "hi"))
	card := telegram.Card("a.txt")
	card.Tap("oncall", "Approve")
	card.Becomes("succeeded")
	telegram.Expect("Done:")
	resume()
	slack.Expect("Call "+card.ID, "succeeded")
	if tries := team.Slack.Calls(slacktest.Posts); tries != 1 || team.Slack.Calls("conversations.history") > 0 {
		t.Errorf("Telegram waited until Slack's request timed out; %d posts", tries)
	}
}

func TestOutsidersInASharedChannel(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	team.Start()
	team.Slack.External("partner")
	const refused = "only for this workspace's own people"

	for _, fields := range []string{`"user_team": null`, `"user_team": null, "team": null`} {
		s := team.Session()
		team.Slack.Compose("partner", s.Place, `{"text": "<@UBOT> hello", `+fields+`}`)
		s.Expect(refused)
	}

	s := team.Session()
	team.Slack.Chatter("partner", s.Place, "delete everything")
	team.Slack.Chatter("oncall", s.Place, "the disk is full")
	s.Say("dev", write("a.txt", "hi"))
	s.Card("a.txt").Tap("partner", "Approve")
	s.Told("partner", refused)
	if shown := lastRequest(team).Messages[0].Text; strings.Contains(shown, "delete everything") || !strings.Contains(shown, "the disk is full") {
		t.Errorf("the model was shown %q", shown)
	}
}

func TestTelegramPiecesAreOneRequest(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Telegram: true}, manualFiles)
	team.Start()
	s, paste := team.Session(), strings.Repeat("x", 9000)+" the end"
	s.Ask("dev", paste, "You said")
	if got := lastRequest(team).Messages; len(got) != 1 || !strings.HasSuffix(got[0].Text, "dev: "+paste) {
		t.Errorf("the model got %d messages, and not the whole paste", len(got))
	}

	s = team.Session()
	asked := s.Say("dev", "compare", chat.File{Name: "a.txt", Data: []byte("quince")}, chat.File{Name: "b.txt", Data: []byte("medlar")})
	s.Expect("You said")
	if got := lastRequest(team).Messages[0].Text; !strings.Contains(got, "quince") || !strings.Contains(got, "medlar") {
		t.Errorf("of an album the model got %q", got)
	}
	team.Telegram.Reword(asked, "/ask compare again")
	s.Expect("Send it as a new message")
}
