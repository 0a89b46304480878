package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/rich"
)

const (
	maxCallsPerReply = 20
	maxReasonChars   = 1000
)

// ActionKind says what to do about one of the model's calls.
type ActionKind string

// The kinds of action. Reading is not named ReadResult, since that is the function that does it.
const (
	Run           ActionKind = "run"            // ask the gate: Tool, Args, Reason
	Plan          ActionKind = "plan"           // ask the gate: Steps, Reason, and the title in Text
	Answer        ActionKind = "answer"         // the result is ready: Text, IsError
	Read          ActionKind = "read_result"    // give ReadResult a kept result: ResultID, Query, Offset
	RequestServer ActionKind = "request_server" // ask people to turn tools on: Server, Reason
)

// Action is the meaning of one call.
type Action struct {
	Kind ActionKind
	// Tool is the real name. One that is not in the Toolbox is passed on, for the gate to refuse and log.
	Tool string
	// Args are the model's, with every digit and their order, and without the reason.
	Args args.Value
	// Reason is the model's word on why: _reason or need, or else the text sent with the call.
	Reason string
	Server string
	Steps  []Action

	ResultID string
	Query    string
	Offset   int

	Text    string
	IsError bool
}

// Interpret returns one action for each of the reply's calls, in their order.
func (b Toolbox) Interpret(reply Reply) []Action {
	actions := make([]Action, len(reply.Message.Calls))
	for i, call := range reply.Message.Calls {
		switch {
		case reply.CutOff:
			actions[i] = refuse("your reply was cut off at the token limit, so its calls may be incomplete; send fewer or shorter calls")
		case i >= maxCallsPerReply:
			actions[i] = refuse("a reply may hold %d calls; send this one again later if it is still needed", maxCallsPerReply)
		default:
			action := b.interpret(call)
			action.Reason = rich.Cut(cmp.Or(action.Reason, strings.TrimSpace(reply.Message.Text)), maxReasonChars)
			if first := slices.IndexFunc(actions[:i], action.repeats); first >= 0 {
				action = refuse("it repeats call %d of the same reply; go by that call's result", first+1)
			}
			actions[i] = action
		}
	}
	return actions
}

func (a Action) repeats(b Action) bool {
	return a.Kind == b.Kind && a.Tool == b.Tool && a.Server == b.Server && a.ResultID == b.ResultID &&
		a.Query == b.Query && a.Offset == b.Offset && a.Text == b.Text && !a.IsError && a.Args.Equal(b.Args)
}

func refuse(format string, values ...any) Action {
	return Action{Kind: Answer, IsError: true, Text: "This call did not run: " + fmt.Sprintf(format, values...) + "."}
}

func (b Toolbox) interpret(call Call) Action {
	arguments, err := args.Parse([]byte(call.Arguments))
	if err != nil {
		return refuse("%v", err)
	}
	switch call.Name {
	case findTools:
		return b.find(arguments)
	case callTool:
		return b.unwrap(arguments)
	case readResult:
		return reading(arguments)
	case runPlan:
		return b.plan(arguments)
	case requestServer:
		return b.request(arguments)
	default:
		return b.run(call.Name, arguments)
	}
}

func (b Toolbox) run(name string, arguments args.Value) Action {
	if name == "" {
		return refuse("it names no tool")
	}
	tool, _ := b.lookup(name)
	key := reasonKey(tool)
	return Action{Kind: Run, Tool: cmp.Or(tool.Name, name), Server: tool.Server, Args: arguments.Without(key), Reason: textOf(arguments, key)}
}

// unwrap reads call_tool, whose inner arguments are held to the same rules as a direct call's.
func (b Toolbox) unwrap(outer args.Value) Action {
	if stray := outer.Without("name").Without("arguments").Without(reasonArgument).Fields; len(stray) > 0 {
		return refuse(`call_tool takes name, arguments and _reason; put %.60q inside "arguments"`, stray[0].Name)
	}
	name, encoded := textOf(outer, "name"), innerArguments(outer)
	if _, known := b.lookup(name); !known && name != callTool && slices.Contains(OwnTools, name) {
		return b.interpret(Call{Name: name, Arguments: encoded})
	}
	arguments, err := args.Parse([]byte(encoded))
	if err != nil {
		return refuse("%v", err)
	}
	action := b.run(name, arguments)
	action.Reason = cmp.Or(textOf(outer, reasonArgument), action.Reason)
	return action
}

// innerArguments is the JSON of a wrapped call's arguments.
func innerArguments(outer args.Value) string {
	switch inner, _ := outer.Get("arguments"); inner.Kind {
	case args.Null:
		return ""
	case args.String: // some models encode the object once more
		return inner.Text
	default:
		return inner.JSON()
	}
}

func reading(arguments args.Value) Action {
	action := Action{Kind: Read, ResultID: textOf(arguments, "id"), Query: textOf(arguments, "query")}
	if action.ResultID == "" {
		return refuse("read_result needs the id that the shortened result gave")
	}
	offset, err := strconv.Atoi(strings.TrimSuffix(cmp.Or(textOf(arguments, "offset"), "0"), ".0"))
	if err != nil || offset < 0 {
		return refuse("offset must be a whole number of characters, 0 or more")
	}
	action.Offset = offset
	return action
}

func (b Toolbox) request(arguments args.Value) Action {
	server := textOf(arguments, "server")
	if !slices.Contains(b.Closed, server) {
		return refuse("%.60q has no tools to ask for; the servers that have: %s", server, cmp.Or(strings.Join(b.Closed, ", "), "none"))
	}
	return Action{Kind: RequestServer, Server: server, Reason: textOf(arguments, "need")}
}

// textOf is a scalar field as text, or "".
func textOf(object args.Value, name string) string {
	value, _ := object.Get(name)
	if value.Kind == args.Null {
		return ""
	}
	return strings.TrimSpace(value.Text)
}
