package approvals_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/storetest"
)

// replicas runs a test on two replicas that share Redis, and on one that has bbolt.
func replicas(t *testing.T, p *policy.Policy, test func(t *testing.T, a, b *rig)) {
	t.Parallel()
	t.Run("bolt", func(t *testing.T) {
		r := newRig(t, storetest.Bolt(t), p, newServer())
		test(t, r, r)
	})
	t.Run("redis", func(t *testing.T) {
		redis, s := storetest.StartRedis(t), newServer()
		test(t, newRig(t, redis.Open(), p, s), newRig(t, redis.Open(), p, s))
	})
}

func together(acts ...func()) {
	var all sync.WaitGroup
	for _, act := range acts {
		all.Go(act)
	}
	all.Wait()
}

func TestATapAgainstAnother(t *testing.T) {
	replicas(t, team(), func(t *testing.T, a, b *rig) {
		for name, rival := range map[string]func(by calls.Caller, call calls.Call) error{
			"approve": b.approve,
			"reject":  func(by calls.Caller, call calls.Call) error { return b.reject(by, call, "") },
			"edit": func(by calls.Caller, call calls.Call) error {
				_, err := b.edit(by, call, `{}`)
				return err
			},
			"off": func(by calls.Caller, _ calls.Call) error {
				b.set(by, "fs_write", permissions.LevelChange{Level: policy.Off})
				return nil
			},
		} {
			for round := range 6 {
				session := calls.Session{Chat: thread.Chat, Thread: fmt.Sprint(name, round)}
				call := a.ask(in(session, dev), "fs_write", `{"path":"`+session.Thread+`"}`)
				var mine, theirs error
				together(func() { mine = a.approve(in(session, lead), call) }, func() { theirs = rival(in(session, oncall), call) })

				call = a.rested(call.ID)
				sent, ran := strings.Count(fmt.Sprint(a.server.requests()), session.Thread), call.State == calls.Succeeded
				approved := mine == nil || (name == "approve" && theirs == nil)
				if name != "off" && ((mine == nil) == (theirs == nil) || ran != approved) {
					t.Errorf("against %s: the taps got %v and %v, and the call is %s", name, mine, theirs, call.State)
				}
				if sent > 1 || (sent == 1) != ran || (ran && !approved) || call.State.Open() || strings.Count(a.story(call), "decided") != 1 {
					t.Errorf("against %s: it is %s, was sent %d times, and the log says %q", name, call.State, sent, a.story(call))
				}
			}
		}
	})
}

func TestATapAgainstExpiry(t *testing.T) {
	bubble(t, "that commits after the deadline", team(), func(_ *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{}`)
		r.stop() // so that only the tap can notice
		_, err := try(r, func(tx *store.Tx) (calls.Call, error) {
			defer time.Sleep(time.Until(call.Deadline))
			return r.Approve(tx, lead, call.ID)
		})
		r.refused(err, msg.AlreadyExpired)
		r.wantStory(call, "requested decided:timeout")
	})
}

func TestRacingVotesAllCount(t *testing.T) {
	replicas(t, team(rule("*", policy.Manual, twoApprovals)), func(t *testing.T, a, b *rig) {
		for range 5 {
			call := a.ask(dev, "fs_write", `{}`)
			together(func() { _ = a.approve(lead, call) }, func() { _ = b.approve(lead, call) }, func() { _ = b.approve(oncall, call) })
			if call = a.rested(call.ID); call.State != calls.Succeeded || len(call.DecidedBy) != 2 {
				t.Errorf("it is %s, by %q", call.State, call.DecidedBy)
			}
		}
		if sent := a.server.requests(); len(sent) != 5 {
			t.Errorf("five calls were sent as %q", sent)
		}
	})
}

func TestManyCallersGetThreeRuns(t *testing.T) {
	p := team(
		rule("fs_read", policy.Auto, limit(3, time.Hour)),
		rule("fs_list", policy.Auto, limit(0, 0), func(r *policy.Rule) { r.Cost = 1 }),
		rule("*", policy.Manual))
	p.PersonBudget.Monthly.Cost = 3
	replicas(t, p, func(t *testing.T, a, b *rig) {
		must(a.allow(lead, permissions.GrantRequest{Tool: "fs_write", Uses: 3}))
		a.set(lead, "fs_note", permissions.LevelChange{Level: policy.Auto, Uses: 3})
		for by, tool := range map[string]string{"grant": "fs_write", "limit": "fs_read", "budget": "fs_list", "counted auto": "fs_note"} {
			var callers []func()
			for range 6 {
				for _, r := range []*rig{a, b} {
					callers = append(callers, func() { r.rested(r.ask(dev, tool, `{}`).ID) })
				}
			}
			together(callers...)
			if sent := strings.Count(fmt.Sprint(a.server.requests()), tool); sent != 3 {
				t.Errorf("a %s of three let %d calls run", by, sent)
			}
		}
	})
}
