package bot

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals/audit"
	"nodbot/store"
)

// editsWithin lets time pass, and returns the cards as they were edited meanwhile.
func (r *room) editsWithin(d time.Duration) (text string) {
	r.locked(func() { r.edits = nil })
	time.Sleep(d)
	synctest.Wait()
	r.locked(func() {
		for _, m := range r.edits {
			text += m.Card.Text().String()
		}
	})
	return text
}

func TestRedraw(t *testing.T) {
	inRoom(t, "a card whose holder went silent is drawn once more, in case that one's edit came late", func(t *testing.T, r *room) {
		r.say("dev", "call ops_write {}")
		id := r.lastCard()
		if err := r.bot.store.Update(t.Context(), func(tx *store.Tx) error { r.bot.worker.Take(tx, cardTask, id); return nil }); err != nil {
			t.Fatal(err)
		}
		r.say("lead", "/mcp approve "+id)
		r.expect(r.editsWithin(time.Minute), "succeeded")
		r.expect(r.editsWithin(redrawAfter), "succeeded")
		r.expect(r.editsWithin(time.Hour), "!ops_write")
	})
	inRoom(t, "any other card is left alone", func(_ *testing.T, r *room) {
		r.say("dev", "call ops_write {}")
		r.say("lead", "/mcp approve "+r.lastCard())
		r.expect(r.editsWithin(time.Hour), "!ops_write")
	})
}

func TestLateCard(t *testing.T) {
	inRoom(t, "a card that is decided before it is posted comes only as its receipt", func(t *testing.T, r *room) {
		running := make(chan struct{})
		r.locked(func() { r.postErr, r.running = errors.New("the platform is down"), running })
		r.say("dev", "call ops_write {}")
		var id string
		for entry, err := range r.bot.audit.Read(t.Context(), audit.Filter{Event: audit.Requested}) {
			if err != nil {
				t.Fatal(err)
			}
			id = entry.Call
		}
		r.say("lead", "/mcp approve "+id)
		r.locked(func() { r.postErr = nil })
		time.Sleep(time.Minute)
		r.expect(r.posted(), "Approved call "+id, "!card:")
		close(running)
		r.expect(r.posted(), "card:", "succeeded")
	})
}
