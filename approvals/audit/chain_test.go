package audit

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
)

func verdict(t *testing.T, l *Log, head *Head, want Status) Report {
	t.Helper()
	report := must(l.Verify(t.Context(), head))
	if report.Status != want {
		t.Fatalf("status %s, want %s:\n%s", report.Status, want, report)
	}
	return report
}

func (d *dump) renumber() {
	for i := range d.entries {
		d.entries[i].Seq = d.entries[0].Seq + uint64(i)
	}
}

func (d *dump) drop(prefix string) {
	d.records = slices.DeleteFunc(d.records, func(r store.Record) bool { return strings.HasPrefix(r.Key, prefix) })
}

func (d *dump) put(key string, value []byte) {
	d.drop(key)
	d.records = append(d.records, store.Record{Key: key, Value: value, Revision: 1})
	slices.SortFunc(d.records, func(a, b store.Record) int { return strings.Compare(a.Key, b.Key) })
}

func TestTamperingIsCaught(t *testing.T) {
	// Entries 1 to 10 are under one seal, and 11 and 12 under the next.
	source := past(t, storetest.Bolt(t), testKey, hourly(10))
	sealAll(t, source)
	write(t, source, Entry{Event: Resumed}, Entry{Event: Paused})
	sealAll(t, source)
	head, original := must(source.Head(t.Context())), export(t, source)
	keyless := logOn(storetest.Bolt(t), "")
	unsigned := must(keyless.encode(Entry{Time: hour(4), Event: Resumed}))
	atFour := source.openSeal(must(source.store.Get(t.Context(), sealKey(10)))).linkAt(4)

	tests := []struct {
		name   string
		tamper func(*dump)
		seq    uint64
		kind   FaultKind
	}{
		{"changed", func(d *dump) {
			d.entries[3].Value = bytes.Replace(d.entries[3].Value, []byte("lead"), []byte("dev"), 1)
		}, 4, Changed},
		{"garbled", func(d *dump) { d.entries[3].Value = []byte("?") }, 4, Changed},
		{"back-dated", func(d *dump) { d.entries[3].Time = hour(3) }, 4, Changed},
		{"replaced without the key", func(d *dump) { d.entries[3].Value = unsigned }, 4, Changed},
		{"first removed", func(d *dump) { d.entries = d.entries[1:] }, 1, Removed},
		{"removed and renumbered", func(d *dump) { d.entries = slices.Delete(d.entries, 3, 4); d.renumber() }, 4, Removed},
		{"swapped", func(d *dump) { d.entries[3].Value, d.entries[7].Value = d.entries[7].Value, d.entries[3].Value }, 4, Reordered},
		{"copied in", func(d *dump) { d.entries = slices.Insert(d.entries, 4, d.entries[3]); d.renumber() }, 5, Duplicated},
		{"copied to the end", func(d *dump) { d.entries = append(d.entries, d.entries[11]); d.renumber() }, 13, Duplicated},
		{"added without the key", func(d *dump) {
			d.entries = append(d.entries, store.LogEntry{Seq: 13, Time: d.entries[11].Time, Value: unsigned})
		}, 13, NotSigned},
		{"tail cut", func(d *dump) { d.entries = d.entries[:11] }, 12, Removed},
		{"tail cut with its seal", func(d *dump) { d.entries = d.entries[:10]; d.drop(sealKey(12)) }, 11, CutOff},
		{"seal removed", func(d *dump) { d.drop(sealKey(10)) }, 1, BadSeal},
		{"seal garbled", func(d *dump) { d.put(sealKey(12), []byte("?")) }, 11, BadSeal},
		{"checkpoint removed", func(d *dump) { d.drop(checkpointKey) }, 1, BadCheckpoint},
		{"swapped, and left to be sealed anew", func(d *dump) {
			d.entries[3].Value, d.entries[7].Value = d.entries[7].Value, d.entries[3].Value
			d.drop("audit/")
		}, 10, Rebuilt},
		{"retention faked", func(d *dump) {
			d.entries = d.entries[4:]
			d.put(checkpointKey, must(keyless.signer.sign(checkpointKind, checkpoint{link: atFour})))
		}, 5, NotSigned},
	}
	onBothStores(t, func(t *testing.T, open opener) {
		verdict(t, original.into(t, open(t), testKey), &head, Intact)
		for _, tt := range tests {
			t.Run(tt.name, func(t *testing.T) {
				d := original.clone()
				tt.tamper(d)
				l := d.into(t, open(t), testKey)
				for _, when := range []string{"before", "after"} {
					report := verdict(t, l, &head, Tampered)
					if f := report.Faults[0]; f.Seq != tt.seq || f.Kind != tt.kind {
						t.Fatalf("%s sealing:\n%s", when, report)
					}
					sealAll(t, l)
				}
				if tt.kind == CutOff {
					return // only a head shows it
				}
				write(t, l, Entry{Event: Resumed}, Entry{Event: Resumed})
				sealAll(t, l)
				trimAll(t, l, hour(12))
				if report := verdict(t, l, nil, Tampered); report.Trimmed < 9 {
					t.Errorf("retention stalled at %d", report.Trimmed)
				}
			})
		}
	})
}

