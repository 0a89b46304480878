package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"nodbot/bot/agent"
)

const maxTools = 128

var (
	legalName     = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	legalProperty = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

// checkFields refuses a field of the body that is not among the known ones.
func checkFields(body json.RawMessage, known string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	for name := range fields {
		if !slices.Contains(strings.Fields(known), name) {
			return fmt.Errorf("unknown parameter %q", name)
		}
	}
	return nil
}

func checkTools(r Request) error {
	if len(r.Tools) > maxTools {
		return fmt.Errorf("tools: %d given, at most %d allowed", len(r.Tools), maxTools)
	}
	names := map[string]bool{}
	for _, tool := range r.Tools {
		if !legalName.MatchString(tool.Name) || names[tool.Name] {
			return fmt.Errorf("tools: the name %q is repeated or does not match %s", tool.Name, legalName)
		}
		names[tool.Name] = true
		var root object
		if json.Unmarshal(tool.Schema, &root) != nil || root["type"] != "object" {
			return fmt.Errorf("tool %s: the schema must have type object", tool.Name)
		}
		for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
			if root[keyword] != nil {
				return fmt.Errorf("tool %s: %s is not allowed at the top of a schema", tool.Name, keyword)
			}
		}
		if err := checkSchema(root, strings.Contains(r.Model, "gemini"), strings.Contains(r.Model, "claude") || r.Header.Get("Anthropic-Version") != ""); err != nil {
			return fmt.Errorf("tool %s: %w", tool.Name, err)
		}
	}
	return nil
}

func checkSchema(value any, gemini, claude bool) error {
	schema, _ := value.(object)
	kinds, several := schema["type"].([]any)
	if (schema["type"] == "array" || slices.Contains(kinds, "array")) && schema["items"] == nil {
		return errors.New("an array schema is missing items")
	}
	if ref, ok := schema["$ref"].(string); ok && !strings.HasPrefix(ref, "#") {
		return fmt.Errorf("the reference %q cannot be resolved", ref)
	}
	if gemini && (several || schema["$schema"] != nil || schema["$ref"] != nil || schema["additionalProperties"] != nil) {
		return errors.New("lists of types, $schema, $ref and additionalProperties are not supported")
	}
	properties, _ := schema["properties"].(object)
	if gemini && schema["type"] == "object" && len(properties) == 0 {
		return errors.New("an object must have properties")
	}
	for name := range properties {
		if claude && !legalProperty.MatchString(name) {
			return fmt.Errorf("the property %q does not match %s", name, legalProperty)
		}
	}
	var children []any
	for keyword, child := range schema {
		if child == nil && keyword != "default" && keyword != "const" {
			return fmt.Errorf("%s must not be null", keyword)
		}
		switch keyword {
		case "items", "additionalProperties":
			children = append(children, child)
		case "oneOf", "anyOf", "allOf":
			list, _ := child.([]any)
			children = append(children, list...)
		case "properties", "$defs", "definitions":
			named, _ := child.(object)
			for _, property := range named {
				children = append(children, property)
			}
		}
	}
	for _, child := range children {
		if err := checkSchema(child, gemini, claude); err != nil {
			return err
		}
	}
	return nil
}

func checkTranscript(messages []agent.Message) error {
	if len(messages) == 0 || messages[0].Role != agent.User || messages[len(messages)-1].Role == agent.Assistant {
		return errors.New("messages must start with the user's, and end with the user's or a tool's")
	}
	used, open := map[string]bool{}, map[string]bool{}
	for i, m := range messages {
		switch {
		case m.Role == agent.Tool && !open[m.CallID]:
			return fmt.Errorf("message %d: the result for %q answers no call of the message before", i, m.CallID)
		case m.Role == agent.Tool:
			delete(open, m.CallID)
		case len(open) > 0:
			return fmt.Errorf("message %d: calls before it have no result: %v", i, open)
		case strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0:
			return fmt.Errorf("message %d is empty", i)
		case m.Role != agent.User && m.Role != agent.Assistant:
			return fmt.Errorf("message %d: unknown role %q", i, m.Role)
		}
		for _, call := range m.Calls {
			var arguments map[string]json.RawMessage
			switch {
			case call.ID == "" || used[call.ID]:
				return fmt.Errorf("message %d: the call id %q is blank or repeated", i, call.ID)
			case !legalName.MatchString(call.Name):
				return fmt.Errorf("message %d: the name %q does not match %s", i, call.Name, legalName)
			case json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil:
				return fmt.Errorf("message %d: the arguments of %s are not a JSON object", i, call.Name)
			}
			used[call.ID], open[call.ID] = true, true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the last calls have no result: %v", open)
	}
	return nil
}

// result reads a tool's result in a protocol that has no mark for a failure.
func result(id string, c content) agent.Message {
	text, failed := strings.CutPrefix(c.Text, "Error: ")
	return agent.Message{Role: agent.Tool, CallID: id, Text: text, Images: c.Images, IsError: failed}
}
