package approvals_test

import (
	"bytes"
	"testing"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
)

func (r *rig) link(by calls.Caller) (string, error) {
	return try(r, func(tx *store.Tx) (string, error) { return r.People.IssueLink(tx, by) })
}

func (r *rig) signIn(link string) (string, error) {
	return try(r, func(tx *store.Tx) (string, error) { return r.People.SignIn(tx, link) })
}

func (r *rig) wantSignedIn(t *testing.T, token, role string) {
	t.Helper()
	var by calls.Caller
	r.update(func(tx *store.Tx) { by, _ = r.People.SignedIn(tx, token) })
	if by.Role != role {
		t.Errorf("the sign-in has the role %q, want %q", by.Role, role)
	}
}

func TestSigningIn(t *testing.T) {
	bubble(t, "a link and a sign-in end, and leave nothing behind", team(), func(t *testing.T, r *rig) {
		first, late := must(r.link(oncall)), must(r.link(oncall))
		time.Sleep(5*time.Minute - time.Second)
		token := must(r.signIn(first))
		time.Sleep(2 * time.Second)
		_, err := r.signIn(late)
		r.refused(err, msg.LinkUsed)
		r.wantSignedIn(t, token, "approver")
		r.wantSignedIn(t, late, "")

		passes := func() (n int) {
			for _, record := range must(r.store.Scan(t.Context(), store.Prefix(""))) {
				if whole := append([]byte(record.Key), record.Value...); bytes.Contains(whole, []byte(token)) || bytes.Contains(whole, []byte(late)) {
					t.Errorf("%s holds a token", record.Key)
				} else if bytes.Contains(whole, []byte("link")) || bytes.Contains(whole, []byte("signin")) {
					n++
				}
			}
			return n
		}
		before := passes()
		time.Sleep(people.SignInTime)
		r.wantSignedIn(t, token, "")
		r.ok(r.Forget(t.Context(), time.Hour, time.Hour, nil))
		if after := passes(); before == 0 || after > 0 {
			t.Errorf("of %d records, %d are left", before, after)
		}
	})
	bubble(t, "a schedule gets no link, since its reply is for all to see", team(), func(_ *testing.T, r *rig) {
		_, err := r.link(calls.Caller{Actor: policy.Actor{Name: policy.SchedulePrefix + "1", Role: "owner"}, Session: lead.Session})
		r.refused(err, msg.OnlyListedSignIn)
	})
	for name, change := range map[string]func(*policy.Policy){
		"its chat leaves the config": func(p *policy.Policy) { p.Chats = nil },
		"its account goes to another": func(p *policy.Policy) {
			p.People = []policy.Person{{Name: "other", Role: "owner", IDs: []string{oncall.ID}}}
		},
		"its person gets a new account": func(p *policy.Policy) {
			p.People = []policy.Person{{Name: "oncall", Role: "approver", IDs: []string{"slack:U0NEW"}}}
		},
	} {
		bubble(t, "a sign-in ends when "+name, team(), func(t *testing.T, r *rig) {
			token, p := must(r.signIn(must(r.link(oncall)))), team()
			change(p)
			r.ok(r.SetPolicy(t.Context(), p, ""))
			r.wantSignedIn(t, token, "")
		})
	}
}
