package approvals_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/replay"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// replayed words each change as "tool was>now", with "!" for a rejected call that would run.
func (r *rig) replayed(p *policy.Policy, since time.Time) (changes []string, reasons string) {
	synctest.Wait()
	for c, err := range replay.New(r.log, p).Changes(context.Background(), since) {
		r.ok(err)
		changes = append(changes, fmt.Sprintf("%s %s>%s%s", c.Entry.Tool, c.Was, c.Now, map[bool]string{true: "!"}[c.RejectedWouldRun]))
		reasons += fmt.Sprintf("%s, logged as %s %s from %s, fuse %q: %s\n", c.Reason, c.Entry.Result, c.Entry.Level, c.Entry.LevelFrom, c.Entry.Fuse, c.Entry.Detail)
	}
	return changes, reasons
}

func (r *rig) wantReplay(p *policy.Policy, want ...string) {
	r.t.Helper()
	if got, reasons := r.replayed(p, time.Time{}); strings.Join(got, ", ") != strings.Join(want, ", ") {
		r.t.Errorf("the replay gives %q, want %q\n%s", got, want, reasons)
	}
}

func busyTeam() *policy.Policy {
	p := team(
		rule("fs_*", policy.Blocked, under("secrets")),
		rule("fs_read", policy.Auto, limit(2, 10*time.Minute), func(r *policy.Rule) {
			r.Args, r.UntrustedOutput = match.Conditions{"path": must(match.Under("docs"))}, new(true)
		}),
		rule("fs_note", policy.Auto, limit(0, 0), func(r *policy.Rule) { r.Cost = must(policy.ParseCost("1")) }),
		rule("fs_write", policy.Manual, twoApprovals, under("prod")),
		rule("fs_write", policy.Manual), rule("ci_*", policy.Auto),
	)
	p.MaxUnattended, p.PersonBudget.Daily.Cost = 2, must(policy.ParseCost("6"))
	p.Roles = map[string]policy.Role{"guest": {PermanentlyAllowed: []match.Pattern{must(match.ParsePattern("fs_read"))}}}
	return p
}

// liveADay has people and the model do things at random.
func (r *rig) liveADay(random *rand.Rand, steps int) {
	var waiting []calls.Call
	begun := map[string]bool{}
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for step := range steps {
		session := []calls.Session{thread, thread, otherThread, otherChat}[random.IntN(4)]
		tool, boss := pick("fs_read", "fs_read", "fs_note", "fs_write", "fs_list", "fs_ship"), in(session, []calls.Caller{lead, oncall}[random.IntN(2)])
		arguments := pick(`{"path":"docs/a"}`, `{"path":"docs/a"}`, `{"path":"docs/b"}`, `{"path":"prod/a"}`, `{"path":"secrets/a"}`, `{"path":5}`, `{}`)
		var card calls.Call
		if len(waiting) > 0 {
			card = waiting[len(waiting)-1-random.IntN(min(len(waiting), 3))]
		}
		// Refusals are part of the day, so errors are not looked at.
		switch n := random.IntN(100); {
		case n < 50:
			turn, by := fmt.Sprint(session.ID(), " ", step/25), []calls.Caller{dev, dev, dev, lead, guest}[random.IntN(5)]
			if !begun[turn] {
				begun[turn] = true
				untrusted := pick("", "", "", "a quoted message")
				r.update(func(tx *store.Tx) { r.BeginTurn(tx, turn, untrusted) })
			}
			if call := r.submit(calls.Request{Session: session, Requester: by.Actor, Turn: turn, Tool: tool, Args: parse(arguments)}); call.Card != nil {
				waiting = append(waiting, call)
			}
		case n < 60:
			_ = r.approve(in(card.Session, boss), card)
		case n < 64:
			_ = r.reject(in(card.Session, boss), card, pick("", "not so"))
		case n < 67:
			_, _ = r.edit(in(card.Session, boss), card, `{"path":"docs/edited"}`)
		case n < 69:
			_, _ = r.tap(r.AskAgain, in(card.Session, boss), card)
		case n < 76:
			_, _ = r.allow(boss, permissions.GrantRequest{Tool: tool, Uses: 2})
		case n < 84:
			change := permissions.LevelChange{Tools: []string{tool}, Level: policy.Level(pick("off", "manual", "auto", "auto", "", "")), Where: policy.Origin(pick("session", "chat", "global"))}
			_, _ = try(r, func(tx *store.Tx) (permissions.LevelsSet, error) { return r.Permissions.SetLevel(tx, boss, change) })
		case n < 86:
			r.update(func(tx *store.Tx) { _, _ = r.Permissions.FreeLowRisk(tx, boss, 0) })
		case n < 87:
			r.ok(r.Boost(context.Background()))
		case n < 88:
			r.update(func(tx *store.Tx) { _, _ = r.Permissions.Incident(tx, boss, tool, "") })
		case n < 89:
			r.update(func(tx *store.Tx) { _ = r.Permissions.Pause(tx, lead) })
			r.ask(dev, tool, arguments)
			r.update(func(tx *store.Tx) { _ = r.Permissions.Resume(tx, lead) })
		case n < 90 && step > steps*3/4:
			r.server.redefine(fmt.Sprint(step))
		case n < 92:
			_, _, _ = r.CallAndWait(context.Background(), clientRequest(calls.ByCaller, pick("ci_Read", "ci_Bash")))
		case n < 93:
			r.ask(dev, "fs_invented", arguments)
		default:
			time.Sleep(time.Duration(random.IntN(400)) * time.Second)
		}
		synctest.Wait()
	}
	time.Sleep(time.Hour)
}

