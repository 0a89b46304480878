package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/store"
)

// library is mcp-go's own client, on some transport.
type library struct {
	*client.Client
	t       *testing.T
	changes chan struct{}
}

func connect(t *testing.T, way transport.Interface, revision string) library {
	t.Helper()
	c := library{client.NewClient(way, client.WithProtocolVersion(revision)), t, make(chan struct{}, 100)}
	acknowledged := make(chan struct{}, 1)
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		switch n.Method {
		case mcp.MethodNotificationToolsListChanged:
			c.changes <- struct{}{}
		case mcp.MethodNotificationSubscriptionsAcknowledged:
			acknowledged <- struct{}{}
		}
	})
	must(t, c.Start(t.Context()))
	t.Cleanup(func() { _ = c.Close() })
	agreed, err := c.Initialize(t.Context(), mcp.InitializeRequest{})
	must(t, err)
	equal(t, agreed.ProtocolVersion+" "+agreed.ServerInfo.Name, revision+" nodbot")
	if mcp.IsModernProtocol(revision) {
		stop, err := c.ListenAsync(t.Context(), mcp.SubscriptionFilter{ToolsListChanged: true}, nil)
		must(t, err)
		t.Cleanup(stop)
		receive(t, acknowledged)
	}
	return c
}

func (c library) tools() string {
	c.t.Helper()
	list, err := c.ListTools(c.t.Context(), mcp.ListToolsRequest{})
	must(c.t, err)
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// call returns the result's text or the error's.
func (c library) call(ctx context.Context, tool string, n int) string {
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: map[string]int{"n": n}}})
	if err != nil {
		return err.Error()
	}
	return mcp.GetTextFromContent(result.Content[0])
}

func TestEveryRevisionBehindALoadBalancer(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, usualRules).onRedis()
	replicas := make(chan *replica, 2)
	replicas <- tm.start(0)
	replicas <- tm.start(0)
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := <-replicas
		replicas <- next
		next.handler.ServeHTTP(w, r)
	}))
	t.Cleanup(balancer.Close)
	for _, revision := range mcp.ValidProtocolVersions {
		t.Run(revision, func(t *testing.T) {
			way, err := transport.NewStreamableHTTP(balancer.URL+"/mcp", transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + ciToken}))
			must(t, err)
			c := connect(t, way, revision)
			equal(t, c.tools(), "db_read db_write")
			equal(t, c.call(t.Context(), "db_read", 1), `{"n":1}`)
			equal(t, c.call(t.Context(), "db_read", 2), `{"n":2}`)
		})
	}
}

const modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

func modern(method string, more ...string) []string {
	return append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method}, more...)
}

func TestMessages(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	modernCall := rpc("tools/call", `{"name":"db_read",`+modernMeta+`}`)
	for _, tt := range []struct {
		name, body string
		headers    []string
		status     int
		want       string
	}{
		{"junk", "{nope", nil, 400, `"id":null,"error":{"code":-32700`},
		{"nothing", "", nil, 400, "-32700"},
		{"no version", `{"id":1,"method":"ping"}`, nil, 400, "-32600"},
		{"an id that is an object", `{"jsonrpc":"2.0","id":{},"method":"ping"}`, nil, 400, `"id":null`},
		{"a large id", `{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`, nil, 200, `"id":9007199254740993,"result":{}`},
		{"params of the wrong shape", rpc("tools/call", `{"name":1}`), nil, 200, "-32602"},
		{"a call with no name", rpc("tools/call", `{}`), nil, 200, "-32602"},
		{"an unknown method", rpc("prompts/list", `{}`), nil, 200, "-32601"},
		{"a notification", `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"db_write"}}`, nil, 202, ""},
		{"a response", `{"jsonrpc":"2.0","id":1,"result":{}}`, nil, 202, ""},
		{"a newer handshake", rpc("initialize", `{"protocolVersion":"2031-01-01"}`), nil, 200, `"protocolVersion":"2025-11-25"`},
		{"an unknown revision", rpc("ping", `{}`), []string{"Mcp-Protocol-Version", "1999-01-01"}, 400, `"supported":["2026-07-28"`},
		{"a batch", `[` + rpc("ping", `{}`) + `,{"jsonrpc":"2.0","method":"x"},7]`, nil, 200, `[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":null`},
		{"a batch past the limit", "[" + strings.Repeat("7,", 32) + "7]", nil, 400, "1 to 32"},
		{"an empty batch", `[]`, nil, 400, "1 to 32"},
		{"a modern call", modernCall, modern("tools/call", "Mcp-Name", "db_read"), 200, `"result":{"resultType":"complete",`},
		{"a modern list", rpc("tools/list", `{`+modernMeta+`}`), modern("tools/list"), 200, `"ttlMs":0,"cacheScope":"private"`},
		{"a header that names another tool", modernCall, modern("tools/call", "Mcp-Name", "db_write"), 400, "-32020"},
		{"a modern call with no headers", modernCall, nil, 400, "-32020"},
		{"a modern ping", rpc("ping", `{`+modernMeta+`}`), modern("ping"), 404, "-32601"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			e := r.post(ciToken, tt.body, tt.headers...)
			equal(t, e.status(), tt.status)
			holds(t, e.next(), tt.want)
		})
	}
	r.expect(0, 1)
}

