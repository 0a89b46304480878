// Package metrics counts what one process does, and writes it for Prometheus.
//
// It uses VictoriaMetrics' library, since client_golang would take 4.5 MB more
// of the 25 MB that an idle bot may have.
//
// Invariants:
//   - Labels come from fixed lists and the config, never from a person, a model or a tool.
//   - Only what was committed is counted, so a retried transaction counts once.
//   - A counter is there, at zero, before its first event, so an alert sees that event.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"nodbot/approvals/audit"
	"nodbot/store"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	families []family

	decided, finished map[audit.Result]*vm.Counter
	refused, tokens   *vm.Counter
	cost              *vm.FloatCounter
	decision, run     *vm.PrometheusHistogram

	commit                     *vm.PrometheusHistogram
	conflicts, failedToConfirm *vm.Counter
}

// family is the series of one name. The library has no place for their help.
type family struct {
	name, kind, help string
	series           *vm.Set
}

// New returns metrics that are all zero.
func New() *Metrics {
	m := &Metrics{}
	m.decided = m.byResult("nodbot_calls_decided_total", "Calls by how they were decided.",
		audit.ApprovedByUser, audit.RejectedByUser, audit.Timeout, audit.Auto, audit.ByGrant, audit.Blocked, audit.Cancelled)
	m.finished = m.byResult("nodbot_calls_finished_total", "Allowed calls by how they ended.",
		audit.Succeeded, audit.Failed, audit.Unknown, audit.Released, audit.Cancelled)
	m.decision = m.histogram("nodbot_decision_seconds", "Time from a request to its approval or rejection by a person.",
		1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400)
	m.run = m.histogram("nodbot_tool_seconds", "Time that a call ran.", .01, .05, .25, 1, 5, 15, 60, 300)
	m.refused = m.counter("nodbot_refusals_total", "Taps, commands and requests that were refused.")
	m.tokens = m.counter("nodbot_model_tokens_total", "Tokens sent to the model and received from it.")
	const cost = "nodbot_cost_total"
	m.cost = m.add(cost, "counter", "Cost of the model and of tools, at the config's prices.").NewFloatCounter(cost)
	m.commit = m.histogram("nodbot_store_commit_seconds", "Time that a commit which wrote took to be durable.",
		.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5)
	m.conflicts = m.counter("nodbot_store_conflicts_total", "Commits that lost a race and were tried afresh.")
	m.failedToConfirm = m.counter("nodbot_store_errors_total", "Commits that failed or were not confirmed.")
	return m
}

func (m *Metrics) add(name, kind, help string) *vm.Set {
	f := family{name, kind, help, vm.NewSet()}
	m.families = append(m.families, f)
	return f.series
}

func (m *Metrics) counter(name, help string) *vm.Counter {
	return m.add(name, "counter", help).NewCounter(name)
}

func (m *Metrics) histogram(name, help string, bounds ...float64) *vm.PrometheusHistogram {
	return m.add(name, "histogram", help).NewPrometheusHistogramExt(name, bounds)
}

func (m *Metrics) byResult(name, help string, results ...audit.Result) map[audit.Result]*vm.Counter {
	series, counters := m.add(name, "counter", help), map[audit.Result]*vm.Counter{}
	for _, result := range results {
		counters[result] = series.NewCounter(fmt.Sprintf("%s{result=%q}", name, result))
	}
	return counters
}

// Count takes in an audit entry that was committed.
func (m *Metrics) Count(e audit.Entry) {
	switch e.Event {
	case audit.Decided:
		if counter := m.decided[e.Result]; counter != nil && !e.IsPlan() {
			counter.Inc()
		}
		if e.WaitedMS != nil && e.Plan == "" && (e.Result == audit.ApprovedByUser || e.Result == audit.RejectedByUser) {
			m.decision.Update(float64(*e.WaitedMS) / 1000)
		}
	case audit.Finished:
		if e.IsPlan() {
			return
		}
		if counter := m.finished[e.Result]; counter != nil {
			counter.Inc()
		}
		if e.Result == audit.Succeeded || e.RanMS > 0 {
			m.run.Update(float64(e.RanMS) / 1000)
		}
	case audit.Refused:
		m.refused.Inc()
	case audit.ModelUsed, audit.Started:
		m.tokens.AddInt64(e.Tokens)
		m.cost.Add(e.Cost)
	default:
	}
}

// Timed returns a backend whose commits are measured.
func (m *Metrics) Timed(b store.Backend) store.Backend { return timed{b, m} }

type timed struct {
	store.Backend
	metrics *Metrics
}

func (t timed) Commit(ctx context.Context, c store.Commit) error {
	start := time.Now()
	err := t.Backend.Commit(ctx, c)
	_, conflicted := errors.AsType[*store.ConflictError](err)
	switch {
	case conflicted, errors.Is(err, store.ErrTooLate):
		t.metrics.conflicts.Inc()
	case err != nil && ctx.Err() == nil:
		t.metrics.failedToConfirm.Inc()
	case err == nil && len(c.Writes)+len(c.Log) > 0:
		t.metrics.commit.UpdateDuration(start)
	}
	return err
}

// Write prints the counts, how things stand now, and the process's own figures, in Prometheus's text format.
func (m *Metrics) Write(w io.Writer, now State) {
	for _, f := range append(now.families(), m.families...) {
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.name, f.help, f.kind)
		f.series.WritePrometheus(w)
	}
	vm.WriteProcessMetrics(w)
	vm.WriteFDMetrics(w)
}
