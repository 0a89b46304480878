package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/mcp/gateway/bridge"
)

// stdio starts a bridge, and returns its standard output and input.
func stdio(t *testing.T, address, token string) (io.Reader, io.WriteCloser) {
	b, err := bridge.New(address, token, quiet)
	must(t, err)
	stdin, toBridge := io.Pipe()
	fromBridge, stdout := io.Pipe()
	ended := make(chan error)
	go func() { ended <- b.Serve(context.Background(), stdin, stdout) }()
	t.Cleanup(func() {
		toBridge.Close()
		fromBridge.Close()
		must(t, receive(t, ended))
	})
	return fromBridge, toBridge
}

func bridged(t *testing.T, address, revision string) library {
	out, in := stdio(t, address, ciToken)
	return connect(t, transport.NewIO(out, in, io.NopCloser(strings.NewReader(""))), revision)
}

// serveAt puts the replica on an address, until crash closes all its connections.
func (r *replica) serveAt(address string) (actual string, crash func()) {
	listener, err := net.Listen("tcp", address)
	must(r.t, err)
	server := &http.Server{Handler: r.handler}
	go func() { _ = server.Serve(listener) }()
	crash = func() { _ = server.Close() }
	r.t.Cleanup(crash)
	return listener.Addr().String(), crash
}

var bothEras = []string{mcp.LATEST_LEGACY_PROTOCOL_VERSION, mcp.LATEST_PROTOCOL_VERSION}

func TestBridgeHoldsManyWaitingCalls(t *testing.T) {
	t.Parallel()
	for _, revision := range bothEras {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			r := newTeam(t, usualRules).start(0)
			c := bridged(t, r.URL+"/mcp/", revision)
			answers, cards := map[string]chan string{}, []calls.Call{}
			for n := range approvals.MaxClientWaiting {
				answer := make(chan string, 1)
				answers[fmt.Sprintf(`{"n":%d}`, n)] = answer
				go func() { answer <- c.call(t.Context(), "db_write", n) }()
			}
			for range answers {
				cards = append(cards, r.card())
			}
			equal(t, c.call(t.Context(), "db_read", 1), `{"n":1}`)
			for _, card := range cards {
				r.approve(card.ID)
				equal(t, receive(t, answers[card.Args.JSON()]), card.Args.JSON())
			}
		})
	}
}

func TestBridgeOutlivesARestart(t *testing.T) {
	t.Parallel()
	for _, revision := range bothEras {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, usualRules)
			address, crash := tm.start(0).serveAt("127.0.0.1:0")
			c := bridged(t, "http://"+address, revision)
			tm.server.Block("read")
			waiting, running := make(chan string), make(chan string)
			go func() { waiting <- c.call(t.Context(), "db_write", 1) }()
			go func() { running <- c.call(t.Context(), "db_read", 1) }()
			card := tm.card()
			tm.server.AwaitCalls(1)

			crash()
			holds(t, receive(t, waiting), "make the very same call again to join it")
			holds(t, receive(t, running), "check whether it took effect")
			go func() { waiting <- c.call(t.Context(), "db_write", 1) }()
			next := tm.start(0)
			next.serveAt(address)
			next.approve(card.ID)
			equal(t, receive(t, waiting), `{"n":1}`)
			receive(t, c.changes)
			tm.expect(0, 2)
		})
	}
}

func TestBridgeAnswersEveryRequest(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	huge := strings.Repeat("x", 5<<20)
	for _, tt := range []struct{ name, token, line, want string }{
		{"a BOM and CRLF", ciToken, "\ufeff" + rpc("ping", "{}") + "\r\n\r\n", `"id":1,"result":{}`},
		{"junk", ciToken, "hello\n", "-32700"},
		{"a wrong token", "wrong", rpc("initialize", "{}") + "\n", `"id":1,"error":{"code":-32603,"message":"` + r.URL + ` answered 401`},
		{"a batch with a wrong token", "wrong", `[{"jsonrpc":"2.0","method":"x"},` + rpc("ping", "{}") + "]\n", `[{"jsonrpc":"2.0","id":1,"error"`},
		{"oversize, with its id first", ciToken, `{"jsonrpc":"2.0","id":7,"params":{"a":"` + huge + `"}}` + "\n", `"id":7,"error"`},
		{"oversize, with its id last", ciToken, `{"params":{"id":1,"a":"` + huge + `"},"jsonrpc":"2.0","id":"z"}` + "\n", `"id":"z","error"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out, in := stdio(t, r.URL, tt.token)
			go func() { _, _ = io.WriteString(in, tt.line) }()
			line, err := bufio.NewReader(out).ReadString('\n')
			must(t, err)
			holds(t, line, tt.want)
		})
	}
}
