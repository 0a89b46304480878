package people_test

import (
	"slices"
	"testing"

	"nodbot/approvals/calls"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
)

func TestACardCallsThoseWhoCanStillDecide(t *testing.T) {
	p := &policy.Policy{People: []policy.Person{{Name: "lead", Role: "owner"}, {Name: "oncall", Role: "approver"}, {Name: "dev", Role: "member"}}}
	person, schedule := policy.Actor{Name: "oncall", ID: "slack:U1"}, policy.Actor{Name: "schedule:nightly"}
	leadVoted := []policy.Vote{{By: policy.Actor{Name: "lead"}}}
	for _, tt := range []struct {
		name       string
		requester  policy.Actor
		noSelf     bool
		votes      []policy.Vote
		list, want []string
	}{
		{"nobody unless the rule says so", person, false, nil, nil, nil},
		{"not who has voted", person, false, leadVoted, []string{"approver", "dev"}, []string{"oncall", "dev"}},
		{"the others, once all on the list have", person, false, leadVoted, []string{"lead"}, []string{"oncall"}},
		{"not a requester who is barred", person, true, nil, []string{"approver"}, []string{"lead"}},
		{"every decider if no person asked", schedule, false, nil, nil, []string{"lead", "oncall"}},
	} {
		call := calls.Call{Request: calls.Request{Requester: tt.requester}, Votes: tt.votes, Terms: calls.Terms{Quorum: policy.Quorum{Need: 2, NoSelf: tt.noSelf}}}
		called, _ := people.Called(p, call, tt.list)
		if !slices.EqualFunc(called, tt.want, func(a policy.Person, name string) bool { return a.Name == name }) {
			t.Errorf("%s: called %v, want %v", tt.name, called, tt.want)
		}
	}
}
