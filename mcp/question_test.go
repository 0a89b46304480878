package mcp

import (
	"context"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func answering(answer tools.Answer) tools.CallOptions {
	return tools.CallOptions{Ask: func(context.Context, tools.Question) tools.Answer { return answer }}
}

var yes = tools.Answer{Action: tools.Accept, Content: []byte(`{"name":"db1"}`), ByPerson: true}

func TestAQuestionGetsThePersonsAnswerHoweverLongThatTakes(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		s := mcptest.New(t, mcptest.Tool{Name: "ask", Handle: func(c *mcptest.Call) mcptest.Reply {
			return mcptest.Text(string(c.Elicit("Which host?", `{"type":"object"}`)))
		}})
		const limit = 2 * time.Second
		result, err := newPool(t, scripted("s", kind, s)).try("s_ask", `{}`, tools.CallOptions{Timeout: limit,
			Ask: func(_ context.Context, q tools.Question) tools.Answer {
				if <-time.After(limit + limit/10); q.Text != "Which host?" {
					t.Errorf("the question is %q", q.Text)
				}
				return yes
			}})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "answer", result.Text()+strings.Join(result.Declined, ""), `{"action":"accept","content":{"name":"db1"}}`)
	})
}

func TestAQuestionGoesToTheCallThatIsLeft(t *testing.T) {
	t.Parallel()
	s := mcptest.New(t, mcptest.Tool{Name: "other"}, mcptest.Tool{Name: "ask", Handle: func(c *mcptest.Call) mcptest.Reply {
		return mcptest.Text(string(c.Elicit("Sure?", `{}`)))
	}})
	p, release := newPool(t, scripted("s", WebSocket, s)), s.Block("other")
	slot, other := p.reserve("s_other")
	go func() {
		_, _ = slot.Call(p.context(), other, nil, answering(tools.Answer{Action: tools.Decline, ByPerson: true}))
	}()
	s.AwaitCalls(1)
	go func() { s.AwaitCalls(2); release() }()
	result, _ := p.try("s_ask", `{}`, answering(yes))
	contains(t, result.Text(), "accept")
}

func TestWithoutSessionsOnlyAPersonsAnswerSendsTheCallAgain(t *testing.T) {
	t.Parallel()
	var sends atomic.Int32
	modern := server.NewMCPServer("modern", "1", server.WithElicitation())
	modern.AddTool(mcpgo.NewTool("ask"), func(_ context.Context, r mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
		sends.Add(1)
		if response, answered := r.Params.InputResponses["host"]; answered {
			data, err := response.MarshalJSON()
			return mcpgo.NewToolResultText(r.Params.RequestState + string(data)), err
		}
		result := &mcpgo.CallToolResult{}
		result.ResultType, result.RequestState = mcpgo.ResultTypeInputRequired, "step 2"
		result.InputRequests = mcpgo.InputRequests{"host": mcpgo.NewElicitationInputRequest(
			mcpgo.ElicitationParams{Message: "Which host?", RequestedSchema: map[string]any{"type": "object"}})}
		return result, nil
	})
	web := httptest.NewServer(server.NewStreamableHTTPServer(modern))
	t.Cleanup(web.Close)
	p := newPool(t, at("s", HTTP, web.URL))

	result, _ := p.try("s_ask", `{}`, answering(tools.Answer{Action: tools.Cancel}))
	equal(t, "protocol", p.status("s").Protocol, mcpgo.LATEST_PROTOCOL_VERSION)
	equal(t, "failed unanswered", result.IsError && sends.Load() == 1, true)
	result, _ = p.try("s_ask", `{}`, answering(yes))
	contains(t, result.Text(), "step 2", `"accept"`, "db1")
	equal(t, "sends", sends.Load(), 3)
}
