package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

const (
	findTools     = "find_tools"
	callTool      = "call_tool"
	readResult    = "read_result"
	requestServer = "request_server"
	runPlan       = calls.PlanTool

	providerMaxTools = 128  // OpenAI and Azure refuse more
	maxIndexBytes    = 2200 // of tool names in the system prompt
	maxProblemChars  = 200
)

// OwnTools are the names of the tools that nodbot answers itself.
var OwnTools = []string{findTools, callTool, readResult, requestServer, runPlan}

// Toolbox is what one requester's model may know about tools.
type Toolbox struct {
	// Tools are those that the requester may use now: never one that is off.
	Tools []tools.Tool
	// Brief marks the servers whose description_policy is brief.
	Brief map[string]bool
	// Closed lists the enabled servers with off tools that the model may ask for.
	Closed []string
	// Problems says, by server, why some or all of its tools are missing.
	Problems map[string]string
	Limits   Limits
}

// Offer returns a request's tools, and a note for the end of its system prompt.
func (b Toolbox) Offer() (definitions []Definition, note string) {
	var notes []string
	indexed := b.indexed()
	if indexed {
		definitions = append(definitions, findToolsDefinition())
		notes = append(notes, "Your tools, by server. Read a definition with find_tools, then use it with call_tool.\n"+b.index())
	} else {
		for _, tool := range b.Tools {
			definitions = append(definitions, define(tool, b.Brief[tool.Server]))
		}
	}
	if indexed || len(b.Closed) > 0 {
		definitions = append(definitions, callToolDefinition())
	}
	if len(b.Tools) > 0 {
		definitions = append(definitions, runPlanDefinition())
	}
	definitions = append(definitions, readResultDefinition())
	if len(b.Closed) > 0 {
		definitions = append(definitions, requestServerDefinition())
		notes = append(notes, "These servers have tools that are turned off: "+strings.Join(b.Closed, ", ")+
			". If the task needs one, ask for it with request_server.")
	}
	for _, server := range slices.Sorted(maps.Keys(b.Problems)) {
		notes = append(notes, b.problem(server)+" Say so if the task needs it.")
	}
	return definitions, strings.Join(notes, "\n")
}

// problem does not call a server unavailable for one bad tool, or the model would shun the good ones.
func (b Toolbox) problem(server string) string {
	state := "is unavailable"
	if slices.Contains(b.Closed, server) || slices.ContainsFunc(b.Tools, func(t tools.Tool) bool { return t.Server == server }) {
		state = "works, but lacks a tool"
	}
	return fmt.Sprintf("The server %s %s: %q.", server, state, rich.OneLine(b.Problems[server], maxProblemChars))
}

// WhyUnknown is the result for a call of a tool that the gate did not know, if its server is to blame, and otherwise "".
func (b Toolbox) WhyUnknown(name string) string {
	if _, known := b.lookup(name); known {
		return "Not run: its server was still starting. It is ready now, so make the call again."
	}
	if server := (tools.Catalog{Problems: b.Problems}).ServerAtFault(name); server != "" {
		return "Not run: that tool is not on offer now. " + b.problem(server) + " Tell the user."
	}
	return ""
}

// Describe gives the definitions of a server's tools as a tool result, for
// tools that were turned on after the turn's list was fixed. Of many, it gives the names.
func (b Toolbox) Describe(server string) string {
	b.Tools = slices.DeleteFunc(slices.Clone(b.Tools), func(t tools.Tool) bool { return t.Server != server })
	switch {
	case len(b.Tools) == 0:
		return "No tool of " + server + " is turned on."
	case b.indexed():
		// The turn's list may lack find_tools, but it has call_tool.
		return `These are turned on. Read definitions with call_tool, giving the name "find_tools" and the arguments {"names":[…]} or {"query":"…"}.` + "\n" + b.index()
	}
	var definitions []Definition
	for _, tool := range b.Tools {
		definitions = append(definitions, define(tool, b.Brief[server]))
	}
	return listDefinitions(definitions)
}

// indexed reports whether the tools are reached only through call_tool,
// which is also the way to one that is named like an own tool.
func (b Toolbox) indexed() bool {
	limit := min(cmp.Or(b.Limits.MaxTools, DefaultLimits.MaxTools), providerMaxTools-len(OwnTools))
	return len(b.Tools) > limit || slices.ContainsFunc(b.Tools, func(t tools.Tool) bool { return slices.Contains(OwnTools, t.Alias) })
}

// index names as many tools of each server as fit in maxIndexBytes.
func (b Toolbox) index() string {
	aliases := map[string][]string{}
	for _, tool := range b.Tools {
		aliases[tool.Server] = append(aliases[tool.Server], tool.Alias)
	}
	servers := slices.Sorted(maps.Keys(aliases))
	for shown := 64; ; shown = shown * 3 / 4 {
		lines := make([]string, len(servers))
		for i, server := range servers {
			names := aliases[server]
			if len(names) > shown {
				names = append(names[:shown:shown], fmt.Sprintf("(%d unlisted)", len(names)-shown))
			}
			lines[i] = server + ": " + strings.Join(names, " ")
		}
		if index := strings.Join(lines, "\n"); len(index) <= maxIndexBytes || shown == 0 {
			return index
		}
	}
}

// lookup finds a tool by its alias, or else by its real name.
func (b Toolbox) lookup(name string) (tools.Tool, bool) {
	i := slices.IndexFunc(b.Tools, func(t tools.Tool) bool { return t.Alias == name })
	if i < 0 {
		i = slices.IndexFunc(b.Tools, func(t tools.Tool) bool { return t.Name == name })
	}
	if i < 0 {
		return tools.Tool{}, false
	}
	return b.Tools[i], true
}

func findToolsDefinition() Definition {
	return Definition{findTools, "Get the full definitions of tools: the five that best match a query, or those with exact names.",
		json.RawMessage(`{"type":"object","properties":{"query":{"type":"string","description":"An action and its object in English, such as: rename file"},` +
			`"names":{"type":"array","items":{"type":"string"}}}}`)}
}

func callToolDefinition() Definition {
	return Definition{callTool, "Call a tool that is not in this list, once you have read its definition.",
		json.RawMessage(`{"type":"object","properties":{"_reason":` + reasonSchema + `,"name":{"type":"string"},` +
			`"arguments":{"type":"object","description":"As the tool's schema requires","additionalProperties":true}},` +
			`"required":["_reason","name","arguments"]}`)}
}

func readResultDefinition() Definition {
	return Definition{readResult, "Read more of a tool result that was shortened: a page from an offset, or the places that hold some text.",
		json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},"offset":{"type":"integer","description":"In characters"},` +
			`"query":{"type":"string","description":"Literal text, in any letter case"}},"required":["id"]}`)}
}

func requestServerDefinition() Definition {
	return Definition{requestServer, "Ask the people in the chat to turn on tools of a server.",
		json.RawMessage(`{"type":"object","properties":{"server":{"type":"string"},` +
			`"need":{"type":"string","description":"What you need to do there, in one sentence"}},"required":["server","need"]}`)}
}
