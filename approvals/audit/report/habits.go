package report

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
)

// MinHabit is how often a shape must have been approved for Always to be suggested.
const MinHabit = 3

// Habit is what people keep approving in one place, where the card offered Always.
type Habit struct {
	audit.Offer
	Client   string `json:"client,omitempty"`
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	Approved int    `json:"approved"`
}

// Habits returns those among the selected entries, the commonest first. A shape that anyone objected to is in none.
func Habits(ctx context.Context, l *audit.Log, f audit.Filter) ([]Habit, error) {
	byKey, doubted := map[string]*Habit{}, map[string]bool{}
	err := audit.Each(l.Read(ctx, f), func(e audit.Entry) error {
		if e.Event != audit.Decided || e.Offer == nil {
			return nil
		}
		if e.Result == audit.RejectedByUser || e.Successor != "" {
			for _, shape := range e.Offer.Shapes {
				doubted[shape] = true
			}
		} else if e.Result == audit.ApprovedByUser {
			client, isClient := strings.CutPrefix(e.Session, policy.ClientPrefix)
			if !isClient {
				client = ""
			}
			key := strings.Join(append([]string{client, e.Server, e.Offer.Project}, e.Offer.Shapes...), "\x00")
			if byKey[key] == nil {
				byKey[key] = &Habit{Offer: *e.Offer, Client: client, Server: e.Server, Tool: e.Tool}
			}
			byKey[key].Approved++
		}
		return nil
	})
	var habits []Habit
	for _, h := range byKey {
		if h.Approved >= MinHabit && !slices.ContainsFunc(h.Shapes, func(shape string) bool { return doubted[shape] }) {
			habits = append(habits, *h)
		}
	}
	slices.SortFunc(habits, func(a, b Habit) int {
		return cmp.Or(b.Approved-a.Approved, slices.Compare(a.Shapes, b.Shapes), cmp.Compare(a.Client+a.Project, b.Client+b.Project))
	})
	return habits, err
}
