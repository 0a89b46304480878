package turn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/cards"
)

// resultMessage is the one result that each of the model's calls gets, however it ended.
func (r *Runner) resultMessage(a awaited, call calls.Call, result tools.Result) agent.Message {
	message := agent.Message{Role: agent.Tool, CallID: a.ModelID, Text: a.Text, IsError: a.IsError, Source: a.Source}
	if a.Call == "" {
		return message
	}
	message.Text, message.IsError, message.Source = r.outcome(call, result, r.Settings().Limits.MaxResultChars), call.State != calls.Succeeded, call.Source()
	message.State = call.State
	message.Images = resultImages(call.ID, result.Files)
	if len(call.Editors) > 0 {
		message.Edited = agent.Shorten(call.ID, r.Redactor.ArgsForModel(call.Args).JSON(), r.Settings().Limits.MaxResultChars)
		message.Text = fmt.Sprintf("%s edited the arguments, which became %s\n%s", strings.Join(call.Editors, " and "), message.Edited, message.Text)
	}
	return message
}

// outcome states facts only, since a model may pass them on word for word. What to do about them is in the system prompt.
func (r *Runner) outcome(call calls.Call, result tools.Result, room int) string {
	if call.Kind == calls.PlanCall && len(result.Texts) > 0 {
		return result.Text()
	}
	by, detail := strings.Join(call.DecidedBy, " and "), call.Detail.String()
	switch call.State {
	case calls.Succeeded, calls.Failed:
		text := agent.Shorten(call.ID, cmp.Or(r.Redactor.ForModel(result.Text(), call.ID), detail), room)
		text += describeFiles(result.Files)
		if len(result.Declined) > 0 {
			text += "\n[The server asked for " + strings.Join(result.Declined, " and ") + ", which was declined.]"
		}
		return cmp.Or(strings.TrimSpace(text), "The call "+string(call.State)+", with no output.")
	case calls.Rejected:
		if detail != "" {
			return fmt.Sprintf("Not run: %s rejected it, with this note: %q.", by, detail)
		}
		return fmt.Sprintf("Not run: %s rejected it, and that is final.", by)
	case calls.Expired:
		return "Not run: the request expired, because " + detail + "."
	case calls.Blocked:
		return "Not run: refused, because " + strings.TrimRight(detail, ".") + "."
	case calls.Cancelled:
		return "Not run: cancelled, because " + strings.TrimRight(detail, ".") + "."
	case calls.Pending, calls.Approved:
		return "Not run: the request was stopped."
	default:
		return "The outcome is unknown: " + cmp.Or(detail, "it was stopped while it ran") + ". It may or may not have taken effect, so someone has to check before it is repeated."
	}
}

// describeFiles names the files that the chat gets, and only counts the others.
func describeFiles(files []tools.File) string {
	var notes strings.Builder
	attached := cards.Attachable(files)
	for _, f := range attached {
		fmt.Fprintf(&notes, "\n[%s (%s, %d bytes) goes to the chat as an attachment.]", rich.OneLine(f.Name, 80), rich.OneLine(f.MIME, 60), len(f.Data))
	}
	if left := len(files) - len(attached); left > 0 {
		fmt.Fprintf(&notes, "\n[Not attached, as empty, too large or too many: %s.]", msg.Files.With(left))
	}
	return notes.String()
}

// shortestBorrowed keeps words that turn up anywhere from counting as borrowed.
const shortestBorrowed = 6

// borrowed names the deciding arguments whose values a tool has returned, and the requester never typed.
func borrowed(arguments args.Value, words string, conversation []agent.Message) (names []string) {
	for _, field := range arguments.Fields {
		values := append([]args.Value{field.Value}, field.Value.Items[:min(len(field.Value.Items), 20)]...)
		fromTool := func(v args.Value) bool {
			return v.Kind == args.String && len(v.Text) >= shortestBorrowed && !strings.Contains(words, v.Text) && firstSaidByTool(v.Text, conversation)
		}
		if len(names) < 3 && match.Deciding(field.Name) && slices.ContainsFunc(values, fromTool) {
			names = append(names, field.Name)
		}
	}
	return names
}

// firstSaidByTool passes over a tool's mere echo of what a person or the model said first.
func firstSaidByTool(value string, conversation []agent.Message) bool {
	for _, m := range conversation {
		if strings.Contains(m.Text, value) {
			return m.Role == agent.Tool
		}
		if slices.ContainsFunc(m.Calls, func(c agent.Call) bool { return strings.Contains(c.Arguments, value) }) {
			return false
		}
	}
	return false
}
