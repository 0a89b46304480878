package people

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/store"
	"nodbot/store/storetest"
)

// replica is a roster with a memory of its own, on a store that others may share.
type replica struct {
	*Roster
	t     *testing.T
	store *store.Store
}

func newReplica(t *testing.T, backend store.Backend) replica {
	s, inForce, redactor := store.New(backend), &InForce{}, redact.New()
	inForce.Store(&policy.Policy{Roles: map[string]policy.Role{"intern": {Rank: policy.Member}}})
	s.OnBegin(inForce.Follow)
	roster := &Roster{Policy: inForce.Load, InForce: inForce, Audit: audit.NewLog(s, []byte("key"), redactor), Redactor: redactor, RolesChanged: func(*store.Tx) {}}
	return replica{roster, t, s}
}

func (r replica) update(fn func(*store.Tx)) {
	r.t.Helper()
	if err := r.store.Update(r.t.Context(), func(tx *store.Tx) error { fn(tx); return nil }); err != nil {
		r.t.Fatal(err)
	}
}

func (r replica) caller(id string) calls.Caller {
	return calls.Caller{Actor: r.Policy().Identify(id, ""), Session: calls.Session{Chat: "telegram:-1"}}
}

func (r replica) code() (code string) {
	r.update(func(tx *store.Tx) { code = r.IssueCode(tx) })
	return code
}

func (r replica) pair(id, code string) (err error) {
	r.update(func(tx *store.Tx) { _, err = r.Pair(tx, r.caller(id), Account{ID: id, Label: "Lead"}, code) })
	return err
}

func (r replica) add(by string, who Account, role string) (err error) {
	r.update(func(tx *store.Tx) { _, err = r.Add(tx, r.caller(by), who, role) })
	return err
}

func (r replica) remove(by, id string) (err error) {
	r.update(func(tx *store.Tx) { _, err = r.Remove(tx, r.caller(by), Account{ID: id}) })
	return err
}

func (r replica) expect(got, want error) {
	r.t.Helper()
	if !errors.Is(got, want) {
		r.t.Errorf("got %v, want %v", got, want)
	}
}

const first, second, third = "telegram:1", "telegram:2", "telegram:3"

func TestACodeLapsesAndWorksOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := storetest.Bolt(t)
		a, b := newReplica(t, backend), newReplica(t, backend)
		old := a.code()
		for range mostWrong {
			a.expect(a.pair(first, ""), msg.WrongCode)
		}
		b.expect(b.pair(first, old), msg.TooManyWrongCodes)
		time.Sleep(CodeTime + time.Second)
		a.expect(a.pair(first, old), msg.WrongCode)

		fresh, others := a.code(), b.code()
		b.expect(b.pair(first, fresh), nil)
		a.expect(a.pair(second, fresh), msg.AlreadyPaired)
		a.expect(a.pair(second, others), msg.AlreadyPaired)
		if code := a.code(); code != "" {
			t.Errorf("a bot with an owner offers the code %s", code)
		}
	})
}

func TestARemovalBindsACommitThatIsUnderWay(t *testing.T) {
	backend := storetest.Bolt(t)
	a, b := newReplica(t, backend), newReplica(t, backend)
	a.expect(a.pair(first, a.code()), nil)
	a.expect(a.add(first, Account{ID: second}, "owner"), nil)

	const votes store.Table[string] = "vote"
	var role string
	b.update(func(tx *store.Tx) {
		if role = b.caller(second).Role; role == "owner" {
			a.expect(a.remove(first, second), nil)
		}
		votes.Put(tx, "", role)
	})
	if role != "guest" {
		t.Errorf("the commit took them for: %s", role)
	}
	b.expect(b.remove(second, first), msg.RankTooLow)
	b.expect(b.remove(first, first), msg.LastOwner)
}

