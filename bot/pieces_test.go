package bot

import (
	"testing"
	"time"

	"nodbot/bot/chat"
)

func TestPieces(t *testing.T) {
	inRoom(t, "a paste in pieces is one request, and others' words are no part of it", func(t *testing.T, r *room) {
		r.expect(r.send("dev", chat.Event{Text: "first ha", More: true, Full: true}), "!You said")
		r.send("intern", chat.Event{Text: "lunch?", Overheard: true})
		r.send("dev", chat.Event{Text: "lf", More: true, Overheard: true})
		r.expect(r.send("dev", chat.Event{Text: "the end", Overheard: true}), "You said")
		r.postedWithin(3 * time.Second)
		if r.expect(r.shown(), "first half\nthe end", "!lunch", "!cut short"); len(r.requests) != 1 {
			t.Errorf("the model was asked %d times", len(r.requests))
		}
	})
	inRoom(t, "the piece that names the bot may come last", func(_ *testing.T, r *room) {
		r.send("dev", chat.Event{Text: "a log", More: true, Overheard: true})
		r.send("dev", chat.Event{Text: "why?"})
		r.expect(r.shown(), "a log\nwhy?")
	})
	inRoom(t, "a full piece with no sequel is answered, as possibly cut", func(_ *testing.T, r *room) {
		r.send("dev", chat.Event{Text: "a log", More: true, Full: true})
		r.expect(r.postedWithin(3*time.Second), "You said")
		r.expect(r.shown(), "a log", "cut short")
	})
	inRoom(t, "pieces that never name the bot are dropped", func(_ *testing.T, r *room) {
		r.send("dev", chat.Event{Text: "a log", More: true, Overheard: true})
		r.expect(r.postedWithin(3*time.Second), "!You said")
		r.send("dev", chat.Event{Text: "hello"})
		r.expect(r.shown(), "hello", "!a log")
	})
}
