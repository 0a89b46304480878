package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestApprovedCallRunsOnceAndIsAnswered(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles, func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s := team.Session()
		s.Say("dev", write("notes.txt", "hello"))
		card := s.Card("fs_write", "high risk", "notes.txt", "hello", "dev", "It was asked for.")
		team.ExpectFile("workspace/notes.txt", rig.Missing)

		card.Tap("lead", "Approve")
		if receipt := card.Becomes("succeeded", "Approved by lead"); strings.Contains(receipt.Labels(), "Approve") || strings.Contains(receipt.Labels(), "Reject") {
			t.Errorf("the receipt still has the buttons %s", receipt.Labels())
		}
		s.Expect("Done:")
		team.ExpectFile("workspace/notes.txt", "hello")
		s.Ask("dev", "/mcp audit", "1 call", "approved by lead")
		bot.Stop()
		expectStory(t, team, card.ID, "requested previewed voted:approved_by_user decided:approved_by_user previewed started finished:succeeded")
	})
}

// npmServer is the config's entry for a pinned server from npm.
func npmServer(t *testing.T, name string, arguments ...string) string {
	command, args := mcptest.NPM(t, name)
	var quoted []string
	for _, argument := range append(args, arguments...) {
		quoted = append(quoted, fmt.Sprintf("%q", argument))
	}
	return fmt.Sprintf("{command: %q, args: [%s], enabled: true}", command, strings.Join(quoted, ", "))
}

func TestTheLoopOnTheRealFilesystemServer(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		team.WriteFile("repo/README.md", "")
		team.Configure(`
mcpServers:
  fs: ` + npmServer(t, "filesystem", filepath.Join(team.Dir, "repo")) + `
policy:
  tools:
    - {match: fs_create_directory, level: manual, timeout: 1s}
    - {match: fs_write_file, level: manual}`)
		writeFile := func(name string) string {
			return fmt.Sprintf(`call fs_write_file {"path":%q,"content":"hello"}`, filepath.Join(team.Dir, "repo", name))
		}
		bot := team.Start()

		t.Run("a second tap changes nothing", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", writeFile("once.txt"))
			card := s.Card("fs_write_file", "once.txt")
			card.Tap("lead", "Approve")
			card.Becomes("succeeded", "Approved by lead")
			s.Expect("Done:", "Successfully wrote")
			team.ExpectFile("repo/once.txt", "hello")

			team.WriteFile("repo/once.txt", "changed since")
			card.Tap("oncall", "Approve")
			s.Told("oncall", "already approved by lead")
			s.Ask("dev", "thanks", "You said")
			team.ExpectFile("repo/once.txt", "changed since")
			expectStory(t, team, card.ID, "requested voted:approved_by_user decided:approved_by_user started finished:succeeded")
		})

		t.Run("a member's tap and a Reject run nothing", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", writeFile("rejected.txt"))
			card := s.Card("rejected.txt")
			card.Tap("dev", "Approve")
			s.Told("dev", "may not decide", "lead")
			card.Tap("oncall", "Reject")
			card.Becomes("Rejected by oncall")
			s.Expect("Done:", "oncall rejected it")
			s.Ask("dev", writeFile("rejected.txt"), "Done:", "Not run")
			team.ExpectFile("repo/rejected.txt", rig.Missing)
			expectStory(t, team, card.ID, "requested refused voted:rejected_by_user decided:rejected_by_user")
		})

		t.Run("a timeout is a no", func(t *testing.T) {
			s := team.Session().In(t)
			s.Ask("dev", fmt.Sprintf(`call fs_create_directory {"path":%q}`, filepath.Join(team.Dir, "repo", "late")), "Done:", "expired")
			s.Expect("fs_create_directory", "expired")
			if found, _ := filepath.Glob(filepath.Join(team.Dir, "repo", "late")); len(found) > 0 {
				t.Error("the folder was made")
			}
			if entries := team.Audit("--result", "timeout"); len(entries) != 1 || entries[0].Event != audit.Decided {
				t.Errorf("the log has these timeouts: %+v", entries)
			}
		})

		t.Run("a grant spares one card", func(t *testing.T) {
			s := team.Session().In(t)
			s.Ask("lead", "/mcp allow fs_write_file —once", "1 call")
			s.Ask("dev", writeFile("granted.txt"), "Done:", "Successfully wrote")
			team.ExpectFile("repo/granted.txt", "hello")
			s.Say("dev", writeFile("next.txt"))
			s.Card("next.txt")
			team.ExpectFile("repo/next.txt", rig.Missing)
			if cards := s.Messages("fs_write_file", "expires"); len(cards) != 1 {
				t.Errorf("%d cards were posted, want 1", len(cards))
			}
		})

		s := team.Session()
		s.Say("dev", writeFile("survivor.txt"))
		card := s.Card("survivor.txt")
		bot.Kill()
		team.Start()
		card.Tap("lead", "Approve")
		card.Becomes("succeeded")
		s.Expect("Done:", "Successfully wrote")
		team.ExpectFile("repo/survivor.txt", "hello")
	})
}

// remoteTools is the config for one in-test server, ops, whose tools are all manual.
func remoteTools(server *mcptest.Server, more string) string {
	return fmt.Sprintf(`
mcpServers:
  ops: {url: %q, enabled: true, mode: trusted}
policy:
  tools:
    - {match: ops_read_*, level: auto, limit: none, untrusted_output: false}
    - {match: "ops_*", level: manual}
%s`, server.URL, more)
}

