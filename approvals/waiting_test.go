package approvals_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

func TestWhatHappensWhileACallWaits(t *testing.T) {
	revoke := func(r *rig) {
		must(try(r, func(tx *store.Tx) ([]policy.Grant, error) { return r.Permissions.Revoke(tx, lead, "") }))
	}
	bubble(t, "an earlier change fails, and its card says so", team(rule("fs_note", policy.Auto), rule("*", policy.Manual)), func(t *testing.T, r *rig) {
		r.server.answers(func(context.Context, string, string) (tools.Result, error) { return tools.Result{IsError: true}, nil })
		made := r.turn("fs_note", "fs_write")
		if warnings := r.want(made[1], calls.Pending).Card.Warnings; !gives(msg.Join(warnings...), msg.FollowsFailure, quoting(made[0].ID)) {
			t.Errorf("the card warns of %q", warnings)
		}
		_, err := r.tap(r.ApproveInBatch, lead, made[1])
		r.refused(err, msg.NeedsOwnTap)
		r.ok(r.approve(lead, made[1]))
		r.wantSent("fs_note {}", "fs_write {}")
	})
	bubble(t, "an earlier change is edited, and it waits for the new one", team(), func(t *testing.T, r *rig) {
		r.turn()
		request := calls.Request{Session: thread, Requester: dev.Actor, Turn: "t", Tool: "fs_write", Args: parse(`{"path":"a"}`)}
		first, second := r.submit(request), r.submit(request)
		next := must(r.edit(lead, first, `{"path":"b"}`))
		if got := r.want(second, calls.Pending).Order.WaitsFor.ID; got != next.ID {
			t.Errorf("it waits for %s, want %s", got, next.ID)
		}
	})
	bubble(t, "an upgrade from format 1, which kept no order", team(), func(_ *testing.T, r *rig) {
		r.server.answers(hang)
		made := r.turn("fs_note", "fs_write")
		r.update(func(tx *store.Tx) {
			store.Table[json.RawMessage]("turn-gate/").Put(tx, "t", json.RawMessage(`{"open":2}`))
			for _, call := range made {
				call.Order, call.Effects = calls.Order{}, effects.Report{}
				calls.Records.Put(tx, call.ID, call)
			}
		})
		r.ok(r.approve(lead, made[0]))
		r.ok(r.approve(lead, made[1]))
		r.wantSent("fs_note {}")
		r.update(func(tx *store.Tx) { r.Stop(tx, dev) })
	})
	bubble(t, "its grant is revoked", team(), func(_ *testing.T, r *rig) {
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_note", Uses: 5}))
		made := r.turn("fs_write", "fs_note")
		revoke(r)
		r.ok(r.approve(lead, made[0]))
		r.want(made[1], calls.Cancelled, msg.GrantEnded)
	})
	bubble(t, "its grant lapses", team(), func(_ *testing.T, r *rig) {
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_note", For: time.Minute}))
		made := r.turn("fs_write", "fs_note")
		time.Sleep(2 * time.Minute)
		r.ok(r.approve(lead, made[0]))
		r.want(made[1], calls.Cancelled, msg.GrantEnded)
	})
	bubble(t, "a grant that was one of its votes is revoked", team(rule("*", policy.Manual, twoApprovals)), func(_ *testing.T, r *rig) {
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_note", Uses: 5}))
		call := r.ask(dev, "fs_note", `{}`)
		revoke(r)
		r.ok(r.approve(oncall, call))
		r.want(call, calls.Pending)
	})
	bubble(t, "it is withdrawn, and the log has that for its reason", team(), func(t *testing.T, r *rig) {
		var last audit.Entry
		for entry, err := range r.log.Read(t.Context(), audit.Filter{Call: must(r.tap(r.Withdraw, dev, r.ask(dev, "fs_note", `{}`))).ID}) {
			r.ok(err)
			last = entry
		}
		if last.Reason != msg.Withdrawn.Key {
			t.Errorf("the log ends in %+v", last)
		}
	})
}
