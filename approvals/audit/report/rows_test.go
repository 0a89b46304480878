package report

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/store/storetest"
)

// overlapping is n calls that are all asked for, a minute apart, before the first is approved.
func overlapping(n int) (entries []audit.Entry) {
	for _, event := range []audit.Event{audit.Requested, audit.Voted, audit.Decided, audit.Finished} {
		for i := range n {
			at := monday.Add(time.Duration(len(entries)) * time.Minute)
			entries = append(entries, audit.Entry{Time: at, Event: event, Call: fmt.Sprint("c", i), WaitedMS: new(int64(1))})
		}
	}
	return entries
}

func TestACallIsOneRowWhereverAPageEnds(t *testing.T) {
	onBothStores(t, func(t *testing.T, open opener) {
		l := past(t, open(t), slices.Values(overlapping(5)))
		list := func(f audit.Filter) (rows []string) {
			for q := (Query{Filter: f}); ; {
				page := must(Rows(t.Context(), l, q))
				for _, row := range page.Rows {
					rows = append(rows, fmt.Sprint(row[0].Call, " ", len(row)))
				}
				if q.From = page.Next; page.Next.Before == 0 {
					return rows
				}
			}
		}
		for limit := 1; limit <= 6; limit++ {
			same(t, fmt.Sprint("pages of ", limit), list(audit.Filter{Limit: limit}), []string{"c4 4", "c3 4", "c2 4", "c1 4", "c0 4"})
		}
		same(t, "decided after the period", list(audit.Filter{Limit: 1, Until: monday.Add(2 * time.Minute)}), []string{"c1 4", "c0 4"})
		same(t, "asked before it", list(audit.Filter{Limit: 9, Since: monday.Add(3 * time.Minute)}), []string{"c2 3", "c1 3", "c0 3", "c4 4", "c3 4"})

		hidden := Query{Filter: audit.Filter{Limit: 9, Only: func(audit.Entry) bool { return false }}, From: Cursor{3, []uint64{11, 12}}}
		same(t, "a cursor shows nothing that is hidden", must(Rows(t.Context(), l, hidden)), Page{})
	})
}

func TestAPageLooksAtABoundedStretch(t *testing.T) {
	l := past(t, storetest.Bolt(t), slices.Values(slices.Repeat([]audit.Entry{{Time: monday, Event: audit.Paused}}, PageReach+7)))
	page := must(Rows(t.Context(), l, Query{Filter: audit.Filter{Limit: 20}, Keep: func(Row) bool { return false }}))
	same(t, "page", page, Page{Next: Cursor{Before: 8}, Reached: monday})
	same(t, "within the log", must(StartOfLast(t.Context(), l, PageReach)), monday)
	same(t, "past it", must(StartOfLast(t.Context(), l, 2*PageReach)), time.Time{})
}
