package audit

// Outcome is what a policy does with a call.
type Outcome string

// The outcomes.
const (
	Run        Outcome = "run"
	Ask        Outcome = "ask"
	Refuse     Outcome = "refuse"
	CannotTell Outcome = "cannot tell" // only in Change.Now
)

// Change is a logged call that a proposed policy decides differently, or may.
type Change struct {
	Entry    Entry
	Was, Now Outcome
	Reason   string
	// RejectedWouldRun says that a person rejected this call, and it would now run unasked.
	RejectedWouldRun bool
}

// Outcome is what the policy in force did with the call of a Decided entry.
func (e Entry) Outcome() Outcome {
	switch e.Result {
	case Auto, ByGrant:
		return Run
	case Blocked:
		return Refuse
	}
	return Ask
}
