package wire

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

func FuzzEventStream(f *testing.F) {
	f.Add(": hi\r\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":1,\"result\":{}}\r\n\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":\"a\",\"method\":\"ping\"}\n\ndata: junk\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		var junk bytes.Buffer
		s := newStream(&events{lines: newLines(strings.NewReader(stream))}, Observer{Output: &junk})
		s.SetNotificationHandler(func(mcpgo.JSONRPCNotification) {})
		s.SetRequestHandler(func(context.Context, transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
			return nil, context.Canceled
		})
		answer := make(chan *transport.JSONRPCResponse, 1) // a second answer would block
		s.waiting[mcpgo.NewRequestId(int64(1)).String()] = answer
		if err := s.receive(); err == nil || junk.Len() > len(stream) || len(answer)+len(s.waiting) != 1 {
			t.Fatalf("it ended with %v, %d answers and the junk %q", err, len(answer), &junk)
		}
	})
}
