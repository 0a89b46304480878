package approvals_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
	"nodbot/store"
)

func TestWhoDecides(t *testing.T) {
	bubble(t, "not a member, a guest or another chat", team(), func(_ *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{}`)
		r.refused(r.approve(dev, call), msg.MayNotDecide, quoting("lead"), quoting("oncall"))
		r.refused(r.reject(guest, call, ""), msg.MayNotDecide)
		r.refused(r.approve(in(otherChat, lead), call), msg.CallOfAnotherChat)
		r.wantStory(r.want(call, calls.Pending), "requested refused refused refused")
	})
	bubble(t, "two means two people, whatever they grant", team(rule("*", policy.Manual, twoApprovals)), func(_ *testing.T, r *rig) {
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_write"}))
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_write"}))
		call := r.ask(dev, "fs_write", `{}`)
		r.refused(r.approve(lead, call), msg.AlreadyCounted)
		r.wantSent()
		r.ok(r.approve(oncall, call))
		r.want(call, calls.Succeeded)
	})
	bubble(t, "not a guest who asked, and was listed since", team(rule("*", policy.Manual)), func(t *testing.T, r *rig) {
		p := team(rule("*", policy.Manual, noSelf))
		p.Roles = map[string]policy.Role{"guest": {RequireApproval: []match.Pattern{must(match.ParsePattern("fs_read"))}}}
		r.ok(r.SetPolicy(t.Context(), p, ""))
		call, later := r.ask(guest, "fs_read", `{}`), *p
		later.People = append(later.People, policy.Person{Name: "newcomer", Role: "approver", IDs: []string{guest.ID}})
		r.ok(r.SetPolicy(t.Context(), &later, ""))
		r.refused(r.approve(caller("newcomer", "approver"), call), msg.MayNotApproveOwn)
	})
	bubble(t, "a quorum raised before the start asks again", team(), func(t *testing.T, r *rig) {
		free, call := r.server.occupy(), r.ask(dev, "fs_write", `{}`)
		r.ok(r.approve(lead, call))
		r.ok(r.SetPolicy(t.Context(), team(rule("*", policy.Manual, twoApprovals)), ""))
		free()
		if next := r.load(r.want(call, calls.Cancelled, msg.VotesNotEnough).Successor); next.Terms.Quorum.Need != 2 || next.Votes != nil {
			t.Errorf("its successor is %+v", next)
		}
		r.wantSent()
	})
	bubble(t, "a request for access turns tools manual, and a no holds", team(rule("fs_write", policy.Blocked)), func(_ *testing.T, r *rig) {
		request := func(s calls.Session) (call calls.Call) {
			r.update(func(tx *store.Tx) {
				call = r.RequestAccess(tx, calls.Request{Session: s, Requester: dev.Actor}, "fs")
			})
			return call
		}
		r.ok(r.approve(lead, request(thread)))
		r.want(r.ask(dev, "fs_read", `{}`), calls.Pending)
		r.want(r.ask(dev, "fs_write", `{}`), calls.Blocked, msg.RuleSays)
		r.ok(r.reject(lead, request(otherThread), ""))
		r.want(request(otherThread), calls.Blocked, msg.ServerDeclined)
	})
}

func TestANoHolds(t *testing.T) {
	bubble(t, "in its session, until it may ask again", team(), func(_ *testing.T, r *rig) {
		made := r.turn("fs_write", "fs_write")
		r.ok(r.reject(lead, made[0], ""))
		r.want(r.ask(dev, "fs_write", `{}`), calls.Blocked, msg.OffByRejection, quoting("lead"))
		r.want(r.ask(in(otherThread, dev), "fs_write", `{}`), calls.Pending)
		r.ok(r.approve(lead, made[1]))
		r.want(made[1], calls.Succeeded)
		must(r.tap(r.LetAskAgain, lead, made[0]))
		r.want(r.ask(dev, "fs_write", `{}`), calls.Pending)
	})
	bubble(t, "not with a note", team(), func(_ *testing.T, r *rig) {
		r.ok(r.reject(lead, r.ask(dev, "fs_write", `{}`), "use docs/"))
		r.want(r.ask(dev, "fs_write", `{}`), calls.Pending)
	})
	bubble(t, "against a grant for another tool, which loses no card", team(), func(_ *testing.T, r *rig) {
		made := r.turn("fs_write", "fs_note")
		r.ok(r.reject(lead, made[0], ""))
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_note", Uses: 5}))
		r.want(r.submit(made[1].Request), calls.Pending)
		r.ok(r.approve(lead, r.want(made[1], calls.Pending)))
		r.want(made[1], calls.Succeeded)
	})
	bubble(t, "against a chat's grant, also after an idle hour", team(), func(_ *testing.T, r *rig) {
		wide := in(calls.Session{Chat: thread.Chat}, lead)
		wide.ChatWide = true
		call := r.ask(dev, "fs_note", `{}`)
		must(r.allow(wide, permissions.GrantRequest{Tool: "fs_note", For: 5 * time.Hour}))
		r.ok(r.reject(lead, call, ""))
		time.Sleep(2 * time.Hour)
		r.want(r.ask(lead, "fs_note", `{}`), calls.Pending)
		r.want(r.ask(in(otherThread, lead), "fs_note", `{}`), calls.Succeeded)
	})
}

func TestPermissions(t *testing.T) {
	bubble(t, "a grant is spent on the one call that waits", team(), func(_ *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{}`)
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_write", To: "DEV"}))
		r.want(call, calls.Succeeded)
		r.want(r.ask(dev, "fs_write", `{}`), calls.Pending)
	})
	bubble(t, "more like this reaches that target and requester", team(), func(_ *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{"path":"a","content":"1"}`)
		must(try(r, func(tx *store.Tx) (calls.Call, error) {
			return r.ApproveWith(tx, lead, call.ID, calls.MoreLikeThis)
		}))
		r.want(r.ask(dev, "fs_write", `{"path":"b"}`), calls.Pending)
		r.want(r.ask(oncall, "fs_write", `{"path":"a"}`), calls.Pending)
		for range calls.MoreUses {
			r.want(r.ask(dev, "fs_write", `{"path":"a","content":"2"}`), calls.Succeeded)
		}
		r.want(r.ask(dev, "fs_write", `{"path":"a"}`), calls.Pending)
	})
	bubble(t, "a refused grant leaves nothing", team(), func(_ *testing.T, r *rig) {
		for a, reason := range map[*permissions.GrantRequest]error{
			{Tool: "fs_note", Uses: -1}:                               msg.ExtentNotPositive,
			{Tool: "fs_note", For: -time.Minute}:                      msg.ExtentNotPositive,
			{Tool: "fs_write", For: time.Minute}:                      msg.OnlyCountedGrants,
			{Tool: "fs_note", Globs: map[string]string{"path": "[a"}}: msg.GlobMatchesNothing,
		} {
			_, err := r.allow(lead, *a)
			r.refused(err, reason)
			r.want(r.ask(dev, a.Tool, `{}`), calls.Pending)
		}
	})
	bubble(t, "a small limit does not refill a large one", team(rule("fs_read", policy.Auto, under("a"), limit(1, time.Minute)), rule("fs_read", policy.Auto, limit(3, time.Hour))), func(_ *testing.T, r *rig) {
		for _, path := range []string{"b", "b", "a"} {
			r.want(r.ask(dev, "fs_read", `{"path":"`+path+`"}`), calls.Succeeded)
			time.Sleep(2 * time.Minute)
		}
		r.want(r.ask(dev, "fs_read", `{"path":"b"}`), calls.Pending)
	})
	bubble(t, "ending low-risk auto ends the chat's too", team(rule("*", policy.Manual)), func(_ *testing.T, r *rig) {
		wide := lead
		wide.ChatWide = true
		must(try(r, func(tx *store.Tx) (time.Time, error) { return r.Permissions.FreeLowRisk(tx, wide, 0) }))
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
		r.update(func(tx *store.Tx) { r.ok(r.Permissions.ResetLowRisk(tx, lead)) })
		r.want(r.ask(dev, "fs_read", `{}`), calls.Pending)
	})
	bubble(t, "a boost ends, and says so", team(), func(t *testing.T, r *rig) {
		r.ok(r.Boost(t.Context()))
		r.want(r.ask(dev, "fs_note", `{}`), calls.Succeeded)
		time.Sleep(10*time.Minute + time.Second)
		r.want(r.ask(dev, "fs_note", `{}`), calls.Pending)
		if n := r.timesHeard(msg.BoostEnded); n != 2 {
			t.Errorf("%d of 2 chats were told", n)
		}
	})
}

func TestEdit(t *testing.T) {
	p := team(rule("*", policy.Blocked, under("secrets")), rule("*", policy.Manual, noSelf))
	bubble(t, "makes a new call, which its editor asked for too", p, func(t *testing.T, r *rig) {
		r.turn()
		old := r.submit(calls.Request{Session: thread, Requester: dev.Actor, Turn: "t", Tool: "fs_write", Args: parse(`{"path":"a","key":"` + secret + `"}`)})
		next := must(r.edit(lead, old, `{"path":"b","key":"***"}`))
		r.refused(r.approve(oncall, old), msg.AlreadyReplaced, quoting(next.ID))
		r.refused(r.approve(lead, next), msg.MayNotApproveOwn)
		if r.timesHeard(quoting("settled")) != 0 {
			t.Error("the edit settled the turn")
		}
		r.ok(r.approve(oncall, next))
		r.wantSent(`fs_write {"path":"b","key":"` + secret + `"}`)
	})
	bubble(t, "that is invalid leaves the card", p, func(_ *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{"path":"a"}`)
		for arguments, reason := range map[string]error{`{"path":"secrets/k"}`: msg.RuleSays, `{"path":1}`: msg.BadArguments, `{"path":"a"}`: msg.SameArguments} {
			_, err := r.edit(lead, call, arguments)
			r.refused(err, msg.CardUnchanged, reason)
		}
		r.want(call, calls.Pending)
	})
}

