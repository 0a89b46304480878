package e2e

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// fileTools are one server's names for the same jobs.
type fileTools struct {
	read, write, move string
	edit              func(path, from, to string) string
}

// previewCases hold for any files server, whose folder is root.
func previewCases(team *rig.Team, root string, tools fileTools) []cardCase {
	put := func(name, content string) { team.WriteFile(root+"/"+name, content) }
	overwrite := func(path, content string) string { return scripted(tools.write, "path", path, "content", content) }
	return []cardCase{
		{"a new file reads as one", func(t *testing.T, s *rig.Session) {
			s.Say("dev", overwrite("new.txt", "one\ntwo"))
			card := s.Card("content: new file, 2 lines, no final newline", "+one\n+two")
			expectAbsent(t, card.Text, "No preview", "@@")
			team.ExpectFile(root+"/new.txt", rig.Missing)
			card.Tap("lead", "Approve")
			card.Becomes("succeeded")
			team.ExpectFile(root+"/new.txt", "one\ntwo")
		}},
		{"an edit is a diff, and its dry run writes nothing", func(t *testing.T, s *rig.Session) {
			put("edit.txt", "a\nb\nc\n")
			s.Say("dev", tools.edit("edit.txt", "b", "B"))
			card := s.Card("1 line added, 1 removed", " a\n-b\n+B\n c")
			expectAbsent(t, card.Text, "edits: [", "edits:\n", "old_text:")
			team.ExpectFile(root+"/edit.txt", "a\nb\nc\n")
			card.Tap("lead", "Approve")
			card.Becomes("succeeded", "-b\n+B")
			team.ExpectFile(root+"/edit.txt", "a\nB\nc\n")
		}},
		{"two edits of one file both land with one tap", func(_ *testing.T, s *rig.Session) {
			put("both.txt", "a\nb\nc\n")
			s.Say("dev", tools.edit("both.txt", "a", "A\nA2")+" && "+tools.edit("./both.txt", "c", "C"))
			s.Card("Decide the 2 calls").Tap("lead", "Approve all")
			s.Expect("Done:")
			team.ExpectFile(root+"/both.txt", "A\nA2\nb\nC\n")
		}},
		{"a call that an earlier one has made do something else asks again", func(_ *testing.T, s *rig.Session) {
			put("twice.txt", "first\n")
			s.Say("dev", overwrite("twice.txt", "second\n")+" && "+overwrite("twice.txt", "third\n"))
			s.Card("Decide the 2 calls").Tap("lead", "Approve all")
			s.Card("-second\n+third", "its target changed")
			team.ExpectFile(root+"/twice.txt", "second\n")
		}},
		{"Approve all leaves a call whose preview failed, and its preview is made once it can be", func(_ *testing.T, s *rig.Session) {
			s.Say("dev", overwrite("fresh.txt", "one\n")+" && "+tools.edit("fresh.txt", "one", "two"))
			edit := s.Card("No preview")
			s.Card("Decide the 2 calls", "its preview failed").Tap("lead", "Approve all 1")
			s.Told("lead", "on its own card")
			edit = edit.Becomes("-one\n+two")
			team.ExpectFile(root+"/fresh.txt", "one\n")
			edit.Tap("lead", "Approve")
			s.Expect("Done:")
			team.ExpectFile(root+"/fresh.txt", "two\n")
		}},
		{"a target that the requester may not read is shown only to an approver", func(t *testing.T, s *rig.Session) {
			put("salaries.txt", "lead 100\n")
			s.Ask("lead", "/mcp off "+tools.read, "off")
			s.Say("dev", overwrite("salaries.txt", "dev 200\n"))
			card := s.Card("dev 200", "only an approver")
			card.Tap("dev", "Show all")
			expectAbsent(t, s.Told("dev", card.ID, "Exact arguments").Text, "lead 100")
			card.Tap("oncall", "Show all")
			s.Told("oncall", "-lead 100")
			card.Tap("oncall", "Approve")
			expectAbsent(t, card.Text+card.Becomes("succeeded").Text, "lead 100")

			// A right guess at what it holds looks the same as a wrong one.
			for _, guess := range []string{"dev 200", "dev 300"} {
				s.Say("dev", tools.edit("salaries.txt", guess, "x"))
				text := s.Card(guess, "only an approver").Text
				expectAbsent(t, text, "removed")
				expectAbsent(t, text, "dry run")
			}
		}},
		{"a target that changed asks again with the new diff", func(_ *testing.T, s *rig.Session) {
			put("moving.txt", "first\n")
			s.Say("dev", overwrite("moving.txt", "mine\n"))
			old := s.Card("-first\n+mine")
			put("moving.txt", "theirs\n")
			old.Tap("lead", "Approve")
			card := s.Card("-theirs\n+mine", "its target changed")
			old.Becomes("was replaced")
			team.ExpectFile(root+"/moving.txt", "theirs\n")
			card.Tap("lead", "Approve")
			s.Expect("Done:")
			team.ExpectFile(root+"/moving.txt", "mine\n")
		}},
		{"a file that appeared meanwhile is not overwritten", func(_ *testing.T, s *rig.Session) {
			s.Say("dev", overwrite("late.txt", "mine\n"))
			old := s.Card("new file")
			put("late.txt", "theirs\n")
			old.Tap("lead", "Approve")
			s.Card("-theirs\n+mine", "its target changed")
			team.ExpectFile(root+"/late.txt", "theirs\n")
		}},
		{"a move of a folder shows what goes", func(t *testing.T, s *rig.Session) {
			put("folder/inside.txt", "12345")
			s.Say("dev", scripted(tools.move, "source", "folder", "destination", "moved"))
			card := s.Card("inside.txt", "5 ")
			expectAbsent(t, card.Text, "No preview")
			card.Tap("lead", "Approve")
			card.Becomes("succeeded")
			team.ExpectFile(root+"/moved/inside.txt", "12345")
		}},
		{"a failed preview says so", func(_ *testing.T, s *rig.Session) {
			put("other.txt", "a\n")
			s.Say("dev", tools.edit("other.txt", "absent", "x"))
			s.Card("No preview: the dry run failed", "absent")
		}},
		{"binary and huge files get a size", func(t *testing.T, s *rig.Session) {
			put("binary", "\x00\xff\xfe\x01")
			put("huge", strings.Repeat("a line of text\n", 70_000))
			s.Say("dev", overwrite("binary", "x")+" && "+overwrite("huge", "x"))
			s.Card("path: binary", "Replaces", "4 bytes", "content: x")
			expectAbsent(t, s.Card("path: huge", "Replaces", "content: x").Text, "a line of text")
		}},
		{"secrets in a diff are masked, and so is part of a key", func(t *testing.T, s *rig.Session) {
			keyLine := strings.Repeat("aB3/xY7+", 8)
			put("conf", "-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(keyLine+"\n", 6)+"-----END PRIVATE KEY-----\npassword: hunter2hunter2\nport: 1\n")
			s.Say("dev", tools.edit("conf", "port: 1", "port: 2"))
			card := s.Card("password: ***", "+port: 2", "secrets masked")
			card.Tap("oncall", "Show all")
			expectAbsent(t, card.Text+s.Told("oncall", card.ID, "+port: 2").Text, "hunter2", keyLine[:16])
		}},
	}
}

func TestPreviewsOfTheBuiltInServer(t *testing.T) {
	rig.Each(t, rig.Crosswise, cardRules(), func(t *testing.T, team *rig.Team) {
		team.Start()
		cases := previewCases(team, "workspace", fileTools{"fs_read", "fs_write", "fs_move", func(path, from, to string) string {
			return scripted("fs_edit", "path", path, "old_text", from, "new_text", to)
		}})
		playCards(t, team, append(cases, cardCase{"a delete shows what goes", func(_ *testing.T, s *rig.Session) {
			team.WriteFile("workspace/logs/a.log", "123")
			s.Say("dev", scripted("fs_delete", "path", "logs", "recursive", true))
			s.Card("Deletes logs/ (1 file, 3 bytes)", "logs/a.log")
			team.ExpectFile("workspace/logs/a.log", "123")
		}}))
	})
}

func TestAPreviewDoesNotStandInForAReadThatNeedsAYes(t *testing.T) {
	const config = `
mcpServers: {fs: {builtin: files, root: ./workspace, enabled: true}}
policy:
  tools:
    - {match: fs_read, when: {path: {under: hr}}, level: manual}
    - {match: fs_read, when: {path: {under: board}}, level: manual, approvals: 2}
    - {match: fs_read, level: auto}
    - {match: fs_write, level: manual}`
	rig.Each(t, rig.Crosswise[1:], config, func(t *testing.T, team *rig.Team) {
		team.Start()
		for _, tt := range []struct {
			requester, path string
			shown           bool
		}{{"dev", "notes", true}, {"dev", "hr/pay", false}, {"dev", ".env", false}, {"oncall", "hr/pay", true}, {"oncall", "board/pay", false}} {
			team.WriteFile("workspace/"+tt.path, "lead 100\n")
			s := team.Session()
			s.Say(tt.requester, write(tt.path, "x"))
			if card := s.Card(tt.path); strings.Contains(card.Text, "lead 100") != tt.shown {
				t.Errorf("%s's card shows %s: %t\n%s", tt.requester, tt.path, !tt.shown, card.Text)
			}
		}
	})
}

func TestPreviewsOfServerFilesystem(t *testing.T) {
	node, arguments := mcptest.NPM(t, "filesystem")
	config := fmt.Sprintf(`
mcpServers:
  repo: {command: %[1]q, args: [%[2]q, ./repo], roots: [./repo], exclude: ["**/private"], preview: server-filesystem, enabled: true}
  wrong: {command: %[1]q, args: [%[2]q, ./repo], roots: [./repo], preview: {write_file: {dry_run: dryRun}}, enabled: true}
context: {max_tools: 40}
policy:
  rate: none
  tools:
    - {match: repo_read_text_file, when: {path: {glob: "unreadable*"}}, level: blocked}
    - {match: "{repo,wrong}_{read_text,write,edit,move}_file", level: manual}`, node, arguments[0])

	rig.Each(t, rig.Crosswise, config, func(t *testing.T, team *rig.Team) {
		team.WriteFile("repo/unreadable.txt", "not for the chat\n")
		bot := team.Start()
		team.Session().Say("dev", "hello") // starts the servers, which a turn does not wait long for
		bot.AwaitLog(`connected" server=repo`)
		bot.AwaitLog(`connected" server=wrong`)
		cases := previewCases(team, "repo", fileTools{"repo_read_text_file", "repo_write_file", "repo_move_file", func(path, from, to string) string {
			return scripted("repo_edit_file", "path", path, "edits", []map[string]string{{"oldText": from, "newText": to}})
		}})
		playCards(t, team, append(cases,
			cardCase{"a dry run that the tool does not declare is never tried", func(t *testing.T, s *rig.Session) {
				s.Say("dev", scripted("wrong_write_file", "path", "dry.txt", "content", "x"))
				card := s.Card("No preview", "no argument dryRun", "content: x")
				team.ExpectFile("repo/dry.txt", rig.Missing)
				expectStory(t, team, card.ID, "requested")
			}},
			cardCase{"a preview obeys the hard limits", func(t *testing.T, s *rig.Session) {
				s.Say("dev", scripted("repo_write_file", "path", "unreadable.txt", "content", "x"))
				expectAbsent(t, s.Card("No preview", "repo_read_text_file is blocked").Text, "not for the chat")
			}},
			cardCase{"a move of a file shows it, and the read is logged", func(t *testing.T, s *rig.Session) {
				team.WriteFile("repo/single.txt", "its text\n")
				s.Say("dev", scripted("repo_move_file", "source", "single.txt", "destination", "b.txt"))
				expectStory(t, team, s.Card("now holds:\nits text").ID, "requested previewed")
			}},
		))
	})
}