func TestANameIsNoRoleAndNobodyElses(t *testing.T) {
	r := newReplica(t, storetest.Bolt(t))
	r.expect(r.pair(first, r.code()), nil)
	r.expect(r.add(first, Account{ID: second, Label: "On Call!"}, ""), nil)
	r.expect(r.remove(first, second), nil)
	for id, tt := range map[string]struct{ label, want string }{
		third: {"on-call", "on_call2"}, "telegram:4": {"Owner", "owner2"}, "telegram:5": {"intern", "intern2"},
		"telegram:6": {"client:ci", "client_ci"}, "telegram:7": {"🙂", "person"}, "telegram:8": {"值班", "值班"}, second: {"renamed", "on_call"},
	} {
		if r.expect(r.add(first, Account{ID: id, Label: tt.label}, ""), nil); r.caller(id).Name != tt.want {
			t.Errorf("%q became %q, want %q", tt.label, r.caller(id).Name, tt.want)
		}
	}
}

func TestAnInvitationEndsInTimeAndWithItsOwner(t *testing.T) {
	for name, tt := range map[string]struct {
		meanwhile func(replica)
		want      string
	}{
		"in time":          {func(replica) { time.Sleep(InviteTime - time.Minute) }, "approver"},
		"late":             {func(replica) { time.Sleep(InviteTime + time.Second) }, "guest"},
		"its owner is out": {func(r replica) { r.expect(r.remove(first, second), nil) }, "guest"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newReplica(t, storetest.Bolt(t))
			r.expect(r.pair(first, r.code()), nil)
			r.expect(r.add(first, Account{ID: second}, "owner"), nil)
			r.expect(r.add(second, Account{Handle: "oncall"}, "approver"), nil)
			tt.meanwhile(r)
			for _, id := range []string{third, "telegram:4"} {
				r.update(func(tx *store.Tx) { r.Welcome(tx, Account{ID: id, Handle: "oncall"}, calls.Session{}) })
			}
			if got, next := r.caller(third).Role, r.caller("telegram:4").Role; got != tt.want || next != "guest" {
				t.Errorf("%s: its holder is %s, and the username's next holder %s", name, got, next)
			}
		})
	}
}

func TestWhatEndedWithARoleDoesNotComeBackWithIt(t *testing.T) {
	for _, meanwhile := range []string{"", "member", "owner"} {
		synctest.Test(t, func(t *testing.T) {
			r, oncall := newReplica(t, storetest.Bolt(t)), Account{ID: second, Label: "oncall"}
			r.expect(r.pair(first, r.code()), nil)
			r.expect(r.add(first, oncall, "approver"), nil)
			holds := func(given time.Time) [4]bool {
				p, by, until := r.Policy(), r.caller(second).Actor, given.Add(policy.AlwaysTime)
				scope := policy.Scope{Grants: []policy.Grant{{By: by, Created: given, Until: until}}, LowRiskBy: by.Name, LowRiskSince: given, LowRiskUntil: until}
				return [4]bool{
					len(p.LiveGrants(policy.State{Chat: scope}, time.Now())) > 0, p.Holds(policy.Always{By: by, Since: given, Until: until}, time.Now()),
					!p.Orphaned(policy.Setting{Level: policy.Auto, By: by.Name, At: given}, policy.FromChat, policy.Manual), !p.LowRiskUntil(scope).IsZero(),
				}
			}
			before, link := time.Now(), ""
			r.update(func(tx *store.Tx) { link, _ = r.IssueLink(tx, r.caller(second)) })
			time.Sleep(time.Minute)
			if meanwhile == "" {
				r.expect(r.remove(first, second), nil)
			} else {
				r.expect(r.add(first, oncall, meanwhile), nil)
			}
			r.expect(r.add(first, oncall, "approver"), nil)
			if kept := meanwhile == "owner"; holds(before) != [4]bool{kept, kept, kept, kept} || holds(time.Now()) != [4]bool{true, true, true, true} {
				t.Errorf("after the role %q, what they gave before holds: %v, and since: %v", meanwhile, holds(before), holds(time.Now()))
			}
			r.update(func(tx *store.Tx) {
				if _, err := r.LinkFor(tx, link); (err == nil) != (meanwhile != "") {
					t.Errorf("after the role %q, their link to the console gives: %v", meanwhile, err)
				}
			})
		})
	}
}
