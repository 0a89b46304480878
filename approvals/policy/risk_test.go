package policy

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

func TestRiskGoesByWordsAndHints(t *testing.T) {
	confined := tools.Hints{ReadOnly: new(true), OpenWorld: new(false)}
	for want, names := range map[Risk]string{
		High:   "write deleteFile HTTPPost send-mail Bash NotebookEdit get_and_run run_query get_download",
		Medium: "echo get_or_create get-env 查询",
		Low:    "read listURLs get_workflow_run get_post get_settings",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := RiskOf(name, confined); got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
	if RiskOf("read", tools.Hints{ReadOnly: new(true)}) != Medium || RiskOf("read", tools.Hints{Destructive: new(true)}) != High {
		t.Error("hints do not raise the risk")
	}
	for name, want := range map[string]bool{"sourcePath": true, "file_name": true, "URL": true, "to": true, "channel_id": true, "content": false, "profile": false, "": false} {
		if match.Deciding(name) != want {
			t.Errorf("Deciding(%q) = %v", name, !want)
		}
	}
}

type listedTool struct {
	Name        string
	InputSchema json.RawMessage
	Annotations struct{ ReadOnlyHint, DestructiveHint, OpenWorldHint *bool }
}

func toolsOfNpmServer(t *testing.T, program string, arguments ...string) []listedTool {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "../../.tools/npm/node_modules/.bin/"+program, arguments...)
	in, out := built(cmd.StdinPipe()), json.NewDecoder(built(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run `make test`", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	for {
		var reply struct {
			ID     int
			Result struct{ Tools []listedTool }
		}
		if err := out.Decode(&reply); err != nil {
			t.Fatal(err)
		}
		switch reply.ID {
		case 1:
			fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
		case 2:
			return reply.Result.Tools
		}
	}
}

func TestRealServersHaveTheRightRisksAndUsableSchemas(t *testing.T) {
	for _, tt := range []struct {
		command []string
		counts  map[Risk]int
	}{
		{[]string{"mcp-server-filesystem", "."}, map[Risk]int{Low: 10, Medium: 1, High: 3}},
		{[]string{"mcp-server-everything"}, map[Risk]int{Low: 6, Medium: 7}},
		{[]string{"mcp-server-memory"}, map[Risk]int{Low: 2, Medium: 4, High: 3}},
		{[]string{"playwright-mcp"}, map[Risk]int{Medium: 7, High: 18}},
	} {
		t.Run(tt.command[0], func(t *testing.T) {
			t.Parallel()
			names := map[Risk][]string{}
			for _, tool := range toolsOfNpmServer(t, tt.command[0], tt.command[1:]...) {
				risk := RiskOf(tool.Name, tools.Hints{ReadOnly: tool.Annotations.ReadOnlyHint, Destructive: tool.Annotations.DestructiveHint, OpenWorld: tool.Annotations.OpenWorldHint})
				names[risk] = append(names[risk], tool.Name)
				if err := args.Validate(tool.InputSchema, args.Value{}); err != nil && !strings.Contains(err.Error(), "schema: missing propert") {
					t.Errorf("%s: %v", tool.Name, err)
				}
			}
			for _, risk := range []Risk{Low, Medium, High} {
				t.Log(risk, names[risk])
				if len(names[risk]) != tt.counts[risk] {
					t.Errorf("%d tools are %s, want %d", len(names[risk]), risk, tt.counts[risk])
				}
			}
		})
	}
}
