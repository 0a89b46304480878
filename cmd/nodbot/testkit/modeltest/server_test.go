package modeltest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/bot/agent"
)

// witness takes the failure that the server would give a test.
type witness struct {
	testing.TB
	complaints chan string
}

func (w witness) Errorf(_ string, values ...any) { w.complaints <- fmt.Sprint(values[1]) }

func TestInvalidRequestsFailTheTest(t *testing.T) {
	const (
		hi     = `{"role":"user","content":"hi"}`
		answer = `{"role":"tool","tool_call_id":"STAMP","content":"ok"}`
		blocks = `"max_tokens":1,"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}`
		items  = `"store":false,"include":["reasoning.encrypted_content"],"input":[` + hi
	)
	call := func(arguments, more string) string {
		return `{"role":"assistant","tool_calls":[{"id":"STAMP","type":"function","function":{"name":"f","arguments":"` + arguments + `"}}]` + more + `}`
	}
	tools := func(name, schema string) string {
		return `"messages":[` + hi + `],"tools":[{"type":"function","function":{"name":"` + name + `","parameters":` + schema + `}}]`
	}
	tests := []struct {
		api          agent.API
		fields, want string
	}{
		{agent.ChatCompletions, tools("a.b", `{"type":"object"}`), "does not match"},
		{agent.ChatCompletions, tools("f", `{"type":"object","oneOf":[]}`), "top of a schema"},
		{agent.ChatCompletions, tools("f", `{"type":"object","properties":{"a":{"type":"array"}}}`), "missing items"},
		{agent.ChatCompletions, `"messages":[` + hi + `,` + answer + `]`, "answers no call"},
		{agent.ChatCompletions, `"messages":[` + hi + `,` + call("{}", "") + `,` + hi + `]`, "have no result"},
		{agent.ChatCompletions, `"messages":[` + hi + `,` + call("{", "") + `,` + hi + `]`, "not a JSON object"},
		{agent.ChatCompletions, `"messages":[` + hi + `,` + call("{}", "") + `,` + answer + `]`, "reasoning_content"},
		{agent.ChatCompletions, `"messages":[` + hi + `,` + call("{}", `,"reasoning_content":""`) + `,` + answer + `]`, "thought_signature"},
		{agent.Anthropic, `"messages":[]`, "max_tokens"},
		{agent.Anthropic, blocks + `,{"role":"assistant","content":[{"type":"thinking","signature":"old"}]}]`, "bound to another"},
		{agent.Anthropic, blocks + `,{"role":"assistant","content":[{"type":"text","text":""}]}]`, "is empty"},
		{agent.Responses, `"input":[` + hi + `]`, "store: false"},
		{agent.Responses, items + `,{"type":"reasoning","id":"rs_1"}]`, "encrypted content"},
		{agent.Responses, items + `,{"type":"function_call","call_id":"STAMP"}]`, "passed back"},
	}
	for _, tt := range tests {
		t.Run(string(tt.api)+" "+tt.want, func(t *testing.T) {
			w := witness{t, make(chan string, 1)}
			s := New(w, tt.api)
			body := `{"model":"m",` + strings.ReplaceAll(tt.fields, "STAMP", digest(s.secret, "m")) + `}`
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, strings.TrimSuffix(s.URL, "/v1")+s.protocol.path(), strings.NewReader(body))
			request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + Key}, "Anthropic-Version": {"2026-10-21"}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusBadRequest {
				t.Fatalf("got %s", response.Status)
			}
			if got := <-w.complaints; !strings.Contains(got, tt.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestParseScript(t *testing.T) {
	steps, answer := parseScript("dev: please call sh {\"cmd\": \"a && say b\"} && call f {} && g {bad\r\nrecall x {}\ncall me maybe\nsay All done.")
	want := [][]agent.Call{{{Name: "sh", Arguments: `{"cmd": "a && say b"}`}, {Name: "f", Arguments: "{}"}, {Name: "g", Arguments: "{bad"}}}
	if diff := cmp.Diff(want, steps); diff != "" || answer != "All done." {
		t.Errorf("%q %s", answer, diff)
	}
}