func TestAnUnchangedPolicyReplaysWithNoChange(t *testing.T) {
	for seed := range uint64(3) {
		bubble(t, fmt.Sprint("seed ", seed), busyTeam(), func(_ *testing.T, r *rig) {
			r.server.answers(func(_ context.Context, _, arguments string) (tools.Result, error) {
				if strings.Contains(arguments, "docs/b") {
					return tools.Result{}, errors.New("hung up")
				}
				return text("done"), nil
			})
			r.liveADay(rand.New(rand.NewPCG(seed, 1)), 200)
			r.wantReplay(busyTeam())
		})
	}
	bubble(t, "refusals that no config makes", team(), func(_ *testing.T, r *rig) {
		for i := range approvals.MaxClientWaiting + 1 {
			r.ask(in(client, dev), "fs_write", fmt.Sprintf(`{"path":"%d"}`, i))
		}
		r.want(r.ask(in(client, dev), "fs_note", `{}`), calls.Blocked, msg.SessionFull)
		r.want(r.ask(dev, "fs_read", `{"path":5}`), calls.Blocked, msg.BadArguments)
		r.update(func(tx *store.Tx) { r.ok(r.Permissions.Pause(tx, lead)) })
		r.want(r.ask(dev, "fs_read", `{}`), calls.Blocked, msg.Paused)
		r.update(func(tx *store.Tx) { r.ok(r.Permissions.Resume(tx, lead)) })
		r.set(lead, "fs_read", permissions.LevelChange{Level: policy.Off, Where: policy.FromGlobal})
		r.want(r.ask(dev, "fs_read", `{}`), calls.Blocked, msg.OffEverywhere)
		r.wantReplay(team())
	})
	forTurn := team()
	forTurn.RejectForTurn = true
	bubble(t, "a rejection for the turn", forTurn, func(_ *testing.T, r *rig) {
		r.ok(r.reject(lead, r.turn("fs_note")[0], ""))
		r.want(r.submit(calls.Request{Session: thread, Requester: dev.Actor, Turn: "t", Tool: "fs_note"}), calls.Blocked, msg.RejectedForTurn)
		r.wantReplay(forTurn)
	})
}

