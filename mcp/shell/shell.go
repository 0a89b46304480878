// Package shell is the built-in MCP server that runs commands.
//
// Invariants:
//   - It judges nothing: the gate says what a command does, and the kernel holds it to that.
//   - A command that only reads, or that nobody judged, changes no file and reads no credential.
//   - A command has no input and only the basic environment, and its time and output are bounded.
//   - All that a command started ends with it.
package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"nodbot/approvals/effects"
	"nodbot/mcp/internal/child"
	"nodbot/mcp/internal/sandbox"
)

// The one tool, and its one argument.
const (
	Tool     = "run"
	Argument = "command"
)

const (
	maxCommandBytes = 128<<10 - 1 // Linux takes no longer argument
	progressEvery   = time.Second
)

// Call is what the gate knows of one call. It travels in the context, where no argument can forge it.
type Call struct {
	Effects effects.Set
	// Progress, if set, gets the last lines of a command that is still running.
	Progress func(string)
}

type callKey struct{}

// WithCall returns the context in which to make the call.
func WithCall(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

type shell struct {
	root  string
	rules sandbox.Rules
}

// New returns a server whose commands start in root. The rules are those of a command that may change things.
func New(root string, rules sandbox.Rules) (*server.MCPServer, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no folder %s; create it or correct root", root)
	}
	writes := ""
	if !slices.Contains(rules.Write, sandbox.Everything) { // or a person would approve what can only fail
		writes = "Even when approved, it has no sudo and can change files only in " + strings.Join(rules.Write, ", ") + " and its own $TMPDIR. "
	}
	s := server.NewMCPServer("nodbot-shell", "1", server.WithToolCapabilities(false), server.WithRecovery())
	s.AddTool(mcp.NewTool(Tool,
		mcp.WithDescription("Run a bash command on this machine, starting in "+root+". It gets no input, and nothing that it starts outlives it. "+writes+
			"A plain command that only looks may need no approval, so keep looking and changing in separate calls."),
		mcp.WithString(Argument, mcp.Required(), mcp.Description("The command line.")),
		mcp.WithSchemaAdditionalProperties(false), mcp.WithOpenWorldHintAnnotation(false),
	), shell{root, rules}.handle)
	return s, nil
}

func (s shell) handle(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	switch command := request.GetString(Argument, ""); {
	case strings.TrimSpace(command) == "" || len(request.GetArguments()) != 1:
		return mcp.NewToolResultError("Give the command line as the text in " + Argument + ", and nothing else."), nil
	case len(command) > maxCommandBytes || strings.ContainsRune(command, 0):
		return mcp.NewToolResultError("A command is under 128 KiB and has no NUL character; send it in parts."), nil
	default:
		text, ok := s.run(ctx, command)
		result := mcp.NewToolResultText(text)
		result.IsError = !ok
		return result, nil
	}
}

// rulesFor takes from a command what its effects do not need.
func (s shell) rulesFor(does effects.Set) sandbox.Rules {
	rules := s.rules
	if !rules.Kernel.Narrows() {
		return rules // then every command has had a card
	}
	if does.Only(effects.Read | effects.Fetch | effects.Edit) {
		rules.Unreadable = slices.DeleteFunc(credentials(s.root), func(path string) bool { return slices.Contains(rules.Read, path) })
		rules.Signals = false
	}
	if does.Only(effects.Read | effects.Fetch) {
		rules.Read, rules.Write, rules.ReadOnly = slices.Concat(rules.Read, rules.Write), nil, true
	}
	return rules
}

func (s shell) run(ctx context.Context, command string) (text string, ok bool) {
	call, _ := ctx.Value(callKey{}).(Call)
	rules, out := s.rulesFor(call.Effects), newOutput()
	program, args := "/bin/sh", []string{"-c", "--", command}
	if bash, err := exec.LookPath("bash"); err == nil {
		program, args = bash, append([]string{"--norc"}, args...)
	}
	if ctx.Err() != nil {
		return "The command was stopped before it began.", false
	}
	process, err := child.Start(child.Command{
		Name: program, Args: args, Dir: s.root, Batch: true, Stderr: out, Sandbox: &rules,
		Env: map[string]string{"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"},
	})
	if err != nil {
		return "The command did not start: " + err.Error(), false
	}
	ending := follow(ctx, process, out, call.Progress)
	process.Stop()
	if state := process.Exit(); ending == "" && !state.Success() {
		ending = fmt.Sprintf("[It ended with %s.]", state)
	}
	text = strings.TrimRight(out.String(), "\n")
	if ending == "" && text == "" {
		return "[It succeeded, with no output.]", true
	} else if ending == "" {
		return text, true
	}
	return strings.Trim(text+"\n"+ending+"\n"+rules.Explain(text), "\n"), false
}

// follow waits for the command to end, or returns why it has to be stopped.
func follow(ctx context.Context, process *child.Process, out *output, progress func(string)) string {
	tick := time.NewTicker(progressEvery)
	defer tick.Stop()
	for shown := ""; ; {
		select {
		case <-process.Exited():
			return ""
		case <-out.flooded:
			return fmt.Sprintf("[It was stopped after %d MiB of output, and may have done part of its work.]", maxOutput>>20)
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				return "[It was stopped at its time limit, and may have done part of its work. request_timeout sets the limit.]"
			}
			return "[It was stopped, and may have done part of its work.]"
		case <-tick.C:
			if lines := out.lastLines(); progress != nil && lines != shown {
				shown = lines
				progress(lines)
			}
		}
	}
}
