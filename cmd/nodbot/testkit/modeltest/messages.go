package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"nodbot/bot/agent"
)

// messages is Anthropic's protocol. Each reply thinks, and signs that with all
// that came before. Its call ids hold the signature too, so that the server can tell when thinking is missing.
type messages struct{}

type contentBlock struct {
	Type, Text, Signature, ID, Name string

	Content   content
	Source    imageSource
	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
}

type messagesBody struct {
	MaxTokens    int `json:"max_tokens"`
	Temperature  *float64
	CacheControl struct{ Type string } `json:"cache_control"`
	System       string
	Tools        json.RawMessage
	Messages     []json.RawMessage
}

// signatures has one for each message, and one for the reply.
func (b messagesBody) signatures(stamp string) []string {
	out := []string{digest(stamp, b.System, string(b.Tools))}
	for i, message := range b.Messages {
		out = append(out, digest(out[i], string(message)))
	}
	return out
}

func (messages) path() string { return "/v1/messages" }

func (messages) decode(r *Request, stamp string) error {
	var body messagesBody
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	switch version := r.Header.Get("Anthropic-Version"); {
	case version == "" || body.MaxTokens < 1:
		return errors.New("the anthropic-version header and max_tokens are required")
	case body.Temperature != nil && version >= "2026-10-21":
		return errors.New("temperature: extra inputs are not permitted")
	}
	if err := checkFields(r.Body, "model messages system max_tokens tools tool_choice thinking output_config cache_control metadata service_tier temperature"); err != nil {
		return err
	}
	var tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	if err := json.Unmarshal(body.Tools, &tools); body.Tools != nil && err != nil {
		return err
	}
	r.System = body.System
	for _, tool := range tools {
		r.Tools = append(r.Tools, agent.Definition(tool))
	}
	signatures := body.signatures(stamp)
	var missing error // thinking that this turn should have passed back
	for i, raw := range body.Messages {
		var m struct {
			Role    agent.Role
			Content []contentBlock
		}
		if err := json.Unmarshal(raw, &m); err != nil {
			return err
		}
		decoded, err := decodeBlocks(m.Role, m.Content, signatures[i])
		if err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
		last := decoded[len(decoded)-1]
		switch {
		case decoded[0].Role == agent.Tool && len(r.Messages) > 0 && r.Messages[len(r.Messages)-1].Role == agent.Tool:
			return fmt.Errorf("messages.%d: all results must be in the message straight after their calls", i)
		case last.Role == agent.User:
			missing = nil
		case len(last.Calls) > 0 && strings.HasPrefix(last.Calls[0].ID, "toolu_"+signatures[i]) && m.Content[0].Type != "thinking":
			missing = fmt.Errorf("messages.%d: thinking blocks must be passed back", i)
		}
		r.Messages = append(r.Messages, decoded...)
	}
	return missing
}

func decodeBlocks(role agent.Role, blocks []contentBlock, signature string) ([]agent.Message, error) {
	var out []agent.Message
	message := agent.Message{Role: role}
	for _, b := range blocks {
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) != "":
			message.Text += b.Text
		case b.Type == "image" && role == agent.User:
			image, err := b.Source.decode()
			if err != nil {
				return nil, err
			}
			message.Images = append(message.Images, image)
		case b.Type == "thinking" && b.Signature != signature:
			return nil, errors.New("the thinking block is bound to another system prompt, tools or messages")
		case b.Type == "thinking":
		case b.Type == "tool_use" && role == agent.Assistant && legalName.MatchString(b.ID):
			message.Calls = append(message.Calls, agent.Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		case b.Type == "tool_result" && role == agent.User && message.Text == "" && (b.Content.Text != "" || !b.IsError) && b.Content.only("text", "image") == nil:
			out = append(out, agent.Message{Role: agent.Tool, CallID: b.ToolUseID, Text: b.Content.Text, Images: b.Content.Images, IsError: b.IsError})
		default:
			return nil, fmt.Errorf("a %q block is empty, misplaced or has an illegal id", b.Type)
		}
	}
	if len(out) == 0 || message.Text != "" {
		out = append(out, message)
	}
	return out, nil
}

func (messages) reply(r Request, response Response, stamp string) object {
	var body messagesBody
	_ = json.Unmarshal(r.Body, &body) // decode took it
	signature := body.signatures(stamp)[len(body.Messages)]
	content, stop := []object{{"type": "thinking", "thinking": "Let me see.", "signature": signature}}, "end_turn"
	if response.Text != "" {
		content = append(content, object{"type": "text", "text": response.Text})
	}
	for _, call := range response.Calls {
		var input any = call.Arguments // a string is the only way to send what is not JSON
		if arguments := json.RawMessage(cmp.Or(call.Arguments, "{}")); json.Valid(arguments) {
			input = arguments
		}
		id := strings.Replace(call.ID, stamp, "toolu_"+signature, 1)
		content, stop = append(content, object{"type": "tool_use", "id": id, "name": call.Name, "input": input}), "tool_use"
	}
	if response.CutOff {
		stop = "max_tokens"
	}
	if response.Declined {
		stop = "refusal"
	}
	var cached int64
	if body.CacheControl.Type == "ephemeral" {
		cached = response.Usage.Input / 2
	}
	return object{"id": "msg_" + signature, "type": "message", "role": "assistant", "model": r.Model, "content": content, "stop_reason": stop,
		"usage": object{"input_tokens": response.Usage.Input - cached, "cache_read_input_tokens": cached, "output_tokens": response.Usage.Output}}
}

func (messages) failure(status int, code, message string) object {
	kind := map[int]string{http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "authentication_error",
		http.StatusTooManyRequests: "rate_limit_error"}[status]
	if code == "insufficient_quota" {
		kind = "billing_error"
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": message}}
}
