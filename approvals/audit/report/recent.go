package report

import (
	"context"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
)

// CallRecord is one call, put together from its entries.
type CallRecord struct {
	// Time is when it was decided, or asked for if it still waits.
	Time                                 time.Time
	Call, Tool, Session, Chat, Requester string
	Args                                 args.Value // masked and cut
	Altered                              []string

	// Decision is empty while the call waits.
	Decision  audit.Result
	DecidedBy string
	Waited    time.Duration
	// Outcome is empty unless the call was allowed and has ended.
	Outcome audit.Result
	Ran     time.Duration
	// Detail is the outcome's, or else the decision's.
	Detail string
}

// Recent returns the last n calls that f selects, newest first. A Result in f may be a decision or an outcome.
func Recent(ctx context.Context, l *audit.Log, f audit.Filter, n int) ([]CallRecord, error) {
	f, err := f.Prepared()
	if err != nil || n <= 0 {
		return nil, err
	}
	result := f.Result
	f.Result, f.Event = "", ""

	var calls []CallRecord
	ended, decided := map[string]audit.Entry{}, map[string]bool{}
	for e, err := range l.Read(ctx, audit.Filter{Since: f.Since, Until: f.Until, After: f.After, NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		switch {
		case e.Event == audit.Finished:
			ended[e.Call] = e
			continue
		case e.Event == audit.Requested && decided[e.Call]:
			delete(decided, e.Call)
			continue
		case e.Event != audit.Requested && e.Event != audit.Decided:
			continue
		case e.Event == audit.Decided && f.MatchesCall(e) && (e.Result != audit.Auto || e.WaitedMS != nil):
			decided[e.Call] = true
		}
		end := ended[e.Call]
		delete(ended, e.Call)
		if f.Matches(e) && (result == "" || result == e.Result || result == end.Result) {
			if calls = append(calls, callRecord(e, end)); len(calls) == n {
				break
			}
		}
	}
	return calls, nil
}

func callRecord(e, end audit.Entry) CallRecord {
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
