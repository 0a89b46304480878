package approvals_test

import (
	"testing"
	"time"

	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
)

func TestAStricterWiderLevelOverrulesEarlierOnes(t *testing.T) {
	const session, chat, global = policy.FromSession, policy.FromChat, policy.FromGlobal
	const off, manual, auto, lowRisk = policy.Off, policy.Manual, policy.Auto, policy.Level("low-risk")
	type step struct {
		level policy.Level
		where policy.Origin
	}
	for _, tt := range []struct {
		name  string
		steps []step
		want  policy.Level
	}{
		{"everywhere over a chat", []step{{auto, chat}, {manual, global}}, manual},
		{"everywhere over a session", []step{{auto, session}, {manual, global}}, manual},
		{"a chat over a session", []step{{auto, session}, {manual, chat}}, manual},
		{"off over manual", []step{{manual, session}, {off, chat}}, off},
		{"over low-risk auto", []step{{lowRisk, session}, {manual, global}}, manual},
		{"a later auto holds", []step{{manual, global}, {auto, chat}}, auto},
		{"a later low-risk auto holds", []step{{manual, global}, {lowRisk, session}}, auto},
		{"a later manual holds", []step{{off, chat}, {manual, session}}, manual},
		{"a stricter one stays", []step{{off, session}, {manual, global}}, off},
		{"an ended auto stays ended", []step{{off, session}, {auto, session}, {manual, global}, {"", global}}, off},
		{"a manual outlasts an off", []step{{manual, session}, {off, chat}, {"", chat}}, manual},
	} {
		bubble(t, tt.name, team(rule("fs_list", auto)), func(t *testing.T, r *rig) {
			elsewhere := lead
			elsewhere.Session.Thread = "another"
			for _, s := range tt.steps {
				time.Sleep(time.Second)
				switch {
				case s.level == lowRisk:
					r.update(func(tx *store.Tx) { must(r.Permissions.FreeLowRisk(tx, lead, 0)) })
				case s.where == session:
					r.set(lead, "fs_list", permissions.LevelChange{Level: s.level})
				default:
					r.set(elsewhere, "fs_list", permissions.LevelChange{Level: s.level, Where: s.where})
				}
			}
			call := r.ask(lead, "fs_list", `{"path":"docs"}`)
			if call.Terms.Level != tt.want || (call.Card != nil) != (tt.want == manual) {
				t.Errorf("the call is %s at the level %s (%s), want %s", call.State, call.Terms.Level, call.Terms.Reason, tt.want)
			}
		})
	}
}
