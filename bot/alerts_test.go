package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/alert"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/bot/runs"
	"nodbot/store"
)

const (
	findsAndFixes = "call ops_write {\"look\":1}\ncall ops_write {\"fix\":1}"
	plansTwoSteps = `call run_plan {"title":"Restart","steps":[{"tool":"ops_write","arguments":{"stop":1}},{"tool":"ops_write","arguments":{"start":1}}]}`
)

// inAlertRoom has a client, pager, and no threads of the platform's.
func inAlertRoom(t *testing.T, name string, test func(*room)) {
	inRoom(t, name, func(t *testing.T, r *room) {
		p := roomPolicy("member")
		p.Clients, r.thread = map[string]policy.Client{"pager": {Role: "member", Chat: "room:ops"}}, ""
		if err := r.bot.gate.SetPolicy(t.Context(), p, "lead"); err != nil {
			t.Fatal(err)
		}
		test(r)
	})
}

// notification takes each instance as "firing db1 03:00", with the alert's name after it unless that is DiskFull.
func (r *room) notification(tx *store.Tx, prompt string, instances ...string) runs.Run {
	var alerts []string
	for _, instance := range instances {
		f := strings.Fields(instance + " DiskFull")
		alerts = append(alerts, fmt.Sprintf(`{"status":%q,"labels":{"instance":%q,"alertname":%q,"severity":"critical"},"startsAt":"2026-01-01T%s:00Z",`+
			`"annotations":{"summary":"Nearly full","runbook_url":"https://wiki.example/disk"}}`, f[0], f[1], f[3], f[2]))
	}
	n, _ := alert.Parse([]byte(`{"groupKey":"g","alerts":[`+strings.Join(alerts, ",")+`]}`), r.bot.redactor)
	run, err := r.bot.Runs.Notify(tx, runs.Request{
		Key: rand.Text(), Requester: policy.Actor{Name: "client:pager", Role: "member"}, Chat: "room:ops", Prompt: prompt,
	}, n)
	if err != nil {
		r.t.Error(err)
	}
	return run
}

// alert sends a notification, and returns what the bot then posts.
func (r *room) alert(prompt string, instances ...string) string {
	r.t.Helper()
	r.locked(func() { r.posts = nil })
	r.update(func(tx *store.Tx) { r.notification(tx, prompt, instances...) })
	return r.posted()
}

func (r *room) expectNothing(posted string) {
	r.t.Helper()
	if posted != "" {
		r.t.Errorf("want nothing, got: %.1500s", posted)
	}
}

func modelIsDown(context.Context, agent.Request) (agent.Reply, error) {
	return agent.Reply{}, errors.New("it is down")
}

const (
	db1, db1Over = "firing db1 03:00", "resolved db1 03:00"
	db2, db2Over = "firing db2 03:05", "resolved db2 03:05"
)

