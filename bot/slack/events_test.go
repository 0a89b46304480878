package slack

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/slack-go/slack"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

var bot = &slack.AuthTestResponse{UserID: "UBOT", User: "nodbot", TeamID: "THOME"}

func TestWhatPeopleSay(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.know("dev", "partner", "lead")
		group, thread, direct := chat.Place{Chat: w.Group(0)}, w.NewSession(w.Group(0)), w.DirectChat("dev")
		topCard := w.post(group, card())
		tests := []struct {
			name string
			act  func() chat.Ref
			want chat.Event
		}{
			{"a mention at the top", func() chat.Ref { return w.Say("dev", group, "a < b & c") }, chat.Event{Text: "a < b & c"}},
			{"a mention in a thread", func() chat.Ref { return w.Say("dev", thread, "see https://a.test/?x=1&y=2") }, chat.Event{Text: "see https://a.test/?x=1&y=2"}},
			{"a command in a thread", func() chat.Ref { return w.Say("dev", thread, "/mcp allow x --to @slack:U0LEAD") },
				chat.Event{Text: "mcp allow x --to @slack:U0LEAD", About: chat.Sender{ID: "slack:U0LEAD", Name: "lead"}}},
			{"a thread message that mentions nobody", func() chat.Ref { return w.Chatter("dev", thread, "thanks") }, chat.Event{Text: "thanks", Aside: true}},
			{"a reply under the bot's card", func() chat.Ref { return w.Reply("dev", topCard.Ref, "yes") }, chat.Event{Text: "yes", Aside: true, ReplyTo: topCard.Message}},
			{"a broadcast", func() chat.Ref { return w.Broadcast("dev", thread, "look") }, chat.Event{Text: "look"}},
			{"a direct message", func() chat.Ref { return w.Say("dev", direct, "hello") }, chat.Event{Text: "hello", Direct: true}},
			{"a thread in a direct message", func() chat.Ref { return w.Reply("dev", w.post(direct, say("hi")).Ref, "more") }, chat.Event{Text: "more", Direct: true, ReplyTo: "thread"}},
			{"a slash command", func() chat.Ref { return w.Say("dev", group, "/mcp why a<b") }, chat.Event{Text: "/mcp why a<b", Slash: true}},
			{"a slash command to the bot", func() chat.Ref { return w.Say("dev", direct, "/mcp") }, chat.Event{Text: "/mcp", Slash: true, Direct: true}},
			{"a slash command in another conversation", func() chat.Ref { return w.Say("dev", w.DirectChat("lead"), "/mcp") }, chat.Event{Text: "/mcp", Slash: true}},
			{"a file", func() chat.Ref {
				return w.Say("dev", thread, "read", chat.File{Name: "a.txt", MIME: "text/plain", Data: []byte("abc")})
			}, chat.Event{Text: "read", Attachments: []chat.Attachment{{Name: "a.txt", MIME: "text/plain", Size: 3}}}},
			{"an outsider", func() chat.Ref { w.External("partner"); return w.Say("partner", thread, "hi") },
				chat.Event{Text: "hi", Sender: chat.Sender{ID: w.User("partner"), Name: "partner", External: true}}},
		}
		for _, tt := range tests {
			want := tt.want
			want.Kind, want.Ref = chat.Said, tt.act()
			if want.Sender.ID == "" {
				want.Sender = chat.Sender{ID: w.User("dev"), Name: "dev"}
			}
			if want.ReplyTo == "thread" {
				want.ReplyTo = want.Ref.Thread
			}
			got := w.next()
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(chat.Event{}, "ID", "Time"), cmpopts.IgnoreFields(chat.Attachment{}, "ID")); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tt.name, diff)
			}
			if !strings.HasPrefix(got.ID, "slack:") || (!got.Slash && time.Since(got.Time).Abs() > time.Hour) {
				t.Errorf("%s has the id %q and the time %s", tt.name, got.ID, got.Time)
			}
		}
	})
}

