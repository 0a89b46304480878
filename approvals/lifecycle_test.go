package approvals_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/storetest"
)

func hang(ctx context.Context, _, _ string) (tools.Result, error) {
	<-ctx.Done()
	return tools.Result{}, ctx.Err()
}

func TestEveryEndOfACall(t *testing.T) {
	const asked, started = "requested ", "requested voted:approved_by_user decided:approved_by_user started "
	answered := func(result tools.Result, err error) func(*rig, calls.Call) {
		return func(r *rig, call calls.Call) {
			r.server.answers(func(context.Context, string, string) (tools.Result, error) { return result, err })
			r.ok(r.approve(lead, call))
		}
	}
	tests := []struct {
		name   string
		act    func(*rig, calls.Call)
		state  calls.State
		detail error
		story  string
	}{
		{"it works", answered(text("done"), nil), calls.Succeeded, nil, started + "finished:succeeded"},
		{"the tool fails", answered(tools.Result{IsError: true, Texts: []string{"disk full"}}, nil), calls.Failed, quoting("disk full"), started + "finished:failed"},
		{"it is not sent", answered(tools.Result{}, tools.ErrNotSent), calls.Failed, quoting(tools.ErrNotSent.Error()), started + "finished:failed"},
		{"the server hangs up", answered(tools.Result{}, errors.New("EOF")), calls.Unknown, quoting("EOF"), started + "finished:unknown"},
		{"it is stopped while it runs", func(r *rig, call calls.Call) {
			r.server.answers(hang)
			r.ok(r.approve(lead, call))
			time.Sleep(time.Minute) // four leases long
			r.want(call, calls.Running)
			r.update(func(tx *store.Tx) { r.Stop(tx, dev) })
		}, calls.Unknown, msg.Stopped, started + "finished:unknown"},
		{"it is rejected", func(r *rig, call calls.Call) { r.ok(r.reject(lead, call, "not now")) },
			calls.Rejected, quoting("not now"), asked + "voted:rejected_by_user decided:rejected_by_user"},
		{"nobody answers", func(*rig, calls.Call) { time.Sleep(11 * time.Minute) }, calls.Expired, msg.NobodyDecided, asked + "decided:timeout"},
		{"it is withdrawn", func(r *rig, call calls.Call) { must(r.tap(r.Withdraw, dev, call)) }, calls.Cancelled, msg.Withdrawn, asked + "decided:cancelled"},
		{"its card is refused", func(r *rig, call calls.Call) {
			r.update(func(tx *store.Tx) { r.Abandon(tx, call.ID, msg.Text("not_in_channel")) })
		}, calls.Cancelled, msg.CardUndelivered, asked + "decided:cancelled"},
		{"its tool is turned off from another chat", func(r *rig, _ calls.Call) {
			r.set(in(otherChat, lead), "fs_write", permissions.LevelChange{Level: policy.Off, Where: policy.FromGlobal})
		}, calls.Cancelled, msg.OffEverywhere, asked + "decided:cancelled"},
		{"a reload blocks it", func(r *rig, _ calls.Call) {
			r.ok(r.SetPolicy(context.Background(), team(rule("*", policy.Blocked)), "lead"))
		}, calls.Cancelled, msg.RuleSays, asked + "decided:cancelled"},
		{"its server never has room", func(r *rig, call calls.Call) {
			r.server.occupy()
			r.ok(r.approve(lead, call))
			time.Sleep(11 * time.Minute)
		}, calls.Expired, msg.NoRoomInTime, strings.TrimSuffix(started, "started ") + "finished:cancelled"},
		{"the bot is paused before it starts", func(r *rig, call calls.Call) {
			r.server.occupy()
			r.ok(r.approve(lead, call))
			r.update(func(tx *store.Tx) { r.ok(r.Permissions.Pause(tx, lead)) })
		}, calls.Cancelled, msg.PausedMeanwhile, strings.TrimSuffix(started, "started ") + "finished:cancelled"},
	}
	for _, tt := range tests {
		bubble(t, tt.name, team(), func(t *testing.T, r *rig) {
			call := r.turn("fs_write")[0]
			tt.act(r, call)
			r.want(call, tt.state, tt.detail)
			r.wantStory(call, tt.story)
			if r.approve(oncall, call) == nil {
				t.Error("a late tap was accepted")
			}
			time.Sleep(time.Hour)
			if sent, want := len(r.server.requests()), strings.Count(tt.story, "started"); sent != want {
				t.Errorf("it was sent %d times, want %d", sent, want)
			}
			if n := r.timesHeard(quoting("settled t")); n != 1 {
				t.Errorf("its turn settled %d times", n)
			}
		})
	}
}

