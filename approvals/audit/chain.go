package audit

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"nodbot/store"
)

// The chain's records are read raw, not as tables, so that a damaged one is a finding and not a failed transaction.
const (
	sealPrefix    = "audit/seal/"
	checkpointKey = "audit/checkpoint"
	guardKey      = "audit/guard" // changed by each commit that seals or trims

	batchSize = 512
	sumSize   = 16
	markSize  = sumSize + 8
)

func sealKey(last uint64) string { return fmt.Sprintf("%s%020d", sealPrefix, last) }

// markOf fingerprints an entry, and the time under which the store finds it.
func markOf(e store.LogEntry) []byte {
	sum := sha256.Sum256(e.Value)
	return binary.BigEndian.AppendUint64(sum[:sumSize:sumSize], uint64(e.Time.UnixMilli()))
}

// link is the chain's value after the entry at Seq.
type link struct {
	Seq   uint64 `json:"seq"`
	Chain []byte `json:"chain"`
}

func (k link) next(mark []byte) link {
	h := sha256.New()
	h.Write(k.Chain)
	h.Write(binary.BigEndian.AppendUint64(nil, k.Seq+1))
	h.Write(mark)
	return link{k.Seq + 1, h.Sum(nil)}
}

func (k link) head() Head {
	var short [10]byte
	copy(short[:], k.Chain)
	return Head{k.Seq, hex.EncodeToString(short[:])}
}

// seal fixes the order of consecutive entries. It vouches for no entry's own signature.
type seal struct {
	From  link   `json:"from"`
	Marks []byte `json:"marks"`

	signature signatureState
}

func (s seal) last() uint64 { return s.From.Seq + uint64(len(s.Marks)/markSize) }

func (s seal) mark(seq uint64) []byte { return s.Marks[(seq-s.From.Seq-1)*markSize:][:markSize] }

func (s seal) linkAt(seq uint64) link {
	k := s.From
	for k.Seq < seq {
		k = k.next(s.mark(k.Seq + 1))
	}
	return k
}

// openSeal gives a record that is no seal for its key a forged signature, and no marks.
func (l *Log) openSeal(record store.Record) seal {
	var s seal
	s.signature = l.signer.open(sealKind, record.Value, &s)
	if record.Key != sealKey(s.last()) || s.last() <= s.From.Seq {
		last, _ := strconv.ParseUint(strings.TrimPrefix(record.Key, sealPrefix), 10, 64) // zero will do
		return seal{From: link{Seq: last}}
	}
	return s
}

// checkpoint says where the log starts. The first seal comes with one at position zero.
type checkpoint struct {
	link
	// Time is that of the last entry removed.
	Time time.Time `json:"time,omitzero"`
	// Entries up to UnkeyedThrough may lack the key, which was first used at KeyedAt.
	UnkeyedThrough uint64    `json:"unkeyed_through,omitempty"`
	KeyedAt        time.Time `json:"keyed_at,omitzero"`
	// RotatedAt is when the key last took the place of another.
	RotatedAt time.Time `json:"rotated_at,omitzero"`
	// Fault is the first that retention found in what it removed.
	Fault *Fault `json:"fault,omitempty"`
}

// extent is the log's state at one moment.
type extent struct {
	guard store.Revision
	// first and last are zero if there are no entries.
	first, last store.LogEntry

	start          checkpoint
	startRevision  store.Revision // zero if there is no checkpoint
	startSignature signatureState
	// rotating means that the checkpoint still has an old key.
	rotating bool
}

func (l *Log) extent(ctx context.Context) (extent, error) {
	var x extent
	guard, err := l.store.Get(ctx, guardKey)
	if err != nil {
		return x, err
	}
	record, err := l.store.Get(ctx, checkpointKey)
	if err != nil {
		return x, err
	}
	x.guard, x.startRevision = guard.Revision, record.Revision
	x.startSignature = l.signer.open(checkpointKind, record.Value, &x.start)
	x.rotating = x.startSignature == verified && l.signer.retired(record.Value)
	for i, end := range []*store.LogEntry{&x.first, &x.last} {
		page, err := l.page(ctx, store.LogRange{Limit: 1, Reverse: i == 1})
		if err != nil {
			return x, err
		}
		if len(page) > 0 {
			*end = page[0]
		}
	}
	if !l.signer.trusts(x.startSignature) && x.first.Seq > 0 {
		// A made-up checkpoint must not put entries out of reach.
		x.start.Seq = min(x.start.Seq, x.first.Seq-1)
	}
	return x, nil
}

// newestSeal passes over made-up seals beyond the log's end, which would stop all sealing.
func (l *Log) newestSeal(ctx context.Context, x extent) (newest seal, found bool, err error) {
	for _, to := range []string{store.Prefix(sealPrefix).To, sealKey(x.last.Seq + 1)} {
		records, err := l.store.Scan(ctx, store.Range{From: sealPrefix, To: to, Limit: 1, Reverse: true})
		if err != nil || len(records) == 0 {
			return seal{}, false, err
		}
		if s := l.openSeal(records[0]); s.last() <= x.last.Seq || l.signer.trusts(s.signature) {
			return s, s.last() > x.start.Seq, nil
		}
	}
	return seal{}, false, nil
}

// Head returns the end of the chain: the last entry that was sealed.
func (l *Log) Head(ctx context.Context) (Head, error) {
	for {
		x, err := l.extent(ctx)
		if err != nil {
			return Head{}, err
		}
		newest, found, err := l.newestSeal(ctx, x)
		if err != nil || found {
			return newest.linkAt(newest.last()).head(), err
		}
		// Retention may have just taken the last seal.
		if guard, err := l.store.Get(ctx, guardKey); err != nil || guard.Revision == x.guard {
			return x.start.head(), err
		}
	}
}

// commit applies c unless the chain has changed since x.
func (l *Log) commit(ctx context.Context, x extent, c store.Commit) (applied bool, err error) {
	c.Checks = []store.Check{{Key: guardKey, Revision: x.guard}}
	c.Writes = append(c.Writes, store.Write{Key: guardKey, Value: []byte("true")})
	err = l.store.Commit(ctx, c)
	if _, lost := errors.AsType[*store.ConflictError](err); lost {
		return false, nil
	}
	return err == nil, err
}
