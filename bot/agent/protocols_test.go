package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/agent/provider"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

var protocols = []agent.API{agent.ChatCompletions, agent.Anthropic, agent.Responses}

func connect(s agent.Settings) agent.Model { return provider.New(s) }

func eachProtocol(t *testing.T, test func(t *testing.T, server *modeltest.Server)) {
	t.Helper()
	for _, api := range protocols {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			test(t, modeltest.New(t, api))
		})
	}
}

func user(text string) agent.Message { return agent.Message{Role: agent.User, Text: text} }

func ask(text string) agent.Request {
	tools, _ := agent.Toolbox{Tools: []tools.Tool{tool("fs", "read", "Read a file.", "")}}.Offer()
	return agent.Request{System: "Be brief.", Tools: tools, Turn: []agent.Message{user(text)}}
}

// step asks once and answers each call with its arguments. The reply passes through JSON, as it does in the store.
func step(t *testing.T, m agent.Model, r *agent.Request) agent.Message {
	t.Helper()
	reply, err := m.Complete(t.Context(), *r)
	if err != nil {
		t.Fatal(err)
	}
	var message agent.Message
	if stored, err := json.Marshal(reply.Message); err != nil || json.Unmarshal(stored, &message) != nil {
		t.Fatalf("the reply cannot be stored: %v", err)
	}
	r.Turn = append(r.Turn, message)
	for _, call := range message.Calls {
		r.Turn = append(r.Turn, agent.Message{Role: agent.Tool, CallID: call.ID, Text: call.Arguments})
	}
	return message
}

func finish(t *testing.T, m agent.Model, r *agent.Request) string {
	t.Helper()
	for range agent.DefaultMaxSteps {
		if message := step(t, m, r); len(message.Calls) == 0 {
			return message.Text
		}
	}
	t.Fatal("the turn does not end")
	return ""
}

func nextTurn(r agent.Request, text string) agent.Request {
	r.System += " Later."
	r.History, r.Turn = append(r.History, r.Turn...), []agent.Message{user(text)}
	return r
}

func TestTurns(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		m := connect(server.Settings())
		r := ask("dev: call fs_read {\"n\":9007199254740993} && call fs_read {\"b\":1,\"a\":2}\ncall fs_read {broken\ncall a.b查 {}")
		if got, want := finish(t, m, &r), "Done: {\"n\":9007199254740993}\n{\"b\":1,\"a\":2}\n{broken\n{}"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		r = nextTurn(r, "call fs_read {\"html\":\"<b> && </b>\"}\ncall fs_read {}\nsay Read.")
		if got := finish(t, m, &r); got != "Read." {
			t.Errorf("got %q", got)
		}
	})
}

func TestAConversationMovesBetweenModels(t *testing.T) {
	r := ask("call fs_read {}\ncall fs_read {}\ncall fs_read {}\ncall fs_read {}\ncall fs_read {}\ncall fs_read {}\nsay End.")
	var m agent.Model
	for _, next := range []agent.Settings{{API: agent.Anthropic, Name: "claude"}, {API: agent.Responses, Name: "gpt"},
		{API: agent.ChatCompletions, Name: "gemini-3"}, {API: agent.ChatCompletions, Name: "deepseek-chat"}, {API: agent.Anthropic, Name: "claude"}} {
		next.BaseURL, next.Key = modeltest.New(t, next.API).URL, modeltest.Key
		m = connect(next)
		step(t, m, &r)
	}
	if got := finish(t, m, &r); got != "End." {
		t.Errorf("got %q", got)
	}
}

func TestThinkingIsReplayedOnlyAfterItsOwnPrefix(t *testing.T) {
	server := modeltest.New(t, agent.Anthropic)
	m := connect(server.Settings())
	r := ask("call fs_read {}\ncall fs_read {}\ncall fs_read {}\ncall fs_read {}")
	history := []agent.Message{user("Hello."), {Role: agent.Assistant, Text: "Hello."}}
	for i, tt := range []struct {
		history []agent.Message
		want    int
	}{{history, 0}, {history, 1}, {nil, 0}, {nil, 1}, {history, 2}} {
		r.History = tt.history
		step(t, m, &r)
		if got := strings.Count(string(server.Requests()[i].Body), `"signature"`); got != tt.want {
			t.Errorf("request %d has %d thinking blocks, want %d", i, got, tt.want)
		}
	}
}

