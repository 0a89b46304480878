package bot

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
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
		if err := r.bot.store.Update(t.Context(), func(tx *store.Tx) error { r.bot.worker.Take(tx, "card", id+"@room"); return nil }); err != nil {
			t.Fatal(err)
		}
		r.say("lead", "/mcp approve "+id)
		r.expect(r.editsWithin(time.Minute), "succeeded")
		r.expect(r.editsWithin(time.Minute), "succeeded")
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

// pacedRoom is the room with a Telegram group's rate limit.
type pacedRoom struct{ *room }

func (pacedRoom) Pace(string) chat.Pace { return chat.Pace{Every: 3 * time.Second, Burst: 12} }

func (r *room) pace(timeout time.Duration) {
	settings, p := *r.bot.settings.Load(), roomPolicy("member")
	settings.PaceChats, p.Timeout = true, timeout
	r.bot.outbox.Platforms["room"] = pacedRoom{r}
	r.bot.Configure(settings)
	if err := r.bot.gate.SetPolicy(r.t.Context(), p, "lead"); err != nil {
		r.t.Fatal(err)
	}
}

func (r *room) postedWithin(d time.Duration) string {
	time.Sleep(d)
	return r.posted()
}

func twentyCalls() string {
	var calls []string
	for i := range 20 {
		calls = append(calls, fmt.Sprintf(`call ops_write {"n":%d}`, i))
	}
	return strings.Join(calls, " && ")
}

func TestABusyChat(t *testing.T) {
	inRoom(t, "twenty cards do not hold up someone else's answer", func(_ *testing.T, r *room) {
		r.pace(time.Hour)
		r.say("dev", twentyCalls())
		r.say("intern", "hello")
		r.expect(r.postedWithin(3*time.Second), "You said")
	})
	inRoom(t, "nor does a long answer", func(t *testing.T, r *room) {
		r.pace(time.Hour)
		err := r.bot.store.Update(t.Context(), func(tx *store.Tx) error {
			long := rich.Sayf("%s", strings.Repeat("word ", 6*rich.MaxLength))
			r.bot.outbox.Enqueue(tx, chat.Place{Chat: "room:ops", Thread: r.thread}, chat.Message{ReplyTo: "earlier"}, long)
			return nil
		})
		if synctest.Wait(); err != nil {
			t.Fatal(err)
		}
		r.say("intern", "hello")
		r.expect(r.postedWithin(3*time.Second), "You said")
	})
	inRoom(t, "each card has its whole time from when it is posted", func(t *testing.T, r *room) {
		const timeout = 10 * time.Second
		r.pace(timeout)
		r.say("dev", twentyCalls())
		seen := map[string]bool{}
		for start := time.Now(); len(seen) < 20 && time.Since(start) < 3*time.Minute; r.postedWithin(time.Second) {
			var posts []chat.Message
			r.locked(func() { posts, r.posts = r.posts, nil })
			for _, m := range posts {
				if m.Card == nil || strings.HasPrefix(m.Card.ID, "all") {
					continue
				}
				seen[m.Card.ID] = true
				call := r.stored(m.Card.ID)
				if left := time.Until(call.Deadline); call.State != calls.Pending || left < timeout-2*time.Second || left > timeout+time.Second {
					t.Fatalf("card %d is %s when it appears, with %s left", len(seen), call.State, left)
				}
				r.expect(m.Card.Text().String(), "expires "+r.bot.gate.Policy().Printer(call.Created).Clock(call.Deadline))
			}
		}
		if len(seen) != 20 {
			t.Errorf("%d cards came", len(seen))
		}
	})
	inRoom(t, "a card that can never be posted still ends", func(_ *testing.T, r *room) {
		r.pace(time.Minute)
		r.locked(func() { r.postErr = errors.New("the platform is down") })
		r.say("dev", "call ops_write {}")
		time.Sleep(approvals.PostWithin + time.Minute)
		r.locked(func() { r.postErr = nil })
		r.expect(r.postedWithin(time.Minute), "expired", "its card could not be posted in time")
	})
}

func (r *room) stored(id string) (call calls.Call) {
	if err := r.bot.store.View(r.t.Context(), func(tx *store.Tx) error { call, _ = calls.Get(tx, id); return nil }); err != nil {
		r.t.Fatal(err)
	}
	return call
}

func TestUnrecordedCopy(t *testing.T) {
	inRoom(t, "a tap that decides on one is answered by the card alone", func(t *testing.T, r *room) {
		r.say("dev", "call ops_write {}")
		answer, err := r.bot.inbox.Sink(r).Handle(t.Context(), chat.Event{
			ID: "room:tap", Kind: chat.Tapped, Sender: chat.Sender{ID: "room:lead"}, Data: r.posts[0].Card.Buttons[0][0].Data,
			Ref: chat.Ref{Place: chat.Place{Chat: "room:ops", Thread: r.thread}, Message: "unrecorded"},
		})
		if err != nil {
			t.Fatal(err)
		}
		r.expect(fmt.Sprint(answer)+r.posted(), "!Approved call", "tool output")
	})
	inRoom(t, "a tap on one that is stale is refused, and takes its buttons away", func(t *testing.T, r *room) {
		r.say("dev", "call ops_write {}")
		id, approve := r.lastCard(), r.posts[0].Card.Buttons[0][0]
		r.say("lead", "/mcp reject "+id)
		r.locked(func() { r.edits = nil })
		answer, err := r.bot.inbox.Sink(r).Handle(t.Context(), chat.Event{
			ID: "room:tap", Kind: chat.Tapped, Sender: chat.Sender{ID: "room:lead"}, Data: approve.Data,
			Ref: chat.Ref{Place: chat.Place{Chat: "room:ops", Thread: r.thread}, Message: "unrecorded"},
		})
		synctest.Wait()
		if err != nil || !answer.Problem || len(r.edits) != 1 || r.edits[0].Card.Tone == chat.Waiting {
			t.Errorf("the answer is %+v, %v, and the edits are %+v", answer, err, r.edits)
		}
	})
}
