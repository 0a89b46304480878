package bot

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/cards"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/store"
)

// storedJSON is a record of another package, as the store holds it.
type storedJSON = map[string]any

func TestJustPastEachLimit(t *testing.T) {
	inRoom(t, "unanswered requests", func(_ *testing.T, r *room) {
		r.update(func(tx *store.Tx) {
			line := slices.Repeat([]storedJSON{{"turn": "waits", "state": "parked"}}, 199)
			store.Table[storedJSON]("conversation/").Put(tx, calls.Session{Chat: "room:ops", Thread: r.thread}.ID(), storedJSON{"line": line})
		})
		r.expect(r.say("dev", waitsForAPerson), "card:")
		r.expect(r.say("dev", "hello"), "limit of 200 unanswered requests")
	})

	inRoom(t, "the messages of an answer", func(t *testing.T, r *room) {
		for paragraphs, posts := range map[int]int{8: 8, 9: 2} {
			r.answers(replying(agent.Reply{Message: agent.Message{Text: strings.Repeat(strings.Repeat("x", 3400)+"\n\n", paragraphs)}}))
			r.say("dev", "hello")
			if last := r.posts[len(r.posts)-1]; len(r.posts) != posts || (last.File != nil) != (paragraphs == 9) {
				t.Errorf("%d long paragraphs came as %d messages", paragraphs, len(r.posts))
			}
		}
	})

	inRoom(t, "the files of a result", func(_ *testing.T, r *room) {
		r.locked(func() { r.files = slices.Repeat([]tools.File{{Name: "small", Data: []byte("<file>")}}, 6) })
		r.expect(r.say("dev", "call ops_note {}"), "I left out 1 file")
		r.expectTimes("<file>", 5)
	})

	inRoom(t, "the files of a request", func(_ *testing.T, r *room) {
		var attached []chat.Attachment
		for n, size := range []int64{1<<20 + 1, 12_000, 12_031, 10, 10, 10} {
			attached = append(attached, chat.Attachment{Name: fmt.Sprint("file", n), Size: size})
		}
		r.send("dev", chat.Event{Text: "say Read.", Attachments: attached})
		whole := strings.Repeat("x", 12_000-len("file1"))
		r.expect(r.shown(), "over 1 MiB", "file1"+whole, "file2x", "!file2"+whole, "file4x", "!file5", "not read: 1 file")
	})

	inRoom(t, "retrying a message", func(_ *testing.T, r *room) {
		for down, want := range map[time.Duration]string{24*time.Hour - time.Minute: "Hello.", 24 * time.Hour: "!Hello."} {
			r.locked(func() { r.postErr = errors.New("no network") })
			r.say("dev", "say Hello.")
			r.update(func(tx *store.Tx) {
				const entries store.Table[storedJSON] = "outbox/"
				for _, row := range entries.Scan(tx, store.Prefix("")) {
					row.Value["made"] = tx.Now().Add(-down)
					entries.Put(tx, row.ID, row.Value)
				}
			})
			time.Sleep(10 * time.Second)
			r.locked(func() { r.postErr = nil })
			time.Sleep(time.Minute)
			r.expect(r.posted(), want)
		}
	})

	inRoom(t, "arguments in the edit dialog", func(t *testing.T, r *room) {
		const around = len("{\n  \"a\": \"\"\n}")
		lead := calls.Caller{Actor: r.bot.gate.Policy().Identify("room:lead", ""), Session: calls.Session{Chat: "room:ops"}}
		for length, shown := range map[int]int{3000: 3000, 3001: 0} {
			r.say("dev", `call ops_write {"a":"`+strings.Repeat("x", length-around)+`"}`)
			id := r.lastCard()
			var form *chat.Form
			r.update(func(tx *store.Tx) { _, form = r.bot.Press(tx, lead, card.Edit.On(id), nil) })
			if form == nil || len(form.Initial) != shown {
				t.Errorf("%d characters gave %.200v", length, form)
			}
		}
	})

	inRoom(t, "calls under one Approve all", func(t *testing.T, r *room) {
		made := make([]calls.Call, 22)
		for n := range made {
			made[n] = calls.Call{ID: fmt.Sprint(n), State: calls.Pending, Kind: calls.ToolCall, Card: &calls.Card{}}
		}
		var sizes []int
		r.update(func(tx *store.Tx) {
			r.bot.cards.Batch(tx, made)
			sizes = nil
			for _, id := range []string{"0", "21"} {
				record, _ := store.Table[struct {
					Batch string `json:"batch"`
				}]("card/").Get(tx, id)
				sizes = append(sizes, len(cards.BatchCalls(tx, record.Batch)))
			}
		})
		if !slices.Equal(sizes, []int{20, 2}) {
			t.Errorf("22 calls are on cards of %v", sizes)
		}
	})
}