func TestListChanged(t *testing.T) {
	t.Parallel()
	setLevel := func(r *replica, level policy.Level) {
		r.lead(func(tx *store.Tx, by calls.Caller) error {
			return second(r.gate.Permissions.SetLevel(tx, by, permissions.LevelChange{Tools: []string{"db_hidden"}, Level: level, Where: policy.FromChat}))
		})
	}
	for name, change := range map[string]func(here, there *replica, changed func(want string)){
		"a level set on another replica": func(_, there *replica, changed func(string)) {
			setLevel(there, policy.Manual)
			changed("db_hidden")
			setLevel(there, policy.Off)
			changed("!db_hidden")
		},
		"a grant that is used up": func(_, there *replica, changed func(string)) {
			there.allow(permissions.GrantRequest{Tool: "db_hidden"})
			changed("db_hidden")
			there.call(ciToken, "db_hidden", `{}`).answer()
			changed("!db_hidden")
		},
		"a reload": func(here, _ *replica, changed func(string)) {
			here.rules = `[{match: db_hidden, level: manual}]`
			must(here.t, here.gate.SetPolicy(context.Background(), here.config().Policy, "lead"))
			changed("db_hidden")
		},
		"a server's new tool": func(here, _ *replica, changed func(string)) {
			here.server.SetTools(mcptest.Tool{Name: "read_more"})
			must(here.t, here.gate.Servers.Reconnect(context.Background(), "db"))
			changed("db_read_more")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, `[{match: "db_read*", level: auto}]`).onRedis()
			here, there := tm.start(0), tm.start(0)
			there.gate.Servers.Catalog(t.Context())
			old := here.send(http.MethodGet, "/mcp", ciToken, "")
			equal(t, old.status(), http.StatusOK)
			recent := here.post(ciToken, rpc("subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+modernMeta+`}`), modern("subscriptions/listen")...)
			holds(t, recent.next(), "subscriptions/acknowledged")
			change(here, there, func(want string) {
				holds(t, old.next(), "notifications/tools/list_changed")
				holds(t, recent.next(), "notifications/tools/list_changed", `subscriptionId":1`)
				holds(t, here.post(ciToken, rpc("tools/list", "{}")).answer(), want)
			})
		})
	}
}

func TestAGrantThatRunsOutChangesTheList(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	r.gate.Servers.Catalog(t.Context())
	ends := time.Now().Add(2 * time.Second)
	r.allow(permissions.GrantRequest{Tool: "db_hidden", For: 2 * time.Second})
	stream := r.send(http.MethodGet, "/mcp", ciToken, "")
	// On a machine so slow that the grant has ended by now, there is no change left to tell of.
	if stream.status(); time.Now().Before(ends) {
		holds(t, stream.next(), "list_changed")
		holds(t, r.post(ciToken, rpc("tools/list", "{}")).answer(), "!db_hidden")
	}
}

func TestAStreamThatComesBackIsToldToListAgain(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	holds(t, r.send(http.MethodGet, "/mcp", ciToken, "", "Mcp-Session-Id", "1700000000000-BEFORE").next(), "list_changed")
}
