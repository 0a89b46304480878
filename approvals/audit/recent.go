package audit

import (
	"context"
	"time"

	"nodbot/approvals/args"
)

// CallRecord is one call, put together from its entries.
type CallRecord struct {
	// Time is when it was decided, or asked for if it still waits.
	Time                                 time.Time
	Call, Tool, Session, Chat, Requester string
	Args                                 args.Value // masked and cut
	Altered                              []string

	// Decision is empty while the call waits.
	Decision  Result
	DecidedBy string
	Waited    time.Duration
	// Outcome is empty unless the call was allowed and has ended.
	Outcome Result
	Ran     time.Duration
	// Detail is the outcome's, or else the decision's.
	Detail string
}

// Recent returns the last n calls that f selects, newest first. A Result in f may be a decision or an outcome.
func (l *Log) Recent(ctx context.Context, f Filter, n int) ([]CallRecord, error) {
	f, err := f.prepared()
	if err != nil || n <= 0 {
		return nil, err
	}
	result := f.Result
	f.Result, f.Event = "", ""

	var calls []CallRecord
	ended, decided := map[string]Entry{}, map[string]bool{}
	for e, err := range l.Read(ctx, Filter{Since: f.Since, Until: f.Until, After: f.After, NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		switch {
		case e.Event == Finished:
			ended[e.Call] = e
			continue
		case e.Event == Requested && decided[e.Call]:
			delete(decided, e.Call)
			continue
		case e.Event != Requested && e.Event != Decided:
			continue
		case e.Event == Decided && f.matchesCall(e) && (e.Result != Auto || e.WaitedMS != nil):
			decided[e.Call] = true
		}
		end := ended[e.Call]
		delete(ended, e.Call)
		if f.matches(e) && (result == "" || result == e.Result || result == end.Result) {
			if calls = append(calls, callRecord(e, end)); len(calls) == n {
				break
			}
		}
	}
	return calls, nil
}

func callRecord(e, end Entry) CallRecord {
	c := CallRecord{
		Time: e.Time, Call: e.Call, Tool: e.Tool, Session: e.Session, Chat: e.Chat, Requester: e.Requester, Altered: e.Altered,
		Decision: e.Result, DecidedBy: e.DecidedBy, Outcome: end.Result, Ran: time.Duration(end.RanMS) * time.Millisecond, Detail: e.Detail,
	}
	if e.Args != nil {
		c.Args = *e.Args
	}
	if e.WaitedMS != nil {
		c.Waited = time.Duration(*e.WaitedMS) * time.Millisecond
	}
	if end.Detail != "" {
		c.Detail = end.Detail
	}
	return c
}
