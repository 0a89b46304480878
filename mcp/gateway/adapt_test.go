package gateway_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/cmd/nodbot/testkit/mcptest"
)

const (
	allAuto = `[{match: "db_*", level: auto, limit: none, risk: low}]`

	listAndCall = `
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
(async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[1]), { requestInit: { headers: { Authorization: process.argv[2] } } }));
  for (const { name } of (await client.listTools()).tools) console.log(name, JSON.stringify(await client.callTool({ name, arguments: {} })));
  await client.close();
})();`
)

func (r *replica) postModern(method, name, params string, headers ...string) *exchange {
	return r.post(ciToken, rpc(method, "{"+params+modernMeta+"}"),
		append(headers, mcp.HeaderProtocolVersion, "2026-07-28", mcp.HeaderMethod, method, mcp.HeaderName, name)...)
}

func TestTheOfficialClientTakesEveryDefinition(t *testing.T) {
	t.Parallel()
	tool := func(name, rest, result string) mcptest.Tool {
		return mcptest.Tool{Name: name, Definition: `{"name":"` + name + `",` + rest + `}`, Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Raw(result) }}
	}
	const takes, nothing = `"inputSchema":{"type":"object"},`, `{"content":[]}`
	r := newTeam(t, allAuto,
		tool("rows", takes+`"outputSchema":{"type":"array"}`, `{"content":[],"structuredContent":[1,2]}`),
		tool("count", takes+`"outputSchema":{"type":"number"}`, `{"content":[{"type":"text","text":"7"}],"structuredContent":7}`),
		tool("row", takes+`"outputSchema":{"type":"object"}`, `{"content":[],"structuredContent":{"n":1}}`),
		tool("refers", takes+`"outputSchema":{"type":"object","properties":{"n":{"$ref":"other.json"}}}`, nothing),
		tool("sloppy", `"inputSchema":{"properties":{"a":true,"b":false},"required":null},"annotations":null,"outputSchema":{"type":"object","required":null}`, nothing),
	).start(0)

	modules, _ := filepath.Abs("../../.tools/npm/node_modules")
	client := exec.CommandContext(t.Context(), "node", "-e", listAndCall, r.URL+"/mcp", "Bearer "+ciToken)
	client.Env = []string{"NODE_PATH=" + modules}
	printed, _ := client.CombinedOutput()
	holds(t, string(printed), `db_rows {"content":[{"type":"text","text":"[1,2]"}]}`, `db_count {"content":[{"type":"text","text":"7"}]}`,
		`db_row {"content":[],"structuredContent":{"n":1}}`, "db_refers "+nothing, "db_sloppy "+nothing)

	holds(t, r.postModern("tools/list", "", "").answer(), `"outputSchema":{"type":"array"}`)
	holds(t, r.postModern("tools/call", "db_rows", `"name":"db_rows",`).answer(), `"structuredContent":[1,2]`)
}

func TestSchemasListTheReason(t *testing.T) {
	t.Parallel()
	const own = `{"type":"object","properties":{"_reason":{"type":"integer"}}}`
	r := newTeam(t, allAuto, mcptest.Tool{Name: "strict", Schema: `{"type":"object","additionalProperties":false}`}, mcptest.Tool{Name: "own", Schema: own}).start(0)
	holds(t, r.post(ciToken, rpc("tools/list", "{}")).answer(), own, `"additionalProperties":false,"properties":{"_reason":{"type":"string"`, "!required")
}

var regional = mcptest.Tool{Name: "read", Schema: `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`}

func TestMirroredArgumentsMustAgree(t *testing.T) {
	t.Parallel()
	r := newTeam(t, allAuto, regional).start(0)
	for _, tt := range []struct {
		arguments, header string
		want              int
	}{
		{`{"region":"eu"}`, "eu", http.StatusOK},
		{`{"region":"é"}`, "=?base64?w6k=?=", http.StatusOK},
		{`{}`, "", http.StatusOK},
		{`{"region":"us"}`, "eu", http.StatusBadRequest},
		{`{"region":"us"}`, "", http.StatusBadRequest},
		{`null`, "eu", http.StatusBadRequest},
	} {
		var headers []string
		if tt.header != "" {
			headers = []string{"Mcp-Param-Region", tt.header}
		}
		equal(t, r.postModern("tools/call", "db_read", `"name":"db_read","arguments":`+tt.arguments+",", headers...).status(), tt.want)
	}
	r.expect(0, 3)

	out, in := stdio(t, r.URL, ciToken)
	fmt.Fprintln(in, rpc("tools/call", `{"name":"db_read","arguments":{"region":"eu"},`+modernMeta+`}`))
	answer, _ := bufio.NewReader(out).ReadString('\n')
	holds(t, answer, `"result"`, "!"+isError)
	r.expect(0, 4)
}

func TestAClientThatCanWaitIsKeptWaiting(t *testing.T) {
	t.Parallel()
	const patience = 500 * time.Millisecond
	r := newTeam(t, usualRules).start(patience)
	wait := func(client string) *exchange {
		session := r.post(ciToken, rpc("initialize", `{"clientInfo":{"name":"`+client+`"}}`)).header(mcp.HeaderSessionID)
		return r.post(ciToken, rpc("tools/call", `{"name":"db_write","_meta":{"progressToken":1}}`), mcp.HeaderSessionID, session)
	}
	patient := wait("gemini-cli-mcp-client")
	card := r.card()
	holds(t, wait("other").answer(), stillWaiting)
	r.approve(card.ID)
	holds(t, patient.answer(), `"result"`, "!"+isError)
	r.expect(0, 1)
}

func TestOnlyAnUnansweredCardPassesToANewSession(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(instant)
	ask := func(session string) string {
		return r.call(ciToken, "db_write", "{}", mcp.HeaderSessionID, session).answer()
	}
	holds(t, ask("first"), stillWaiting)
	card := r.card()
	holds(t, ask("second"), stillWaiting, card.ID)
	r.approve(card.ID)
	holds(t, ask("third"), stillWaiting, "!"+card.ID)
	equal(t, len(r.server.Calls()), 0)
}
