package approvals_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

const week = 7 * 24 * time.Hour

func slash(by calls.Caller) calls.Caller {
	by.Session.Thread, by.ChatWide = "", true
	return by
}

func TestLimitsOnPermissions(t *testing.T) {
	ofSize := func(bytes int) *args.Value {
		return new(parse(`{"path":"` + strings.Repeat("a", bytes-len(`{"path":""}`)) + `"}`))
	}
	for _, tt := range []struct {
		name     string
		at, past permissions.GrantRequest
		reason   error
	}{
		{"calls", permissions.GrantRequest{Tool: "fs_note", Uses: 1000}, permissions.GrantRequest{Tool: "fs_note", Uses: 1001}, msg.ExtentTooLarge},
		{"time", permissions.GrantRequest{Tool: "fs_note", For: week}, permissions.GrantRequest{Tool: "fs_note", For: week + time.Second}, msg.ExtentTooLarge},
		{"high risk", permissions.GrantRequest{Tool: "fs_write", Uses: 10}, permissions.GrantRequest{Tool: "fs_write", Uses: 11}, msg.OnlyCountedGrants},
		{"arguments", permissions.GrantRequest{Tool: "fs_note", Exact: ofSize(64 << 10)}, permissions.GrantRequest{Tool: "fs_note", Exact: ofSize(64<<10 + 1)}, msg.GrantArgumentsTooLarge},
	} {
		bubble(t, tt.name, team(), func(_ *testing.T, r *rig) {
			_, err := r.allow(lead, tt.at)
			r.ok(err)
			_, err = r.allow(lead, tt.past)
			r.refused(err, tt.reason)
		})
	}

	bubble(t, "auto", team(), func(_ *testing.T, r *rig) {
		r.set(lead, "fs_note", permissions.LevelChange{Level: policy.Auto, Uses: 1000, For: week})
		for _, past := range []permissions.LevelChange{{Uses: 1001}, {For: week + time.Second}} {
			past.Tools, past.Level = []string{"fs_note"}, policy.Auto
			_, err := try(r, func(tx *store.Tx) (permissions.LevelsSet, error) { return r.Permissions.SetLevel(tx, lead, past) })
			r.refused(err, msg.ExtentTooLarge)
		}
		_, err := try(r, func(tx *store.Tx) (time.Time, error) { return r.Permissions.FreeLowRisk(tx, lead, week+time.Second) })
		r.refused(err, msg.ExtentTooLarge)
	})

	for name, tt := range map[string]struct{ full, other calls.Caller }{"session": {lead, slash(lead)}, "chat": {slash(lead), lead}} {
		bubble(t, "only a "+name+"'s own live grants fill it", team(), func(_ *testing.T, r *rig) {
			allow := func(by calls.Caller) error {
				_, err := r.allow(by, permissions.GrantRequest{Tool: "fs_note"})
				return err
			}
			for range 100 {
				r.ok(allow(tt.full))
			}
			r.refused(allow(tt.full), msg.TooManyGrants)
			r.ok(allow(tt.other))
			time.Sleep(permissions.DefaultTime + time.Second)
			r.ok(allow(tt.full))
		})
	}
}

func TestLimitOnWaitingCards(t *testing.T) {
	bubble(t, "a session", team(), func(_ *testing.T, r *rig) {
		var last calls.Call
		r.update(func(tx *store.Tx) {
			for range 200 {
				last = r.Submit(tx, calls.Request{Session: thread, Requester: dev.Actor, Tool: "fs_note"})
			}
		})
		r.want(r.ask(dev, "fs_note", `{}`), calls.Blocked, msg.SessionFull)
		r.want(r.ask(dev, "fs_read", `{}`), calls.Succeeded)
		r.want(r.ask(in(otherThread, dev), "fs_note", `{}`), calls.Pending)
		r.ok(r.approve(lead, last))
		r.want(r.ask(dev, "fs_note", `{}`), calls.Pending)
	})
}

func TestALevelIsSetForAWholeToolList(t *testing.T) {
	bubble(t, "in one pass", team(), func(t *testing.T, r *rig) {
		var many []tools.Tool
		var names []string
		for i := range 2000 {
			local := fmt.Sprintf("note%04d", i)
			many, names = append(many, tools.Tool{Name: "fs_" + local, Server: "fs", LocalName: local, Hash: "first"}), append(names, "fs_"+local)
		}
		r.server.change(func() { r.server.tools = many })
		for _, level := range []policy.Level{policy.Auto, policy.Off} {
			done, err := try(r, func(tx *store.Tx) (permissions.LevelsSet, error) {
				return r.Permissions.SetLevel(tx, lead, permissions.LevelChange{Tools: names, Level: level, Where: policy.FromGlobal})
			})
			if r.ok(err); len(done.Set) != len(names) {
				t.Errorf("%d tools are %s, want %d", len(done.Set), level, len(names))
			}
		}
		r.want(r.ask(dev, "fs_note1999", `{}`), calls.Blocked, msg.OffEverywhere)
	})
}

func TestLimitsOnPreviews(t *testing.T) {
	previewing := func(how policy.Preview) *policy.Policy {
		p := team()
		p.Servers["fs"] = policy.Server{Enabled: true, Previews: map[string]policy.Preview{"write": how}}
		return p
	}
	read, dryRun := policy.Preview{Read: "read", Content: "content"}, policy.Preview{DryRun: "dryRun"}
	const half = 128 << 10
	lines := strings.Repeat("1234567\n", half/8)
	for _, tt := range []struct {
		name            string
		how             policy.Preview
		answer, content string
		is              error
		holds           string
	}{
		{"256 KiB are diffed", read, lines, lines[:half-8] + "changed\n", nil, "-1234567\n+changed"},
		{"one byte more is not", read, lines, lines + "!", msg.ReplacesContent, "131073"},
		{"65,536 characters are kept", dryRun, strings.Repeat("é", 65535) + "!", "", nil, "é!"},
		{"one more is cut", dryRun, strings.Repeat("é", 65535) + "\n!", "", msg.PreviewCut, "é…"},
	} {
		bubble(t, tt.name, previewing(tt.how), func(t *testing.T, r *rig) {
			r.server.answers(func(context.Context, string, string) (tools.Result, error) { return text(tt.answer), nil })
			call := r.ask(dev, "fs_write", args.Value{}.With("content", args.Text(tt.content)).JSON())
			if got := r.want(call, calls.Pending).Card.Preview.Text; !gives(got, tt.is) || !strings.Contains(got.String(), tt.holds) {
				t.Errorf("the preview is %.80q, want %v with %q", got, tt.is, tt.holds)
			}
		})
	}

	silent := func(ctx context.Context, _, _ string) (tools.Result, error) {
		<-ctx.Done()
		return tools.Result{}, ctx.Err()
	}
	for name, stall := range map[string]func(*server){"for the server": func(s *server) { s.occupy() }, "for its answer": func(s *server) { s.answers(silent) }} {
		bubble(t, "a card waits 20 s "+name, previewing(dryRun), func(t *testing.T, r *rig) {
			stall(r.server)
			call := r.ask(dev, "fs_write", `{}`)
			time.Sleep(19 * time.Second)
			r.refused(r.approve(lead, call), msg.CardNotReady)
			time.Sleep(2 * time.Second)
			if card := r.want(call, calls.Pending).Card; card.Preparing || card.Preview.Problem.IsZero() {
				t.Errorf("the card is %+v, want one that says why it has no preview", card)
			}
		})
	}
}
