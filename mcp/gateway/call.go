package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
)

const reasonArgument = "_reason"

func (g *Gateway) callTool(r *request, out *reply, m *message) response {
	if m.Params.Name == "" {
		return m.fail(failure(mcp.INVALID_PARAMS, "tools/call needs the name of a tool in params"))
	}
	if string(m.Params.Arguments) == "null" {
		m.Params.Arguments = nil
	}
	arguments, err := args.Parse(m.Params.Arguments)
	if err != nil {
		return m.answer(textResult("The call was not made: "+err.Error()+".", true))
	}
	ctx, done := g.calls.track(r, m.ID)
	defer done()
	news := newProgress(out, m.Params.Meta.ProgressToken)
	defer news.stop()

	tool, ownAgent := g.findTool(ctx, r.caller.Session, m.Params.Name)
	if err := m.checkMirrored(r.Header, tool.InputSchema); err != nil {
		return m.fail(err)
	}
	asked := g.asked(r, calls.ByGateway, tool.Name)
	asked.Args, asked.Reason = takeReason(tool, arguments)
	asked.Reason = cmp.Or(asked.Reason, m.Params.Meta.Reason)
	asked.Progress = func(text string) { news.report(g.redactor.Text(text)) }
	g.keepWaiting(r, out, m, &asked)
	if ownAgent {
		return m.answer(g.askAgent(ctx, r, asked))
	}

	call, result, err := g.gate.CallAndWait(ctx, asked)
	// A result that asks for more input would make the client send the call again.
	unfinished := result.IsError && parseObject(result.Raw).text("resultType") == string(mcp.ResultTypeInputRequired)
	if unfinished || !bytes.HasPrefix(result.Raw, []byte("{")) {
		return m.answer(textResult(strings.TrimSpace(g.explain(r, call, err)+" "+g.editNote(call)), true))
	}
	if result.Raw = g.withoutOwnSecrets(result); !m.modern() {
		result.Raw = forOlderRevisions(result.Raw)
	}
	if note := g.editNote(call); note != "" {
		return m.answer(withText(result.Raw, note))
	}
	return m.answer(result.Raw)
}

// withoutOwnSecrets masks only the secrets that nodbot holds, with which a client could get around it.
// A client also writes in ways that nodbot never sees, so any other mask could end up in a file.
func (g *Gateway) withoutOwnSecrets(result tools.Result) json.RawMessage {
	masked := g.redactor.Configured(string(result.Raw))
	if masked != string(result.Raw) && !json.Valid([]byte(masked)) { // the secret stood in a number
		return textResult(g.redactor.Configured(result.Text()), result.IsError)
	}
	return json.RawMessage(masked)
}

func (g *Gateway) asked(r *request, runner calls.Runner, tool string) approvals.ClientRequest {
	return approvals.ClientRequest{
		Request: calls.Request{Session: r.caller.Session, Requester: r.caller.Actor, Runner: runner, Tool: tool, AgentSession: r.session()},
		MaxWait: time.Until(r.leaveBy), Draining: g.draining,
	}
}

// findTool takes an alias or a real name. A name that is neither goes to the gate as it is, to be refused and logged.
func (g *Gateway) findTool(ctx context.Context, session calls.Session, name string) (tool tools.Tool, ownAgent bool) {
	tool, found := lookUp(g.gate.Servers.Known(), name)
	if found {
		return tool, false
	}
	if tool, own := g.agentTool(session); own && name == tool.Name {
		return tool, true
	}
	if tool, found = lookUp(g.gate.Servers.Catalog(ctx), name); found {
		return tool, false
	}
	return tools.Tool{Name: name}, false
}

func lookUp(catalog tools.Catalog, name string) (tools.Tool, bool) {
	if tool, found := catalog.Find(name); found {
		return tool, true
	}
	if i := slices.IndexFunc(catalog.Tools, func(t tools.Tool) bool { return t.Alias == name }); i >= 0 {
		return catalog.Tools[i], true
	}
	return tools.Tool{}, false
}

// takeReason splits off the reason, unless the tool has a use for that name.
func takeReason(tool tools.Tool, arguments args.Value) (args.Value, string) {
	reason, given := arguments.Get(reasonArgument)
	if !given || hasOwnReason(tool) {
		return arguments, ""
	}
	if reason.Kind != args.String {
		reason.Text = ""
	}
	return arguments.Without(reasonArgument), reason.Text
}

func textPart(text string) json.RawMessage {
	return object{{"type", encode("text")}, {"text", encode(text)}}.json()
}

func textResult(text string, isError bool) json.RawMessage {
	return object{{"content", array([]json.RawMessage{textPart(text)})}, {"isError", encode(isError)}}.json()
}

// withText adds a part after a result's own.
func withText(result json.RawMessage, text string) json.RawMessage {
	members := parseObject(result)
	var parts []json.RawMessage
	_ = json.Unmarshal(members.get("content"), &parts) // a result may have none
	return members.with("content", array(append(parts, textPart(text)))).json()
}
