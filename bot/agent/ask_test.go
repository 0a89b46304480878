package agent_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func always(response modeltest.Response) func(modeltest.Request) modeltest.Response {
	return func(modeltest.Request) modeltest.Response { return response }
}

func withHistory(r agent.Request, turns int) agent.Request {
	for i := range turns {
		r.History = append(r.History, user(fmt.Sprint("Turn ", i, strings.Repeat(".", 1000))), agent.Message{Role: agent.Assistant, Text: "Yes."})
	}
	return r
}

func TestHistoryIsShortenedWhateverTheWording(t *testing.T) {
	refusals := []modeltest.Response{
		{Status: 400, Error: "The input is longer than the model's context length."},
		{Status: 400, Error: "输入过长"},
		{Status: 413},
		{Status: 422, Body: `{"detail":"inputs must have less than 4096 tokens"}`},
		{Status: 500, RetryAfter: time.Millisecond},
		{Body: `{"error":{"type":"invalid_request_error","message":"Too much."}}`},
	}
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		for _, refusal := range refusals {
			server.Script(func(r modeltest.Request) modeltest.Response {
				if (agent.Request{Turn: r.Messages}).Size() > 9000 {
					return refusal
				}
				return modeltest.Default(r)
			})
			reply, limit, err := agent.Ask(t.Context(), connect(server.Settings()), withHistory(ask("say Fine."), 30), 0)
			requests := server.Requests()
			if err != nil || reply.Message.Text != "Fine." || limit == 0 || !strings.Contains(string(requests[len(requests)-1].Body), "Turn 29") {
				t.Errorf("%+v: got %q within %d, %v", refusal, reply.Message.Text, limit, err)
			}
		}
	})
}

func TestARefusalThatIsNotAboutLengthIsReported(t *testing.T) {
	server := modeltest.New(t, agent.Responses)
	server.Script(always(modeltest.Response{Status: 400, Error: "Unknown parameter."}))
	for turns, most := range map[int]int{0: 1, 100: 6} {
		before := len(server.Requests())
		_, limit, err := agent.Ask(t.Context(), connect(server.Settings()), withHistory(ask("Hello."), turns), 0)
		if tries := len(server.Requests()) - before; !strings.Contains(fmt.Sprint(err), "Unknown parameter.") || limit != 0 || tries > most {
			t.Errorf("got %v and the limit %d after %d tries", err, limit, tries)
		}
	}
}

