package gateway

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/tools"
)

const reasonSchema = `{"type":"string","description":"Why this call is needed, in one sentence for the person who approves it"}`

var outsideReference = regexp.MustCompile(`"\$ref"\s*:\s*"[^#]`)

// served is a tool's definition as a client gets it. One definition that
// does not fit a client's revision can make it drop the whole list.
func served(tool tools.Tool, modern bool) json.RawMessage {
	definition := parseObject(tool.Definition).with("name", encode(tool.Alias))
	// The gate holds a changed description back until someone accepts it.
	if definition.text("description") != tool.Description {
		definition = definition.with("description", encode(tool.Description))
	}
	definition = definition.with("inputSchema", inputSchema(tool))
	return slices.DeleteFunc(definition, func(m member) bool {
		return string(m.value) == "null" || m.name == "outputSchema" && !modern && !describesObject(m.value)
	}).json()
}

// inputSchema lists the reason, since a client may refuse any argument that is not listed.
func inputSchema(tool tools.Tool) json.RawMessage {
	schema, _ := args.ParseValue(tool.InputSchema) // one that cannot be read takes any object
	schema = args.MendSchema(schema)
	properties, _ := schema.Get("properties")
	var fields []args.Field
	if !hasOwnReason(tool) {
		reason, _ := args.ParseValue([]byte(reasonSchema)) // a constant
		fields = append(fields, args.Field{Name: reasonArgument, Value: reason})
	}
	for _, field := range properties.Fields {
		// The older revisions have no true or false in place of a schema.
		if field.Value.Kind == args.Bool && field.Value.Text == "true" {
			field.Value = args.Value{}
		} else if field.Value.Kind == args.Bool {
			field.Value = args.Value{}.With("not", args.Value{})
		}
		fields = append(fields, field)
	}
	return json.RawMessage(args.Value{Fields: schema.Fields}.With("type", args.Text("object")).With("properties", args.Value{Fields: fields}).JSON())
}

func hasOwnReason(tool tools.Tool) bool {
	return bytes.Contains(tool.InputSchema, []byte(`"`+reasonArgument+`"`))
}

// describesObject reports whether a client of the older revisions can take an output schema.
func describesObject(raw json.RawMessage) bool {
	schema, err := args.ParseValue(raw)
	kind, _ := schema.Get("type")
	properties, _ := schema.Get("properties")
	return err == nil && kind.Text == "object" && args.MendSchema(schema).Equal(schema) && !outsideReference.Match(raw) &&
		!slices.ContainsFunc(properties.Fields, func(f args.Field) bool { return f.Value.Kind != args.Object })
}

// forOlderRevisions turns structured content that is no object into text.
func forOlderRevisions(result json.RawMessage) json.RawMessage {
	if !bytes.Contains(result, []byte(`"structuredContent"`)) {
		return result
	}
	members := parseObject(result)
	structured := members.get("structuredContent")
	if structured == nil || structured[0] == '{' {
		return result
	}
	result = slices.DeleteFunc(members, func(m member) bool { return m.name == "structuredContent" }).json()
	if string(structured) == "null" || saysInText(result, structured) {
		return result
	}
	return withText(result, string(structured))
}

func saysInText(result, structured json.RawMessage) bool {
	var written struct{ Content []struct{ Text string } }
	_ = json.Unmarshal(result, &written) // a result may have no text
	value, _ := args.ParseValue(structured)
	return slices.ContainsFunc(written.Content, func(part struct{ Text string }) bool {
		same, err := args.ParseValue([]byte(part.Text))
		return err == nil && same.Equal(value)
	})
}
