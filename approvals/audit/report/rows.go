package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"nodbot/approvals/audit"
)

const (
	// PageReach is how many entries are looked at for one Page, so that a rare word in a long log is answered soon.
	PageReach = 20_000
	// MostCarried bounds the steps that a Cursor carries. Past it, a call's late steps make a row of their own.
	MostCarried = 400
	// lookAhead is how far past the end of a period the ends of its calls are looked for.
	lookAhead = 5_000
)

// Row is a call's entries, oldest first, or one entry that is about no call.
type Row []audit.Entry

// Step returns the row's last entry of an event, or a zero one.
func (r Row) Step(event audit.Event) audit.Entry {
	for _, e := range slices.Backward(r) {
		if e.Event == event {
			return e
		}
	}
	return audit.Entry{}
}

// Cursor is where a page starts. Its zero value is the newest entry.
type Cursor struct {
	Before uint64
	// Carried are the positions, already passed, of steps whose calls began earlier.
	Carried []uint64
}

// Page is a stretch of rows, the call that began last first.
type Page struct {
	Rows []Row
	// Next, unless its Before is zero, gives the next page, and Reached is the time there.
	Next    Cursor
	Reached time.Time
}

// Query selects rows.
type Query struct {
	// Filter selects entries, and has to treat a call's steps alike. Its Limit is of rows.
	audit.Filter
	Keep func(Row) bool
	From Cursor
}

// Rows returns one page of the rows that q selects.
func Rows(ctx context.Context, l *audit.Log, q Query) (Page, error) {
	f, err := q.Prepared()
	if err != nil {
		return Page{}, err
	}
	g := gatherer{Query: q, open: map[string]Row{}}
	for _, seq := range q.From.Carried {
		e, err := first(ctx, l, audit.Filter{After: seq + 1, NewestFirst: true})
		if err != nil {
			return Page{}, err
		}
		if e.Seq == seq && e.Call != "" && f.Matches(e) {
			g.add(e)
		}
	}
	before := q.From.Before
	if before == 0 && !q.Until.IsZero() {
		past, err := first(ctx, l, audit.Filter{Since: q.Until})
		if err != nil {
			return Page{}, err
		} else if past.Seq > 0 {
			before = past.Seq + lookAhead
		}
	}

	var last audit.Entry
	looked, begun := 0, false
	for e, err := range l.Read(ctx, audit.Filter{Since: q.Since, After: before, NewestFirst: true}) {
		if err != nil {
			return Page{}, err
		}
		// The commit that began a call may have logged other steps of it just before.
		if begun && e.Call != last.Call {
			g.end(last.Call)
			begun = false
		}
		if looked >= PageReach || (len(g.rows) >= q.Limit && !begun) {
			if begun {
				g.end(last.Call)
			}
			next := Cursor{last.Seq, g.carry()}
			return Page{g.sorted(), next, last.Time}, nil
		}
		if f.Matches(e) {
			g.add(e)
		}
		last, looked, begun = e, looked+1, begun || begins(e)
	}
	for call := range g.open {
		g.end(call)
	}
	return Page{Rows: g.sorted()}, nil
}

func begins(e audit.Entry) bool {
	return e.Event == audit.Requested || (e.Event == audit.Decided && (e.WaitedMS == nil || *e.WaitedMS == 0))
}

// first returns the first entry that f selects, or a zero one.
func first(ctx context.Context, l *audit.Log, f audit.Filter) (audit.Entry, error) {
	for e, err := range l.Read(ctx, f) {
		return e, err
	}
	return audit.Entry{}, nil
}

// gatherer puts rows together from entries that come newest first.
type gatherer struct {
	Query
	rows []Row
	open map[string]Row // by call, until its beginning has come
}

func (g *gatherer) add(e audit.Entry) {
	if g.open[e.Call] = append(g.open[e.Call], e); e.Call == "" {
		g.end("")
	}
}

func (g *gatherer) end(call string) {
	row := g.open[call]
	delete(g.open, call)
	slices.SortFunc(row, func(a, b audit.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
	if len(row) > 0 && (g.Until.IsZero() || row[0].Time.Before(g.Until)) && (g.Keep == nil || g.Keep(row)) {
		g.rows = append(g.rows, row)
	}
}

func (g *gatherer) carry() (carried []uint64) {
	for _, call := range slices.Sorted(maps.Keys(g.open)) {
		if len(carried)+len(g.open[call]) > MostCarried {
			g.end(call)
		}
		for _, e := range g.open[call] {
			carried = append(carried, e.Seq)
		}
	}
	return carried
}

func (g *gatherer) sorted() []Row {
	slices.SortFunc(g.rows, func(a, b Row) int { return cmp.Compare(b[0].Seq, a[0].Seq) })
	return g.rows
}

// StartOfLast is the time of the entry that stands n before the log's newest, or zero if the log is shorter.
func StartOfLast(ctx context.Context, l *audit.Log, n uint64) (time.Time, error) {
	newest, err := first(ctx, l, audit.Filter{NewestFirst: true})
	if err != nil || newest.Seq <= n {
		return time.Time{}, err
	}
	e, err := first(ctx, l, audit.Filter{After: newest.Seq - n + 1, NewestFirst: true})
	return e.Time, err
}

// Start is the time of the log's oldest entry, or zero if it has none.
func Start(ctx context.Context, l *audit.Log) (time.Time, error) {
	e, err := first(ctx, l, audit.Filter{})
	return e.Time, err
}
