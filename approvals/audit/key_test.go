package audit

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
)

func TestAChangeOfKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, ctx := storetest.Bolt(t), t.Context()
		old, stranger, next := logOn(b, "old"), logOn(b, "next"), NewLog(store.New(b), []byte("next"), nil, "old")
		work := func(l *Log) {
			time.Sleep(time.Minute)
			write(t, l, Entry{Event: Requested})
			sealAll(t, l)
		}
		want := func(when string, l *Log, status Status) {
			t.Helper()
			if report := must(l.Verify(ctx, nil)); report.Status != status {
				t.Fatalf("%s: %s, want %s", when, report, status)
			}
		}
		refused := func(l *Log) {
			t.Helper()
			if err := l.UseKey(ctx); !errors.Is(err, ErrOtherKey) {
				t.Fatalf("a replica with another key got %v", err)
			}
		}
		work(old)
		refused(stranger)
		check(old.UseKey(ctx))
		want("before the new key is used", next, Unproven)

		check(next.UseKey(ctx))
		refused(old)
		work(next)
		work(old)
		trimAll(t, old, time.Now())
		work(next)
		want("with a replica that lagged", next, Intact)
		want("without the old key", stranger, Tampered)

		time.Sleep(2 * rotationTime)
		trimAll(t, next, time.Now())
		work(next)
		want("once the old entries are gone", stranger, Intact)
		write(t, old, Entry{Event: Requested})
		work(next)
		want("after a late use of the old key", next, Tampered)
	})
}
