package audit

import (
	"crypto/rand"
	"fmt"
	"math"
	"sync/atomic"

	"nodbot/approvals/redact"
	"nodbot/store"
)

// Log writes, reads and checks the audit log. Its methods that do not write
// need only the Get, Scan and ReadLog of the store's backend.
type Log struct {
	store    *store.Store
	signer   signer
	redactor *redact.Redactor

	writer   string
	written  atomic.Uint64
	lastHead atomic.Pointer[Head]
	onAppend atomic.Pointer[func()]
	observer func(Entry)
}

// origin is signed with each entry, since its position is not known until it is committed.
type origin struct {
	// Writer and N make the entry unique, so that a copy of it stands out.
	Writer string `json:"writer"`
	N      uint64 `json:"n"`
	// Saw is the last head that the writer sealed, so that dropping seals to have them made anew stands out.
	Saw string `json:"saw,omitempty"`
}

// NewLog returns the log in s. With an empty key, anyone can compute its signatures.
// oldKeys only check what they signed before key took their place.
func NewLog(s *store.Store, key []byte, r *redact.Redactor, oldKeys ...string) *Log {
	if r == nil {
		r = redact.New()
	}
	return &Log{store: s, signer: newSigner(key, oldKeys...), redactor: r, writer: rand.Text()[:12]}
}

// OnAppend sets a function to call after each commit that appended, once per entry. It must not block.
func (l *Log) OnAppend(fn func()) { l.onAppend.Store(&fn) }

// Observe has fn called with each entry that this process is known to have committed.
// The entry is not masked, and fn must not block. Call it before the log is used.
func (l *Log) Observe(fn func(Entry)) { l.observer = fn }

// Append adds e to the transaction: timed, masked, cut to size and signed. It reads no key.
func (l *Log) Append(tx *store.Tx, e Entry) {
	e.Seq, e.Time = 0, tx.Now()
	data, err := l.encode(e)
	if err != nil {
		tx.Fail(fmt.Errorf("encode the audit entry: %w", err))
		return
	}
	tx.Append(data)
	if l.observer != nil {
		tx.AfterCommit(func() { l.observer(e) })
	}
	if fn := l.onAppend.Load(); fn != nil && *fn != nil {
		tx.AfterCommit(*fn)
	}
}

func (l *Log) encode(e Entry) ([]byte, error) {
	if math.IsNaN(e.Cost) || math.IsInf(e.Cost, 0) {
		e.Cost = 0
	}
	from := origin{Writer: l.writer, N: l.written.Add(1)}
	if head := l.lastHead.Load(); head != nil {
		from.Saw = head.String()
	}
	return l.signer.sign(entryKind, struct {
		Entry
		origin
	}{l.clean(e), from})
}
