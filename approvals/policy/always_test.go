package policy_test

import (
	"testing"
	"time"

	"nodbot/approvals/policy"
)

func TestAlwaysEndsInTimeAndWithItsGiversRole(t *testing.T) {
	p, now := &policy.Policy{People: []policy.Person{{Name: "lead", Role: "owner"}, {Name: "dev", Role: "member"}}}, time.Now()
	for _, tt := range []struct {
		by    string
		after time.Duration
		holds bool
	}{{"lead", policy.AlwaysTime - time.Second, true}, {"lead", policy.AlwaysTime, false}, {"dev", 0, false}, {"gone", 0, false}} {
		given := policy.Always{By: policy.Actor{Name: tt.by}, Until: now.Add(policy.AlwaysTime)}
		if p.Holds(given, now.Add(tt.after)) != tt.holds {
			t.Errorf("%+v: got the opposite", tt)
		}
	}
}
