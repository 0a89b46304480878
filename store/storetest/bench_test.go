package storetest

import (
	"testing"
	"time"

	"nodbot/store"
)

// BenchmarkLongLog compares reads from a million entries with the same reads
// from ten thousand, at a thousand a day. The target is a ratio of at most 2.
func BenchmarkLongLog(b *testing.B) {
	const day = 24 * time.Hour
	end, value := time.Now(), make([]byte, 100)
	for name, open := range map[string]func(testing.TB) store.Backend{"bolt": Bolt, "redis": Redis} {
		b.Run(name, func(b *testing.B) {
			var logs [2]store.Backend
			for i, size := range []int{10_000, 1_000_000} {
				logs[i] = open(b)
				must(b, logs[i].Restore(b.Context(), func(yield func(store.Item, error) bool) {
					for seq := 1; seq <= size; seq++ {
						at := end.Add(-time.Duration(size-seq) * (day / 1000))
						if !yield(store.Item{Entry: &store.LogEntry{Seq: uint64(seq), Time: at, Value: value}}, nil) {
							return
						}
					}
				}))
			}
			var took [2][2]time.Duration
			for b.Loop() {
				for read, r := range []store.LogRange{{Limit: 20, Reverse: true}, {Since: end.Add(-day)}} {
					for size, log := range logs {
						start := time.Now()
						_, err := log.ReadLog(b.Context(), r)
						must(b, err)
						took[read][size] += time.Since(start)
					}
				}
			}
			b.ReportMetric(took[0][1].Seconds()/took[0][0].Seconds(), "last-20-ratio")
			b.ReportMetric(took[1][1].Seconds()/took[1][0].Seconds(), "one-day-ratio")
		})
	}
}
