package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestAHookLooksIntoFoldersForWhatIsProtected(t *testing.T) {
	h, _ := startHookCalls(t, rig.Setup{}, twoClients+`
policy:
  tools:
    - {match: "*", when: {path: {glob: "**/drafts"}}, level: blocked}
    - {match: "*", only: [read, edit], level: auto}
    - {match: "*", level: manual}
`)
	project := filepath.Join(h.Dir, "project")
	h.WriteFile("project/app/drafts/plan.txt", "unreleased")
	h.WriteFile("project/src/main.go", "package main")
	for n := range 1001 {
		h.WriteFile(fmt.Sprintf("project/logs/%d.log", n), "")
	}
	if err := os.Symlink("../app/drafts", filepath.Join(project, "src/next")); err != nil {
		t.Fatal(err)
	}
	hook := func(call string) rig.Outcome {
		tool, input, _ := strings.Cut(call, " ")
		if tool == "Bash" {
			input = fmt.Sprintf(`{"command":%q}`, input)
		}
		return h.Run(fmt.Sprintf(`{"cwd":%q,"tool_name":%q,"tool_input":%s}`, project, tool, input), "hook", "--wait=20s")
	}
	for want, calls := range map[string][]string{
		"makes it blocked": {
			`Grep {"pattern":"name"}`, `Grep {"pattern":"name","path":"app"}`, `Glob {"pattern":"**/*.txt"}`, `grep_search {"pattern":"name"}`,
			"Bash grep -r name .", "Bash mv app old", "Bash tar czf all.tgz app", "Bash cat app/drafts/plan.txt", "Bash cat app/*/plan.txt", "Bash cat src/next/plan.txt",
			`apply_patch {"command":"*** Begin Patch\n*** Add File: app/drafts/new.txt\n+x\n*** End Patch"}`,
		},
		hookAllows: {`Grep {"pattern":"name","path":"logs"}`, `Read {"file_path":"src/main.go"}`, "Bash grep -r name logs", "Bash ls app; cat src/*.go"},
	} {
		for _, call := range calls {
			if got := hook(call); !strings.Contains(got.Stdout, want) {
				t.Errorf("%s: got %+v, want %s", call, got, want)
			}
		}
	}

	decided := meanwhile(func() rig.Outcome { return hook("Bash wc -l logs/*") })
	// On a busy machine so large a call can outlast a tap's time. A message is then sent again, and a tap is not.
	h.Team.Session().Say("lead", "/mcp approve "+h.Card("wc -l", "cannot see into").ID)
	expectAnswer(t, (<-decided).Stdout, hookAllows)
}
