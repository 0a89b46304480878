package audit

import (
	"bytes"
	"context"
	"maps"
	"time"

	"nodbot/store"
)

const (
	maxFaults    = 10
	sealsPerPage = 64
	// An entry signed this long before the last one trimmed is a copy of a trimmed one, not a clock's fault.
	staleAfter = 24 * time.Hour
)

// walker goes through entries and seals side by side, from the checkpoint on. Verify and Trim both judge by it.
type walker struct {
	extent
	log *Log
	ctx context.Context
	// trimBefore, if set, ends the walk at the first entry that is unsealed or not that old.
	trimBefore *time.Time

	at       link
	lastTime time.Time
	report   Report
	err      error
	// overtaken says that the checkpoint changed under the walk, which must start again.
	overtaken bool

	entries    []store.LogEntry
	seals      []store.Record
	sealsFrom  string // empty once the last page is read
	seal       *seal
	inSeal     bool
	heads      map[uint64]Head // of recent seals
	lastSaw    string
	seen       origins
	lastFault  uint64
	keyedEntry bool // one has been passed
	keyedSeal  bool
	otherFault bool // one that a wrong key does not explain
}

func (l *Log) newWalker(ctx context.Context, x extent) *walker {
	w := &walker{extent: x, log: l, ctx: ctx, at: x.start.link, sealsFrom: sealKey(x.start.Seq + 1), heads: map[uint64]Head{}, seen: origins{}}
	if !l.signer.trusts(x.startSignature) {
		w.start = checkpoint{link: x.start.link}
	}
	w.lastTime = w.start.Time
	if x.startRevision != 0 {
		if kind := w.judge(x.startSignature, false, BadCheckpoint); kind != "" {
			w.fault(Fault{Seq: x.start.Seq + 1, Kind: kind})
		}
	}
	if x.first.Seq > 0 && x.first.Seq <= x.start.Seq {
		w.fault(Fault{Seq: x.first.Seq, Kind: Duplicated})
	}
	return w
}

// judge returns what is wrong with a signature, if anything.
func (w *walker) judge(st signatureState, mayBeUnkeyed bool, ifForged FaultKind) FaultKind {
	switch {
	case st == forged:
		return ifForged
	case st == verified, !w.log.signer.keyed(), st == unkeyed && mayBeUnkeyed:
		return ""
	case st == unkeyed:
		return NotSigned
	}
	return OtherKey
}

// fault keeps the first of a run of faults, since one removal can displace all that follows.
func (w *walker) fault(f Fault) {
	keyFault := f.Kind == OtherKey || f.Kind == NotSigned
	isNew := w.lastFault == 0 || f.Seq < w.lastFault || f.Seq > w.lastFault+1 || !keyFault && !w.otherFault
	if isNew && len(w.report.Faults) < maxFaults {
		w.report.Faults = append(w.report.Faults, f)
	}
	w.lastFault, w.otherFault = f.Seq, w.otherFault || !keyFault
}

// step passes one position, or one gap, and reports whether it did.
func (w *walker) step() bool {
	w.loadSeal()
	e, present := w.peek()
	if w.err != nil || w.overtaken {
		return false
	}
	seq := w.at.Seq + 1
	switch {
	case w.seal == nil && (w.trimBefore != nil || !present || e.Seq > w.last.Seq):
		return false
	case w.seal != nil && w.seal.From.Seq < seq:
		return w.stepSealed(e, present && e.Seq == seq)
	case present && e.Seq == seq:
		if !w.pass(e, nil) {
			return false
		}
		if w.seal != nil {
			w.fault(Fault{Seq: seq, Kind: BadSeal})
		}
		w.report.Unsealed++
		w.at.Seq = seq
		return true
	}
	w.fault(Fault{Seq: seq, Kind: Removed})
	if w.at.Seq = e.Seq - 1; !present || w.seal != nil && w.seal.From.Seq < w.at.Seq {
		w.at.Seq = w.seal.From.Seq
	}
	return true
}

func (w *walker) stepSealed(e store.LogEntry, present bool) bool {
	seq := w.at.Seq + 1
	mark := w.seal.mark(seq)
	if !present {
		w.fault(Fault{Seq: seq, Kind: Removed})
	} else if !w.pass(e, mark) {
		return false
	}
	if !w.inSeal {
		from := w.seal.linkAt(w.at.Seq)
		if kind := w.judgeSeal(*w.seal); kind != "" {
			w.fault(Fault{Seq: seq, Kind: kind})
		} else if !bytes.Equal(from.Chain, w.at.Chain) {
			w.fault(Fault{Seq: seq, Kind: BadSeal})
		}
		if w.startRevision == 0 && !w.otherFault {
			w.fault(Fault{Seq: seq, Kind: BadCheckpoint})
		}
		w.at, w.inSeal, w.keyedSeal = from, true, w.keyedSeal || w.seal.signature == verified
	}
	w.at = w.at.next(mark)
	w.report.Head = w.at.head()
	if seq == w.seal.last() {
		if len(w.heads) >= batchSize {
			clear(w.heads)
		}
		w.heads[seq] = w.report.Head
	}
	return true
}

func (w *walker) judgeSeal(s seal) FaultKind {
	return w.judge(s.signature, s.last() <= w.start.UnkeyedThrough && !w.keyedSeal, BadSeal)
}