func TestWhatRuns(t *testing.T) {
	bubble(t, "only the approved call, with every digit", team(), func(_ *testing.T, r *rig) {
		const exact = `{"z":12345678901234567890.10,"a":"<b>"}`
		a, b := r.ask(dev, "fs_write", `{}`), r.ask(dev, "fs_write", exact)
		r.ok(r.approve(lead, b))
		r.want(a, calls.Pending)
		r.wantSent("fs_write " + exact)
	})
	bubble(t, "neither an invented tool nor broken arguments", team(), func(_ *testing.T, r *rig) {
		r.wantStory(r.want(r.ask(dev, "fs_format", `{}`), calls.Blocked, msg.NoSuchTool), "decided:blocked")
		r.want(r.ask(dev, "fs_read", `{"path":1}`), calls.Blocked, msg.BadArguments, quoting("path"))
		r.wantSent()
	})
	bubble(t, "a turn settles with its last call", team(), func(t *testing.T, r *rig) {
		made := r.turn("fs_read", "fs_format", "fs_write")
		before := r.timesHeard(quoting("settled"))
		r.ok(r.approve(lead, made[2]))
		if after := r.timesHeard(quoting("settled")); before != 0 || after != 1 {
			t.Errorf("it settled %d times before the tap and %d after", before, after)
		}
	})
	bubble(t, "after an unknown outcome, only with a card", team(), func(_ *testing.T, r *rig) {
		r.server.answers(func(context.Context, string, string) (tools.Result, error) { panic("a bug") })
		lost := r.ask(dev, "fs_read", `{}`)
		time.Sleep(time.Second)
		r.want(lost, calls.Unknown, msg.LostTrack)
		r.server.answers(nil)
		next := r.want(r.ask(dev, "fs_read", `{}`), calls.Pending)
		r.ok(r.approve(lead, next))
		r.want(next, calls.Succeeded)
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
	})
	bubble(t, "an expired call, once asked again", team(rule("*", policy.Manual, func(r *policy.Rule) { r.RemindBefore = time.Minute })), func(t *testing.T, r *rig) {
		old := r.ask(dev, "fs_write", `{}`)
		time.Sleep(11 * time.Minute)
		if n := r.timesHeard(quoting("remind " + old.ID)); n != 1 {
			t.Errorf("%d reminders", n)
		}
		r.ok(r.approve(lead, must(r.tap(r.AskAgain, dev, old))))
		_, err := r.tap(r.AskAgain, dev, old)
		r.refused(err, msg.AlreadyReplaced)
		r.wantSent("fs_write {}")
	})
}

func TestRestart(t *testing.T) {
	for _, tt := range []struct {
		name     string
		approved bool
		down     time.Duration
		state    calls.State
		detail   error
	}{
		{"a waiting card still works", false, time.Minute, calls.Succeeded, nil},
		{"a card past its deadline has expired", false, time.Hour, calls.Expired, msg.NobodyDecided},
		{"an approved call starts", true, time.Minute, calls.Succeeded, nil},
		{"a stale approval does not", true, time.Hour, calls.Expired, msg.NotStartedInTime},
	} {
		bubble(t, tt.name, team(), func(t *testing.T, r *rig) {
			r.server.occupy()
			call := r.turn("fs_write")[0]
			if tt.approved {
				r.ok(r.approve(lead, call))
			}
			r.stop()
			time.Sleep(tt.down)
			r = newRig(t, r.backend, team(), newServer())
			_ = r.approve(lead, call) // it counts only in the first case
			r.want(call, tt.state, tt.detail)
			if r.timesHeard(quoting("settled t")) != 1 {
				t.Error("the turn did not go on")
			}
		})
	}
}

// From some commit on, a replica's commits fail, as if it had died there; or just that one is in doubt.
func TestAFaultAtEachCommit(t *testing.T) {
	for _, dies := range []bool{true, false} {
		for _, applied := range []bool{true, false} {
			for at := range int64(3) {
				bubble(t, fmt.Sprintf("dies=%t applied=%t commit=%d", dies, applied, at), team(), func(t *testing.T, r *rig) {
					call := r.turn("fs_write")[0]
					synctest.Wait()
					var seen atomic.Int64
					r.backend.fault.Store(new(func(c store.Commit) (bool, error) {
						if len(c.Writes) == 0 {
							return true, nil
						}
						if n := seen.Add(1) - 1; n == at || (dies && n > at) {
							return applied && n == at, store.ErrUnknown
						}
						return true, nil
					}))
					_ = r.store.Update(t.Context(), func(tx *store.Tx) error { _, err := r.Approve(tx, lead, call.ID); return err }) // in doubt
					time.Sleep(time.Minute)
					r.stop()
					r = newRig(t, r.backend.Backend, team(), r.server)
					_ = r.approve(lead, call) // whoever was told to try again does
					time.Sleep(time.Minute)

					state, sent := r.load(call.ID).State, len(r.server.requests())
					truthful := map[calls.State]bool{calls.Succeeded: sent == 1, calls.Failed: sent == 0, calls.Unknown: sent <= 1}
					if !truthful[state] || sent > strings.Count(r.story(call), "started") {
						t.Errorf("it is %s, was sent %d times, and the log says %q", state, sent, r.story(call))
					}
				})
			}
		}
	}
}

