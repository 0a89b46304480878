package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/modeltest"
	"nodbot/cmd/nodbot/testkit/slacktest"
)

func TestPeopleReachTheBot(t *testing.T) {
	rig.Each(t, rig.Platforms, manualFiles, func(t *testing.T, team *rig.Team) {
		team.Start()

		t.Run("by replying, with the history kept", func(t *testing.T) {
			s := team.Session().In(t)
			answer := s.Ask("dev", "my word is quince", "You said")
			team.Chat.Reply("dev", answer.Ref, "and now?")
			s.Expect("You said", "and now?")
			if last := lastRequest(team); len(last.Messages) != 3 || !strings.Contains(last.Messages[0].Text, "quince") {
				t.Errorf("the model got %+v", last.Messages)
			}
			s.Ask("lead", "/mcp new", "afresh")
			s.Ask("dev", "again", "You said")
			if last := lastRequest(team); len(last.Messages) != 1 {
				t.Errorf("after /mcp new the model got %+v", last.Messages)
			}
		})

		t.Run("directly, on either platform", func(t *testing.T) {
			for _, platform := range []chattest.Chat{team.Chat, team.Other} {
				s := team.At(platform.DirectChat("lead")).In(t)
				s.Say("lead", write(platform.Name()+".txt", "hi"))
				s.Card(platform.Name()+".txt").Tap("lead", "Approve")
				s.Expect("Done:")
				team.ExpectFile("workspace/"+platform.Name()+".txt", "hi")
			}
		})

		t.Run("but elsewhere only with whoami", func(t *testing.T) {
			s := team.At(team.Chat.NewSession(team.Chat.Group(2))).In(t)
			s.Say("visitor", "hello?")
			s.Say("visitor", "/mcp whoami")
			team.Chat.Board().Await(t, "the lines to paste", func(m chattest.Seen) bool {
				return strings.Contains(m.Text, "chats:") && strings.Contains(m.Text, team.Chat.Group(2)) && strings.Contains(m.Text, team.Chat.User("visitor"))
			})
			if answers := s.Messages("hello?"); len(answers) > 0 {
				t.Errorf("the bot answered in a chat that is not listed: %+v", answers)
			}
		})

		t.Run("and get Markdown rendered, and long answers split", func(t *testing.T) {
			s := team.Session().In(t)
			if got := s.Ask("dev", "say **bold** `a<b>` <!channel>", "bold").Text; got != "bold a<b> <!channel>" {
				t.Errorf("the answer reads %q", got)
			}
			team.Model.Script(always(modeltest.Response{Text: strings.Repeat("A line of the answer.\n\n", 400) + "The end."}))
			defer team.Model.Script(nil)
			s.Ask("dev", "go on", "The end.")
			lines := 0
			for _, part := range s.Messages("A line of the answer.") {
				lines += strings.Count(part.Text, "A line of the answer.")
			}
			if lines != 400 {
				t.Errorf("%d of 400 lines arrived", lines)
			}
		})

		t.Run("and a foreign button explains itself", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", write("a.txt", "x"))
			card := s.Card("a.txt")
			forged := card
			forged.Buttons = []chat.Button{{Label: "Approve", Data: "approve:zzzzzzzz"}}
			forged.Tap("lead", "Approve")
			s.Told("lead", "/mcp pending")
			team.ExpectFile("workspace/a.txt", rig.Missing)
		})
	})
}

