package tools

import (
	"encoding/json"
	"fmt"
)

// AskAgent is the tool with which a client hands a task to nodbot's own agent.
// Only clients have it, and it is decided like a tool of their own.
const AskAgent = "ask_agent"

const (
	agentDescription = "Hands a task to the team's chat agent, which works on it with its own tools under your role, and returns its answer. " +
		"People see the task in their chat, and may have to approve its steps."
	agentSchema = `{"type":"object","properties":{"task":{"type":"string","minLength":1,"maxLength":16000,` +
		`"description":"What to do or find out, with all that is needed to do it"}},"required":["task"],"additionalProperties":false}`
)

func agentTool(client string) Tool {
	return Tool{
		Name: AskAgent, Alias: AskAgent, Server: client, LocalName: AskAgent,
		Description: agentDescription, InputSchema: json.RawMessage(agentSchema),
		Definition: fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":%s}`, AskAgent, agentDescription, agentSchema),
	}
}
