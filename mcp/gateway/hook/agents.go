package hook

import (
	"encoding/json"
	"fmt"
	"strings"

	"nodbot/mcp/gateway/internal/remote"
)

// Agent is a coding agent, as --agent names it.
type Agent string

// The agents.
const (
	Claude   Agent = "claude"
	Codex    Agent = "codex"
	Gemini   Agent = "gemini"
	Opencode Agent = "opencode"
	Cursor   Agent = "cursor"
)

// Agents lists them all.
var Agents = []Agent{Claude, Codex, Gemini, Opencode, Cursor}

// dialect is how one agent talks to a hook.
type dialect struct {
	product string
	// event is the agent's name for the moment before a tool runs.
	event string
	// file is where its settings go, from the home folder.
	file string
	// answer is what to print, or nil for nothing.
	answer func(remote.Answer) any
}

var dialects = map[Agent]dialect{
	Claude:   {"Claude Code", "PreToolUse", ".claude/settings.json", answerClaude},
	Codex:    {"Codex", "PreToolUse", ".codex/hooks.json", answerCodex},
	Gemini:   {"Gemini CLI", "BeforeTool", ".gemini/settings.json", answerPlainly},
	Opencode: {"opencode", "tool.execute.before", ".config/opencode/plugins/nodbot.js", answerPlainly},
	Cursor:   {"Cursor", "preToolUse", ".cursor/hooks.json", answerCursor},
}

// ParseAgent takes an agent's name, or its product's, in any case.
func ParseAgent(name string) (Agent, error) {
	typed := strings.ReplaceAll(strings.TrimSpace(name), "-", " ")
	for agent, d := range dialects {
		if strings.EqualFold(typed, string(agent)) || strings.EqualFold(typed, d.product) {
			return agent, nil
		}
	}
	return "", fmt.Errorf("there is no agent %.40q; --agent takes claude, codex, gemini, opencode or cursor", name)
}

// Product is the name that its maker gives it.
func (a Agent) Product() string { return dialects[a].product }

// checkEvent refuses a call that was meant for another hook, whose answer the agent might take for a yes.
func (a Agent) checkEvent(event string) error {
	if event == "" || event == dialects[a].event {
		return nil
	}
	for _, other := range Agents {
		if event == dialects[other].event {
			return fmt.Errorf("this hook is set up for %s, and %s ran it; give it --agent %s", a.Product(), other.Product(), other)
		}
	}
	return fmt.Errorf("this hook is for %s, and was run for %.40q; move it in the settings", dialects[a].event, event)
}

// Claude Code's allow also skips its own checks, which silence leaves in place.
func answerClaude(answer remote.Answer) any {
	if answer.Decision == remote.Pass || answer.KeepChecks {
		return nil
	}
	return map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName": "PreToolUse", "permissionDecision": string(answer.Decision), "permissionDecisionReason": answer.Reason,
	}}
}

// Codex takes an allow for a hook that has failed.
func answerCodex(answer remote.Answer) any {
	if answer.Decision != remote.Deny {
		return nil
	}
	return answerClaude(answer)
}

func answerPlainly(answer remote.Answer) any {
	if answer.Decision != remote.Deny {
		return json.RawMessage(`{"decision":"allow"}`)
	}
	return map[string]string{"decision": "deny", "reason": answer.Reason}
}

func answerCursor(answer remote.Answer) any {
	if answer.Decision != remote.Deny {
		return json.RawMessage(`{"permission":"allow"}`)
	}
	return map[string]string{"permission": "deny", "agent_message": answer.Reason, "user_message": answer.Reason}
}
