package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestUndo(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		var version atomic.Int32
		state := func(*mcptest.Call) mcptest.Reply { return mcptest.Text(strings.Repeat("v", 1+int(version.Load()))) }
		server := mcptest.New(t, mcptest.Tool{Name: "create_flag"}, mcptest.Tool{Name: "remove_flag"}, mcptest.Tool{Name: "get_flag", ReadOnly: true, Handle: state})
		team.Configure(`
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  app:
    url: "` + server.URL + `"
    enabled: true
    mode: trusted
    preview: {create_flag: {read: get_flag, args: {name: name}}}
    undo: {create_flag: {tool: remove_flag, args: {flag: name}}}
policy:
  rate: none
  tools:
    - {match: fs_delete, level: manual, approvals: 2}
    - {match: ["fs_*", app_create_flag], level: manual}`)
		bot := team.Start()
		done := func(s *rig.Session, script string, want ...string) rig.Card {
			s.Say("dev", script)
			card := s.Card(want...)
			card.Tap("lead", "Approve")
			s.Expect("Done:")
			return card.Becomes("succeeded")
		}

		playCards(t, team, []cardCase{
			{"an approver's tap undoes a write, once, even after a restart", func(t *testing.T, s *rig.Session) {
				team.WriteFile("workspace/once.txt", "old\r\n")
				receipt := done(s, "call "+writeStep("once.txt", "new"), "once.txt", "Can be undone")
				bot.Kill()
				team.Start()
				receipt.Tap("dev", "Undo")
				s.Told("dev", "may not decide")
				receipt.Tap("oncall", "Undo")
				s.Expect("undo of fs_write succeeded", "Approved by oncall")
				team.ExpectFile("workspace/once.txt", "old\r\n")
				if after := receipt.Becomes("Undone by"); strings.Contains(after.Labels(), "Undo") {
					t.Errorf("the receipt still offers %s", after.Labels())
				}
				s.Ask("lead", "/mcp undo "+receipt.ID, "has had its one undo")
				if !slices.ContainsFunc(team.Audit(), func(e audit.Entry) bool { return e.Undoes == receipt.ID && e.Event == audit.Started }) {
					t.Error("the log has no start of the undo")
				}
			}},
			{"a quorum stays a quorum", func(_ *testing.T, s *rig.Session) {
				team.WriteFile("workspace/gone/a.txt", "kept")
				s.Say("dev", `call fs_delete {"path":"gone","recursive":true}`)
				card := s.Card("fs_delete")
				card.Tap("lead", "Approve")
				card.Tap("oncall", "Approve")
				s.Expect("Done:")
				card.Becomes("succeeded").Tap("lead", "Undo")
				second := s.Card("undo of fs_delete", "1 of 2")
				team.ExpectFile("workspace/gone/a.txt", rig.Missing)
				s.Say("backup", "/mcp undo "+card.ID)
				second.Becomes("succeeded")
				team.ExpectFile("workspace/gone/a.txt", "kept")
			}},
			{"a changed target keeps all of a plan from being undone, until it is put right", func(t *testing.T, s *rig.Session) {
				receipt := done(s, plan(writeStep("p/a.txt", "a"), `fs_move {"source":"p/a.txt","destination":"p/b.txt"}`, writeStep("p/c.txt", "c")), "plan of 3")
				team.WriteFile("workspace/p/b.txt", "someone's work")
				receipt.Tap("lead", "Undo")
				s.Expect("undo of 3 steps", "p/b.txt has changed since")
				team.ExpectFile("workspace/p/c.txt", "c")
				team.WriteFile("workspace/p/b.txt", "a")
				s.Say("lead", "/mcp undo "+receipt.ID)
				s.Expect("undo of 3 steps succeeded")
				if _, err := os.Stat(filepath.Join(team.Dir, "workspace/p")); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("the folder that the plan made is still there: %v", err)
				}
			}},
			{"what is too large is said before the yes", func(t *testing.T, s *rig.Session) {
				team.WriteFile("workspace/big.bin", strings.Repeat("\x00", tools.MaxSavedBytes+1))
				receipt := done(s, "call "+writeStep("big.bin", "small"), "big.bin", "too large to save")
				if strings.Contains(receipt.Labels(), "Undo") {
					t.Errorf("the receipt offers %s", receipt.Labels())
				}
				s.Ask("lead", "/mcp undo "+receipt.ID, "too large to save")
			}},
			{"the config names an inverse, which stays off for the model", func(t *testing.T, s *rig.Session) {
				receipt := done(s, `call app_create_flag {"name":"beta","on":true}`, "app_create_flag", "Can be undone")
				s.Ask("dev", `call app_remove_flag {"flag":"beta"}`, "Done:", "refused")
				version.Add(1)
				receipt.Tap("lead", "Undo")
				s.Expect("its target has changed since")
				version.Add(-1)
				s.Say("lead", "/mcp undo "+receipt.ID)
				s.Expect("undo of app_create_flag succeeded")
				sent := slices.DeleteFunc(server.Calls(), func(c mcptest.Received) bool { return c.Tool != "remove_flag" })
				if len(sent) != 1 || string(sent[0].Arguments) != `{"flag":"beta"}` {
					t.Errorf("the server got %s", sent)
				}
			}},
		})
	})
}
