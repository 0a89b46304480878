package mcptest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
)

// Tool is a tool that a Server offers.
type Tool struct {
	Name        string
	Description string
	Schema      string // JSON; empty means any object
	ReadOnly    bool   // marks it read-only and not open-world
	Destructive bool
	// Definition, if set, is the entry in tools/list instead, valid or not.
	Definition string
	// Handle answers a call, and may block. Nil answers with the arguments as text.
	Handle func(*Call) Reply
}

func (t Tool) definition() json.RawMessage {
	if t.Definition != "" {
		return json.RawMessage(t.Definition)
	}
	hints := map[string]bool{}
	if t.ReadOnly {
		hints["readOnlyHint"], hints["openWorldHint"] = true, false
	}
	if t.Destructive {
		hints["destructiveHint"] = true
	}
	return encode(object{
		"name": t.Name, "description": t.Description, "annotations": hints,
		"inputSchema": json.RawMessage(cmp.Or(t.Schema, `{"type":"object"}`)),
	})
}

// Received is a call as it arrived.
type Received struct {
	Tool      string
	Arguments json.RawMessage
}

// Call is a call that is being handled.
type Call struct {
	Received
	Header http.Header

	ctx           context.Context
	session       *session
	progressToken json.RawMessage
	send          func(json.RawMessage)
}

// Context ends when the client cancels the call, or the session ends.
func (c *Call) Context() context.Context { return c.ctx }

// Progress reports progress, if the client asked for that. A total of zero is unknown.
func (c *Call) Progress(done, total float64, message string) {
	if c.progressToken == nil {
		return
	}
	params := object{"progressToken": c.progressToken, "progress": done, "message": message}
	if total > 0 {
		params["total"] = total
	}
	c.send(encode(object{"jsonrpc": "2.0", "method": "notifications/progress", "params": params}))
}

// Ask sends the client a request, such as "elicitation/create" or
// "sampling/createMessage", and returns the result or error that it answers.
func (c *Call) Ask(method string) json.RawMessage {
	id, answer := c.session.expect()
	c.send(encode(object{"jsonrpc": "2.0", "id": id, "method": method, "params": object{}}))
	select {
	case raw := <-answer:
		return raw
	case <-c.ctx.Done():
		return nil
	}
}

// Reply is how a call ends.
type Reply struct {
	result, failure json.RawMessage
	hangUp          bool
}

// Text is a result with one text part.
func Text(text string) Reply {
	return Reply{result: encode(object{"content": []object{{"type": "text", "text": text}}})}
}

// Failure is a result that reports the tool's own error.
func Failure(text string) Reply {
	return Reply{result: encode(object{"isError": true, "content": []object{{"type": "text", "text": text}}})}
}

// Image is a result with a caption and an image.
func Image(caption, mime string, data []byte) Reply {
	return Reply{result: encode(object{"content": []object{
		{"type": "text", "text": caption}, {"type": "image", "mimeType": mime, "data": data},
	}})}
}

// Structured is a result with one text part, which may be empty, beside structured content given as JSON.
func Structured(text, structured string) Reply {
	return Reply{result: encode(object{"content": []object{{"type": "text", "text": text}}, "structuredContent": json.RawMessage(structured)})}
}

// Resource is a result with a caption and an embedded text resource.
func Resource(caption, uri, text string) Reply {
	return Reply{result: encode(object{"content": []object{
		{"type": "text", "text": caption}, {"type": "resource", "resource": object{"uri": uri, "text": text}},
	}})}
}

// SloppySchema takes one string, name, and has the slips that servers' schemas often have.
const SloppySchema = `{"type":"object","required":null,"properties":{"name":{"type":"String","enum":null,"description":null}}}`

// Raw is a result given as JSON.
func Raw(result string) Reply { return Reply{result: json.RawMessage(result)} }

// ProtocolError is a JSON-RPC error instead of a result.
func ProtocolError(code int, message string) Reply {
	return Reply{failure: encode(object{"code": code, "message": message})}
}

// HangUp closes the connection without an answer. The call is recorded all the same.
func HangUp() Reply { return Reply{hangUp: true} }

type object = map[string]any

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic("mcptest: " + err.Error())
	}
	return data
}
