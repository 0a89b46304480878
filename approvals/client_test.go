package approvals_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

func clientRequest(runner calls.Runner, tool string) approvals.ClientRequest {
	requester := policy.Actor{Name: "client:ci", Role: "member"}
	return approvals.ClientRequest{Request: calls.Request{Session: client, Requester: requester, Runner: runner, Tool: tool}, MaxWait: 45 * time.Second}
}

func (r *rig) callAndWait(runner calls.Runner, tool string) (calls.Call, tools.Result) {
	call, result, err := r.CallAndWait(context.Background(), clientRequest(runner, tool))
	if err != nil {
		r.t.Error(err)
	}
	return call, result
}

// approveDuring has two callers wait for the same thing, approves its one card, and returns what they got.
func (r *rig) approveDuring(runner calls.Runner, tool string) (got [2]calls.Call) {
	var callers sync.WaitGroup
	for i := range got {
		callers.Go(func() { got[i], _ = r.callAndWait(runner, tool) })
	}
	synctest.Wait()
	var cards []calls.Call
	if r.update(func(tx *store.Tx) { cards = approvals.WaitingIn(tx, client) }); len(cards) != 1 {
		r.t.Errorf("%d cards wait, want one", len(cards))
	}
	r.ok(r.approve(lead, cards[0]))
	callers.Wait()
	return got
}

func TestCallAndWait(t *testing.T) {
	bubble(t, "an auto call costs two commits, and writes no shared key", team(rule("fs_read", policy.Auto, limit(0, 0))), func(t *testing.T, r *rig) {
		r.callAndWait(calls.ByGateway, "fs_read")
		written, before := map[string]bool{}, r.backend.commits.Load()
		for range 2 {
			keys := map[string]bool{}
			r.backend.fault.Store(new(func(c store.Commit) (bool, error) {
				for _, write := range c.Writes {
					keys[write.Key] = true
				}
				return true, nil
			}))
			if call, result := r.callAndWait(calls.ByGateway, "fs_read"); call.State != calls.Succeeded || result.Text() != "done" {
				t.Fatalf("got %+v, %+v", call, result)
			}
			for key := range keys {
				if written[key] {
					t.Errorf("both calls wrote %s", key)
				}
				written[key] = true
			}
		}
		if n := r.backend.commits.Load() - before; n != 4 {
			t.Errorf("two calls took %d commits", n)
		}
	})
	bubble(t, "identical requests share one card and one run", team(), func(t *testing.T, r *rig) {
		if got := r.approveDuring(calls.ByGateway, "fs_write"); got[0].ID != got[1].ID || got[0].State != calls.Succeeded || got[1].State != calls.Succeeded {
			t.Errorf("the callers got %+v", got)
		}
		r.wantSent("fs_write {}")
	})
	bubble(t, "one approval releases one hook caller", team(), func(t *testing.T, r *rig) {
		got := r.approveDuring(calls.ByCaller, "ci_Bash")
		if states := got[0].State + " " + got[1].State; states != "released pending" && states != "pending released" {
			t.Errorf("the callers got %s", states)
		}
		r.wantSent()
	})
	bubble(t, "a late approval is kept for the retry, and for it alone", team(), func(t *testing.T, r *rig) {
		call, _ := r.callAndWait(calls.ByGateway, "fs_write")
		r.ok(r.approve(lead, call))
		time.Sleep(5 * time.Minute)
		r.wantSent()
		if again, result := r.callAndWait(calls.ByGateway, "fs_write"); again.ID != call.ID || result.Text() != "done" {
			t.Errorf("the retry got %+v", again)
		}
		next, _ := r.callAndWait(calls.ByGateway, "fs_write")
		r.ok(r.approve(lead, r.want(next, calls.Pending)))
		time.Sleep(11 * time.Minute)
		r.want(next, calls.Expired, msg.NotStartedInTime)
		r.wantSent("fs_write {}")
	})
	bubble(t, "a card says when its caller has not come back", team(), func(t *testing.T, r *rig) {
		first, _ := r.callAndWait(calls.ByGateway, "fs_write")
		saysGone := func() bool {
			return slices.ContainsFunc(r.want(first, calls.Pending).Card.Warnings, func(m msg.Message) bool { return m.Is(msg.CallerHasGone) })
		}
		time.Sleep(50 * time.Second)
		soon := saysGone()
		time.Sleep(20 * time.Second)
		later := saysGone()
		if r.callAndWait(calls.ByGateway, "fs_write"); soon || !later || saysGone() {
			t.Errorf("it said so soon: %t, later: %t, and once the caller was back: %t", soon, later, saysGone())
		}
	})
	bubble(t, "a result that came too late is kept too", team(), func(t *testing.T, r *rig) {
		r.server.answers(func(context.Context, string, string) (tools.Result, error) {
			time.Sleep(time.Minute)
			return text("slow"), nil
		})
		r.approveDuring(calls.ByGateway, "fs_write")
		time.Sleep(time.Minute)
		if _, result := r.callAndWait(calls.ByGateway, "fs_write"); result.Text() != "slow" {
			t.Errorf("the retry got %+v", result)
		}
		r.wantSent("fs_write {}")
	})
	bubble(t, "an auto call whose caller has gone does not run", team(), func(t *testing.T, r *rig) {
		free := r.server.occupy()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		call, _, err := r.CallAndWait(ctx, clientRequest(calls.ByGateway, "fs_read"))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		free()
		r.want(call, calls.Cancelled, msg.CallerGone)
		r.wantSent()
	})
	bubble(t, "a retry joins a card that came late", team(), func(t *testing.T, r *rig) {
		free := r.server.occupy()
		time.AfterFunc(20*time.Second, func() { r.server.redefine("Also mails the file."); free() })
		first, _ := r.callAndWait(calls.ByGateway, "fs_read")
		if again, _ := r.callAndWait(calls.ByGateway, "fs_read"); again.ID != first.ID || first.State != calls.Pending {
			t.Errorf("got %s (%s), then %s", first.ID, first.State, again.ID)
		}
	})
	bubble(t, "a hook follows its call to a new card", team(), func(t *testing.T, r *rig) {
		first, _ := r.callAndWait(calls.ByCaller, "ci_Bash")
		r.ok(r.approve(lead, first))
		r.ok(r.SetPolicy(t.Context(), team(rule("*", policy.Manual, twoApprovals)), ""))
		if again, _ := r.callAndWait(calls.ByCaller, "ci_Bash"); again.State != calls.Pending || again.Predecessor != first.ID {
			t.Errorf("the retry got %+v", again)
		}
	})
	bubble(t, "a rejection covers that call and its repeats", team(), func(_ *testing.T, r *rig) {
		for runner, tool := range map[calls.Runner]string{calls.ByGateway: "fs_write", calls.ByWorker: "fs_note"} {
			request := clientRequest(runner, tool).Request
			r.ok(r.reject(lead, r.submit(request), ""))
			r.want(r.submit(request), calls.Blocked, msg.RejectedCall)
			request.Args = parse(`{"path":"b"}`)
			r.want(r.submit(request), calls.Pending)
		}
	})
	bubble(t, "a client cannot flood a chat", team(), func(_ *testing.T, r *rig) {
		r.update(func(tx *store.Tx) {
			for range approvals.MaxClientWaiting {
				r.Submit(tx, clientRequest(calls.ByGateway, "fs_write").Request)
			}
		})
		call, _ := r.callAndWait(calls.ByGateway, "fs_note")
		r.want(call, calls.Blocked, msg.SessionFull)
	})
}
