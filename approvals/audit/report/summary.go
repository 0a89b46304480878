// Package report reads the audit log for people: summaries, recent calls and suggestions. It changes nothing.
package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"nodbot/approvals/audit"
)

// Summary is what happened in a period. A call counts when it is decided.
// A plan counts as its steps, and as one decision of each person who made it.
type Summary struct {
	Since, Until time.Time
	// Entries is zero for an empty period.
	Entries, Calls int
	Decisions      map[audit.Result]int
	Outcomes       map[audit.Result]int
	// Tools and Deciders are the busiest first.
	Tools    []ToolUse
	Deciders []Decider
	// Wait is how long people took to approve or reject.
	Wait Wait
	// Refusals counts the times that someone tried what they may not.
	Refusals int
	// The last five of each, newest first: refusals, and calls that failed or ended unknown.
	LastRefusals, LastFailures, LastUnknowns []audit.Entry

	Tokens              int64
	ModelCost, ToolCost float64
	Flags               []Flag

	// Buckets cover the period without gaps, oldest first.
	Buckets     []Bucket
	BucketWidth time.Duration
}

// ToolUse counts one tool's calls.
type ToolUse struct {
	Tool                string
	Calls               int
	Decisions, Outcomes map[audit.Result]int
}

// Decider counts the calls that one person helped to decide.
type Decider struct {
	Person             string
	Approved, Rejected int
	Wait               Wait
}

// Wait describes times to decision. Each keeps three digits of its milliseconds.
type Wait struct {
	Count            int
	Median, P90, Max time.Duration
}

// Bucket is the calls decided in one stretch of time.
type Bucket struct {
	Start     time.Time
	Decisions map[audit.Result]int
	Wait      Wait
}

// Summarize reads the entries that f selects, whatever its order and limit. Buckets
// start at round times in the zone of f.Since.
func Summarize(ctx context.Context, l *audit.Log, f audit.Filter) (Summary, error) {
	f.NewestFirst, f.Limit = false, 0
	t := tally{
		Summary: Summary{Since: f.Since, Until: cmp.Or(f.Until, time.Now()), Decisions: map[audit.Result]int{}, Outcomes: map[audit.Result]int{}},
		tools:   map[string]*ToolUse{}, people: map[string]*personTally{}, votes: map[string][]audit.Entry{}, waits: waits{}, flagger: newFlagger(),
	}
	f, err := f.Prepared()
	if err != nil {
		return Summary{}, err
	}
	// How a call ended does not name its deciders, and is theirs all the same.
	anyone, theirs := f, map[string]bool{}
	anyone.Person = ""
	err = audit.Each(l.Read(ctx, anyone), func(e audit.Entry) error {
		if f.Person == "" || f.Matches(e) || (theirs[e.Call] && (e.Event == audit.Started || e.Event == audit.Finished)) {
			t.add(e)
			if f.Person != "" && e.Event == audit.Decided && (e.Result == audit.ApprovedByUser || e.Result == audit.ByGrant) {
				theirs[e.Call] = true
			}
		}
		if e.Event == audit.Finished {
			delete(theirs, e.Call)
		}
		return nil
	})
	if err != nil {
		return Summary{}, err
	}
	return t.finish(), nil
}

type tally struct {
	Summary
	tools       map[string]*ToolUse
	people      map[string]*personTally
	votes       map[string][]audit.Entry // by call, until it is decided
	waits       waits
	bucketWaits []waits
	flagger     *flagger
}

type personTally struct {
	Decider
	waits waits
}

func (t *tally) add(e audit.Entry) {
	if t.Entries++; t.Entries == 1 {
		t.Since = cmp.Or(t.Since, e.Time)
		t.layOutBuckets()
	}
	switch e.Event {
	case audit.Voted:
		t.votes[e.Call] = append(t.votes[e.Call], e)
	case audit.Decided:
		t.decided(e)
		delete(t.votes, e.Call)
	case audit.Started:
		t.ToolCost += e.Cost
	case audit.ModelUsed:
		t.Tokens += e.Tokens
		t.ModelCost += e.Cost
	case audit.Refused:
		t.Refusals++
		keepLast(&t.LastRefusals, e)
	case audit.Finished:
		if e.IsPlan() {
			return
		}
		t.Outcomes[e.Result]++
		t.tool(e.Tool).Outcomes[e.Result]++
		switch e.Result {
		case audit.Failed:
			keepLast(&t.LastFailures, e)
		case audit.Unknown:
			keepLast(&t.LastUnknowns, e)
		}
	}
}