func TestSanitizeBackup(t *testing.T) {
	bubble(t, "an import keeps cards, and repeats nothing", team(), func(t *testing.T, r *rig) {
		r.server.occupy()
		waiting, approved := r.ask(dev, "fs_write", `{"n":1.50}`), r.turn("fs_write")[0]
		r.ok(r.approve(lead, approved))
		kept, _ := r.callAndWait(calls.ByCaller, "ci_Bash")
		r.ok(r.approve(lead, kept))
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_ship", Uses: 3}))
		r.set(lead, "fs_note", permissions.LevelChange{Level: policy.Auto, Uses: 3})
		link, token := must(r.link(lead)), must(r.signIn(must(r.link(lead))))
		synctest.Wait()

		restored := storetest.Bolt(t)
		r.ok(restored.Restore(t.Context(), approvals.SanitizeBackup(r.store.Snapshot(t.Context()))))
		r = newRig(t, restored, team(), newServer())
		r.want(approved, calls.Unknown, msg.RestoredBeforeEnd)
		_, err := r.signIn(link)
		r.refused(err, msg.LinkUsed)
		r.wantSignedIn(t, token, "")
		r.want(r.ask(dev, "fs_ship", `{}`), calls.Pending)
		r.want(r.ask(dev, "fs_note", `{}`), calls.Pending)
		r.ok(r.approve(lead, waiting))
		time.Sleep(time.Hour)
		r.want(kept, calls.Unknown, msg.RestoredBeforeEnd)
		r.wantSent(`fs_write {"n":1.50}`)
	})
}

func TestForget(t *testing.T) {
	forget := func(r *rig) (ids []string) {
		r.ok(r.Forget(context.Background(), time.Hour, time.Hour, func(tx *store.Tx, id string) { tx.AfterCommit(func() { ids = append(ids, id) }) }))
		return ids
	}
	p := team(rule("fs_read", policy.Auto, func(r *policy.Rule) { r.Cost = 1 }), rule("*", policy.Manual))
	p.Rate, p.ChatBudget.Daily.Cost = policy.DefaultRate, 10
	bubble(t, "leaves only what is known of the tools", p, func(t *testing.T, r *rig) {
		r.update(func(tx *store.Tx) { r.ok(r.Budget.CheckRate(tx, dev)) })
		made := r.turn("fs_read", "fs_format", "fs_write", "fs_note", "fs_ship")
		r.ok(r.approve(lead, must(r.edit(lead, r.ask(dev, "fs_write", `{"n":1}`), `{"n":2}`))))
		r.ok(r.reject(lead, made[3], ""))
		r.callAndWait(calls.ByGateway, "fs_write")
		time.Sleep(2 * time.Hour)
		if ids := forget(r); len(ids) != 3 {
			t.Errorf("forgot %q, want the three calls that no turn needs", ids)
		}
		r.update(func(tx *store.Tx) { r.EndTurn(tx, "t") })
		r.stop()
		time.Sleep(40 * 24 * time.Hour)
		forget(r)
		for _, record := range must(r.store.Scan(t.Context(), store.Prefix(""))) {
			if !strings.HasPrefix(record.Key, "pin") {
				t.Errorf("%s is left", record.Key)
			}
		}
	})
	bubble(t, "resets no limit", team(rule("fs_read", policy.Auto, limit(1, 24*time.Hour))), func(_ *testing.T, r *rig) {
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
		time.Sleep(2 * time.Hour)
		forget(r)
		r.want(r.ask(dev, "fs_read", `{}`), calls.Pending)
	})
}

func TestSecretsStayInTheArguments(t *testing.T) {
	p := team(rule("*", policy.Manual, twoApprovals, func(r *policy.Rule) { r.BreakGlass = true }))
	bubble(t, "words, reasons, notes and errors", p, func(t *testing.T, r *rig) {
		r.server.answers(func(context.Context, string, string) (tools.Result, error) {
			return tools.Result{}, errors.New("bad token " + secret)
		})
		call := r.submit(calls.Request{
			Session: thread, Requester: dev.Actor, Tool: "fs_write", Args: parse(`{"x":"` + secret + `"}`),
			Words: strings.Repeat(" ", 990) + secret, Reason: "use " + secret,
		})
		must(try(r, func(tx *store.Tx) (calls.Call, error) {
			return r.BreakGlass(tx, lead, call.ID, "it leaked: "+secret)
		}))
		r.wantSent(`fs_write {"x":"` + secret + `"}`)

		call = r.want(call, calls.Unknown, quoting("bad token"))
		call.Args = parse(`{}`)
		shown := fmt.Sprint(call, r.ask(dev, secret, `{}`), r.timesHeard(msg.GlassBroken), r.heard)
		for _, entry := range must(r.store.ReadLog(t.Context(), store.LogRange{})) {
			shown += string(entry.Value)
		}
		if strings.Contains(shown, secret[:7]) {
			t.Errorf("the secret shows in %s", shown)
		}
	})
}
