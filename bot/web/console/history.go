package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/commands"
)

const (
	pageSize  = 20
	maxSearch = 200
)

type logPage struct {
	Entries []logEntry `json:"entries"`
	// Newest is for the next request's seen, and Next for its before.
	Newest  uint64 `json:"newest"`
	Next    uint64 `json:"next"`
	Reached string `json:"reached"`
}

type logEntry struct {
	Seq    uint64       `json:"seq"`
	Clock  string       `json:"clock"`
	Event  audit.Event  `json:"event"`
	Result audit.Result `json:"result"`
	Tool   string       `json:"tool"`
	Gist   string       `json:"gist"`
	Who    string       `json:"who"`
	// Fields are names with values, for an entry that is opened.
	Fields [][2]string `json:"fields"`
}

func (c *Console) zone() *time.Location { return cmp.Or(c.opts.Gate.Policy().Location, time.UTC) }

func (c *Console) log(r request) (any, error) {
	query := r.URL.Query()
	before, beforeErr := strconv.ParseUint(cmp.Or(query.Get("before"), "0"), 10, 64)
	seen, seenErr := strconv.ParseUint(cmp.Or(query.Get("seen"), "0"), 10, 64)
	if beforeErr != nil || seenErr != nil || chat.Length(query.Get("search")) > maxSearch {
		return nil, problem{http.StatusBadRequest, "A search takes at most 200 characters, and a position is a number such as 1042."}
	}
	f := c.opts.Gate.LogOf(r.by, c.chatOf(r))
	f.Search, f.After, f.Limit = query.Get("search"), before, pageSize
	page, err := c.opts.Audit.Page(r.Context(), f, seen)
	if err != nil {
		return nil, err
	}
	now := c.opts.Store.Now()
	answer := logPage{Entries: []logEntry{}, Newest: page.Newest, Next: page.Next, Reached: c.opts.Gate.Clock(page.Reached, now)}
	for _, e := range page.Entries {
		answer.Entries = append(answer.Entries, c.logEntry(e, now))
	}
	return answer, nil
}

func (c *Console) logEntry(e audit.Entry, now time.Time) logEntry {
	gist := e.Detail
	if e.Args != nil {
		gist = cmp.Or(c.opts.Gate.Target(approvals.Call{Request: approvals.Request{Args: *e.Args}}), gist)
	} else if e.Event == audit.ModelUsed {
		gist = policy.Count(int(e.Tokens), "token")
	}
	entry := logEntry{
		Seq: e.Seq, Clock: c.opts.Gate.Clock(e.Time, now), Event: e.Event, Result: e.Result, Tool: c.clean(e.Tool),
		Gist: chat.Abridge(c.clean(gist), 160), Who: c.clean(cmp.Or(e.By, e.DecidedBy, e.Requester)),
	}
	for name, value := range e.Fields(c.zone()) {
		entry.Fields = append(entry.Fields, [2]string{name, c.clean(value)})
	}
	return entry
}

var periods = []string{"1h", "24h", "7d", "30d"}

// activity is a period's calls, for the charts and for each tool's use.
type activity struct {
	Calls     int                  `json:"calls"`
	Decisions map[audit.Result]int `json:"decisions"`
	Wait      wait                 `json:"wait"`
	Uses      map[string]int       `json:"uses"`
	Step      string               `json:"step"`
	Buckets   []bucket             `json:"buckets"`
	Flags     []string             `json:"flags"`
}

type bucket struct {
	Start     string               `json:"start"`
	Decisions map[audit.Result]int `json:"decisions"`
	Wait      wait                 `json:"wait"`
}

// wait is in milliseconds.
type wait struct {
	Count  int   `json:"count"`
	Median int64 `json:"median"`
	P90    int64 `json:"p90"`
}

func waitOf(w report.Wait) wait { return wait{w.Count, w.Median.Milliseconds(), w.P90.Milliseconds()} }

func (c *Console) activity(r request) (any, error) {
	period := r.URL.Query().Get("period")
	length, err := policy.ParseDuration(period)
	if err != nil || !slices.Contains(periods, period) {
		return nil, problem{http.StatusBadRequest, "The period is one of " + strings.Join(periods, ", ") + "."}
	}
	now := c.opts.Store.Now()
	f := c.opts.Gate.LogOf(r.by, c.chatOf(r))
	f.Since = now.Add(-length).In(c.zone())
	s, err := report.Summarize(r.Context(), c.opts.Audit, f)
	if err != nil {
		return nil, err
	}
	a := activity{Calls: s.Calls, Decisions: s.Decisions, Wait: waitOf(s.Wait), Uses: map[string]int{}, Step: policy.SpellDuration(s.BucketWidth)}
	for _, use := range s.Tools {
		a.Uses[use.Tool] = use.Calls
	}
	for _, b := range s.Buckets {
		a.Buckets = append(a.Buckets, bucket{c.opts.Gate.Clock(b.Start, now), b.Decisions, waitOf(b.Wait)})
	}
	for _, flag := range s.Flags {
		a.Flags = append(a.Flags, c.clean(commands.DescribeFlag(flag)))
	}
	return a, nil
}
