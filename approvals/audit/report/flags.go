package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"nodbot/approvals/audit"
)

// FlagKind is a pattern that deserves a look.
type FlagKind string

// The flags.
const (
	FastApprovals      FlagKind = "fast_approvals"      // the subject is a person
	RepeatedRejections FlagKind = "repeated_rejections" // a tool
	UnattendedBurst    FlagKind = "unattended_burst"    // a session
)

// FastApproval is too short a time to have read a card in.
const FastApproval = 2 * time.Second

const (
	manyRejections  = 3
	burstCalls      = 20
	burstWindow     = time.Minute
	maxFlagsPerKind = 5
)

// Flag is one such pattern.
type Flag struct {
	Kind    FlagKind
	Subject string
	// Count is of the approvals, the rejections, or the calls in the busiest minute.
	Count int
	// At is when it last happened, or when the burst peaked.
	At time.Time
	// Threshold is what raises the flag, in words.
	Threshold string
}

type flagger struct {
	fast, rejected, bursts map[string]Flag
	unattended             rates
}

func newFlagger() *flagger {
	return &flagger{map[string]Flag{}, map[string]Flag{}, map[string]Flag{}, rates{window: burstWindow}}
}

func raise(flags map[string]Flag, subject string, at time.Time) {
	flags[subject] = Flag{Subject: subject, Count: flags[subject].Count + 1, At: at}
}

func (f *flagger) approved(person string, tookMS *int64, at time.Time) {
	if tookMS != nil && *tookMS < FastApproval.Milliseconds() {
		raise(f.fast, person, at)
	}
}

func (f *flagger) add(decided audit.Entry) {
	switch decided.Result {
	case audit.RejectedByUser:
		raise(f.rejected, decided.Tool, decided.Time)
	case audit.Auto, audit.ByGrant:
		if n := f.unattended.add(decided.Session, decided.Time); n >= burstCalls && n > f.bursts[decided.Session].Count {
			f.bursts[decided.Session] = Flag{Subject: decided.Session, Count: n, At: decided.Time}
		}
	}
}

func (f *flagger) flags() []Flag {
	worst := func(kind FlagKind, found map[string]Flag, least int, threshold string) []Flag {
		var flags []Flag
		for _, flag := range found {
			if flag.Count >= least {
				flag.Kind, flag.Threshold = kind, threshold
				flags = append(flags, flag)
			}
		}
		slices.SortFunc(flags, func(a, b Flag) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Subject, b.Subject)) })
		return flags[:min(len(flags), maxFlagsPerKind)]
	}
	return slices.Concat(
		worst(FastApprovals, f.fast, 1, fmt.Sprintf("approved in under %.0f seconds", FastApproval.Seconds())),
		worst(RepeatedRejections, f.rejected, manyRejections, fmt.Sprintf("rejected %d times or more", manyRejections)),
		worst(UnattendedBurst, f.bursts, burstCalls, fmt.Sprintf("%d or more calls without a card in one minute", burstCalls)),
	)
}

// rates counts each session's events in a sliding window, and forgets quiet sessions.
type rates struct {
	window time.Duration
	recent map[string][]time.Time
	swept  time.Time
}

func (r *rates) add(session string, at time.Time) int {
	if r.recent == nil {
		r.recent = map[string][]time.Time{}
	}
	expired := func(t time.Time) bool { return at.Sub(t) >= r.window }
	if expired(r.swept) {
		maps.DeleteFunc(r.recent, func(_ string, times []time.Time) bool { return expired(times[len(times)-1]) })
		r.swept = at
	}
	times := r.recent[session]
	times = append(times, at)
	for expired(times[0]) {
		times = times[1:]
	}
	r.recent[session] = times
	return len(times)
}
