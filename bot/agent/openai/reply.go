package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"nodbot/bot/agent"
	"nodbot/bot/agent/internal/wire"
)

type completion struct {
	Choices []struct {
		Message      wire.Object `json:"message"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Input  int64 `json:"prompt_tokens"`
		Output int64 `json:"completion_tokens"`
		Total  int64 `json:"total_tokens"`
	} `json:"usage"`
}

// Present counts a choice that broke off as absent: OpenRouter and DeepSeek report their own failures that way.
func (c completion) Present() bool {
	return len(c.Choices) > 0 && (c.Choices[0].Message != nil || c.Choices[0].FinishReason != "") &&
		!slices.Contains([]string{"error", "insufficient_system_resource"}, c.Choices[0].FinishReason)
}

func (m *model) reply(c completion, tools []agent.Definition) (agent.Reply, error) {
	message, finish := c.Choices[0].Message, strings.ToLower(c.Choices[0].FinishReason)
	// Gemini counts its thinking only in the total.
	usage := agent.Usage{Input: c.Usage.Input, Output: max(c.Usage.Output, c.Usage.Total-c.Usage.Input)}
	if strings.HasPrefix(finish, "content_filter") {
		return agent.Reply{Usage: usage}, wire.Declined("")
	}
	var calls []agent.Call
	for _, call := range message.List("tool_calls") {
		var function wire.Object
		_ = json.Unmarshal(call["function"], &function) // a call without one has no name, which the model is told
		calls = append(calls, agent.Call{ID: call.Text("id"), Name: function.Text("name"), Arguments: function.Arguments("arguments")})
	}
	// The reason may be tool_calls, function_call, or Gemini's malformed_function_call.
	announced := strings.Contains(finish, "_call") || holdsAnything(message["tool_calls"]) || holdsAnything(message["function_call"])
	raw, err := json.Marshal(message)
	return agent.Reply{
		Message:    m.endpoint.Message(tools, cmp.Or(text(message), message.Text("refusal")), calls, raw),
		CutOff:     strings.HasSuffix(finish, "length"),
		BrokenCall: announced && len(calls) == 0,
		Usage:      usage,
	}, err
}

func holdsAnything(field json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "[]", "{}", `""`}, strings.Join(strings.Fields(string(field)), ""))
}

// text is a message's content: a string, one part or a list of parts.
func text(message wire.Object) string {
	parts := message.List("content")
	if part := (wire.Object{}); json.Unmarshal(message["content"], &part) == nil {
		parts = []wire.Object{part}
	}
	var joined strings.Builder
	for _, part := range parts {
		if kind := part.Text("type"); !strings.HasPrefix(kind, "reasoning") && kind != "thinking" {
			joined.WriteString(part.Text("text") + part.Text("refusal"))
		}
	}
	return message.Text("content") + joined.String()
}
