package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/browsertest"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func expectLabels(t *testing.T, card rig.Card, want string) {
	t.Helper()
	if got := card.Labels(); got != want {
		t.Errorf("the buttons are %s, want %s", got, want)
	}
}

func expectLead(t *testing.T, card rig.Card, want string) {
	t.Helper()
	if !strings.HasPrefix(card.Text, want) {
		t.Errorf("the card does not start with %q:\n%s", want, card.Text)
	}
}

func TestTheFaceOfACard(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		const token = "ghp_0123456789abcdefABCDEF0123"
		answers := func(text string) func(*mcptest.Call) mcptest.Reply {
			return func(*mcptest.Call) mcptest.Reply { return mcptest.Text(text) }
		}
		ops := mcptest.New(t, mcptest.Tool{Name: "note"},
			mcptest.Tool{Name: "query", Handle: answers("Database error: no such column: owner")},
			mcptest.Tool{Name: "rows", Handle: answers("key " + token + "\n" + strings.Repeat("row\n", 8) + "last")},
			mcptest.Tool{Name: "payroll", Handle: answers("the salaries")})
		var staged atomic.Value
		staged.Store("one")
		const repo = `{"type":"object","properties":{"repo_path":{"type":"string"},"message":{"type":"string"}}}`
		git := mcptest.New(t, mcptest.Tool{Name: "git_commit", Schema: repo}, mcptest.Tool{Name: "git_diff_staged", Schema: repo, Handle: func(*mcptest.Call) mcptest.Reply {
			return mcptest.Text(fmt.Sprint("Staged changes:\ndiff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-none\n+", staged.Load()))
		}})
		for _, name := range []string{"a", "b", "c"} {
			team.WriteFile("workspace/build/"+name, "x")
		}
		team.Configure(`
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  ops: {url: "` + ops.URL + `", mode: trusted, enabled: true}
  sh: {builtin: shell, root: ./workspace, enabled: true}
  git: {url: "` + git.URL + `", mode: trusted, enabled: true}
policy:
  rate: none
  roles: {member: {forever_blocked: [ops_payroll]}}
  tools: [{match: "*", level: manual}]`)
		bot := team.Start()

		playCards(t, team, []cardCase{
			{"it leads with the effect, and More adds to it for good", func(t *testing.T, s *rig.Session) {
				s.Say("dev", scripted("fs_delete", "path", "build", "recursive", true, "_reason", "Only reading."))
				card := s.Card("fs_delete")
				expectLead(t, card, "🔴 Delete 3 files under build/ · fs_delete · ")
				expectLabels(t, card, "Approve|Reject|More")
				opened := card.More("dev")
				expectLabels(t, opened, "Approve|Reject|Edit|Allow 5 more like this|Reject with note|Withdraw")
				if opened.Text != card.Text {
					t.Errorf("More changed the text to\n%s", opened.Text)
				}
				bot.Stop()
				bot = team.Start()
				opened.Tap("dev", "Withdraw")
				expectLabels(t, card.Becomes("was cancelled"), "")
				card.Tap("oncall", "More")
				s.Told("oncall", "will not run")
			}},
			{"a long command starts with what needs the decision, and Always says what it allows", func(t *testing.T, s *rig.Session) {
				s.Say("dev", scripted("sh_run", "command", strings.Repeat("git status && ", 8)+"npm run build 2>&1 | tail -5"))
				card := s.Card("What needs your decision:\n• npm run build", "allow npm run build", "in this chat", "which the agent can edit")
				expectLead(t, card, "🔴 Run npm run build")
				expectLabels(t, card, "Approve|Reject|Always|More")
				card.Tap("lead", "Always")
				card.Becomes("Approved by lead")
			}},
			{"a receipt shows the start of the answer, masked", func(t *testing.T, s *rig.Session) {
				s.Say("dev", "call ops_rows {}")
				card := s.Card("ops_rows")
				card.Tap("lead", "Approve")
				receipt := card.Becomes("succeeded", "10 lines", "key ***\nrow\n")
				expectAbsent(t, receipt.Text, token[:10], "last")
				expectLabels(t, receipt, "Show all")
				expectAbsent(t, card.Text+team.Chat.Board().String(), "never run", "Approved call "+card.ID)
			}},
			{"an error that was not flagged gets no tick", func(t *testing.T, s *rig.Session) {
				s.Say("dev", "call ops_query {}")
				card := s.Card("ops_query")
				card.Tap("lead", "Approve")
				expectLead(t, card.Becomes("no such column: owner"), "⚠️")
			}},
			{"an answer that someone here may not read stays behind Show all", func(t *testing.T, s *rig.Session) {
				s.Say("lead", "call ops_payroll {}")
				card := s.Card("ops_payroll")
				card.Tap("lead", "Approve")
				receipt := card.Becomes("succeeded", "not for everyone")
				expectAbsent(t, receipt.Text, "salaries")
				receipt.Tap("lead", "Show all")
				s.Told("lead", card.ID, "the salaries")
			}},
			{"a commit shows what is staged, and asks again if that changes", func(_ *testing.T, s *rig.Session) {
				s.Say("dev", scripted("git_git_commit", "repo_path", "/srv/app", "message", "Fix"))
				card := s.Card("Commit 1 staged file: a.txt", "-none\n+one")
				staged.Store("two")
				card.Tap("lead", "Approve")
				s.Card("+two", "its target changed")
			}},
			{"an old rejection stops saying that the tool is off", func(t *testing.T, s *rig.Session) {
				s.Say("dev", "/mcp run ops_note")
				card := s.Card("ops_note")
				card.Tap("lead", "Reject")
				card.Becomes("now off")
				for n := range 5 {
					s.Say("dev", fmt.Sprint("/mcp run ops_rows n=", n))
					s.Card(fmt.Sprint("n: ", n))
				}
				s.Say("lead", "/mcp manual ops_note")
				expectLabels(t, card.Becomes("It did not run."), "")
			}},
		})
	})
}

func TestAClickNamesItsElementOnTheRealBrowserServer(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><title>Admin</title><button>Cancel</button><button>Delete account</button>`)
	}))
	defer site.Close()
	team := rig.New(t, rig.Setup{}, "")
	team.Configure(`
mcpServers:
  web: ` + npmServer(t, "playwright", "--headless", "--isolated", "--no-sandbox", "--executable-path", browsertest.Executable(t)) + `
policy: {tools: [{match: "*", level: manual}]}`)
	team.Start()
	s := team.Session()
	rig.Eventually(t, "its tools", func() bool {
		return regexp.MustCompile(`[1-9]\d manual`).MatchString(s.Ask("dev", "/mcp", "manual").Text)
	})
	approveThrough(s, "web_browser_navigate", fmt.Sprintf(`{"url":%q}`, site.URL), "Admin")
	s.Say("dev", scripted("web_browser_click", "element", "the Cancel button", "target", "e3"))
	card := s.Card("web_browser_click", `Click button "Delete account" on `+site.Listener.Addr().String(), "Page: Admin")
	card.Tap("lead", "Approve")
	card.Becomes("succeeded", "name: 'Delete account'")
}
