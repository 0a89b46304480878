package gateway_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"nodbot/approvals/calls"
	"nodbot/store"
	"nodbot/store/storetest"
)

func keepsConnections() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
}

// commits gives a pass-through's two commits for one call: the first for its request, the second for its result.
type commits func() func(step int, record any) store.Commit

func oneRecord() func(int, any) store.Commit {
	id := rand.Text()
	return func(_ int, record any) store.Commit {
		value, _ := json.Marshal(record)
		return store.Commit{Writes: []store.Write{{Key: id, Value: value}}, Log: [][]byte{value}}
	}
}

// recorder keeps the last two commits.
type recorder struct {
	store.Backend
	last [2]store.Commit
}

func (r *recorder) Commit(ctx context.Context, c store.Commit) error {
	r.last = [2]store.Commit{r.last[1], c}
	return r.Backend.Commit(ctx, c)
}

// sameWrites repeats what the gate writes for a call, under new ids and times. That leaves out all of its other work.
func sameWrites(b *testing.B) commits {
	tm, gates := newTeam(b, usualRules), &recorder{Backend: storetest.Bolt(b)}
	tm.open = func() store.Backend { return gates }
	once := &load{address: tm.start(0).URL, client: keepsConnections()}
	must(b, errors.Join(once.call(), once.call()))
	model, times := gates.last, regexp.MustCompile(`\d{19}`)
	for _, c := range model {
		id := strings.Split(c.Writes[0].Key, "/")[1]
		for i, w := range c.Writes {
			c.Writes[i].Key = times.ReplaceAllString(strings.ReplaceAll(w.Key, id, "ID"), "TIME")
		}
	}
	return func() func(int, any) store.Commit {
		id, now := calls.NextID(time.Now()), store.SortableTime(time.Now())
		return func(step int, _ any) store.Commit {
			writes := slices.Clone(model[step].Writes)
			for i, w := range writes {
				writes[i].Key = strings.Replace(strings.Replace(w.Key, "TIME", now, 1), "ID", id, 1)
			}
			return store.Commit{Writes: writes, Log: model[step].Log}
		}
	}
}

// passThrough is bare mcp-go with one group commit before each call and one after.
func passThrough(b *testing.B, upstream string, begin commits) (address string) {
	tools, err := client.NewStreamableHttpClient(upstream, transport.WithHTTPBasicClient(keepsConnections()))
	must(b, err)
	must(b, tools.Start(b.Context()))
	b.Cleanup(func() { _ = tools.Close() })
	must(b, second(tools.Initialize(b.Context(), mcp.InitializeRequest{})))

	backend := storetest.Bolt(b)
	front := server.NewMCPServer("floor", "1")
	front.AddTool(mcp.NewTool("db_read"), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		commit := begin()
		if err := backend.Commit(ctx, commit(0, r.Params)); err != nil {
			return nil, err
		}
		result, err := tools.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "read", Arguments: r.Params.Arguments}})
		if err != nil {
			return nil, err
		}
		return result, backend.Commit(ctx, commit(1, result))
	})
	listener := httptest.NewServer(server.NewStreamableHTTPServer(front, server.WithStateLess(true)))
	b.Cleanup(listener.Close)
	return listener.URL
}

// load is one side's figures.
type load struct {
	address   string
	client    *http.Client
	mu        sync.Mutex
	latencies []time.Duration
	spent     time.Duration
	cpu       time.Duration
	written   float64
}

// usage is the CPU time of this process, and the bytes that it has written where Linux tells.
func usage() (cpu time.Duration, written float64) {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only for a wrong argument
	counts, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscanf(string(counts), "rchar: %f\nwchar: %f", new(float64), &written)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), written
}

func (l *load) round(b *testing.B, callers int) {
	const callsEach = 20
	cpuBefore, writtenBefore := usage()
	began := time.Now()
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range callsEach {
				if err := l.call(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	l.spent += time.Since(began)
	cpu, written := usage()
	l.cpu, l.written = l.cpu+cpu-cpuBefore, l.written+written-writtenBefore
}

func (l *load) call() error {
	request, _ := http.NewRequest(http.MethodPost, l.address+"/mcp", strings.NewReader(rpc("tools/call", `{"name":"db_read","arguments":{"n":1}}`)))
	request.Header = http.Header{"Authorization": {"Bearer " + ciToken}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	began := time.Now()
	response, err := l.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); !strings.Contains(string(answer), `{\"n\":1}`) {
		return fmt.Errorf("the call was answered with %s", answer)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latencies = append(l.latencies, time.Since(began))
	return nil
}

func (l *load) median() float64 {
	slices.Sort(l.latencies)
	return float64(l.latencies[len(l.latencies)/2].Microseconds())
}

func (l *load) rate() float64 { return float64(len(l.latencies)) / l.spent.Seconds() }

// BenchmarkAutoCall has the gateway and the floor take turns, so that both meet the same machine.
func BenchmarkAutoCall(b *testing.B) {
	for _, callers := range []int{1, 16} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			r := newTeam(b, usualRules).start(0)
			ours := &load{address: r.URL}
			bare := &load{address: passThrough(b, r.server.URL, oneRecord)}
			writesOnly := &load{address: passThrough(b, r.server.URL, sameWrites(b))}
			sides := []*load{ours, bare, writesOnly}
			for _, side := range sides {
				side.client = keepsConnections()
				must(b, side.call())
			}
			for b.Loop() {
				for _, side := range sides {
					side.round(b, callers)
				}
			}
			b.ReportMetric(writesOnly.median()/bare.median(), "writes-latency")
			b.ReportMetric(writesOnly.rate()/bare.rate(), "writes-throughput")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.median(), "median-µs")
			b.ReportMetric(bare.median(), "floor-median-µs")
			b.ReportMetric(ours.median()/bare.median(), "latency-ratio")
			b.ReportMetric(ours.rate(), "calls/s")
			b.ReportMetric(ours.rate()/bare.rate(), "throughput-ratio")
			for prefix, l := range map[string]*load{"": ours, "floor-": bare} {
				b.ReportMetric(float64(l.cpu.Microseconds())/float64(len(l.latencies)), prefix+"cpu-µs")
				b.ReportMetric(l.written/1000/float64(len(l.latencies)), prefix+"written-kB")
			}
		})
	}
}
