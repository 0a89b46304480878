package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"nodbot/bot/agent"
)

// completions is chat completions. Its replies carry the fields that DeepSeek, Gemini and OpenRouter want back.
type completions struct{}

type chatMessage struct {
	Role       agent.Role
	Content    content
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
	Reasoning *string                 `json:"reasoning_content"`
	Details   []struct{ Data string } `json:"reasoning_details"`
}

func (completions) path() string { return "/v1/chat/completions" }

func (completions) decode(r *Request, stamp string) error {
	var body struct {
		Messages []chatMessage
		Tools    []struct {
			Type     string
			Function struct {
				Name, Description string
				Parameters        json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	if body.Tools != nil && len(body.Tools) == 0 {
		return errors.New("tools must not be an empty array")
	}
	for _, tool := range body.Tools {
		if tool.Type != "function" {
			return fmt.Errorf("tools: unknown type %q", tool.Type)
		}
		r.Tools = append(r.Tools, agent.Definition{Name: tool.Function.Name, Description: tool.Function.Description, Schema: tool.Function.Parameters})
	}
	if len(body.Messages) > 0 && body.Messages[0].Role == "system" {
		r.System, body.Messages = body.Messages[0].Content.Text, body.Messages[1:]
	}
	for i, m := range body.Messages {
		if err := m.Content.only("text", "image_url"); err != nil || m.Role != agent.User && len(m.Content.Images) > 0 {
			return fmt.Errorf("message %d: only text is allowed, and images from the user", i)
		}
		if m.Role == agent.Assistant && m.Reasoning == nil && body.Tools != nil && strings.Contains(r.Model, "deepseek") {
			return fmt.Errorf("message %d: reasoning_content must be passed back", i)
		}
		// The protocol's only way to show a tool's images. They are filed under the last result.
		if len(m.Content.Images) > 0 && i > 0 && body.Messages[i-1].Role == agent.Tool {
			r.Messages[len(r.Messages)-1].Images = m.Content.Images
			continue
		}
		// Mistral and many local templates insist on this.
		if m.Role == agent.User && i > 0 && body.Messages[i-1].Role != agent.Assistant {
			return fmt.Errorf("message %d: a user message must follow an assistant message", i)
		}
		if m.ToolCalls != nil && len(m.ToolCalls) == 0 {
			return fmt.Errorf("message %d: tool_calls must not be an empty array", i)
		}
		message := agent.Message{Role: m.Role, Text: m.Content.Text, Images: m.Content.Images}
		if m.Role == agent.Tool {
			message = result(m.ToolCallID, m.Content)
		}
		for _, call := range m.ToolCalls {
			if call.Type != "function" || len(call.ID) > 40 {
				return fmt.Errorf("message %d: a call needs type function and an id of at most 40 characters", i)
			}
			message.Calls = append(message.Calls, agent.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
		r.Messages = append(r.Messages, message)
	}
	for _, m := range slices.Backward(body.Messages) {
		if m.Role == agent.User {
			break
		}
		if err := m.checkEcho(r.Model, stamp); err != nil {
			return err
		}
	}
	return nil
}

func (m chatMessage) checkEcho(model, stamp string) error {
	if len(m.ToolCalls) == 0 {
		return nil
	}
	own, signature := strings.HasPrefix(m.ToolCalls[0].ID, stamp), m.ToolCalls[0].Extra.Google.Signature
	switch {
	case m.Reasoning == nil && own:
		return errors.New("reasoning_content must be passed back with tool calls")
	case signature != "" && !slices.Contains([]string{stamp, "skip_thought_signature_validator"}, signature):
		return errors.New("the thought_signature is not valid")
	case own && signature != stamp || signature == "" && strings.Contains(model, "gemini"):
		return errors.New("a function call is missing its thought_signature")
	case own && (len(m.Details) != 1 || m.Details[0].Data != stamp):
		return errors.New("reasoning_details must be passed back unchanged")
	}
	return nil
}

func (completions) reply(r Request, response Response, stamp string) object {
	message, finish := object{"role": "assistant", "content": nil, "refusal": nil}, "stop"
	if response.Text != "" {
		message["content"] = response.Text
	}
	calls := []object{}
	for _, call := range response.Calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	if message["tool_calls"] = calls; len(calls) > 0 {
		finish = "tool_calls"
		calls[0]["extra_content"] = object{"google": object{"thought_signature": stamp}}
		message["reasoning_content"] = ""
		message["reasoning_details"] = []object{{"type": "reasoning.encrypted", "data": stamp}}
	}
	if response.CutOff {
		finish = "length"
	}
	if response.Declined {
		finish = "content_filter"
	}
	usage := object{"prompt_tokens": response.Usage.Input, "completion_tokens": response.Usage.Output, "total_tokens": response.Usage.Input + response.Usage.Output}
	if strings.Contains(r.Model, "gemini") { // its thinking is only in the total
		usage["completion_tokens"] = response.Usage.Output / 2
	}
	return object{"id": "chatcmpl-" + stamp, "object": "chat.completion", "model": r.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   usage}
}

func (completions) failure(status int, code, message string) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "code": cmp.Or(code, kind)}}
}
