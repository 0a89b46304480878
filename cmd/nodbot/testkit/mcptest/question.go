package mcptest

import "encoding/json"

// Elicit asks the client's user for values that fit a schema, given as JSON, and returns the client's answer.
func (c *Call) Elicit(message, schema string) json.RawMessage {
	id, answer := c.session.expect()
	params := object{"message": message, "requestedSchema": json.RawMessage(schema)}
	c.send(encode(object{"jsonrpc": "2.0", "id": id, "method": "elicitation/create", "params": params}))
	select {
	case raw := <-answer:
		return raw
	case <-c.ctx.Done():
		return nil
	}
}
