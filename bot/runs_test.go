package bot

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/bot/runs"
	"nodbot/store"
)

const waitsForAPerson = `call ops_write {}`

func (r *room) update(change func(*store.Tx)) {
	r.t.Helper()
	if err := r.bot.store.Update(r.t.Context(), func(tx *store.Tx) error { change(tx); return nil }); err != nil {
		r.t.Fatal(err)
	}
}

// schedule puts one in force, as if it had been so since that long ago with the bot down.
func (r *room) schedule(s Schedule, down time.Duration) {
	s.Zone, s.Chat = time.UTC, "room:ops"
	settings := *r.bot.settings.Load()
	settings.Schedules = []Schedule{s}
	r.bot.Configure(settings)
	r.update(func(tx *store.Tx) {
		r.bot.Runs.Plan(tx)
		const timetables store.Table[map[string]time.Time] = "schedule/"
		for _, row := range timetables.Scan(tx, store.Prefix("")) {
			row.Value["next"] = row.Value["next"].Add(-down)
			timetables.Put(tx, row.ID, row.Value)
		}
		r.bot.Runs.Plan(tx)
	})
}

func (r *room) expectTimes(text string, want int) {
	r.t.Helper()
	if posted := r.posted(); strings.Count(posted, text) != want {
		r.t.Errorf("want %q %d times, got: %.1500s", text, want, posted)
	}
}

func TestUnattendedRuns(t *testing.T) {
	inRoom(t, "a schedule fires once for all the times that it missed", func(_ *testing.T, r *room) {
		r.schedule(Schedule{Cron: "0 * * * *", Prompt: "say All is well."}, 9*time.Hour)
		r.expectTimes("All is well.\n", 2) // the heading and the answer
		time.Sleep(59 * time.Minute)
		r.expectTimes("Run for schedule", 1)
		time.Sleep(2 * time.Minute)
		r.expectTimes("Run for schedule", 2)
	})
	inRoom(t, "a schedule is skipped until its last run has ended", func(_ *testing.T, r *room) {
		r.schedule(Schedule{Cron: "*/6 * * * *", Prompt: waitsForAPerson}, 0)
		time.Sleep(13 * time.Minute)
		r.expectTimes("Run for schedule", 1)
		r.expectTimes("I skipped the schedule", 1)
		time.Sleep(6 * time.Minute) // its card has expired
		r.expectTimes("Run for schedule", 2)
		r.expectTimes("I skipped the schedule", 1)
	})
	inRoom(t, "a requester has only so many open runs", func(t *testing.T, r *room) {
		const maxOpenRuns = 20
		start := func(client string, key int) (err error) {
			r.update(func(tx *store.Tx) {
				_, err = r.bot.Runs.Start(tx, runs.Request{Key: fmt.Sprint(key), Requester: policy.Actor{Name: client, Role: "member"}, Chat: "room:ops", Prompt: waitsForAPerson})
			})
			return err
		}
		for key := range maxOpenRuns {
			if err := start("dev", key); err != nil {
				t.Fatal(err)
			}
		}
		if err := start("dev", maxOpenRuns); !errors.Is(err, msg.TooManyRuns) {
			t.Errorf("one more run gave %v", err)
		}
		if err := errors.Join(start("dev", 0), start("intern", 0)); err != nil {
			t.Errorf("a repeat, or another's run, gave %v", err)
		}
		time.Sleep(policy.DefaultTimeout + time.Minute)
		if err := start("dev", maxOpenRuns); err != nil {
			t.Errorf("once the others had ended, a run gave %v", err)
		}
	})
}

// run starts one, and returns what the bot then posts.
func (r *room) run(request runs.Request) string {
	r.t.Helper()
	r.locked(func() { r.posts, r.refs = nil, nil })
	request.Key, request.Chat, request.Requester = request.Prompt, "room:ops", policy.Actor{Name: "intern", Role: "member"}
	r.update(func(tx *store.Tx) {
		if _, err := r.bot.Runs.Start(tx, request); err != nil {
			r.t.Error(err)
		}
	})
	return r.posted()
}

// replyToLast answers the bot's latest message.
func (r *room) replyToLast(name, text string) string {
	r.t.Helper()
	var last chat.Ref
	r.locked(func() { last = r.refs[len(r.refs)-1] })
	return r.send(name, chat.Event{Text: text, ReplyTo: last.Message})
}

// The room cannot start threads, as Telegram cannot.
func TestUnattendedWorkStaysOutOfThePeoplesSession(t *testing.T) {
	inChat := func(name string, test func(*room)) {
		inRoom(t, name, func(_ *testing.T, r *room) {
			r.thread = ""
			test(r)
		})
	}
	inChat("a run does not spend their grant", func(r *room) {
		r.say("lead", "/mcp allow ops_write --to anyone")
		r.expect(r.run(runs.Request{Prompt: waitsForAPerson}), "card:", "!Done:")
		r.expect(r.say("dev", waitsForAPerson), "Done:", "!card:")
	})
	inChat("nor does a scheduled command", func(r *room) {
		r.say("lead", "/mcp allow ops_write --to anyone")
		r.schedule(Schedule{Cron: "0 * * * *", Command: "mcp run ops_write"}, time.Hour)
		r.expect(r.posted(), "card:", "!succeeded")
		r.expect(r.say("dev", waitsForAPerson), "Done:", "!card:")
	})
	inChat("it neither reads nor taints their history", func(r *room) {
		r.say("dev", "say The plan.")
		r.run(runs.Request{Prompt: "say Looked.", Input: "an alert"})
		r.expect(r.shown(), "an alert", "!The plan.")
		r.expect(r.say("dev", "call ops_note {}"), "Done:", "!card:")
		r.expect(r.shown(), "The plan.", "!an alert")
	})
	inChat("a no to its card leaves their tool on", func(r *room) {
		r.run(runs.Request{Prompt: waitsForAPerson})
		r.expect(r.replyToLast("lead", "no"), "rejected it")
		r.expect(r.say("dev", waitsForAPerson), "card:")
	})
	inChat("a level for the whole chat holds for it", func(r *room) {
		r.say("lead", "/mcp off ops_write --chat")
		r.expect(r.run(runs.Request{Prompt: waitsForAPerson}), "Not run", "!card:")
	})
	inChat("a reply to its card is in its session", func(r *room) {
		r.run(runs.Request{Prompt: waitsForAPerson})
		r.expect(r.replyToLast("lead", "/mcp stop"), "Stopped 1 request and 1 call")
	})
	inChat("so is a reply to its answer, and to the answer to that", func(r *room) {
		r.run(runs.Request{Prompt: "say Looked.", Input: "an alert"})
		r.replyToLast("dev", "say More.")
		r.expect(r.replyToLast("dev", "call ops_note {}"), "card:", "untrusted")
		r.expect(r.shown(), "an alert", "More.")
	})
	inChat("a yes that overtakes the record of its card waits for that", func(r *room) {
		recorded := make(chan struct{})
		r.locked(func() { r.linked = recorded })
		r.run(runs.Request{Prompt: waitsForAPerson})
		time.AfterFunc(time.Second, func() { close(recorded) })
		r.expect(r.replyToLast("lead", "yes"), "Done: tool output")
	})
}
