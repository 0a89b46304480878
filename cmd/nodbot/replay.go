package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/replay"
	"nodbot/approvals/rich"
	"nodbot/cmd/nodbot/config"
)

// shownPerKind is how many calls the report shows of one kind of change. Rejected ones are all shown.
const shownPerKind = 5

type replayCommand struct {
	configFlag
	File  string
	Since string
	JSON  bool
}

func (c replayCommand) Run() error {
	if _, err := c.env(); err != nil {
		return err
	}
	proposed, err := config.LoadIn(c.File, c.dir())
	if err != nil {
		return misuseError{err}
	}
	addTeam(proposed)
	zone := proposed.Policy.Location
	var since time.Time
	if err := parseFlag("since", c.Since, &since, func(text string) (time.Time, error) { return audit.ParseSince(text, time.Now(), zone) }); err != nil {
		return misuseError{err}
	}
	for _, warning := range proposed.Warnings {
		fmt.Fprintln(os.Stderr, "Warning:", warning)
	}
	return withLog(proposed, func(ctx context.Context, log *audit.Log) error {
		replayed := replay.New(log, proposed.Policy)
		out := bufio.NewWriter(os.Stdout)
		if c.JSON {
			return cmp.Or(writeChanges(out, func() iter.Seq2[replay.Change, error] { return replayed.Changes(ctx, since) }), out.Flush())
		}
		var report replayReport
		for change, err := range replayed.Changes(ctx, since) {
			if err != nil {
				return err
			}
			report.add(change)
		}
		report.write(out, replayed.Calls, zone)
		return out.Flush()
	})
}

// writeChanges goes through them twice, to put the rejected calls first in constant memory.
func writeChanges(out io.Writer, changes func() iter.Seq2[replay.Change, error]) error {
	encoder := json.NewEncoder(out)
	for _, rejected := range []bool{true, false} {
		for change, err := range changes() {
			if err == nil && change.RejectedWouldRun == rejected {
				err = encoder.Encode(struct {
					Was              policy.Outcome `json:"was"`
					Now              policy.Outcome `json:"now"`
					Reason           string         `json:"reason"`
					RejectedWouldRun bool           `json:"rejected_would_run"`
					audit.Entry
				}{change.Was, change.Now, change.Reason.String(), rejected, change.Entry})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// The sections of the report, from the most to the least alarming.
const (
	rejectedWouldRun = iota
	wouldRun
	wouldAsk
	wouldBeRefused
	cannotTell
)

var sectionTitles = [...]string{
	rejectedWouldRun: "REJECTED by a person, and would now run with no card",
	wouldRun:         "Would now run with no card",
	wouldAsk:         "Would now need a card",
	wouldBeRefused:   "Would now be refused",
	cannotTell:       "Cannot tell",
}

// changeKind is the calls of one tool that change in the same way, for the same reason.
type changeKind struct {
	tool, reason string
	was          policy.Outcome
}

type replaySection struct {
	total  int
	kinds  []changeKind
	counts map[changeKind]int
	shown  map[changeKind][]audit.Entry
}

type replayReport [len(sectionTitles)]replaySection

func (r *replayReport) add(change replay.Change) {
	i := map[policy.Outcome]int{policy.Run: wouldRun, policy.Ask: wouldAsk, policy.Refuse: wouldBeRefused, replay.CannotTell: cannotTell}[change.Now]
	if change.RejectedWouldRun {
		i = rejectedWouldRun
	}
	section, kind := &r[i], changeKind{change.Entry.Tool, change.Reason.String(), change.Was}
	if section.total++; section.total == 1 {
		section.counts, section.shown = map[changeKind]int{}, map[changeKind][]audit.Entry{}
	}
	if section.counts[kind]++; section.counts[kind] == 1 {
		section.kinds = append(section.kinds, kind)
	}
	// Where it cannot be told whether a rejected call would run, that call matters as much.
	if section.counts[kind] <= shownPerKind || change.Entry.Result == audit.RejectedByUser && (i == rejectedWouldRun || i == cannotTell) {
		section.shown[kind] = append(section.shown[kind], change.Entry)
	}
}

func (r *replayReport) write(out io.Writer, calls int, zone *time.Location) {
	was := map[policy.Outcome]string{policy.Run: "ran with no card", policy.Ask: "got a card", policy.Refuse: "met a refusal"}
	changed := 0
	for i, section := range r {
		if section.total == 0 {
			continue
		}
		if i != cannotTell {
			changed += section.total
		}
		fmt.Fprintf(out, "%s: %s\n", sectionTitles[i], msg.Calls.With(section.total))
		slices.SortStableFunc(section.kinds, func(a, b changeKind) int { return section.counts[b] - section.counts[a] })
		for _, kind := range section.kinds {
			fmt.Fprintf(out, "  %s, %s that %s: %s\n", oneLine(kind.tool), msg.Calls.With(section.counts[kind]), was[kind.was], oneLine(kind.reason))
			for _, e := range section.shown[kind] {
				fmt.Fprintf(out, "    %s\n", oneLine(describeCall(e, zone)))
			}
			if more := section.counts[kind] - len(section.shown[kind]); more > 0 {
				fmt.Fprintf(out, "    and %d more, which --json lists\n", more)
			}
		}
		fmt.Fprintln(out)
	}
	switch unsure := r[cannotTell].total; {
	case calls == 0:
		fmt.Fprintln(out, "The log holds no call in this period.")
	case changed+unsure == 0:
		fmt.Fprintf(out, "No change in %s.\n", msg.Calls.With(calls))
	default:
		fmt.Fprintf(out, "Of %s, %d would change; cannot tell for %d.\n", msg.Calls.With(calls), changed, unsure)
	}
}

func describeCall(e audit.Entry, zone *time.Location) string {
	text := fmt.Sprintf("%s %s for %s, %s", e.Time.In(zone).Format("2006-01-02 15:04"), e.Call, e.Requester, e.Result)
	if e.DecidedBy != "" {
		text += " (" + e.DecidedBy + ")"
	}
	if e.Args != nil {
		text += ": " + rich.Abridge(e.Args.JSON(), 120)
	}
	return text
}
