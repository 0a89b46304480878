package preview

import (
	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/tools"
)

// FileOptions make the built-in server's dry run see the state that a plan's earlier steps leave.
func FileOptions(call calls.Call, earlier []calls.Call) *tools.FileOptions {
	options := &tools.FileOptions{Planned: call.Plan != ""}
	for _, step := range earlier {
		if step.Server == call.Server {
			options.After = append(options.After, tools.FileChange{LocalName: step.LocalName, Args: []byte(step.Args.JSON())})
		}
	}
	return options
}

// At is a call of the built-in server as if it named the place where its target is now.
func At(call calls.Call, origin string) calls.Call {
	name := "path"
	if _, moves := call.Args.Get("source"); moves {
		name = "source"
	}
	call.Args = call.Args.Without(name).With(name, args.Text(origin))
	return call
}

// Overwritten previews a step that replaces the whole text which an earlier step wrote.
// That is the one state of another server that can be known in advance.
func Overwritten(previews map[string]policy.Preview, redactor *redact.Redactor, step, earlier calls.Call) (shown calls.Preview, known bool) {
	how, first := previews[step.LocalName], previews[earlier.LocalName]
	written, _ := earlier.Args.Get(first.Content)
	if how.Content == "" || first.Content == "" || how.Read != first.Read || written.Kind != args.String {
		return shown, false
	}
	return Describe(redactor, step, how, false, tools.Result{Texts: []string{written.Text}}), true
}
