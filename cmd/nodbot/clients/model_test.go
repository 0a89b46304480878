package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// call is a tool call as a model makes it. Only Codex has namespaces.
type call struct{ namespace, tool, input string }

// model streams a script of calls in each agent's protocol. Told to make a call again, it does.
type model struct {
	*httptest.Server
	t      *testing.T
	script []call

	// asked is closed at the first request that offers tools.
	asked chan struct{}
	once  sync.Once

	paused  sync.Mutex
	mu      sync.Mutex
	results []string
}

// conversation holds the tools and their results, wherever a protocol puts them.
type conversation struct {
	Tools    json.RawMessage
	Messages []struct {
		Role    string
		Content json.RawMessage
	}
	Input    []struct{ Output json.RawMessage }
	Contents []struct {
		Parts []struct{ FunctionResponse json.RawMessage }
	}
}

func newModel(t *testing.T, script []call) *model {
	m := &model{t: t, script: script, asked: make(chan struct{})}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (c conversation) results() (results []string) {
	for _, message := range c.Messages {
		var blocks []struct{ Content json.RawMessage }
		if message.Role == "tool" {
			results = append(results, string(message.Content))
		} else if json.Unmarshal(message.Content, &blocks) == nil {
			for _, block := range blocks {
				results = append(results, string(block.Content))
			}
		}
	}
	for _, item := range c.Input {
		results = append(results, string(item.Output))
	}
	for _, content := range c.Contents {
		for _, part := range content.Parts {
			results = append(results, string(part.FunctionResponse))
		}
	}
	return slices.DeleteFunc(results, func(result string) bool { return result == "" })
}

// next returns no call once the script is over, or for a side request, such as one for a title.
func (m *model) next(c conversation) (next call, id string) {
	if len(c.Tools) < len(`[{"name":""}]`) {
		return call{}, ""
	}
	m.once.Do(func() { close(m.asked) })
	results := c.results()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = results
	done := 0
	for _, result := range results {
		if !strings.Contains(result, "very same call again") {
			done++
		}
	}
	if done >= len(m.script) {
		return call{}, ""
	}
	return m.script[done], fmt.Sprint("call_", len(results))
}

// pause holds the model's answers back.
func (m *model) pause() (resume func()) {
	m.paused.Lock()
	resume = sync.OnceFunc(m.paused.Unlock)
	m.t.Cleanup(resume)
	return resume
}

// heard is all that the tools have told the model.
func (m *model) heard() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.results
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.paused.Lock()
	defer m.paused.Unlock()
	var c conversation
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &c) // a side request may have any shape
	for suffix, events := range map[string]func(call, string) []string{
		"/messages": messages, "/responses": responses, "/chat/completions": completions, ":streamGenerateContent": generateContent,
	} {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			continue
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(m.next(c)) {
			var named struct{ Type string }
			if _ = json.Unmarshal([]byte(event), &named); named.Type != "" {
				fmt.Fprintf(w, "event: %s\n", named.Type)
			}
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
		return
	}
	http.NotFound(w, r)
}

func messages(c call, id string) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, c.tool)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, c.input), "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"test","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func responses(c call, id string) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	switch {
	case c.namespace != "":
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%q}`, id, c.namespace, c.tool, c.input)
	case c.tool != "" && !json.Valid([]byte(c.input)):
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%q}`, id, c.tool, c.input)
	case c.tool != "":
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, c.tool, c.input)
	}
	return []string{
		`{"type":"response.created","response":{"id":"resp_` + id + `"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"resp_` + id + `","usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}}`,
	}
}

func completions(c call, id string) []string {
	delta, stop := `{"role":"assistant","content":"Done."}`, "stop"
	if c.tool != "" {
		delta, stop = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]}`, id, c.tool, c.input), "tool_calls"
	}
	return []string{`{"choices":[{"index":0,"delta":` + delta + `}]}`, `{"choices":[{"index":0,"delta":{},"finish_reason":"` + stop + `"}]}`, "[DONE]"}
}

func generateContent(c call, _ string) []string {
	part := `{"text":"Done."}`
	if c.tool != "" {
		part = `{"functionCall":{"name":` + strconv.Quote(c.tool) + `,"args":` + c.input + `}}`
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}
