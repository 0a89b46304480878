package redisstore_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"nodbot/store"
	"nodbot/store/storetest"
)

// BenchmarkAgainstRedisBenchmark compares 64 writers with 64 connections of
// redis-benchmark that send the same script the same commit. The target is a ratio of 0.5.
func BenchmarkAgainstRedisBenchmark(b *testing.B) {
	const writers, each = 64, 300
	server, value := storetest.StartRedis(b), []byte(strings.Repeat("v", 300))
	backend := open(b, server.URL()+patient)
	commit := func(key string) store.Commit {
		return store.Commit{Checks: []store.Check{{Key: key}}, Writes: []store.Write{{Key: key, Value: value}}, Log: [][]byte{value}}
	}
	var ours, theirs time.Duration
	rounds := 0
	for b.Loop() {
		rounds++
		start := time.Now()
		var group errgroup.Group
		for range writers {
			group.Go(func() (err error) {
				for i := 0; i < each && err == nil; i++ {
					err = backend.Commit(b.Context(), commit(fmt.Sprintf("call/%024d", rand.Uint64())))
				}
				return err
			})
		}
		must(b, group.Wait())
		ours += time.Since(start)

		const unique = "__rand_int____rand_int__"
		host, port, _ := strings.Cut(server.Addr(), ":")
		args := []string{"-h", host, "-p", port, "-c", fmt.Sprint(writers), "-n", fmt.Sprint(writers * each), "-r", "2000000000"}
		for _, arg := range backend.Command(commit("call/"+unique), unique) {
			switch v := arg.(type) {
			case []byte:
				arg = string(v)
			case bool:
				arg = map[bool]int{true: 1}[v]
			}
			args = append(args, fmt.Sprint(arg))
		}
		output, err := exec.Command("redis-benchmark", args...).Output()
		must(b, err)
		seconds, err := strconv.ParseFloat(string(regexp.MustCompile(`completed in ([\d.]+) seconds`).FindSubmatch(output)[1]), 64)
		must(b, err)
		theirs += time.Duration(seconds * float64(time.Second))
	}
	commits := rounds * writers * each
	if last, err := backend.ReadLog(b.Context(), store.LogRange{Limit: 1, Reverse: true}); err != nil || last[0].Seq < uint64(2*commits)*99/100 {
		b.Fatalf("not every commit was applied: %v", err)
	}
	b.ReportMetric(float64(commits)/ours.Seconds(), "commits/s")
	b.ReportMetric(float64(commits)/theirs.Seconds(), "redis-benchmark/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "ratio")
}