func keepLast(list *[]audit.Entry, e audit.Entry) {
	*list = slices.Insert((*list)[:min(len(*list), 4)], 0, e)
}

func (t *tally) tool(name string) *ToolUse {
	if t.tools[name] == nil {
		t.tools[name] = &ToolUse{Tool: name, Decisions: map[audit.Result]int{}, Outcomes: map[audit.Result]int{}}
	}
	return t.tools[name]
}

func (t *tally) decided(e audit.Entry) {
	bucket := min(max(int(e.Time.Sub(t.Buckets[0].Start)/t.BucketWidth), 0), len(t.Buckets)-1)
	if !e.IsPlan() {
		t.Calls++
		t.Decisions[e.Result]++
		t.Buckets[bucket].Decisions[e.Result]++
		t.tool(e.Tool).Calls++
		t.tool(e.Tool).Decisions[e.Result]++
	}
	byPeople := e.Result == audit.ApprovedByUser || e.Result == audit.RejectedByUser
	if byPeople && e.Plan != "" && t.votes[e.Call] == nil { // a dropped step has a vote of its own
		return
	}
	if byPeople || !e.IsPlan() {
		t.flagger.add(e)
	}
	if !byPeople {
		return
	}
	t.waits.add(e.WaitedMS)
	t.bucketWaits[bucket].add(e.WaitedMS)
	for _, name := range e.Deciders() {
		took, voted := e.WaitedMS, t.lastVote(e.Call, name)
		if voted != nil && voted.Grant != "" {
			continue // given in advance
		} else if voted != nil && took != nil {
			// In a quorum, all but the last voter took less time than the call waited.
			took = new(max(*took-e.Time.Sub(voted.Time).Milliseconds(), 0))
		}
		if t.people[name] == nil {
			t.people[name] = &personTally{Decider{Person: name}, waits{}}
		}
		person := t.people[name]
		person.waits.add(took)
		if e.Result == audit.ApprovedByUser {
			person.Approved++
			t.flagger.approved(name, took, e.Time)
		} else {
			person.Rejected++
		}
	}
}

func (t *tally) lastVote(call, person string) *audit.Entry {
	for _, vote := range slices.Backward(t.votes[call]) {
		if vote.By == person {
			return &vote
		}
	}
	return nil
}

func (t *tally) layOutBuckets() {
	const day, most = 24 * time.Hour, 48
	for _, t.BucketWidth = range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, 30 * day, 365 * day} {
		if t.Until.Sub(t.Since)/t.BucketWidth < most {
			break
		}
	}
	_, seconds := t.Since.Zone()
	offset := time.Duration(seconds) * time.Second
	for start := t.Since.Add(offset).Truncate(min(t.BucketWidth, day)).Add(-offset); len(t.Buckets) == 0 || start.Before(t.Until); start = start.Add(t.BucketWidth) {
		t.Buckets = append(t.Buckets, Bucket{Start: start, Decisions: map[audit.Result]int{}})
		t.bucketWaits = append(t.bucketWaits, waits{})
	}
}

func (t *tally) finish() Summary {
	for _, use := range t.tools {
		t.Tools = append(t.Tools, *use)
	}
	slices.SortFunc(t.Tools, func(a, b ToolUse) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Tool, b.Tool)) })
	for _, person := range t.people {
		person.Wait = person.waits.describe()
		t.Deciders = append(t.Deciders, person.Decider)
	}
	slices.SortFunc(t.Deciders, func(a, b Decider) int {
		return cmp.Or(b.Approved+b.Rejected-a.Approved-a.Rejected, cmp.Compare(a.Person, b.Person))
	})
	for i := range t.Buckets {
		t.Buckets[i].Wait = t.bucketWaits[i].describe()
	}
	t.Wait, t.Flags = t.waits.describe(), t.flagger.flags()
	return t.Summary
}

// waits counts times cut to three digits, so that it does not grow with the log.
type waits map[time.Duration]int

func (w waits) add(ms *int64) {
	if ms == nil {
		return
	}
	unit := int64(1)
	for *ms/unit >= 1000 {
		unit *= 10
	}
	w[time.Duration(*ms/unit*unit)*time.Millisecond]++
}

func (w waits) describe() Wait {
	var d Wait
	for _, count := range w {
		d.Count += count
	}
	below := 0
	for _, d.Max = range slices.Sorted(maps.Keys(w)) {
		if below*2 < d.Count {
			d.Median = d.Max
		}
		if below*10 < d.Count*9 {
			d.P90 = d.Max
		}
		below += w[d.Max]
	}
	return d
}