func TestTwinsGiveTheSameEvent(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.know("dev")
		deliveries := make(chan chat.Event, 2)
		w.onEvent(func(e chat.Event) (chat.Answer, error) { deliveries <- e; return chat.Answer{}, nil })
		ref := w.Say("dev", w.NewSession(w.Group(0)), "read", chat.File{Name: "a.txt", Data: []byte("a")})
		first, second := receive(t, deliveries), receive(t, deliveries)
		if diff := cmp.Diff(first, second); diff != "" || first.ID != ref.Chat+":"+ref.Message {
			t.Errorf("id %q, twins differ by:\n%s", first.ID, diff)
		}
	})
}

func TestWhatIsNotForTheBotIsAcknowledgedAndDropped(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		thread := w.NewSession(w.Group(0))
		w.Delete(w.Chatter("dev", chat.Place{Chat: w.Group(0)}, "lunch?"))
		w.Chatter("dev", thread, "@slack:U0LEAD what do you think?")
		must(0, w.p.Edit(t.Context(), w.post(thread, say("my own")).Ref, say("edited")))
		const mention = `"channel":"C1","ts":"1.000001","text":"<@UBOT> go"`
		for _, event := range []string{
			`{"type":"app_mention","user":"U1","bot_id":"B1",` + mention + `}`,
			`{"type":"message","user":"U1","edited":{"ts":"2.0"},` + mention + `}`,
			`{"type":"message","subtype":"channel_join","user":"U1",` + mention + `}`,
			`{"type":"message","user":7}`,
			`{"type":"not_invented_yet","user":{"id":"U1"}}`,
		} {
			w.Send(event)
		}
		w.AwaitAcks()
		if len(w.events) > 0 {
			t.Errorf("the Sink got %+v", w.next())
		}
	})
}

func TestRequestText(t *testing.T) {
	for markup, want := range map[string]string{
		"<@UBOT>":                               "",
		" <@UBOT|nodbot>:\u00a0hi":              "hi",
		"<@UBOT2> ask <@UBOT>":                  "@slack:UBOT2 ask @nodbot",
		"<@UBOT> /NOD\u00a0list":                "/mcp\u00a0list",
		"<@UBOT> /nodding":                      "/nodding",
		"<@UBOT> /ask why":                      "why",
		"<http://a.io|a.io> <mailto:a@b|a@b>":   "a.io a@b",
		"<https://a.test/?a&amp;b|the docs>":    "the docs (https://a.test/?a&b)",
		"<#C1|ops> <!subteam^S1|@team> <!here>": "slack:C1 @slack:S1 @here",
		"&amp;lt; &lt;@UBOT&gt; <unclosed":      "&lt; <@UBOT> <unclosed",
	} {
		if got := request(markup, bot, "/nod"); got != want {
			t.Errorf("%q reads %q, want %q", markup, got, want)
		}
	}
}

func TestAnotherCommandName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(o *Options) { o.Command = " Nod " }).start()
	w.Slash("dev", w.Group(0), "/mcp list")
	w.shown("This bot listens for /nod. To use /mcp, start it with SLACK_COMMAND=/mcp.")
	w.Slash("dev", w.Group(0), "/nod pending")
	if got := w.next().Text; got != "/mcp pending" {
		t.Errorf("the Sink got %q", got)
	}
}