func TestRepeatedIDs(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		server.Script(func(modeltest.Request) modeltest.Response {
			return modeltest.Response{Calls: []agent.Call{{ID: "call_0", Name: "a"}, {ID: "call_0", Name: "b"}, {ID: " ", Name: "c"}}}
		})
		m, r := connect(server.Settings()), ask("Go.")
		for range 3 {
			if c := step(t, m, &r).Calls; c[0].ID != "call_0" || c[1].ID == c[0].ID || c[2].ID == " " {
				t.Errorf("got %v", c)
			}
		}
	})
}

func TestAStoppedRequestIsNotPartOfTheNext(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		r := ask("lead: hello")
		r.History = []agent.Message{user("dev: one"), {Role: agent.Assistant, Calls: []agent.Call{{ID: "fs.read:0", Name: "fs_read"}}},
			user("oncall: two"), user("dev: call fs_read {}")}
		if got := finish(t, connect(server.Settings()), &r); got != "You said: lead: hello" {
			t.Errorf("got %q", got)
		}
	})
}

func TestUsageAndCutOff(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		usage := agent.Usage{Input: 101, Output: 7}
		server.Script(func(modeltest.Request) modeltest.Response {
			return modeltest.Response{Text: "Half", CutOff: true, Usage: usage}
		})
		reply, err := connect(server.Settings()).Complete(t.Context(), ask("Go."))
		if err != nil || !reply.CutOff || reply.Usage != usage || reply.Message.Text != "Half" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestFaults(t *testing.T) {
	const soon = time.Millisecond
	tests := []struct {
		name         string
		fault        modeltest.Response
		lasts, tries int64
		want         string // in the error; empty for success
	}{
		{"a rate limit passes", modeltest.Response{Status: 429, RetryAfter: soon}, 2, 3, ""},
		{"a dropped connection", modeltest.Response{Drop: true}, 1, 2, ""},
		{"an answer with nothing in it", modeltest.Response{Body: `{"choices":[]}`}, 1, 2, ""},
		{"the server stays down", modeltest.Response{Status: 503, RetryAfter: soon}, 9, 4, "server failed"},
		{"a wait beyond the timeout", modeltest.Response{Status: 429, RetryAfter: time.Hour}, 9, 1, "try again in 1 hour"},
		{"the server says not to retry", modeltest.Response{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}}, 9, 1, "500"},
		{"no quota", modeltest.Response{Status: 429, Code: "insufficient_quota"}, 9, 1, "out of credit"},
		{"200 with an error", modeltest.Response{Body: `{"error":{"code":402,"message":"Pay up"}}`}, 9, 1, "Pay up"},
		{"an error in an array", modeltest.Response{Status: 400, Body: `[{"error":{"code":400,"message":"Bad field"}}]`}, 9, 1, "Bad field"},
		{"an error as a string", modeltest.Response{Status: 404, Body: `{"error":"pull it first"}`}, 9, 1, "pull it first"},
		{"the key is quoted back", modeltest.Response{Status: 401, Error: "Not " + modeltest.Key}, 9, 1, "Not ***); check"},
		{"a web page", modeltest.Response{Body: "<html></html>"}, 9, 1, "check model.base_url"},
		{"a redirect", modeltest.Response{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}, 9, 1, "redirects"},
		{"a huge reply", modeltest.Response{Body: strings.Repeat(" ", 9<<20)}, 9, 1, "larger than 8 MiB"},
		{"overflow", modeltest.Response{Status: 413}, 9, 1, "too long for the model"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
				var tries atomic.Int64
				server.Script(func(r modeltest.Request) modeltest.Response {
					if tries.Add(1) <= tt.lasts {
						return tt.fault
					}
					return modeltest.Default(r)
				})
				_, err := connect(server.Settings()).Complete(t.Context(), ask("Hello."))
				if (err == nil) != (tt.want == "") || !strings.Contains(fmt.Sprint(err), tt.want) || tries.Load() != tt.tries {
					t.Errorf("got %v after %d tries, want %q after %d", err, tries.Load(), tt.want, tt.tries)
				}
				if errors.Is(err, agent.ErrContextOverflow) != strings.HasPrefix(tt.name, "overflow") {
					t.Errorf("wrong kind of error: %v", err)
				}
			})
		})
	}
}

func TestAHangEnds(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		server.Script(func(modeltest.Request) modeltest.Response {
			stop()
			return modeltest.Response{Hang: true}
		})
		settings := server.Settings()
		if _, err := connect(settings).Complete(ctx, ask("Hello.")); !errors.Is(err, context.Canceled) {
			t.Errorf("after a stop: %v", err)
		}
		settings.Timeout = 20 * time.Millisecond
		if _, err := connect(settings).Complete(t.Context(), ask("Hello.")); !strings.Contains(fmt.Sprint(err), "model.timeout") {
			t.Errorf("after the timeout: %v", err)
		}
	})
}

