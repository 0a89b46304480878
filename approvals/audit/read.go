package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// Filter selects entries. Its zero value selects all, oldest first.
type Filter struct {
	Since, Until time.Time // [Since, Until)
	// Tool is a pattern as a rule has it, in any letter case.
	Tool string
	// Person is the requester, one of the deciders, or whoever acted.
	Person              string
	Session, Chat, Call string
	Result              Result
	Event               Event
	// Only, if set, has to hold as well. It keeps a reader to what they may see.
	Only func(Entry) bool
	// After resumes past this position, in the direction of reading.
	After       uint64
	NewestFirst bool
	Limit       int // zero means all

	pattern match.Pattern // of Tool, once prepared
}

// Pages start small, for those who want only the last few entries.
const (
	firstPage = 64
	fullPage  = 512
)

// Read yields the entries that f selects, a page at a time. An error is the last thing
// it yields. An entry that cannot be decoded comes with the event Unreadable.
func (l *Log) Read(ctx context.Context, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		f, err := f.Prepared()
		if err != nil {
			yield(Entry{}, err)
			return
		}
		r := store.LogRange{After: f.After, Since: f.Since, Until: f.Until, Reverse: f.NewestFirst}
		if f.NewestFirst {
			r.After, r.Before = 0, f.After
		}
		count := 0
		for stored, err := range l.stored(ctx, r) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if e := decode(stored); f.Matches(e) {
				if count++; !yield(e, nil) || count == f.Limit {
					return
				}
			}
		}
	}
}

// Unreadable stands in for a stored entry that is damaged. It is never written.
const Unreadable Event = "unreadable"

func decode(stored store.LogEntry) Entry {
	var e Entry
	if json.Unmarshal(stored.Value, &e) != nil || e.Event == "" {
		e = Entry{Time: stored.Time, Event: Unreadable, Detail: "this entry is damaged; run nodbot audit verify"}
	}
	e.Seq = stored.Seq
	return e
}

func (l *Log) stored(ctx context.Context, r store.LogRange) iter.Seq2[store.LogEntry, error] {
	return func(yield func(store.LogEntry, error) bool) {
		for r.Limit = firstPage; ; r.Limit = min(2*r.Limit, fullPage) {
			page, err := l.page(ctx, r)
			if err != nil {
				yield(store.LogEntry{}, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
			if len(page) < r.Limit {
				return
			}
			if last := page[len(page)-1].Seq; r.Reverse {
				r.Before = last
			} else {
				r.After = last
			}
		}
	}
}

func (l *Log) page(ctx context.Context, r store.LogRange) ([]store.LogEntry, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	page, err := l.store.ReadLog(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	return page, nil
}

// Prepared checks the filter and spells it as the Matches methods expect.
func (f Filter) Prepared() (Filter, error) {
	var err error
	if f.pattern, err = match.ParsePattern(strings.ToLower(f.Tool)); err != nil && f.Tool != "" {
		return f, fmt.Errorf("%.60q is not a tool name or glob; write one such as fs_write or fs_*", f.Tool)
	}
	if !f.Until.IsZero() && f.Until.Before(f.Since) {
		return f, fmt.Errorf("the period ends (%s) before it starts (%s); swap the two", f.Until.Format(time.RFC3339), f.Since.Format(time.RFC3339))
	}
	if f.Limit < 0 {
		return f, fmt.Errorf("cannot show %d entries; give a number such as 20", f.Limit)
	}
	f.Person = strings.TrimPrefix(strings.TrimSpace(f.Person), "@")
	return f, nil
}

// Selects reports whether f would select e, whatever its time and position.
func (f Filter) Selects(e Entry) bool {
	f, err := f.Prepared()
	return err == nil && f.Matches(e)
}

// Matches is Selects for a filter that is Prepared.
func (f Filter) Matches(e Entry) bool {
	return f.MatchesCall(e) && (f.Only == nil || f.Only(e)) &&
		(f.Event == "" || f.Event == e.Event) &&
		(f.Result == "" || f.Result == e.Result) &&
		(f.Person == "" || slices.ContainsFunc(append(e.Deciders(), e.Requester, e.By), func(p string) bool { return strings.EqualFold(p, f.Person) }))
}

// MatchesCall tests what all of a call's entries have in common.
func (f Filter) MatchesCall(e Entry) bool {
	return f.MatchesTool(e.Tool) && (f.Session == "" || f.Session == e.Session) && (f.Chat == "" || f.Chat == e.Chat) && (f.Call == "" || strings.EqualFold(f.Call, e.Call))
}

// MatchesTool tests a tool's name alone.
func (f Filter) MatchesTool(tool string) bool {
	return f.Tool == "" || tool != "" && f.pattern.Matches(strings.ToLower(tool))
}

// Deciders lists the names in DecidedBy.
func (e Entry) Deciders() []string {
	if e.DecidedBy == "" {
		return nil
	}
	return strings.Split(e.DecidedBy, ", ")
}
