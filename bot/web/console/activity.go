package console

import (
	"net/http"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/commands"
)

// mostCounted bounds the entries that the charts are made of.
const mostCounted = 100_000

var periods = []string{"1h", "24h", "7d", "30d"}

// activity is a period's calls, for the charts and for each tool's use.
type activity struct {
	// From is set if the period has too many entries, and says from when they are counted.
	From      string               `json:"from,omitempty"`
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
	f := c.opts.Gate.People.LogOf(r.by, c.chatOf(r))
	f.Since = now.Add(-length).In(c.zone())
	var from string
	if start, err := report.StartOfLast(r.Context(), c.opts.Audit, mostCounted); err != nil {
		return nil, err
	} else if start.After(f.Since) {
		f.Since, from = start.In(c.zone()), c.opts.Gate.Policy().Printer(now).Clock(start)
	}
	s, err := report.Summarize(r.Context(), c.opts.Audit, f)
	if err != nil {
		return nil, err
	}
	a := activity{From: from, Calls: s.Calls, Decisions: s.Decisions, Wait: waitOf(s.Wait), Uses: map[string]int{}, Step: msg.Duration(s.BucketWidth).String()}
	for _, use := range s.Tools {
		a.Uses[use.Tool] = use.Calls
	}
	for _, b := range s.Buckets {
		a.Buckets = append(a.Buckets, bucket{c.opts.Gate.Policy().Printer(now).Clock(b.Start), b.Decisions, waitOf(b.Wait)})
	}
	for _, flag := range s.Flags {
		a.Flags = append(a.Flags, c.clean(commands.DescribeFlag(flag).String()))
	}
	return a, nil
}
