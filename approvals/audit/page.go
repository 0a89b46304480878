package audit

import (
	"context"
	"time"
)

// pageReach is how many entries are looked at for one Page, so that a rare word in a long log is answered soon.
const pageReach = 20_000

// Page is a stretch of the log, newest first.
type Page struct {
	Entries []Entry
	// Newest is the first position that was looked at.
	Newest uint64
	// Next, unless it is zero, is the After that gives the next page, and Reached is the time there.
	Next    uint64
	Reached time.Time
}

// Page returns up to f.Limit of the entries that f selects, going back from f.After and stopping short of the position seen.
func (l *Log) Page(ctx context.Context, f Filter, seen uint64) (Page, error) {
	f, err := f.Prepared()
	if err != nil {
		return Page{}, err
	}
	var page Page
	var last Entry
	looked := 0
	for e, err := range l.Read(ctx, Filter{Since: f.Since, Until: f.Until, After: f.After, NewestFirst: true}) {
		if err != nil {
			return Page{}, err
		}
		if page.Newest = max(page.Newest, e.Seq); e.Seq <= seen {
			break
		}
		selected := f.Matches(e)
		if looked == pageReach || (selected && f.Limit > 0 && len(page.Entries) == f.Limit) {
			page.Next, page.Reached = last.Seq, last.Time
			break
		}
		if last, looked = e, looked+1; selected {
			page.Entries = append(page.Entries, e)
		}
	}
	return page, nil
}
