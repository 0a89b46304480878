package bot

import (
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/bot/turn"
)

// lastEdit is the latest text that a message, and no card, was given.
func (r *room) lastEdit() (text string) {
	r.posted()
	r.locked(func() {
		for _, m := range r.edits {
			if m.Card == nil {
				text = m.Text.String()
			}
		}
	})
	return text
}

func TestTheWaitIsVisible(t *testing.T) {
	inRoom(t, "a quick answer has only its tally", func(_ *testing.T, r *room) {
		r.expect(r.say("dev", "say Hello."), "!unasked")
		r.expect(r.say("dev", "call ops_note {} && call ops_note {\"n\": 2}\ncall ops_teleport {}\nsay Over."), "Over.\n\n2 actions unasked, 1 not run")
		time.Sleep(time.Minute)
		r.expect(r.posted(), "!"+turn.ProgressMark)
	})

	inRoom(t, "a wait for a person is not work", func(_ *testing.T, r *room) {
		r.say("dev", "call ops_write {}")
		time.Sleep(time.Minute)
		r.expect(r.posted(), "!"+turn.ProgressMark)
		r.expect(r.say("lead", "/mcp approve "+r.lastCard()), "1 approved", "!"+turn.ProgressMark)
	})

	inRoom(t, "one message follows a slow turn", func(t *testing.T, r *room) {
		running := make(chan struct{})
		r.locked(func() { r.running = running })
		r.say("dev", `call ops_note {"path": "a/`+roomSecret+`"}`+"\n"+`call ops_write {"path": "for-deciders"}`)
		time.Sleep(time.Minute)
		r.expect(r.posted(), "Running ops_note")
		close(running)
		r.expect(r.lastEdit(), "need approval", "Ran without asking:\n• ops_note a/***", "So far: 1 action unasked", "!for-deciders")
		if posted := r.posted(); strings.Count(posted, turn.ProgressMark) != 1 {
			t.Errorf("posted: %s", posted)
		}
		r.expect(r.say("lead", "/mcp reject "+r.lastCard()), "1 action unasked, 1 rejected", "!"+turn.ProgressMark, "!Do not")
		r.expect(r.lastEdit(), "took 1 minute", "ops_note")
	})

	inRoom(t, "a post that may have arrived is not made again", func(_ *testing.T, r *room) {
		running := make(chan struct{})
		defer close(running)
		r.locked(func() { r.running, r.postErr = running, chat.ErrGone })
		r.say("dev", "call ops_note {}")
		time.Sleep(10 * time.Second)
		r.locked(func() { r.postErr = nil })
		time.Sleep(time.Minute)
		r.expect(r.posted(), "!"+turn.ProgressMark)
	})

	inRoom(t, "a reply to an answer with a tally is trusted", func(_ *testing.T, r *room) {
		r.say("dev", "call ops_note {}\nsay Noted.")
		r.expect(r.quote("dev", "call ops_note {}", &chat.Quote{Text: "Noted.\n\n1 action unasked", FromBot: true}), "Done:")
	})
}

func TestImages(t *testing.T) {
	const gif = "GIF89a"
	seen := func(r *room) (images []agent.Image) {
		r.locked(func() {
			last := r.requests[len(r.requests)-1]
			for _, m := range slices.Concat(last.History, last.Turn) {
				images = append(images, m.Images...)
			}
		})
		return images
	}

	inRoom(t, "from a tool: untrusted, and only for who may read the result", func(t *testing.T, r *room) {
		r.locked(func() {
			r.files = []tools.File{{Name: "log", Data: []byte("text")}, {Name: "chart", Data: []byte(gif + "chart")}}
		})
		r.expect(r.say("dev", "call ops_note {}\ncall ops_note {}"), "card:", "an image from a tool")
		r.say("dev", "/mcp stop")
		if r.say("dev", "and?"); len(seen(r)) != 1 || string(seen(r)[0].Data) != gif+"chart" {
			t.Errorf("dev's model saw %v", seen(r))
		}
		if r.say("intern", "and?"); len(seen(r)) != 0 {
			t.Errorf("the intern's model saw %v", seen(r))
		}
	})

	inRoom(t, "from a person: untrusted, limited, and gone in time", func(t *testing.T, r *room) {
		sent := slices.Repeat([]chat.Attachment{{Name: gif, Size: 2 << 10}}, agent.MaxImages+1)
		sent = slices.Insert(sent, 0, chat.Attachment{Name: gif, Size: agent.MaxImageBytes + 1})
		r.expect(r.send("dev", chat.Event{Text: "call ops_note {}", Attachments: sent}), "card:", "an attached image")
		r.expect(r.shown(), "3.75 MB", "not read: 1 file")
		if r.say("lead", "/mcp approve "+r.lastCard()); len(seen(r)) != agent.MaxImages {
			t.Errorf("the second step had %d images", len(seen(r)))
		}
		time.Sleep(2 * time.Hour)
		if err := r.bot.turns.Sweep(t.Context(), 24*time.Hour, time.Hour); err != nil {
			t.Fatal(err)
		}
		r.say("dev", "and?")
		r.expect(r.shown(), "no longer kept")
	})
}
