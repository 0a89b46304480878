package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/judge"
	"nodbot/approvals/policy/match"
	"nodbot/mcp/gateway/internal/remote"
)

// fileArguments are those in which the agents' own tools take a file or a folder.
var fileArguments = []string{"file_path", "filePath", "notebook_path", "path", "dir_path"}

var notInName = regexp.MustCompile(`[^\w.-]`)

// input is what any of the agents gives its hook.
type input struct {
	Event   string          `json:"hook_event_name"`
	Tool    string          `json:"tool_name"`
	Input   json.RawMessage `json:"tool_input"`
	Cwd     string          `json:"cwd"`
	Session string          `json:"session_id"`

	// Gemini CLI's.
	MCP struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	// Cursor's.
	Conversation string   `json:"conversation_id"`
	Roots        []string `json:"workspace_roots"`
}

func readInput(from io.Reader, agent Agent) (in input, err error) {
	data, err := io.ReadAll(io.LimitReader(from, remote.MaxBody+1))
	if err != nil {
		return in, fmt.Errorf("cannot read standard input: %w", err)
	}
	if len(data) > remote.MaxBody {
		return in, fmt.Errorf("the input is larger than the limit of %d MiB; send less at a time", remote.MaxBody>>20)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &in); err != nil {
		return in, fmt.Errorf("standard input is not the JSON object that %s gives a hook: %w", agent.Product(), err)
	}
	if err := agent.checkEvent(in.Event); err != nil {
		return in, err
	}
	if in.Tool == "" || in.Input == nil {
		return in, fmt.Errorf("standard input needs tool_name and tool_input, as %s gives them to a hook", agent.Product())
	}
	var encoded string
	if agent == Cursor && json.Unmarshal(in.Input, &encoded) == nil {
		in.Input = json.RawMessage(encoded)
	}
	return in, nil
}

// toolName spells an MCP tool as mcp__SERVER__TOOL, where the agent tells that much.
func (in input) toolName(o Options) string {
	name := in.Tool
	if rest, isMCP := strings.CutPrefix(name, "MCP:"); isMCP && o.Agent == Cursor {
		name = "mcp__" + strings.Replace(rest, ":", "__", 1)
	} else if rest, ours := strings.CutPrefix(name, o.Gateway+"_"); ours && o.Agent == Opencode && o.Gateway != "" {
		name = "mcp__" + o.Gateway + "__" + rest
	} else if in.MCP.Server != "" {
		name = "mcp__" + in.MCP.Server + "__" + cmp.Or(in.MCP.Tool, name)
	}
	return notInName.ReplaceAllString(name, "_")
}

// place is where the call runs. Its project must be a folder that the model did not choose.
func (in input) place(o Options, tool judge.Tool) (place files.Place, err error) {
	place = files.Place{Cwd: in.Cwd, Project: cmp.Or(o.Project, in.Cwd), Home: o.Home}
	switch {
	case o.Agent == Codex && tool.Kind == judge.Shell:
		// Its cwd is the command's workdir, and it runs the hook in the project.
		place.Project, err = os.Getwd()
	case len(in.Roots) > 0:
		holdsCwd := slices.IndexFunc(in.Roots, func(root string) bool { return strings.HasPrefix(in.Cwd+"/", root+"/") })
		place.Project = in.Roots[max(holdsCwd, 0)]
		place.Cwd = cmp.Or(in.Cwd, place.Project)
	}
	if !path.IsAbs(place.Home) {
		place.Home = ""
	}
	return place, err
}

func readQuestion(from io.Reader, o Options) (remote.Question, error) {
	in, err := readInput(from, o.Agent)
	if err != nil {
		return remote.Question{}, err
	}
	arguments, err := args.Parse(in.Input)
	if err != nil {
		return remote.Question{}, err
	}
	name := in.toolName(o)
	tool, _ := judge.AgentTool(name)
	place, err := in.place(o, tool)
	if err != nil {
		return remote.Question{}, fmt.Errorf("cannot tell the project's folder: %w", err)
	}
	if o.Agent == Gemini && tool.Kind == judge.Edit && leftToSearch(arguments, place) {
		return remote.Question{}, errors.New("file_path names no file here, so nobody can tell which one would change; give its whole path")
	}

	q := remote.Question{
		Tool: name, Session: cmp.Or(in.Session, in.Conversation), Gateway: o.Gateway,
		Cwd: place.Cwd, Project: place.Project, Home: place.Home, Disk: judge.Judge{}.Snapshot(tool, arguments, place),
	}
	// It changes nothing that runs, and is worded anew when the model repeats the command.
	if description, _ := arguments.Get("description"); tool.Kind == judge.Shell && description.Kind == args.String {
		q.Reason, arguments = description.Text, arguments.Without("description")
	}
	q.Input = json.RawMessage(arguments.JSON())
	q.Links, err = linksOf(q, arguments)
	return q, err
}

// leftToSearch reports whether Gemini CLI would look through the project for a file to edit.
func leftToSearch(arguments args.Value, place files.Place) bool {
	file, _ := arguments.Get("file_path")
	old, _ := arguments.Get("old_string")
	_, noFile := os.Lstat(place.Abs(file.Text))
	_, noFolder := os.Stat(place.Cwd)
	return !path.IsAbs(file.Text) && old.Text != "" && noFile != nil && noFolder == nil
}

// linksOf finds the symlinks that a rule on a path must see through.
func linksOf(q remote.Question, arguments args.Value) (map[string]string, error) {
	paths := []string{q.Cwd, q.Project}
	for _, name := range fileArguments {
		// An MCP tool's files may be on another machine.
		if file, _ := arguments.Get(name); file.Kind == args.String && !strings.HasPrefix(q.Tool, "mcp__") {
			if !path.IsAbs(file.Text) && q.Cwd != "" {
				file.Text = q.Cwd + "/" + file.Text
			}
			paths = append(paths, file.Text, path.Clean(file.Text))
		}
	}
	links := map[string]string{}
	for _, file := range paths {
		if err := noteLinks(links, file); err != nil {
			return nil, fmt.Errorf("cannot tell where %.200q leads: %w", file, err)
		}
	}
	return links, nil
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