func TestAReplayShowsWhatWouldChange(t *testing.T) {
	manual := team(rule("*", policy.Manual))
	bubble(t, "a rejected call would run, and a high-risk one still would not", manual, func(_ *testing.T, r *rig) {
		r.ok(r.reject(lead, r.ask(dev, "fs_note", `{}`), "no"))
		r.ok(r.reject(lead, r.ask(dev, "fs_write", `{}`), "no"))
		r.wantReplay(team(rule("*", policy.Auto)), "fs_note ask>run!")
	})
	bubble(t, "a limit counts calls when they were made, not when they were decided", manual, func(t *testing.T, r *rig) {
		first := r.ask(dev, "fs_read", `{}`)
		time.Sleep(time.Minute)
		r.ok(r.reject(lead, r.ask(dev, "fs_read", `{}`), "no"))
		r.ok(r.approve(lead, first))
		time.Sleep(time.Minute)
		since := time.Now()
		r.ok(r.approve(lead, r.ask(dev, "fs_read", `{}`)))
		r.ok(r.approve(in(otherThread, lead), r.ask(in(otherThread, dev), "fs_read", `{}`)))
		time.Sleep(4 * time.Minute)
		r.ok(r.approve(lead, r.ask(dev, "fs_read", `{}`)))
		proposed := team(rule("*", policy.Auto, limit(1, 5*time.Minute)))
		r.wantReplay(proposed, "fs_read ask>run", "fs_read ask>run", "fs_read ask>run")
		if got, _ := r.replayed(proposed, since); len(got) != 2 {
			t.Errorf("since the third call it gives %q, want the last two", got)
		}
	})
	bubble(t, "a shorter chain, a budget, a lower limit", team(), func(_ *testing.T, r *rig) {
		r.turn("fs_read", "fs_read", "fs_read")
		chained := team()
		chained.MaxUnattended = 2
		r.wantReplay(chained, "fs_read run>ask")
		r.wantReplay(team(rule("*", policy.Auto, limit(1, time.Hour))), "fs_read run>ask", "fs_read run>ask")
		synctest.Wait()
		r.ask(dev, "fs_read", `{}`)
		budgeted := team(rule("*", policy.Auto, func(r *policy.Rule) { r.Cost = 1 }))
		budgeted.ChatBudget.Daily.Cost = 3
		r.wantReplay(budgeted, "fs_read run>refuse")
	})
	bubble(t, "a grant opens a tool that is off, and not one that is blocked", team(rule("fs_read", policy.Manual)), func(_ *testing.T, r *rig) {
		must(r.allow(lead, permissions.GrantRequest{Tool: "fs_write"}))
		r.want(r.ask(dev, "fs_write", `{}`), calls.Succeeded)
		r.wantReplay(manual)
		r.wantReplay(team(rule("*", policy.Blocked)), "fs_write run>refuse")
		r.wantReplay(team(rule("*", policy.Manual, twoApprovals)), "fs_write run>ask")
	})
	bubble(t, "a masked argument matters only where it is looked at", manual, func(_ *testing.T, r *rig) {
		r.ok(r.approve(lead, r.ask(dev, "fs_read", `{"path":"docs/`+secret+`"}`)))
		r.wantReplay(team(rule("*", policy.Auto, func(r *policy.Rule) { r.Args = match.Conditions{"path": match.Any()} })), "fs_read ask>run")
		r.wantReplay(team(rule("*", policy.Auto, under("docs"))), "fs_read ask>cannot tell")
		confined := team(rule("*", policy.Manual))
		confined.Servers["fs"] = policy.Server{Enabled: true, Base: "/nodbot-test", Roots: []string{"/nodbot-test"}}
		r.wantReplay(confined, "fs_read ask>cannot tell")
	})
	bubble(t, "retention has removed who set a level", manual, func(_ *testing.T, r *rig) {
		r.set(oncall, "fs_note", permissions.LevelChange{Level: policy.Auto})
		r.want(r.ask(dev, "fs_note", `{}`), calls.Succeeded)
		r.ok(r.store.Commit(context.Background(), store.Commit{TrimLog: 1}))
		r.wantReplay(manual)
	})
	once := team(rule("*", policy.Auto, limit(1, time.Hour)))
	bubble(t, "retention has removed the call that used a limit up", once, func(_ *testing.T, r *rig) {
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
		r.ok(r.approve(lead, r.ask(dev, "fs_read", `{}`)))
		r.ok(r.store.Commit(context.Background(), store.Commit{TrimLog: 2}))
		r.wantReplay(once, "fs_read ask>cannot tell")
	})
}