func TestAnAlertIsOneThread(t *testing.T) {
	inAlertRoom(t, "instances come and go as notes", func(r *room) {
		r.expect(r.alert(waitsForAPerson, db1), "1 alert firing: DiskFull", "instance=db1", "card:", "for alert “DiskFull”", "DiskFull (critical): Nearly full", "!asked")
		r.expectTimes("Runbook: https://wiki.example/disk", 2)
		id := r.lastCard()
		r.expectNothing(r.alert(waitsForAPerson, db1))
		r.expect(r.alert(waitsForAPerson, db1, db2), "Also firing: DiskFull instance=db2", "!db1", "!card:", "!Run for")
		r.expectNothing(r.alert(waitsForAPerson, db2, db1))
		r.expectNothing(r.alert(waitsForAPerson, db1)) // a peer that is behind
		r.expect(r.alert(waitsForAPerson, db1Over, db2), "Recovered: DiskFull instance=db1. Still firing: 1", "!Resolved")
		r.expectNothing(r.alert(waitsForAPerson, db1, db2))
		r.expect(string(r.stored(id).State), "pending")
		r.expect(r.alert(waitsForAPerson, db2Over), "Resolved: DiskFull", "I withdrew 1 call", "!Done:")
		r.expect(string(r.stored(id).State)+r.stored(id).Detail.String(), "cancelled", "the alert was resolved")
		r.expectNothing(r.alert(waitsForAPerson, db2Over))
		r.expectNothing(r.alert(waitsForAPerson, db2))
	})
	inAlertRoom(t, "firing again is a new thread, which the old recovery leaves alone", func(r *room) {
		r.alert(waitsForAPerson, db1)
		r.alert(waitsForAPerson, db1Over)
		r.expect(r.alert(waitsForAPerson, "firing db1 04:00"), "1 alert firing", "card:")
		r.expectNothing(r.alert(waitsForAPerson, db1Over))
	})
	inAlertRoom(t, "so is firing on after a recovery that was only a gap in the reports", func(r *room) {
		r.alert(waitsForAPerson, db1)
		r.alert(waitsForAPerson, db1Over)
		time.Sleep(3 * time.Minute)
		r.expect(r.alert(waitsForAPerson, db1), "1 alert firing", "card:")
	})
	inAlertRoom(t, "a sender that reports no recoveries", func(r *room) {
		r.alert(waitsForAPerson, db1, db2)
		time.Sleep(3 * time.Minute)
		r.expect(r.alert(waitsForAPerson, db2), "No longer reported, so recovered or silenced: DiskFull instance=db1")
		r.expect(r.alert(waitsForAPerson, "firing db2 05:00"), "1 alert firing", "card:", "has a new thread", "I withdrew 1 call")
	})
	inAlertRoom(t, "the card for several calls names it too, and all go with it", func(r *room) {
		const both = `call ops_write {"a":1} && call ops_write {"b":1}`
		r.alert(both, db1)
		r.expectTimes("for alert “DiskFull”", 3)
		r.expect(r.alert(both, db1Over), "I withdrew 2 calls")
	})
	inAlertRoom(t, "a plan that waits goes as one", func(r *room) {
		r.alert(plansTwoSteps, db1)
		id := r.lastCard()
		r.expect(r.alert(plansTwoSteps, db1Over), "I withdrew 1 call")
		r.expect(r.stored(id).Detail.String(), "the alert was resolved", "!step")
	})
	inAlertRoom(t, "a plan that has begun runs to its end", func(r *room) {
		running := make(chan struct{})
		r.locked(func() { r.running = running })
		r.alert(plansTwoSteps, db1)
		id := r.lastCard()
		r.replyToLast("lead", "yes")
		r.update(func(tx *store.Tx) { r.notification(tx, plansTwoSteps, db1Over) })
		close(running)
		r.expect(r.posted(), "Resolved: DiskFull", "!withdrew", "!Done:")
		r.expect(string(r.stored(id).State), string(calls.Succeeded))
	})
	inAlertRoom(t, "a storm is counted whole", func(r *room) {
		var storm []string
		for i := range alert.MaxInstances + 105 {
			storm = append(storm, fmt.Sprintf("firing db%d 03:00", i))
		}
		r.expect(r.alert("say Looked.", storm...), "605 alerts firing", "600 more")
	})
	inAlertRoom(t, "a recovery with no thread", func(r *room) { r.expectNothing(r.alert("", db1Over)) })
	inAlertRoom(t, "a recovery that overtakes the heading", func(r *room) {
		r.update(func(tx *store.Tx) {
			r.notification(tx, waitsForAPerson, db1)
			r.notification(tx, waitsForAPerson, db1Over)
		})
		r.expect(r.posted(), "1 alert firing", "Resolved: DiskFull", "!card:")
	})
	inAlertRoom(t, "an alert of another name is looked into as well", func(r *room) {
		r.alert("say Looked.", db1)
		r.expect(r.alert("say Looked.", db1, "firing db1 03:10 HighLoad"), "Also firing: HighLoad", "Looked.", "!Run for")
		r.expect(r.shown(), "HighLoad")
		r.expectNothing(r.alert("say Looked.", db1, "firing db1 03:10 HighLoad"))
	})
	inAlertRoom(t, "a recovery lets the fix that is running finish, and asks the model no more", func(r *room) {
		running := make(chan struct{})
		r.locked(func() { r.running = running })
		r.alert(findsAndFixes, db1)
		id := r.lastCard()
		r.replyToLast("lead", "yes")
		r.update(func(tx *store.Tx) { r.notification(tx, findsAndFixes, db1Over) })
		close(running)
		r.expect(r.posted(), "Resolved: DiskFull", "!withdrew", "!card:")
		r.expect(string(r.stored(id).State), string(calls.Succeeded))
		r.replyToLast("lead", "say Thanks.")
		r.expect(r.shown(), "tool output", "DiskFull is over")
	})
	inAlertRoom(t, "an old thread is forgotten whole", func(r *room) {
		r.alert("say Looked.", db1)
		time.Sleep(time.Hour)
		if err := r.bot.Runs.Sweep(r.t.Context(), time.Minute, 2*time.Hour); err != nil {
			r.t.Fatal(err)
		}
		r.update(func(tx *store.Tx) { r.expect(r.notification(tx, "say Looked.", db1).Answer, "Looked.") })
		time.Sleep(3 * time.Hour)
		if err := r.bot.Runs.Sweep(r.t.Context(), time.Minute, 2*time.Hour); err != nil {
			r.t.Fatal(err)
		}
		r.update(func(tx *store.Tx) {
			for _, table := range []store.Table[struct{}]{"alert", "run/"} {
				if rows := table.Scan(tx, store.Prefix("")); len(rows) > 0 {
					r.t.Errorf("%s%s is left", table, rows[0].ID)
				}
			}
		})
	})
}

