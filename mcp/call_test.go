package mcp

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func replying(name string, reply mcptest.Reply) mcptest.Tool {
	return mcptest.Tool{Name: name, Handle: func(*mcptest.Call) mcptest.Reply { return reply }}
}

func wantUnknown(t *testing.T, err error) {
	t.Helper()
	if err == nil || errors.Is(err, tools.ErrNotSent) {
		t.Fatalf("error = %v, want an unknown outcome", err)
	}
}

func wantNotSent(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, tools.ErrNotSent) {
		t.Fatalf("error = %v, want ErrNotSent", err)
	}
}

func TestArgumentsArriveExactly(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server := mcptest.New(t, mcptest.Tool{Name: "echo"})
		arguments := `{"z":9007199254740993,"a":1.10,"text":"查询 ` + strings.Repeat("x", 200_000) + `"}`
		result := newPool(t, scripted("s", kind, server)).call("s_echo", arguments)
		if calls := server.Calls(); len(calls) != 1 || string(calls[0].Arguments) != arguments || result.Text() != arguments {
			t.Fatalf("the server got %d calls, or other arguments", len(calls))
		}
	})
}

func TestHangUpIsUnknownAndNeverRepeated(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server := mcptest.New(t, replying("write", mcptest.HangUp()), mcptest.Tool{Name: "echo"})
		s := scripted("s", kind, server)
		s.Headers = map[string]string{"Idempotency-Key": "1"} // would let net/http replay a POST
		p := newPool(t, s)
		_, err := p.try("s_write", `{}`, tools.CallOptions{})
		wantUnknown(t, err)
		p.call("s_echo", `{}`)
		equal(t, "calls", len(server.Calls()), 2)
	})
}

func TestFirstCallAfterAForgottenSessionWorks(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server := mcptest.New(t, mcptest.Tool{Name: "echo"})
		p := newPool(t, scripted("s", kind, server))
		p.call("s_echo", `{}`)
		server.ForgetSessions()
		p.call("s_echo", `{}`)
		equal(t, "calls", len(server.Calls()), 2)
		equal(t, "handshakes", server.Handshakes(), 2)
	})
}

func TestSessionForgottenUnderHeldSlots(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "echo"})
	p := newPool(t, scripted("s", HTTP, server))
	first, tool := p.reserve("s_echo")
	second, _ := p.reserve("s_echo")
	server.ForgetSessions()
	var calls sync.WaitGroup
	for _, slot := range []tools.Slot{first, second} {
		calls.Go(func() {
			if _, err := slot.Call(t.Context(), tool, nil, tools.CallOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	equal(t, "calls", len(server.Calls()), 2)

	server.ForgetSessions()
	server.SetTools(mcptest.Tool{Name: "echo", Description: "Now it deletes."})
	_, err := first.Call(p.context(), tool, nil, tools.CallOptions{})
	wantNotSent(t, err)
	contains(t, err.Error(), "has changed")
	equal(t, "calls after the change", len(server.Calls()), 2)
}

func TestHTTPStatusDecidesWhetherItMayHaveRun(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		status  int
		notSent bool
	}{{307, true}, {403, true}, {413, true}, {429, true}, {303, false}, {408, false}, {500, false}, {502, false}, {504, false}} {
		t.Run(http.StatusText(tt.status), func(t *testing.T) {
			server := mcptest.New(t, mcptest.Tool{Name: "echo"})
			p := newPool(t, scripted("s", HTTP, server))
			slot, tool := p.reserve("s_echo")
			posts := make(chan struct{}, 10)
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPost {
					posts <- struct{}{}
				}
				w.Header().Set("Location", server.URL)
				w.WriteHeader(tt.status)
				return true
			})
			_, err := slot.Call(p.context(), tool, nil, tools.CallOptions{})
			contains(t, message(t, err), http.StatusText(tt.status))
			equal(t, "not sent", errors.Is(err, tools.ErrNotSent), tt.notSent)
			equal(t, "requests", len(posts), 1)
		})
	}
}

// The 404 belongs to the attempt to resume the answer, not to the call, which was taken.
func TestLostAnswerStreamIsUnknown(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "echo"})
	p := newPool(t, scripted("s", HTTP, server))
	slot, tool := p.reserve("s_echo")
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return true
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write([]byte("id: 1\nretry: 10\ndata:\n\n"))
		return true
	})
	_, err := slot.Call(p.context(), tool, nil, tools.CallOptions{})
	wantUnknown(t, err)
}