func TestSettingsShapeTheRequest(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		settings := server.Settings()
		settings.BaseURL += "/?api-version=preview"
		settings.Key, settings.Headers = "", map[string]string{"api-key": modeltest.Key}
		settings.MaxTokens = 777
		settings.Extra = map[string]json.RawMessage{"metadata": []byte(`{"n":9007199254740993}`), "tools": []byte("null")}
		r := ask("Hello.")
		step(t, connect(settings), &r)
		sent := server.Requests()[0]
		if body := string(sent.Body); !strings.Contains(body, `"n":9007199254740993`) || !strings.Contains(body, `_tokens":777`) ||
			strings.Contains(body, `"tools"`) || sent.Header.Get("Authorization") != "" || sent.System != "Be brief." {
			t.Errorf("sent %v %s", sent.Header, body)
		}

		settings.BaseURL = "localhost:11434"
		if _, err := connect(settings).Complete(t.Context(), r); !strings.Contains(fmt.Sprint(err), "not an http or https URL") {
			t.Errorf("got %v", err)
		}
	})
}

func TestChatCompletionsLearnsFromRefusals(t *testing.T) {
	server := modeltest.New(t, agent.ChatCompletions)
	server.Script(func(r modeltest.Request) modeltest.Response {
		switch body := string(r.Body); {
		case strings.Contains(body, `"max_tokens"`):
			return modeltest.Response{Status: 400, Error: "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
		case !strings.Contains(body, `"reasoning_effort":"none"`):
			return modeltest.Response{Status: 400, Error: "Function tools with reasoning_effort are not supported."}
		}
		return modeltest.Default(r)
	})
	settings := server.Settings()
	settings.MaxTokens = 100
	m, r := connect(settings), ask("call fs_read {}")
	if finish(t, m, &r); len(server.Requests()) != 5 {
		t.Errorf("%d requests, want three refusals and two answers", len(server.Requests()))
	}
}

func TestResponsesFromAModelThatDoesNotReason(t *testing.T) {
	server := modeltest.New(t, agent.Responses)
	server.Script(func(r modeltest.Request) modeltest.Response {
		if strings.Contains(string(r.Body), `"include"`) {
			return modeltest.Response{Status: 400, Error: "Encrypted content is not supported with this model."}
		}
		return modeltest.Default(r)
	})
	settings := server.Settings()
	settings.Name = "gpt-4.1"
	m, r := connect(settings), ask("call fs_read {}")
	if finish(t, m, &r); len(server.Requests()) != 3 {
		t.Errorf("%d requests, want one refusal and two answers", len(server.Requests()))
	}
}

func TestUntidyCompletions(t *testing.T) {
	tests := []struct{ name, choice, text, arguments string }{
		{"arguments as an object, no id, and stop", `{"finish_reason":"stop","message":{"tool_calls":[{"function":{"name":"f","arguments":{"a":1.50}}}]}}`, "", `{"a":1.50}`},
		{"reasoning that the prompt opened", `{"message":{"content":"Hm.\n</think>\n\nYes."}}`, "Yes.", ""},
		{"reasoning in the content", `{"message":{"content":"<think>Hm.</think>\nYes."}}`, "Yes.", ""},
		{"content in parts", `{"message":{"content":[{"type":"text","text":"Yes."}],"tool_calls":null}}`, "Yes.", ""},
		{"a refusal", `{"message":{"content":null,"refusal":"No."}}`, "No.", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			server := modeltest.New(t, agent.ChatCompletions)
			server.Script(func(modeltest.Request) modeltest.Response {
				return modeltest.Response{Body: `{"choices":[` + tt.choice + `]}`}
			})
			r := ask("Go.")
			got := step(t, connect(server.Settings()), &r)
			if got.Text != tt.text || tt.arguments != "" && (got.Calls[0].Arguments != tt.arguments || got.Calls[0].ID == "") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestClaudesThinkingThroughAGatewayIsDroppedOnceItsPrefixChanges(t *testing.T) {
	server := modeltest.New(t, agent.ChatCompletions)
	server.Script(func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Body: `{"choices":[{"message":{"reasoning_details":[{"format":"anthropic-claude-v1"}],` +
			`"tool_calls":[{"id":"1","function":{"name":"fs_read"}}]}}]}`}
	})
	m, r := connect(server.Settings()), ask("Go.")
	step(t, m, &r)
	step(t, m, &r)
	r.Shortened = true
	step(t, m, &r)
	for i, want := range []bool{false, true, false} {
		if got := strings.Contains(string(server.Requests()[i].Body), "reasoning_details"); got != want {
			t.Errorf("request %d has thinking: %v", i, got)
		}
	}
}