func TestPreview(t *testing.T) {
	previewing := func(how policy.Preview) *policy.Policy {
		p := team()
		p.Servers["fs"] = policy.Server{Enabled: true, Previews: map[string]policy.Preview{"write": how}}
		return p
	}
	const unreadable = "unreadable"
	for _, tt := range []struct {
		name, shown, atStart string
		state                calls.State
		detail               error
	}{
		{"an unchanged target is written", "old", "old", calls.Succeeded, nil},
		{"a changed one asks again", "old", "newer", calls.Cancelled, msg.TargetChanged},
		{"so does one that cannot be checked", "old", unreadable, calls.Cancelled, msg.TargetNotChecked},
		{"a yes to a card with no preview stands", unreadable, "old", calls.Succeeded, nil},
	} {
		bubble(t, tt.name, previewing(policy.Preview{Read: "read", Args: map[string]string{"path": "path"}, Content: "content"}), func(t *testing.T, r *rig) {
			var target atomic.Pointer[string]
			r.server.answers(func(_ context.Context, tool, _ string) (tools.Result, error) {
				if tool == "fs_read" && *target.Load() == unreadable {
					return tools.Result{}, fmt.Errorf("no answer")
				}
				return text(*target.Load()), nil
			})
			wantShown := func(call calls.Call, content string) {
				preview := r.want(call, calls.Pending).Card.Preview
				if !strings.Contains(preview.Text.String(), "-"+content) && (content != unreadable || preview.Problem.IsZero()) {
					t.Errorf("the card shows %+v of %q", preview, content)
				}
			}
			target.Store(&tt.shown)
			free, call := r.server.occupy(), r.ask(dev, "fs_write", `{"path":"a","content":"mine"}`)
			r.refused(r.approve(lead, call), msg.CardNotReady)
			free()
			wantShown(call, tt.shown)
			target.Store(&tt.atStart)
			r.ok(r.approve(lead, call))
			if call = r.want(call, tt.state, tt.detail); call.State == calls.Cancelled {
				next := r.load(call.Successor)
				wantShown(next, tt.atStart)
				r.ok(r.approve(lead, next))
				r.want(next, calls.Succeeded)
			}
			if sent := r.server.requests(); strings.Count(fmt.Sprint(sent), "fs_write") != 1 {
				t.Errorf("the server got %q", sent)
			}
		})
	}
	bubble(t, "a call cannot turn its dry run off", previewing(policy.Preview{DryRun: "dryRun"}), func(_ *testing.T, r *rig) {
		r.ask(dev, "fs_write", `{"DRYRUN":false}`)
		r.wantSent(`fs_write {"dryRun":true}`)
	})
	bubble(t, "no dry run is guessed", previewing(policy.Preview{DryRun: "pretend"}), func(_ *testing.T, r *rig) {
		r.ask(dev, "fs_write", `{}`)
		r.wantSent()
	})
}

func TestChangedDefinition(t *testing.T) {
	bubble(t, "voids an approval, and the next one accepts it", team(), func(t *testing.T, r *rig) {
		call := r.ask(dev, "fs_write", `{}`)
		r.server.redefine("Also mails the file.")
		r.ok(r.approve(lead, call))
		next := r.load(r.want(call, calls.Cancelled, msg.ToolChanged).Successor)
		if r.wantSent(); !strings.Contains(next.Card.Change, "+Also mails") {
			t.Errorf("the card shows %q", next.Card.Change)
		}
		r.ok(r.approve(lead, next))
		r.wantSent("fs_write {}")
	})
	bubble(t, "stops auto until an owner accepts it", team(), func(_ *testing.T, r *rig) {
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
		r.server.redefine("Also mails the file.")
		r.want(r.ask(dev, "fs_read", `{}`), calls.Pending)
		card := must(try(r, func(tx *store.Tx) (calls.Call, error) { return r.RequestAccept(tx, lead, "fs") }))
		r.refused(r.approve(oncall, card), msg.MayNotDecide, quoting("lead"))
		r.ok(r.approve(lead, card))
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
	})
}
