package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
	"nodbot/mcp/gateway/internal/remote"
)

// fileArguments are those in which Claude Code's own tools take a file or a folder.
var fileArguments = []string{"file_path", "notebook_path", "path"}

func readQuestion(in io.Reader, o Options) (remote.Question, error) {
	data, err := io.ReadAll(io.LimitReader(in, remote.MaxBody+1))
	if err != nil {
		return remote.Question{}, fmt.Errorf("cannot read standard input: %w", err)
	}
	if len(data) > remote.MaxBody {
		return remote.Question{}, fmt.Errorf("the input is larger than the limit of %d MiB; send less at a time", remote.MaxBody>>20)
	}
	var input struct {
		Event string          `json:"hook_event_name"`
		Tool  string          `json:"tool_name"`
		Input json.RawMessage `json:"tool_input"`
		Cwd   string          `json:"cwd"`
	}
	switch err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &input); {
	case err != nil:
		return remote.Question{}, fmt.Errorf("standard input is not the JSON object that Claude Code gives a hook: %w", err)
	case input.Event != "" && input.Event != event:
		return remote.Question{}, fmt.Errorf("this hook is for %s, and was run for %.40q; move it in the settings", event, input.Event)
	case input.Tool == "" || input.Input == nil:
		return remote.Question{}, errors.New("standard input needs tool_name and tool_input, as Claude Code gives them to a hook")
	}
	arguments, err := args.Parse(input.Input)
	if err != nil {
		return remote.Question{}, err
	}

	q := remote.Question{Tool: input.Tool, Cwd: input.Cwd, Project: o.Project, Gateway: o.Gateway, Links: map[string]string{}}
	// It changes nothing that runs, and is worded anew when the model repeats the command.
	if description, _ := arguments.Get("description"); q.Tool == "Bash" && description.Kind == args.String {
		q.Reason, arguments = description.Text, arguments.Without("description")
	}
	q.Input = json.RawMessage(arguments.JSON())

	files := []string{q.Cwd, q.Project}
	for _, name := range fileArguments {
		// An MCP tool's files may be on another machine.
		if file, _ := arguments.Get(name); file.Kind == args.String && !strings.HasPrefix(q.Tool, "mcp__") {
			if !path.IsAbs(file.Text) && q.Cwd != "" {
				file.Text = q.Cwd + "/" + file.Text
			}
			files = append(files, file.Text, path.Clean(file.Text))
		}
	}
	for _, file := range files {
		if err := noteLinks(q.Links, file); err != nil {
			return remote.Question{}, fmt.Errorf("cannot tell where %.200q leads: %w", file, err)
		}
	}
	return q, nil
}

// noteLinks records the symlinks on the way to a file, which the bot cannot see from where it runs.
func noteLinks(links map[string]string, file string) error {
	if !path.IsAbs(file) || len(file) > 4096 {
		return nil // to the rules, such a path could be anywhere
	}
	folder := "/"
	for step := range strings.SplitSeq(file, "/") {
		next := path.Join(folder, step)
		target, err := match.OnDisk(next)
		if err != nil {
			return err
		}
		if folder = target; target != next {
			links[next] = target
		}
	}
	return nil
}

// marshal leaves <, > and & alone, so that the input is no larger than it came.
func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}
