package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodbot/bot/agent"
)

// responses is OpenAI's Responses protocol, with nothing stored.
type responses struct{}

type inputItem struct {
	Type, ID, Name, Arguments string

	Role            agent.Role
	Content, Output content
	CallID          string `json:"call_id"`
	Encrypted       string `json:"encrypted_content"`
}

func (responses) path() string { return "/v1/responses" }

func (responses) decode(r *Request, stamp string) error {
	var body struct {
		Instructions string
		Store        *bool
		Include      []string
		Input        []inputItem
		Tools        []struct {
			Type, Name, Description string
			Parameters              json.RawMessage
			Strict                  *bool
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	if body.Store == nil || *body.Store || !slices.Contains(body.Include, "reasoning.encrypted_content") && !strings.HasPrefix(r.Model, "gpt-4") {
		return errors.New("send store: false, and include reasoning.encrypted_content")
	}
	if err := checkFields(r.Body, "model input instructions store include tools tool_choice parallel_tool_calls max_output_tokens reasoning text metadata service_tier"); err != nil {
		return err
	}
	r.System = body.Instructions
	for _, tool := range body.Tools {
		if tool.Type != "function" || tool.Strict == nil || *tool.Strict {
			return fmt.Errorf("tool %q: only functions with strict: false take any schema", tool.Name)
		}
		r.Tools = append(r.Tools, agent.Definition{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters})
	}
	var missing error // reasoning that this turn should have passed back
	reasoned := false
	for i, item := range body.Input {
		if item.Type == "reasoning" {
			if item.Encrypted != stamp || i+1 == len(body.Input) || body.Input[i+1].ID == "" {
				return fmt.Errorf("input %d: reasoning needs its encrypted content and the item that followed it", i)
			}
			reasoned = true
			continue
		}
		if item.ID != "" && !reasoned {
			return fmt.Errorf("input %d: %s was provided without its reasoning item", i, item.ID)
		}
		if item.Type == "function_call" && strings.HasPrefix(item.CallID, stamp) && !reasoned {
			missing = fmt.Errorf("input %d: every output item must be passed back", i)
		}
		if item.Role == agent.User {
			missing = nil
		}
		reasoned = reasoned && item.ID != ""
		if err := item.addTo(r); err != nil {
			return fmt.Errorf("input %d: %w", i, err)
		}
	}
	return missing
}

func (item inputItem) addTo(r *Request) error {
	parts := []string{"input_text", "input_image"}
	if item.Role == agent.Assistant {
		parts = []string{"output_text", "refusal"}
	}
	if err := errors.Join(item.Content.only(parts...), item.Output.only(parts...)); err != nil {
		return err
	}
	switch item.Type {
	case "function_call":
		if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != agent.Assistant {
			r.Messages = append(r.Messages, agent.Message{Role: agent.Assistant})
		}
		last := &r.Messages[len(r.Messages)-1]
		last.Calls = append(last.Calls, agent.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case "function_call_output":
		r.Messages = append(r.Messages, result(item.CallID, item.Output))
	case "", "message":
		r.Messages = append(r.Messages, agent.Message{Role: item.Role, Text: item.Content.Text, Images: item.Content.Images})
	default:
		return fmt.Errorf("unknown type %q", item.Type)
	}
	return nil
}

func (responses) reply(r Request, response Response, stamp string) object {
	id := digest(string(r.Body))
	output := []object{{"type": "reasoning", "id": "rs_" + id, "summary": []object{}, "encrypted_content": stamp}}
	if response.Text != "" {
		output = append(output, object{"type": "message", "id": "msg_" + id, "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": response.Text, "annotations": []object{}}}})
	}
	for i, call := range response.Calls {
		output = append(output, object{"type": "function_call", "id": fmt.Sprint("fc_", id, i), "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments})
	}
	body := object{"id": "resp_" + id, "object": "response", "model": r.Model, "status": "completed", "error": nil, "incomplete_details": nil,
		"output": output, "usage": object{"input_tokens": response.Usage.Input, "output_tokens": response.Usage.Output}}
	if response.CutOff {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	if response.Declined {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": "content_filter"}
	}
	return body
}

func (responses) failure(status int, code, message string) object {
	return completions{}.failure(status, code, message)
}