func TestAnAlertIsTriedAgain(t *testing.T) {
	inAlertRoom(t, "after a failure, which calls a person, and only so often", func(r *room) {
		r.answers(modelIsDown)
		r.expect(r.alert(waitsForAPerson, db1), "it is down", "needs a person. I will try again if the alert repeats. lead")
		r.expect(r.alert(waitsForAPerson, db1), "try 2 of 3", "needs a person", "!Run for")
		r.expect(r.alert(waitsForAPerson, db1), "try 3 of 3", "I will start no more. lead")
		r.expectNothing(r.alert(waitsForAPerson, db1))
	})
	inAlertRoom(t, "after its card has expired, with what it had found", func(r *room) {
		r.alert(findsAndFixes, db1)
		r.replyToLast("lead", "yes")
		time.Sleep(policy.DefaultTimeout + time.Minute)
		r.expect(r.alert(findsAndFixes, db1), "try 2 of 3", "card:", "!Run for")
		r.expect(r.shown(), "tool output", "your last try did not finish")
		r.expectNothing(r.alert(findsAndFixes, db1))
	})
	inAlertRoom(t, "after its heading was refused", func(r *room) {
		r.locked(func() { r.postErr = &chat.RefusedError{Cause: msg.Text("not in the channel")} })
		r.alert(waitsForAPerson, db1)
		r.locked(func() { r.postErr = nil })
		r.expect(r.alert(waitsForAPerson, db1), "1 alert firing", "card:")
	})
	inAlertRoom(t, "after its card was refused", func(r *room) {
		r.alert(findsAndFixes, db1)
		r.locked(func() { r.postErr = &chat.RefusedError{Cause: msg.Text("not in the channel")} })
		r.replyToLast("lead", "yes")
		r.locked(func() { r.postErr = nil })
		r.expect(r.alert(findsAndFixes, db1), "try 2 of 3", "card:")
	})
	for _, word := range []string{"yes", "no", "/mcp stop"} {
		inAlertRoom(t, "but not after "+word, func(r *room) {
			r.alert(waitsForAPerson, db1)
			r.replyToLast("lead", word)
			r.expectNothing(r.alert(waitsForAPerson, db1))
		})
	}
	inAlertRoom(t, "nor once a person has made the fix", func(r *room) {
		r.alert(waitsForAPerson, db1)
		time.Sleep(policy.DefaultTimeout + time.Minute)
		r.posted()
		r.expect(r.replyToLast("dev", waitsForAPerson), "card:", "for alert “DiskFull”", "dev asked")
		r.expectNothing(r.alert(waitsForAPerson, db1))
		r.replyToLast("lead", "yes")
		r.expectNothing(r.alert(waitsForAPerson, db1))
	})
}

func TestTakingOverAnAlert(t *testing.T) {
	inAlertRoom(t, "while its run waits", func(r *room) {
		r.alert(findsAndFixes, db1)
		r.replyToLast("lead", "yes")
		r.alert(findsAndFixes, db1, db2)
		r.answers(replying(agent.Reply{Message: agent.Message{Role: agent.Assistant, Text: "So far, this."}}))
		r.replyToLast("dev", "What have you found?")
		r.expect(r.shown(), "Result: tool output", "is pending", "DiskFull is still firing", "db2")
		r.answers(nil)
		r.expect(r.replyToLast("dev", `call ops_write {"fix":1}`), "the same call already waits", "!card:")
	})
	inAlertRoom(t, "a recovery leaves a person's own card", func(r *room) {
		r.alert("say Looked.", db1)
		r.replyToLast("dev", waitsForAPerson)
		id := r.lastCard()
		r.expect(r.alert("say Looked.", db1Over), "Resolved", "1 card that a person asked for still waits")
		r.expect(string(r.stored(id).State), "pending")
	})
}