// pass checks the next entry, against its mark if it is sealed. It is false if Trim must keep the entry.
func (w *walker) pass(e store.LogEntry, mark []byte) bool {
	var signed struct {
		Time time.Time `json:"time"`
		origin
	}
	st := w.log.signer.open(entryKind, e.Value, &signed)
	trusted := w.log.signer.trusts(st)
	age := signed.Time
	if !trusted {
		// The store's times never go back, so a made-up one cannot hold up retention.
		if age = e.Time; len(w.entries) > 1 && w.entries[1].Time.Before(age) {
			age = w.entries[1].Time
		}
	}
	if w.trimBefore != nil && !age.Before(*w.trimBefore) {
		return false
	}
	w.entries = w.entries[1:]

	f := Fault{Seq: e.Seq, Kind: w.judge(st, e.Seq <= w.start.UnkeyedThrough && !w.keyedEntry, Changed)}
	switch actual := markOf(e); {
	case st == forged:
	case w.outlived(e):
		f.Kind = OtherKey
	case w.seen.repeats(signed.origin), trusted && signed.Time.Before(w.start.Time.Add(-staleAfter)):
		f.Kind = Duplicated
	case mark != nil && !bytes.Equal(mark[:sumSize], actual[:sumSize]):
		f.Kind, f.sealed = Changed, bytes.Clone(mark[:sumSize])
		if st == verified {
			f.Kind = Removed // a true entry stands in its place
		}
	case mark != nil && !bytes.Equal(mark, actual):
		f.Kind = Changed
	case mark != nil && st == verified && w.seal.signature == unkeyed:
		f.Kind = BadSeal // whoever could write this entry would have sealed with the key
	}
	if f.Kind != "" {
		w.fault(f)
	} else if trusted {
		w.lastTime = signed.Time
		w.checkSaw(signed.Saw)
	}
	w.report.Entries++
	w.keyedEntry = w.keyedEntry || st == verified
	if st == unkeyed {
		w.report.Unkeyed++
	}
	return true
}

// checkSaw requires a head that a writer once sealed to be in the chain still.
func (w *walker) checkSaw(saw string) {
	if saw == "" || saw == w.lastSaw {
		return
	}
	w.lastSaw = saw
	want, err := ParseHead(saw)
	if err != nil || want.Seq <= w.start.Seq || w.heads[want.Seq] == want {
		return
	}
	record, err := w.log.store.Get(w.ctx, sealKey(want.Seq))
	if w.fetched(err); w.start.Seq >= want.Seq {
		return
	}
	if s := w.log.openSeal(record); s.linkAt(s.last()).head() != want && !w.otherFault {
		w.fault(Fault{Seq: want.Seq, Kind: Rebuilt})
	}
}

// checkSawAhead hears the entries that Trim keeps, while the heads that they name can still be checked.
func (w *walker) checkSawAhead() {
	next, err := w.log.page(w.ctx, store.LogRange{After: w.at.Seq, Limit: firstPage})
	w.fetched(err)
	for _, e := range next {
		var from origin
		if w.log.signer.trusts(w.log.signer.open(entryKind, e.Value, &from)) {
			w.checkSaw(from.Saw)
		}
	}
}

func (w *walker) peek() (store.LogEntry, bool) {
	if len(w.entries) < 2 && w.err == nil {
		var err error
		w.entries, err = w.log.page(w.ctx, store.LogRange{After: w.at.Seq, Limit: fullPage})
		w.fetched(err)
	}
	if len(w.entries) == 0 {
		return store.LogEntry{}, false
	}
	return w.entries[0], true
}

// loadSeal finds the first seal that ends after the walk's position.
func (w *walker) loadSeal() {
	for w.seal == nil || w.seal.last() <= w.at.Seq {
		w.seal, w.inSeal = nil, false
		if len(w.seals) == 0 && w.sealsFrom != "" {
			var err error
			w.seals, err = w.log.store.Scan(w.ctx, store.Range{From: w.sealsFrom, To: store.Prefix(sealPrefix).To, Limit: sealsPerPage})
			w.fetched(err)
			if w.sealsFrom = ""; len(w.seals) == sealsPerPage {
				w.sealsFrom = w.seals[sealsPerPage-1].Key + " "
			}
		}
		if len(w.seals) == 0 {
			return
		}
		s := w.log.openSeal(w.seals[0])
		w.seals = w.seals[1:]
		if kind := w.judgeSeal(s); kind != "" && (len(s.Marks) == 0 || s.last() > w.last.Seq) {
			w.fault(Fault{Seq: w.at.Seq + 1, Kind: kind})
		} else {
			w.seal = &s
		}
	}
}

// fetched follows each read, to tell what retention has just removed from what is missing.
func (w *walker) fetched(err error) {
	var record store.Record
	if err == nil {
		record, err = w.log.store.Get(w.ctx, checkpointKey)
	}
	if err != nil {
		w.err = err
		return
	}
	if record.Revision == w.startRevision {
		return
	}
	var now checkpoint
	st := w.log.signer.open(checkpointKind, record.Value, &now)
	if st != w.startSignature || now.Seq > w.at.Seq || now.Seq < w.start.Seq || w.trimBefore != nil {
		w.overtaken = true
	}
	w.start.Seq, w.startRevision = now.Seq, record.Revision
}

// origins remembers, for each writer, which of its last million numbers were met: a bit each.
type origins map[string]*window

type window struct {
	newest uint64
	words  map[uint64]uint64
}

const windowWords = 1 << 14

func (o origins) repeats(from origin) bool {
	w := o[from.Writer]
	if w == nil {
		w = &window{words: map[uint64]uint64{}}
		o[from.Writer] = w
	}
	word, bit := from.N/64, uint64(1)<<(from.N%64)
	if word+windowWords <= w.newest {
		return true // no commit is overtaken by a million others
	}
	w.newest = max(w.newest, word)
	repeated := w.words[word]&bit != 0
	if w.words[word] |= bit; len(w.words) > 2*windowWords {
		maps.DeleteFunc(w.words, func(word, _ uint64) bool { return word+windowWords <= w.newest })
	}
	return repeated
}
