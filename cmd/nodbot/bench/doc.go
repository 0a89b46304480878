// Package bench measures the release build of nodbot from outside, on both stores.
//
// Invariants:
//   - Each figure is printed beside a baseline from the same run, and its target.
//   - A missed target is reported. Only lost, repeated or leaking work fails a benchmark.
//   - All load goes to loopback. Processes are read from /proc, so it needs Linux.
package bench