func TestRetentionKeepsTheChain(t *testing.T) {
	onBothStores(t, func(t *testing.T, open opener) {
		l := past(t, open(t), testKey, hourly(1200))
		trimAll(t, l, hour(2000))
		if report := verdict(t, l, nil, Intact); report.Unsealed != 1200 {
			t.Fatalf("retention took unsealed entries: %+v", report)
		}
		sealAll(t, l)
		head := must(ParseHead("`" + strings.ToUpper(must(l.Head(t.Context())).String()) + "` "))
		trimAll(t, l, hour(701))
		if report := verdict(t, export(t, l).into(t, open(t), testKey), &head, Intact); report.Trimmed != 700 || report.Entries != 500 {
			t.Errorf("got %+v", report)
		}
		trimAll(t, l, hour(2000))
		if got := must(l.Head(t.Context())); got != head || len(export(t, l).records) != 2 {
			t.Errorf("head %s, want %s, and no seal left", got, head)
		}
		write(t, l, Entry{Event: Resumed})
		sealAll(t, l)
		verdict(t, l, &head, Intact)
	})
}

func TestATrimmedFaultIsReportedForOneMorePeriod(t *testing.T) {
	d := export(t, past(t, storetest.Bolt(t), testKey, hourly(3)))
	d.entries[1].Value = []byte("?")
	l := d.into(t, storetest.Bolt(t), testKey)
	sealAll(t, l)
	trimAll(t, l, hour(9))
	if f := verdict(t, l, nil, Tampered).Faults[0]; f.Seq != 2 || f.FoundAt.IsZero() {
		t.Errorf("got %+v", f)
	}
	trimAll(t, l, time.Now().Add(time.Hour))
	verdict(t, l, nil, Intact)
}

func TestKeys(t *testing.T) {
	onBothStores(t, func(t *testing.T, open opener) {
		b := open(t)
		says := func(r Report, want string) {
			t.Helper()
			if !strings.Contains(r.String(), want) {
				t.Errorf("want %q in:\n%s", want, r)
			}
		}
		keyless := past(t, b, "", hourly(5))
		sealAll(t, keyless)
		says(verdict(t, keyless, nil, Unproven), "NODBOT_AUDIT_KEY is not set")

		keyed := logOn(b, testKey)
		says(verdict(t, keyed, nil, WrongKey), "written with no key")
		write(t, keyed, Entry{Event: Resumed})
		sealAll(t, keyed)
		says(verdict(t, keyed, nil, Unproven), "The key was first used")

		write(t, keyed, Entry{Event: Resumed})
		sealAll(t, keyed)
		trimAll(t, keyed, time.Now().Add(time.Hour))
		verdict(t, keyed, nil, Intact)
		says(verdict(t, logOn(b, "another"), nil, WrongKey), "another key")
		says(verdict(t, logOn(b, ""), nil, Unproven), "no signature was checked")

		write(t, keyless, Entry{Event: Paused})
		sealAll(t, keyless)
		sealAll(t, logOn(b, testKey))
		says(verdict(t, keyed, nil, Tampered), "entry 8 or its seal was written without the key")
	})
}

func TestVerifyWhileReplicasWriteSealAndTrim(t *testing.T) {
	storetest.Each(t, func(t *testing.T, b store.Backend) {
		var replicas sync.WaitGroup
		for range 3 {
			replicas.Go(func() {
				l := logOn(b, testKey)
				for i := range 40 {
					write(t, l, Entry{Event: Paused}, Entry{Event: Resumed})
					sealAll(t, l)
					if i%5 == 4 {
						trimAll(t, l, b.Now())
					}
				}
			})
		}
		done := make(chan struct{})
		go func() { replicas.Wait(); close(done) }()
		reader := logOn(readOnly{b: b}, testKey)
		for running := true; running; {
			select {
			case <-done:
				running = false
			default:
			}
			head := must(reader.Head(t.Context()))
			if report := must(reader.Verify(t.Context(), &head)); report.Status != Intact {
				t.Error(report)
				break
			}
		}
		<-done
		if head := must(reader.Head(t.Context())); head.Seq != 240 {
			t.Errorf("sealed up to %d", head.Seq)
		}
	})
}
