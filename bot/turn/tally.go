package turn

import (
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
	"nodbot/store"
)

// tally counts a turn's calls, each once, by how it ended. A plan counts as its steps.
type tally struct {
	Reads    int `json:"reads,omitempty"`
	Unasked  int `json:"unasked,omitempty"` // and more than a read
	Approved int `json:"approved,omitempty"`
	Rejected int `json:"rejected,omitempty"`
	Failed   int `json:"failed,omitempty"`
	Unknown  int `json:"unknown,omitempty"`
	NotRun   int `json:"not_run,omitempty"`

	// Latest are the last of the calls that ran without a card, and Earlier means that there were more.
	Latest  []calls.Step `json:"latest,omitempty"`
	Earlier bool         `json:"earlier,omitempty"`
}

const mostListed = 8

// with is the tally with those of the calls that have ended.
func (t tally) with(made []calls.Call, redactor *redact.Redactor) tally {
	for _, call := range made {
		if len(call.Steps) > 0 {
			t = t.with(call.Steps, redactor)
			continue
		} else if call.ID == "" || call.State.Open() {
			continue
		}
		switch {
		case call.State == calls.Rejected:
			t.Rejected++
		case call.State == calls.Failed:
			t.Failed++
		case call.State == calls.Unknown:
			t.Unknown++
		case call.State != calls.Succeeded:
			t.NotRun++
		case call.Decision != audit.Auto && call.Decision != audit.ByGrant:
			t.Approved++
		case !call.Changes():
			t.Reads++
		default:
			t.Unasked++
		}
		if call.Card == nil && !call.Started.IsZero() {
			t.Latest = append(slices.Clip(t.Latest), calls.Step{Tool: call.Tool, Target: call.Target(redactor)})
		}
	}
	if extra := len(t.Latest) - mostListed; extra > 0 {
		t.Latest, t.Earlier = t.Latest[extra:], true
	}
	return t
}

// line reads "14 reads, 1 approved", and says nothing if no call was made.
func (t tally) line() msg.Message {
	var parts []msg.Message
	add := func(count int, entry msg.Entry1[int]) {
		if count > 0 {
			parts = append(parts, entry.With(count))
		}
	}
	add(t.Reads, msg.TallyReads)
	add(t.Unasked, msg.TallyUnasked)
	add(t.Approved, msg.TallyApproved)
	add(t.Rejected, msg.TallyRejected)
	add(t.Failed, msg.TallyFailed)
	add(t.Unknown, msg.TallyUnknown)
	add(t.NotRun, msg.TallyNotRun)
	return msg.Commas(parts...)
}

// awaitedCalls returns the calls of a turn's last reply, as they stand.
func awaitedCalls(tx *store.Tx, t Turn) (made []calls.Call) {
	for _, a := range t.Awaited {
		if a.Call != "" {
			call, _ := calls.Latest(tx, a.Call)
			made = append(made, call)
		}
	}
	return made
}