func TestCallsStayApartAndExact(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		const secret = "xoxb-4242424242-4242424242-AbCdEfGhIjKlMnOpQrStUvWx"
		server := mcptest.New(t,
			mcptest.Tool{Name: "deploy"}, mcptest.Tool{Name: "a b"}, mcptest.Tool{Name: "a.b"}, mcptest.Tool{Name: "查询"},
			mcptest.Tool{Name: "scale", Schema: `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`},
			mcptest.Tool{Name: "read_slowly", ReadOnly: true},
			mcptest.Tool{Name: "flaky", Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.HangUp() }},
			mcptest.Tool{Name: "login", Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Failure("bad token " + secret) }},
		)
		team.Configure(remoteTools(server, ""))
		bot := team.Start()
		expectCalls := func(t *testing.T, tool string, want ...string) {
			t.Helper()
			var got []string
			for _, call := range server.Calls() {
				if call.Tool == tool {
					got = append(got, string(call.Arguments))
				}
			}
			if strings.Join(got, " ") != strings.Join(want, " ") {
				t.Errorf("%s got the calls %q, want %q", tool, got, want)
			}
		}

		t.Run("approving B runs only B, with every digit", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", `call ops_deploy {"app":"alpha"}`)
			first := s.Card("alpha")
			s.Say("dev", `call ops_deploy {"build":9007199254740993,"app":"beta"}`)
			s.Card("beta", "9007199254740993").Tap("lead", "Approve")
			s.Expect("Done:", "beta")
			s.Ask("dev", "/mcp pending", first.ID)
			expectCalls(t, "deploy", `{"build":9007199254740993,"app":"beta"}`)
		})

		t.Run("invented tools and bad arguments go back to the model", func(t *testing.T) {
			s := team.Session().In(t)
			s.Ask("dev", `call ops_teleport {}`, "Done:", "no such tool")
			s.Ask("dev", `call ops_scale {"n":"many"}`, "Done:", "Not run")
			s.Ask("dev", `call ops_scale {"n":1,"n":2}`, "Done:", "twice")
			s.Ask("dev", `call ops_scale {"n":`, "Done:", "JSON")
			s.Ask("dev", "still there?", "You said")
			expectCalls(t, "scale")
		})

		t.Run("odd names reach their own tools", func(t *testing.T) {
			offered := team.Model.Requests()[0].Tools
			for _, name := range []string{"a b", "a.b", "查询"} {
				s := team.Session().In(t)
				s.Say("dev", `call call_tool {"name":"ops_`+name+`","arguments":{"to":"`+name+`"}}`)
				s.Card("Call ops_"+name+" ·").Tap("lead", "Approve")
				s.Expect("Done:")
				expectCalls(t, name, `{"to":"`+name+`"}`)
			}
			if len(offered) < 8 {
				t.Errorf("the model was offered only %d tools", len(offered))
			}
		})

		t.Run("a hang-up is unknown to card, model and log", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", `call ops_flaky {}`)
			card := s.Card("ops_flaky")
			card.Tap("lead", "Approve")
			card.Becomes("unknown")
			s.Expect("Done:", "unknown")
			expectCalls(t, "flaky", `{}`)
			expectStory(t, team, card.ID, "requested voted:approved_by_user decided:approved_by_user started finished:unknown")
		})

		t.Run("a tap is not stuck behind a running call, and stop ends that", func(t *testing.T) {
			s := team.Session().In(t)
			s.Say("dev", `call ops_scale {"n":3}`)
			card := s.Card("ops_scale")
			defer server.Block("read_slowly")()
			before := len(server.Calls())
			s.Say("dev", `call ops_read_slowly {}`)
			server.AwaitCalls(before + 1)
			card.Tap("lead", "Approve")
			card.Becomes("succeeded")
			s.Ask("dev", "/mcp stop", "Stopped")
			s.Expect("ops_read_slowly", "unknown")
			s.Ask("dev", "and now?", "You said")
		})

		t.Run("secrets reach the tool and nothing else", func(t *testing.T) {
			s := team.Session().In(t)
			arguments := `{"auth":{"token":"` + secret + `"},"url":"https://example.com/?access_token=` + secret + `"}`
			s.Say("dev", "call ops_login "+arguments)
			card := s.Card("ops_login", "***")
			card.Tap("lead", "Approve")
			card.Becomes("failed")
			s.Expect("Done:", "bad token")
			expectCalls(t, "login", arguments)
			for where, text := range map[string]string{"the chat": team.Chat.Board().String(), "the log": bot.Log(), "the audit log": team.Run("", "audit", "--json").Stdout} {
				if strings.Contains(text, secret[5:]) {
					t.Errorf("%s shows the secret", where)
				}
			}
			s.Say("lead", "/mcp show "+card.ID)
			s.Told("lead", secret)
		})
	})
}

func TestCardExpiresWhileTheBotIsDown(t *testing.T) {
	rig.Each(t, rig.Platforms, manualFiles+"  timeout: 8s\n", func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s := team.Session()
		s.Say("dev", write("late.txt", "x"))
		card := s.Card("late.txt")
		// The answer shows that the card's place is on record.
		s.Ask("dev", "/mcp whoami", "dev")
		bot.Kill()
		awaitClock(t, team.Audit("--call", card.ID)[0].Time.Add(8*time.Second))

		team.Start()
		s.Expect("Done:", "expired")
		card.Tap("lead", "Approve")
		s.Told("lead", "expired")
		if labels := card.Becomes("expired").Labels(); strings.Contains(labels, "Approve") {
			t.Errorf("the expired card has the buttons %s", labels)
		}
		team.ExpectFile("workspace/late.txt", rig.Missing)
	})
}

// awaitClock waits for a deadline that the bot, being down, cannot announce.
func awaitClock(t *testing.T, deadline time.Time) {
	rig.Eventually(t, "the deadline", func() bool { return time.Now().After(deadline) })
}
