package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/store"
)

// Status is a verdict on the log.
type Status string

// The verdicts.
const (
	Intact   Status = "intact"    // all of it is signed with the key, and nothing is amiss
	Unproven Status = "unproven"  // nothing is amiss, but there is no key, or some of it is older than the key
	WrongKey Status = "wrong_key" // none of it is signed with the key
	Tampered Status = "tampered"
)

// FaultKind says what is wrong at a position. Values are stored: never change one.
type FaultKind string

// The faults.
const (
	Changed       FaultKind = "changed"
	Removed       FaultKind = "removed"
	Duplicated    FaultKind = "duplicated"
	Reordered     FaultKind = "reordered"
	CutOff        FaultKind = "cut_off"
	Rebuilt       FaultKind = "rebuilt"
	NotSigned     FaultKind = "not_signed"
	OtherKey      FaultKind = "other_key"
	BadSeal       FaultKind = "bad_seal"
	BadCheckpoint FaultKind = "bad_checkpoint"
)

// Fault is the first position of a stretch where the log is not as it was written.
type Fault struct {
	Seq  uint64    `json:"seq"`
	Kind FaultKind `json:"kind"`
	// FoundAt is set if retention found the fault, and has removed the entry since.
	FoundAt time.Time `json:"found_at,omitzero"`

	sealed []byte // the sum of the entry that belongs here, if another stands in its place
}

// String says "entry 12 was changed".
func (f Fault) String() string {
	text := fmt.Sprintf("entry %d %s", f.Seq, map[FaultKind]string{
		Changed:       "was changed",
		Removed:       "was removed",
		Duplicated:    "is a copy of an earlier entry",
		Reordered:     "was moved: the entries are out of order",
		CutOff:        "and all after it were cut off: the given head is further on",
		Rebuilt:       "ends a chain other than the one seen before: something up to it was rewritten",
		NotSigned:     "or its seal was written without the key",
		OtherKey:      "or its seal was signed with another key",
		BadSeal:       "has a seal that was changed or removed",
		BadCheckpoint: "follows a checkpoint that was changed or removed",
	}[f.Kind])
	if !f.FoundAt.IsZero() {
		text += " (found by retention on " + f.FoundAt.Format(time.DateOnly) + ")"
	}
	return text
}

// Report is what Verify found.
type Report struct {
	Status Status
	// Faults are in the log's order, and at most ten.
	Faults []Fault
	// Entries were checked. Of them, Unsealed are not chained yet and Unkeyed were written with no key.
	Entries, Unsealed, Unkeyed int
	// Trimmed is the last position that retention removed.
	Trimmed uint64
	Head    Head
	// Notes say, in sentences, what the check could not show.
	Notes []string
}

// OK reports whether nothing is amiss. Show the notes too: see Unproven.
func (r Report) OK() bool { return r.Status == Intact || r.Status == Unproven }