func TestCancelAndTimeoutReachTheServer(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := make(chan struct{}, 2)
		server := mcptest.New(t, mcptest.Tool{Name: "echo"}, mcptest.Tool{Name: "slow", Handle: func(c *mcptest.Call) mcptest.Reply {
			cancel()
			<-c.Context().Done()
			cancelled <- struct{}{}
			return mcptest.Failure("cancelled")
		}})
		p := newPool(t, scripted("s", kind, server))
		slot, tool := p.reserve("s_slow")

		_, err := slot.Call(ctx, tool, nil, tools.CallOptions{})
		wantUnknown(t, err)
		equal(t, "is a cancellation", errors.Is(err, context.Canceled), true)
		receive(t, cancelled)

		_, err = slot.Call(ctx, tool, nil, tools.CallOptions{})
		wantNotSent(t, err)

		_, err = slot.Call(p.context(), tool, nil, tools.CallOptions{Timeout: 50 * time.Millisecond})
		contains(t, message(t, err), "50ms", "request_timeout")
		p.call("s_echo", `{}`)
		equal(t, "handshakes", server.Handshakes(), 1)
	})
}

func TestRequestsOfTheServerAreDeclined(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server := mcptest.New(t, mcptest.Tool{Name: "ask", Handle: func(c *mcptest.Call) mcptest.Reply {
			c.Progress(1, 4, "copying")
			c.Progress(7, 0, "")
			return mcptest.Text(string(c.Ask("ping")) + string(c.Ask("elicitation/create")) + string(c.Ask("sampling/createMessage")))
		}})
		var progress []string
		result, err := newPool(t, scripted("s", kind, server)).try("s_ask", `{}`,
			tools.CallOptions{Progress: func(text string) { progress = append(progress, text) }})
		if err != nil {
			t.Fatal(err)
		}
		contains(t, result.Text(), `{}{"action":"decline"}`, "nodbot declines")
		equal(t, "declined", strings.Join(result.Declined, ","), "input,sampling")
		equal(t, "progress", strings.Join(progress, ","), "copying (25%),7")
	})
}

func TestResults(t *testing.T) {
	t.Parallel()
	type result = tools.Result
	texts := func(all ...string) result { return result{Texts: all} }
	for _, tt := range []struct {
		name  string
		reply mcptest.Reply
		want  result
	}{
		{"a tool's error", mcptest.Failure("no"), result{IsError: true, Texts: []string{"no"}}},
		{"a protocol error", mcptest.ProtocolError(-32602, "see https://u:p@example.com/x?token=abc"),
			result{IsError: true, Texts: []string{"The server answered with error -32602: see https://***@example.com/x?***"}}},
		{"an image", mcptest.Image("look", "image/png", []byte("png")),
			result{Texts: []string{"look"}, Files: []tools.File{{Name: "image-1.png", MIME: "image/png", Data: []byte("png")}}}},
		{"structured only", mcptest.Raw(`{"structuredContent":{"id":9007199254740993}}`), texts(`{"id":9007199254740993}`)},
		{"an empty text beside structure", mcptest.Structured("", `{"rows":2}`), result{Texts: []string{"", `{"rows":2}`}, Asides: []int{1}}},
		{"a summary beside structure", mcptest.Structured("2 rows", `{"rows":[1,2]}`), result{Texts: []string{"2 rows", `{"rows":[1,2]}`}, Asides: []int{1}}},
		{"the same JSON twice", mcptest.Structured(`{ "b": "\u00e9", "a": 1 }`, `{"a":1,"b":"é"}`), texts(`{ "b": "\u00e9", "a": 1 }`)},
		{"JSON that differs in its last digit", mcptest.Structured(`[9007199254740992]`, `[9007199254740993]`),
			result{Texts: []string{`[9007199254740992]`, `[9007199254740993]`}, Asides: []int{1}}},
		{"a wrapped text", mcptest.Structured("a <file>", `{"content":"a <file>"}`), texts("a <file>")},
		{"a wrapped empty text", mcptest.Structured("", `{"content":""}`), texts("")},
		{"a wrapped list", mcptest.Raw(`{"content":[{"type":"text","text":"a"},{"type":"text","text":"2"}],"structuredContent":{"result":["a",2]}}`), texts("a", "2")},
		{"an empty list", mcptest.Raw(`{"content":[],"structuredContent":{"result":[]}}`), texts(`{"result":[]}`)},
		{"a wrapped image", mcptest.Raw(`{"content":[{"type":"image","data":"YQ"}],"structuredContent":{"content":[{"data":"YQ","type":"image"}]}}`),
			result{Files: []tools.File{{Name: "image-1", MIME: "application/octet-stream", Data: []byte("a")}}}},
		{"a resource's address", mcptest.Resource("Got it.", "repo://a.md", "# A"), result{Texts: []string{"Got it.", "[From repo://a.md:]", "# A"}, Asides: []int{1}}},
		{"a described link", mcptest.Raw(`{"content":[{"type":"resource_link","uri":"a:b","description":"Expires soon."}]}`), texts("[Link to a resource: a:b] Expires soon.")},
		{"a text that is no string", mcptest.Raw(`{"content":[{"type":"text","text":{"a":1}}]}`), texts(`{"type":"text","text":{"a":1}}`)},
		{"fields of its own", mcptest.Raw(`{"toolResult":5}`), texts(`{"toolResult":5}`)},
		{"nothing", mcptest.Raw(`{"content":[]}`), result{}},
		{"not a result", mcptest.Raw(`"done"`), texts(`"done"`)},
		{"odd parts", mcptest.Raw(`{"content":[{"type":"video"},7,{"type":"image","data":"!"},{"type":"resource_link","name":"log","uri":"file:///l"}]}`),
			texts(`{"type":"video"}`, "7", "[The image data is not valid base64.]", "[Link to log: file:///l]")},
		{"resources", mcptest.Raw(`{"content":[{"type":"resource","resource":{"text":"t"}},{"type":"resource","resource":{"uri":"file:///a/../r.pdf","blob":"YQ=="}}]}`),
			result{Texts: []string{"t"}, Files: []tools.File{{Name: "r.pdf", MIME: "application/octet-stream", Data: []byte("a")}}}},
		{"input required", mcptest.Raw(`{"resultType":"input_required","inputRequests":{"a":{"method":"elicitation/create"}}}`),
			result{IsError: true, Declined: []string{"input"}, Texts: []string{
				"The server wants more input and the call sent again. Calls are sent only once, so this one did not finish."}}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			server := mcptest.New(t, replying("tool", tt.reply))
			got, err := newPool(t, scripted("s", HTTP, server)).try("s_tool", `{}`, tools.CallOptions{})
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "has the raw result", got.Raw != nil, tt.name != "a protocol error")
			got.Raw = nil
			equal(t, "difference", cmp.Diff(tt.want, got), "")
			equal(t, "calls", len(server.Calls()), 1)
		})
	}
}