func TestSlack(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	team.Start()

	t.Run("each answer is in the thread of its request", func(t *testing.T) {
		thread := team.Session().In(t)
		thread.Say("dev", write("inside.txt", "x"))
		top := team.Slack.Mention("dev", chat.Place{Chat: thread.Chat}, write("top.txt", "x"))
		under := team.At(chat.Place{Chat: top.Chat, Thread: top.Message}).In(t)
		under.Card("top.txt").Tap("lead", "Approve")
		under.Expect("Done:", "top.txt")
		thread.Card("inside.txt")
	})

	t.Run("it shows that it is working", func(t *testing.T) {
		release := make(chan struct{})
		team.Model.Script(func(r modeltest.Request) modeltest.Response { <-release; return modeltest.Default(r) })
		defer team.Model.Script(nil)
		s := team.Session().In(t)
		asked := s.Say("dev", "think hard")
		team.Slack.AwaitWorking(asked, true)
		close(release)
		s.Expect("You said")
		team.Slack.AwaitWorking(asked, false)
	})

	t.Run("closed sockets lose nothing", func(t *testing.T) {
		s := team.Session().In(t)
		for _, word := range []string{"first", "second", "third"} {
			team.Slack.CloseSockets()
			s.Ask("dev", word, "You said", word)
		}
		if answers := s.Messages("You said"); len(answers) != 3 {
			t.Errorf("%d answers to 3 messages", len(answers))
		}
	})

	t.Run("a rate limit delays a card", func(t *testing.T) {
		team.Slack.RateLimit(slacktest.Posts, 1, time.Second)
		s := team.Session().In(t)
		s.Say("dev", write("limited.txt", "x"))
		s.Card("limited.txt")
	})

	t.Run("a card that is refused ends its call with the cause", func(t *testing.T) {
		team.Slack.Refuse(slacktest.Posts, 1, "invalid_blocks")
		team.Session().In(t).Ask("dev", write("refused.txt", "x"), "Done:", "could not be delivered", "invalid_blocks")
		team.ExpectFile("workspace/refused.txt", rig.Missing)
	})
}

func TestTelegram(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Telegram: true}, "")
	plain := team.Telegram.PlainGroup()
	team.Configure(manualFiles + `chats: ["$GROUP", "` + plain + `"]`)
	team.Telegram.SetPrivacy(true)
	bot := team.Start()

	t.Run("privacy mode is named, with the fix", func(t *testing.T) {
		bot.AwaitLog(`(?i)privacy.*BotFather`)
		team.Session().In(t).Ask("dev", "/mcp help", "privacy", "BotFather")
		team.Telegram.SetPrivacy(false)
	})

	t.Run("a waiting card follows its group into a supergroup", func(t *testing.T) {
		old := team.At(chat.Place{Chat: plain}).In(t)
		old.Say("dev", write("moved.txt", "x"))
		old.Card("moved.txt")
		s := team.At(chat.Place{Chat: team.Telegram.Upgrade(plain)}).In(t)
		s.Card("moved.txt").Tap("lead", "Approve")
		s.Expect("Done:")
		team.ExpectFile("workspace/moved.txt", "x")
		s.Ask("dev", "still here?", "You said")
	})

	t.Run("an anonymous admin is refused", func(t *testing.T) {
		s := team.Session().In(t)
		team.Telegram.SayAnonymously(s.Place, "/mcp allow fs_write")
		s.Expect("cannot tell who you are")
		if refusals := team.Audit("--event", "refused"); len(refusals) != 1 {
			t.Errorf("the log has these refusals: %+v", refusals)
		}
	})

	t.Run("conflicts show in readyz, and pass", func(t *testing.T) {
		s := team.Session().In(t)
		team.Telegram.Conflict(10)
		s.Say("dev", "anyone there?")
		if body := bot.AwaitReadiness(http.StatusServiceUnavailable); !strings.Contains(body, "telegram") {
			t.Errorf("/readyz says %q", body)
		}
		if status, _ := bot.Get("/healthz"); status != http.StatusOK {
			t.Errorf("/healthz gives %d", status)
		}
		bot.AwaitReadiness(http.StatusOK)
		s.Expect("You said", "anyone there?")
		s.Ask("dev", "good", "You said", "good")
		if answers := s.Messages("anyone there?"); len(answers) != 1 {
			t.Errorf("%d answers to one message", len(answers))
		}
	})
}