// String is the whole report, for a terminal.
func (r Report) String() string {
	var lines []string
	switch r.Status {
	case Intact:
		lines = append(lines, fmt.Sprintf("The audit log is intact: %d entries, head %s.", r.Entries, r.Head))
	case Unproven:
		lines = append(lines, fmt.Sprintf("No fault found in %d entries, head %s, but not all of the log is proven.", r.Entries, r.Head))
	case WrongKey:
		lines = append(lines, "Nothing in the audit log is signed with this NODBOT_AUDIT_KEY.")
	case Tampered:
		lines = append(lines, "The audit log is not as it was written:")
		for _, f := range r.Faults {
			lines = append(lines, "  "+f.String())
		}
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}

// Verify checks every signature and the chain, and that the chain passes through
// head if one is given. The bot may go on writing. An error means that it could not check.
func (l *Log) Verify(ctx context.Context, head *Head) (Report, error) {
	for {
		x, err := l.extent(ctx)
		if err != nil {
			return Report{}, err
		}
		w := l.newWalker(ctx, x)
		w.report.Trimmed, w.report.Head = x.start.Seq, x.start.head()
		w.walkThrough(head)
		if w.err == nil && !w.overtaken {
			w.findMoved()
			w.conclude()
			return w.report, w.err
		}
		if w.err != nil {
			return Report{}, w.err
		}
	}
}

func (w *walker) walkThrough(head *Head) {
	met := false
	for more := true; more; more = w.step() {
		if head != nil && head.Seq == w.report.Head.Seq {
			met = *head == w.report.Head
		}
	}
	switch {
	case head == nil || met:
	case head.Seq < w.report.Trimmed:
		w.note("The given head was not checked: retention has removed the entries up to %d. Use a newer one.", w.report.Trimmed)
	case head.Seq > w.at.Seq:
		w.lastFault = 0
		w.fault(Fault{Seq: w.at.Seq + 1, Kind: CutOff})
	default:
		w.fault(Fault{Seq: head.Seq, Kind: Rebuilt})
	}
}

// findMoved tells an entry that is further on from one that is gone.
func (w *walker) findMoved() {
	i := slices.IndexFunc(w.report.Faults, func(f Fault) bool { return f.sealed != nil })
	if i < 0 {
		return
	}
	for e, err := range w.log.stored(w.ctx, store.LogRange{Before: w.at.Seq + 1}) {
		if w.err = err; err != nil {
			return
		}
		sum := markOf(e)[:sumSize]
		for i, f := range w.report.Faults {
			if bytes.Equal(f.sealed, sum) {
				w.report.Faults[i].Kind = Reordered
			}
		}
	}
}

func (w *walker) note(format string, values ...any) {
	w.report.Notes = append(w.report.Notes, fmt.Sprintf(format, values...))
}

func (w *walker) conclude() {
	r := &w.report
	if w.start.Fault != nil {
		r.Faults = append(r.Faults, *w.start.Fault)
	}
	slices.SortStableFunc(r.Faults, func(a, b Fault) int { return cmp.Compare(a.Seq, b.Seq) })
	r.Faults = r.Faults[:min(len(r.Faults), maxFaults)]

	r.Status = Intact
	if !w.log.signer.keyed() {
		r.Status = Unproven
		if w.startSignature == foreign || r.Unkeyed < r.Entries && len(r.Faults) == 0 {
			w.note("The log is signed, but NODBOT_AUDIT_KEY is not set here, so no signature was checked. Set it to the bot's key.")
		} else {
			w.note("NODBOT_AUDIT_KEY is not set. The chain shows accidents, but whoever can write to the store can rewrite the log unnoticed, except against a head kept elsewhere.")
		}
	} else if w.start.UnkeyedThrough > 0 && w.start.UnkeyedThrough >= r.Trimmed {
		r.Status = Unproven
		w.note("The key was first used at %s. Up to entry %d, the log is proven only to be unchanged since then. If you set the key earlier than that, the log was replaced.",
			w.start.KeyedAt.Format(time.RFC3339), w.start.UnkeyedThrough)
	}
	if w.rotating {
		r.Status = Unproven
		w.note("The log is still under an old key. Start the bot with the new one and check again. If it has run with that, the log was replaced.")
	} else if w.start.RotatedAt.After(w.start.Time) {
		w.note("The key was changed at %s. If you changed it earlier than that, the log was replaced.", w.start.RotatedAt.Format(time.RFC3339))
	}
	switch {
	case len(r.Faults) == 0:
		if r.Unsealed > 0 {
			w.note("The last %d entries are not chained yet, so their order is not proven.", r.Unsealed)
		}
	case w.otherFault || w.keyedEntry || w.keyedSeal || w.startSignature == verified || !w.log.signer.keyed():
		r.Status = Tampered
	case r.Unkeyed == r.Entries && w.startSignature != foreign:
		r.Status = WrongKey
		w.note("It was written with no key. If the key is new, start the bot with it and check again. If not, the log was replaced.")
	default:
		r.Status = WrongKey
		w.note("It was signed with another key. Set the one that the bot uses, and earlier ones in NODBOT_OLD_AUDIT_KEYS. If this is that key, the log was replaced.")
	}
}