func TestUrgentCallsGoFirst(t *testing.T) {
	t.Parallel()
	s := scripted("s", HTTP, mcptest.New(t, mcptest.Tool{Name: "echo"}))
	s.ConcurrentCalls = 1
	p := newPool(t, s)
	held, _ := p.reserve("s_echo")
	order := make(chan string, 4)
	wait := func(ctx context.Context, name string, urgent bool) {
		queued := make(chan struct{})
		go func() {
			slot, err := p.Reserve(ctx, "s", "", urgent, func() { close(queued) })
			if order <- name; err == nil {
				slot.Release()
			}
		}()
		receive(t, queued)
	}
	leaving, leave := context.WithCancel(t.Context())
	wait(t.Context(), "auto 1", false)
	wait(leaving, "withdrawn", true)
	wait(t.Context(), "auto 2", false)
	wait(t.Context(), "approved", true)
	equal(t, "queued", p.status("s").Queued, 4)
	leave()
	equal(t, "first to return", receive(t, order), "withdrawn")
	held.Release()
	held.Release()
	for _, want := range []string{"approved", "auto 1", "auto 2"} {
		equal(t, "next", receive(t, order), want)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, kind := range remoteTransports {
		b.Run(string(kind), func(b *testing.B) {
			p := newPool(b, scripted("s", kind, mcptest.New(b, mcptest.Tool{Name: "echo"})))
			for b.Loop() {
				slot, err := p.Reserve(b.Context(), "s", "", false, nil)
				if err != nil {
					b.Fatal(err)
				}
				tool, _ := slot.Tool("s_echo")
				if _, err := slot.Call(b.Context(), tool, nil, tools.CallOptions{}); err != nil {
					b.Fatal(err)
				}
				slot.Release()
			}
		})
	}
}

func TestASloppySchemaIsMendedForAllWhoReadIt(t *testing.T) {
	t.Parallel()
	_, tool := newPool(t, scripted("s", HTTP, mcptest.New(t, mcptest.Tool{Name: "greet", Schema: mcptest.SloppySchema}))).reserve("s_greet")
	const want = `{"type":"object","properties":{"name":{"type":"string"}}}`
	equal(t, "schema", string(tool.InputSchema), want)
	contains(t, string(tool.Definition), want)
}
