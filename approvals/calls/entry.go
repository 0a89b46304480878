package calls

import (
	"cmp"

	"nodbot/approvals/audit"
	"nodbot/approvals/tools"
)

// Entry starts a log entry about what the caller did.
func (c Caller) Entry(event audit.Event) audit.Entry {
	return audit.Entry{Event: event, Session: c.Session.ID(), Chat: c.Session.Chat, By: c.Name, Role: c.Role}
}

// Entry starts a log entry about the call.
func (c Call) Entry(event audit.Event) audit.Entry {
	if c.IsUndo() {
		c.Tool = "undo:" + c.Tool
	}
	return audit.Entry{
		Event: event, Call: c.ID, Plan: c.Plan, Undoes: c.Undoes.ID, Session: c.Session.ID(), Chat: c.Session.Chat,
		Requester: c.Requester.Name, Role: c.Requester.Role, Tool: c.Tool, Server: c.Server,
	}
}

// FullEntry also holds the arguments, and all that the decision rested on.
func (c Call) FullEntry(event audit.Event) audit.Entry {
	entry := c.Entry(event)
	entry.Args, entry.Rule, entry.Reason, entry.Turn, entry.Predecessor = new(c.Args), c.Terms.Rule, c.Terms.Reason.Key, c.Turn, c.Predecessor
	entry.Risk, entry.Level, entry.LevelFrom, entry.Fuse = c.Terms.Risk, c.Terms.Level, string(c.Terms.From), string(c.Terms.Fuse)
	if c.Kind != ToolCall {
		entry.Risk, entry.Level = "", "" // no rule decides it, so a replay has nothing to say
	} else if c.Terms.Risk != "" {
		entry.Effects = new(c.Effects.Effects)
	}
	if shapes := c.Terms.Shapes; len(shapes) > 0 {
		entry.Offer = &audit.Offer{Shapes: shapes, Project: cmp.Or(c.Project, c.Folder), ProjectCode: c.Effects.RunsProjectCode(shapes)}
	}
	if c.Hints != (tools.Hints{}) {
		entry.Hints = new(c.Hints)
	}
	if c.Words != "" || c.Reason != "" {
		entry.Context = &audit.Context{Request: c.Words, Reason: c.Reason}
	}
	return entry
}
