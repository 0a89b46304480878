package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// echoArgument turns the test binary into a stdio server.
	echoArgument = "serve-echo"
	revision     = "2025-06-18"
	token        = "a-token-that-only-benchmarks-use"
)

// serveEcho does as little as a server can, so that what stands before it is what gets measured.
func serveEcho() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments struct{ Text string } }
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Method {
		case "initialize":
			answer = `"result":{"protocolVersion":"` + revision + `","capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`
		case "ping":
			answer = `"result":{}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"get","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}]}`
		case "tools/call":
			answer = fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}]}`, request.Params.Arguments.Text)
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
	}
}

// client speaks just enough Streamable HTTP to leave the CPU to what is measured.
type client struct {
	url, tool, session string
	http               *http.Client
	ids                atomic.Int64
	// more is JSON members, each with a comma after it, that every call's arguments start with.
	more string
}

func connect(b *testing.B, url, tool string) *client {
	c := &client{url: url, tool: tool, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}, Timeout: time.Minute}}
	b.Cleanup(c.http.CloseIdleConnections)
	header, _, err := c.post(`"id":0,"method":"initialize","params":{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	if err == nil {
		c.session = header.Get("Mcp-Session-Id")
		_, _, err = c.post(`"method":"notifications/initialized"`)
	}
	if err = errors.Join(err, c.call()); err != nil {
		b.Fatal(err)
	}
	return c
}

func (c *client) post(members string) (http.Header, []byte, error) {
	request := must(http.NewRequest(http.MethodPost, c.url, strings.NewReader(`{"jsonrpc":"2.0",`+members+`}`)))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Authorization": {"Bearer " + token}, "Mcp-Protocol-Version": {revision},
	}
	if c.session != "" {
		request.Header.Set("Mcp-Session-Id", c.session)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Header, body, err
}

// call fails unless its own text comes back.
func (c *client) call() error {
	id := c.ids.Add(1)
	text := fmt.Sprintf("number-%d.", id)
	_, body, err := c.post(fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":%q,"arguments":{%s"text":%q}}`, id, c.tool, c.more, text))
	if err == nil && !bytes.Contains(body, []byte(text)) {
		return fmt.Errorf("the call of %s was answered with %s", c.tool, body)
	}
	return err
}

// flood calls from so many callers for so long, and returns the calls made and their rate.
func (c *client) flood(b *testing.B, callers int, duration time.Duration) (calls, perSecond float64) {
	before, start := c.ids.Load(), time.Now()
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for time.Since(start) < duration {
				if err := c.call(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	calls = float64(c.ids.Load() - before)
	return calls, calls / time.Since(start).Seconds()
}
