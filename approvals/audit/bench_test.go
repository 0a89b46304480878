package audit

import (
	"io"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"nodbot/store/storetest"
)

// BenchmarkMemory reports the memory that an export and a check need, of 10,000 entries and of 1,000,000.
func BenchmarkMemory(b *testing.B) {
	for size, n := range map[string]int{"10k": 10_000, "1M": 1_000_000} {
		b.Run(size, func(b *testing.B) {
			l := past(b, storetest.Bolt(b), testKey, hourly(n))
			sealAll(b, l)
			for b.Loop() {
				b.ReportMetric(peakHeap(func() { check(Write(io.Discard, JSONLines, l.Read(b.Context(), Filter{}), time.UTC)) }), "export-MB")
				b.ReportMetric(peakHeap(func() {
					if report := must(l.Verify(b.Context(), nil)); !report.OK() {
						b.Error(report)
					}
				}), "verify-MB")
			}
		})
	}
}

// peakHeap is the most memory, in MB, that a collection found alive while fn ran, beyond what was alive before.
func peakHeap(fn func()) float64 {
	live := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	before, peak, done := live(), int64(0), make(chan struct{})
	go func() { fn(); close(done) }()
	for probe := time.Tick(time.Millisecond); ; {
		select {
		case <-probe:
			peak = max(peak, live()-before)
		case <-done:
			return float64(peak) / 1e6
		}
	}
}
