package gateway_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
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

	"nodbot/store"
	"nodbot/store/storetest"
)

func keepsConnections() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
}

// floor is a bare mcp-go pass-through that makes one group commit before each call and one after.
func floor(b *testing.B, upstream string) (address string) {
	tools, err := client.NewStreamableHttpClient(upstream, transport.WithHTTPBasicClient(keepsConnections()))
	must(b, err)
	must(b, tools.Start(b.Context()))
	b.Cleanup(func() { _ = tools.Close() })
	must(b, second(tools.Initialize(b.Context(), mcp.InitializeRequest{})))

	backend := storetest.Bolt(b)
	commit := func(ctx context.Context, id string, record any) error {
		value, _ := json.Marshal(record)
		return backend.Commit(ctx, store.Commit{Writes: []store.Write{{Key: id, Value: value}}, Log: [][]byte{value}})
	}
	passThrough := server.NewMCPServer("floor", "1")
	passThrough.AddTool(mcp.NewTool("db_read"), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		id := rand.Text()
		if err := commit(ctx, id, r.Params); err != nil {
			return nil, err
		}
		result, err := tools.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "read", Arguments: r.Params.Arguments}})
		if err != nil {
			return nil, err
		}
		return result, commit(ctx, id, result)
	})
	listener := httptest.NewServer(server.NewStreamableHTTPServer(passThrough, server.WithStateLess(true)))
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
			ours, bare := &load{address: r.URL, client: keepsConnections()}, &load{address: floor(b, r.server.URL), client: keepsConnections()}
			must(b, ours.call())
			must(b, bare.call())
			for b.Loop() {
				ours.round(b, callers)
				bare.round(b, callers)
			}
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