func TestWithoutReasoning(t *testing.T) {
	const answer = "The disk is fine."
	for _, before := range []string{
		"<thought>musing</thought>", " <THINKING>\n`a\n</THINKING>\n", "<think>a</think><reasoning>b</reasoning>", "musing</think>", "Hm.\n</think>\n\n",
		"[THINK]a[/THINK]", "◁think▷a◁/think▷", "<seed:think>a</seed:think>", "<|channel>thought\na<channel|>",
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>",
	} {
		if got := agent.WithoutReasoning(before + answer); got != answer {
			t.Errorf("%q: got %q", before, got)
		}
	}
	for text, want := range map[string]string{"One. <think>Hm.</think>Two.": "One. Two.", "<think>Cut off": ""} {
		if got := agent.WithoutReasoning(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, text := range []string{"Use `<think>` and `</think>`.", "```\n<think>a</think>\n```", "It ends with </think> there.", "The tag <think> opens it.", "It holds <reasoning>disk full</reasoning>."} {
		if got := agent.WithoutReasoning(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestACallThatIsNotOne(t *testing.T) {
	const call = `{"name": "fs_read", "arguments": {"path": "a"}}`
	choice := func(fields string) modeltest.Response {
		return modeltest.Response{Body: `{"choices":[{` + fields + `}]}`}
	}
	broken := []modeltest.Response{
		{Text: "<tool_call>" + call + "</tool_call>"}, {Text: "Reading.\n<function=fs_read>"}, {Text: `[TOOL_CALLS]fs_read{}`},
		{Text: "<｜tool▁calls▁begin｜>"}, {Text: "<|tool_call_begin|>"}, {Text: `<invoke name="fs_read">`}, {Text: call},
		{Text: "```json\n{\n  \"name\": \"fs_read\",\n  \"parameters\": {}\n}\n```"}, {Text: `[fs_read(path="a")]`},
		{Text: `{"type": "function", "function": ` + call + `}`},
		choice(`"message":{"content":"Reading it now.","tool_calls":{"id":"1","function":` + call + `}}`),
		choice(`"message":{"content":"Reading it now.","tool_calls":["fs_read"]}`),
		choice(`"message":{"function_call":` + call + `}`),
		choice(`"message":{"content":"Reading it now."},"finish_reason":"tool_calls"`),
		choice(`"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"`),
	}
	server := modeltest.New(t, agent.ChatCompletions)
	m := connect(server.Settings())
	for _, response := range broken {
		server.Script(func(r modeltest.Request) modeltest.Response {
			if strings.Contains(r.Messages[len(r.Messages)-1].Text, "nothing ran") {
				return modeltest.Response{Calls: []agent.Call{{Name: "fs_read", Arguments: "{}"}}}
			}
			return response
		})
		if reply, _, err := agent.Ask(t.Context(), m, ask("Read a."), 0); err != nil || len(reply.Message.Calls) != 1 {
			t.Errorf("%+v: got %+v, %v", response, reply.Message, err)
		}
	}
	for _, answer := range []string{"Qwen writes `<tool_call>` first.", `{"name": "web", "args": []}`, "I used fs_read(path=a)."} {
		server.Script(always(modeltest.Response{Text: answer}))
		if reply, _, err := agent.Ask(t.Context(), m, ask("Explain."), 0); err != nil || reply.Message.Text != answer {
			t.Errorf("%q: got %q, %v", answer, reply.Message.Text, err)
		}
	}
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		server.Script(always(modeltest.Response{Text: broken[0].Text, Usage: agent.Usage{Input: 10, Output: 2}}))
		reply, _, err := agent.Ask(t.Context(), connect(server.Settings()), ask("Read a."), 0)
		if !strings.Contains(fmt.Sprint(err), "nothing ran") || reply.Usage != (agent.Usage{Input: 30, Output: 6}) {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestADeclinedReplyIsNeitherShownNorRun(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		server.Script(always(modeltest.Response{Text: "First,", Calls: []agent.Call{{Name: "fs_read", Arguments: "{}"}}, Declined: true}))
		reply, _, err := agent.Ask(t.Context(), connect(server.Settings()), ask("Go."), 0)
		if !strings.Contains(fmt.Sprint(err), "declined") || reply.Message.Text != "" || reply.Message.Calls != nil || reply.Usage.Input == 0 {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestArgumentsComeBackInTheToolsOwnForm(t *testing.T) {
	const own = `{"$filter":"a","page":{"page[size]":1},"labels":[{"n":1.50}],"note":"{}"}`
	tools := []agent.Definition{{Name: "list", Schema: json.RawMessage(`{"required":["$filter"],"properties":{"$filter":{"type":"string"},
		"page":{"type":"object","required":null,"properties":{"page[size]":{"type":"integer"}}},
		"labels":{"type":"array","items":{"type":"object"}},"note":{"type":"string"}}}`)}}
	for _, s := range []agent.Settings{{API: agent.Anthropic, Name: "large"}, {API: agent.ChatCompletions, Name: "anthropic/claude"}, {API: agent.ChatCompletions, Name: "gemini-3"}} {
		server := modeltest.New(t, s.API)
		s.BaseURL, s.Key = server.URL, modeltest.Key
		var written string
		server.Script(func(r modeltest.Request) modeltest.Response {
			named := func(pattern string) string { return regexp.MustCompile(pattern).FindString(string(r.Tools[0].Schema)) }
			written = strings.NewReplacer(`$filter`, named(`_filter_\w+`), `page[size]`, named(`page_size_\w+`)).Replace(own)
			if s.Name == "gemini-3" {
				written = strings.Replace(own, `{"n":1.50}`, `"{\"n\":1.50}"`, 1)
			}
			return modeltest.Response{Calls: []agent.Call{{Name: "list", Arguments: written}}}
		})
		m, r := connect(s), agent.Request{Tools: tools, Turn: []agent.Message{user("List.")}}
		if got := step(t, m, &r).Calls[0].Arguments; got != own {
			t.Errorf("%s: got %s", s.Name, got)
		}
		step(t, m, &r)
		if got := server.Requests()[1].Messages[1].Calls[0].Arguments; got != written {
			t.Errorf("%s: replayed %s, want %s", s.Name, got, written)
		}
	}
}

func TestAnthropicGetsRoomToThinkAndACacheUnlessItRefuses(t *testing.T) {
	server := modeltest.New(t, agent.Anthropic)
	server.Script(func(r modeltest.Request) modeltest.Response {
		for _, field := range []string{`"max_tokens":32000`, `"cache_control":{"type":"ephemeral"}`} {
			if strings.Contains(string(r.Body), field) {
				return modeltest.Response{Status: 400, Error: "Not allowed: " + field}
			}
		}
		return modeltest.Default(r)
	})
	r := ask("call fs_read {}")
	if finish(t, connect(server.Settings()), &r); len(server.Requests()) != 4 {
		t.Errorf("%d requests, want two refusals and two answers", len(server.Requests()))
	}
}

func TestGeminisThinkingIsCountedAndDeepSeekGetsItsField(t *testing.T) {
	for _, name := range []string{"gemini-3", "deepseek-flash"} {
		server, usage := modeltest.New(t, agent.ChatCompletions), agent.Usage{Input: 100, Output: 40}
		server.Script(always(modeltest.Response{Text: "Yes.", Usage: usage}))
		settings := server.Settings()
		settings.Name = name
		if reply, err := connect(settings).Complete(t.Context(), withHistory(ask("Go."), 1)); err != nil || reply.Usage != usage {
			t.Errorf("%s: got %+v, %v", name, reply.Usage, err)
		}
	}
}
