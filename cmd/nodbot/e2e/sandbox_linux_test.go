package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// runTool makes a person's own call, with its card if it has one, and expects the texts in its result.
func runTool(team *rig.Team, tool, arguments string, want ...string) string {
	s := team.Session()
	s.Say("lead", "/mcp run "+tool+" "+arguments)
	s.Card(tool).Tap("lead", "Approve")
	return s.Expect(append(want, "(call")...).Text
}

func TestRealServersWorkAndCannotReachNodbotsSecrets(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	team.WriteFile(".env", "MOTTO=plain-words\n")
	team.WriteFile(".env.bak", "MOTTO=plain-words\n")
	team.WriteFile("docs/guide.md", "a guide")
	team.WriteFile("private.txt", "plain-words")
	_, script := mcptest.NPM(t, "memory")
	modules, _, _ := strings.Cut(script[0], "/node_modules/")
	with := func(server, keys string) string { return strings.TrimSuffix(server, "}") + ", " + keys + "}" }
	team.Configure(fmt.Sprintf(`
audit: {file: audit.jsonl}
mcpServers:
  fs: %s
  docs: %s
  memory: {command: npx, args: [--offline, mcp-server-memory], cwd: %q, env: {MEMORY_FILE_PATH: %q}, per_session: true, enabled: true}
policy:
  tools:
    - {match: "*", level: manual}`, npmServer(t, "filesystem", team.Dir), with(npmServer(t, "filesystem", team.Dir), "sandbox: {read: [./docs]}"),
		modules, filepath.Join(team.Dir, "memory.jsonl")))
	team.Start()
	s := team.Session()
	rig.Eventually(t, "all tools", func() bool { return strings.Contains(s.Ask("dev", "/mcp", "manual").Text, "37 manual") })
	path := func(name string) string { return fmt.Sprintf("path=%q", filepath.Join(team.Dir, name)) }

	for _, own := range []string{".env", ".env.bak", "nodbot.yaml", "audit.jsonl", "nodbot-data/nodbot.db"} {
		runTool(team, "fs_read_text_file", path(own), "failed")
	}
	runTool(team, "fs_write_file", path(".env")+" content=x", "failed", "nodbot's sandbox")
	team.ExpectFile(".env", "MOTTO=plain-words\n")
	runTool(team, "fs_write_file", path("new.txt")+" content=made", "succeeded")
	team.ExpectFile("new.txt", "made")
	runTool(team, "memory_create_entities", `{"entities":[{"name":"db1","entityType":"host","observations":[]}]}`, "succeeded")

	runTool(team, "docs_read_text_file", path("docs/guide.md"), "a guide")
	runTool(team, "docs_read_text_file", path("private.txt"), "failed", "only the folders")
	runTool(team, "docs_write_file", path("docs/new.md")+" content=x", "failed")

	dial := func(context.Context, string, string) (net.Conn, error) {
		folder, err := os.Open(filepath.Join(team.Dir, "nodbot-data/control"))
		if err != nil {
			return nil, err
		}
		defer folder.Close()
		return net.Dial("unix", fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd())) // its own path is too long
	}
	response, err := (&http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}).Get("http://nodbot/export")
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("without its key, the control socket answered %s", response.Status)
	}
}

const shellSetUp = `
mcpServers:
  sh: {builtin: shell, root: ./app, enabled: true}
policy:
  tools:
    - {match: sh_run, only: [read], level: auto}
    - {match: sh_run, level: manual}`

func sh(command string) string { return fmt.Sprintf(`call sh_run {"command":%q}`, command) }

func TestTheAgentFindsWhatFillsADiskAndDeletesItWithOneCard(t *testing.T) {
	rig.Each(t, rig.Crosswise, shellSetUp, func(t *testing.T, team *rig.Team) {
		team.WriteFile("app/logs/debug.log", strings.Repeat("x", 5<<20))
		team.WriteFile("app/logs/app.log", "small")
		team.Start()
		s := team.Session()
		s.Ask("dev", sh("df -h ."), "Done:", "Mounted on")
		s.Ask("dev", sh("du -ah . | sort -rh | head -n 5"), "Done:", "./logs/debug.log")
		s.Say("dev", sh("rm logs/debug.log"))
		card := s.Card("rm logs/debug.log")
		if cards := s.Messages("expires"); len(cards) != 1 {
			t.Errorf("%d cards, want one", len(cards))
		}
		card.Tap("lead", "Approve")
		s.Expect("Done:", "succeeded")
		team.ExpectFile("app/logs/debug.log", rig.Missing)
		team.ExpectFile("app/logs/app.log", "small")
	})
}

func TestAShellCommandShowsItsProgressAndNeverOutlivesItsCall(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, shellSetUp)
	team.WriteFile("app/job.sh", `setsid sleep 300 & echo "worker $! is up"; sleep 300`)
	bot := team.Start()
	for _, end := range []func(*rig.Session){func(s *rig.Session) { s.Say("lead", "/mcp stop") }, func(*rig.Session) { bot.Kill() }} {
		s := team.Session()
		s.Say("dev", "/mcp run sh_run command='sh job.sh'")
		card := s.Card("sh job.sh")
		card.Tap("lead", "Approve")
		worker := regexp.MustCompile(`worker (\d+)`).FindStringSubmatch(card.Becomes("is up").Text)[1]
		end(s)
		rig.Eventually(t, "the worker to end", func() bool { _, err := os.Stat("/proc/" + worker); return err != nil })
	}
}

func TestAShellWithoutItsSandboxAlwaysAsks(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, strings.Replace(shellSetUp, "enabled:", "sandbox: false, enabled:", 1))
	team.WriteFile("app/a", "")
	if tried := team.Run(`{"tool":"sh_run","input":{"command":"ls"}}`, "policy", "try", "-", "--json"); !strings.Contains(tried.Stdout, `"card"`) {
		t.Errorf("ls would not ask: %+v", tried)
	}
	report := team.Run("", "doctor").Stdout
	for _, want := range []string{"the sandbox of sh is off", "each of its commands asks", "ok    sandbox: started servers cannot reach"} {
		if !strings.Contains(report, want) {
			t.Errorf("doctor does not say %q:\n%s", want, report)
		}
	}
}