func TestTapsAndTheirAnswers(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.onEvent(func(e chat.Event) (chat.Answer, error) {
			return chat.Answer{Text: rich.Sayf("<!here> no, %s", e.Sender.Name), Problem: true}, nil
		})
		w.External("partner")
		ids := map[string]bool{}
		for name, place := range map[string]chat.Place{
			"dev": w.NewSession(w.Group(0)), "partner": {Chat: w.Group(0)}, "lead": w.DirectChat("lead"),
		} {
			seen := w.post(place, card())
			for range 2 {
				if !w.Tap(name, seen, "Reject") {
					t.Fatal("the tap was lost")
				}
				e := w.next()
				if e.Kind != chat.Tapped || e.Data != "no:c1" || !e.Forms || e.Ref.Message != seen.Message || e.Ref.Chat != seen.Chat ||
					e.Direct != (name == "lead") || e.Sender.External != (name == "partner") || ids[e.ID] {
					t.Errorf("%s's tap is %+v", name, e)
				}
				ids[e.ID] = true
			}
			if answer := w.shown("<!here> no, " + name); answer.OnlyFor != w.User(name) || answer.Place != place {
				t.Errorf("%s's answer is %+v", name, answer)
			}
		}
	})
}

func TestAnswersReachAChannelThatTheBotLeft(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.onEvent(func(e chat.Event) (chat.Answer, error) { return chat.Answer{Text: rich.Sayf("%s", e.Kind)}, nil })
		seen := w.post(w.NewSession(w.Group(0)), card())
		w.Kick(w.Group(0))
		w.Tap("dev", seen, "Approve")
		w.Slash("dev", w.Group(0), "/mcp whoami")
		for _, answer := range []string{"tapped", "said"} {
			if got := w.shown(answer).OnlyFor; got != w.User("dev") {
				t.Errorf("%q is only for %q", answer, got)
			}
		}
	})
}

func TestForm(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		initial := strings.Repeat("<", chat.MaxFormText)
		w.onEvent(func(e chat.Event) (chat.Answer, error) {
			switch {
			case e.Kind == chat.Tapped:
				return chat.Answer{Form: &chat.Form{Title: "Edit", Label: "Arguments", Submit: "Save", Initial: initial, Data: "edit:c1"}}, nil
			case e.Text == "{":
				return chat.Answer{Text: rich.Sayf("That is not JSON."), Problem: true}, nil
			}
			return chat.Answer{Text: rich.Sayf("Saved.")}, nil
		})
		seen := w.post(w.NewSession(w.Group(0)), card())
		w.Refuse("views.open", 1, "expired_trigger_id")
		w.Tap("lead", seen, "Reject")
		w.shown("Slack did not open the dialog. Tap the button again.")
		w.next()
		w.Tap("lead", seen, "Reject")
		tap := w.next()
		if got := w.Fill("lead", "{"); got != initial {
			t.Errorf("the dialog began with %.40q", got)
		}
		w.shown("That is not JSON.")
		w.next()
		w.Fill("lead", `{"a": "&amp;"}`)
		if e := w.next(); e.Kind != chat.Submitted || e.Text != `{"a": "&amp;"}` || e.Data != "edit:c1" || e.Ref != tap.Ref {
			t.Errorf("the submission is %+v", e)
		}
		w.shown("Saved.")
		if w.HasDialog("lead") {
			t.Error("the dialog stayed open")
		}
	})
}

func TestNamesAreLookedUpOnceAndMayFail(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	w.RateLimit("users.info", 1, time.Minute)
	for range 3 {
		w.Say("dev", w.DirectChat("dev"), "hi")
		if got := w.next().Sender; got != (chat.Sender{ID: w.User("dev")}) {
			t.Errorf("the sender is %+v", got)
		}
	}
	w.p.profile(t.Context(), bare(w.User("dev")))
	if calls := w.Calls("users.info"); calls != 1 {
		t.Errorf("users.info was called %d times", calls)
	}
}

func TestCacheIsBounded(t *testing.T) {
	c := newCache[int]()
	for i := range 5 * cacheGeneration {
		c.put(fmt.Sprint(i), i, time.Hour)
	}
	c.put("stale", 1, 0)
	_, stale := c.get("stale")
	if latest, _ := c.get(fmt.Sprint(5*cacheGeneration - 1)); stale || latest == 0 || len(c.newer)+len(c.older) > 2*cacheGeneration {
		t.Errorf("stale: %t, latest: %d, size: %d", stale, latest, len(c.newer)+len(c.older))
	}
}
