package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/deploy"
)

// newcomer empties the team's folder and environment, and returns the variables that a person would be given.
func newcomer(t *testing.T, team *rig.Team) (given []string) {
	if err := os.Remove(filepath.Join(team.Dir, "nodbot.yaml")); err != nil {
		t.Fatal(err)
	}
	platform := strings.ToUpper(team.Chat.Name())
	all := team.Env
	team.Env = nil
	for _, variable := range all {
		switch {
		case regexp.MustCompile(`^(PATH|HOME|GORACE|NODBOT_HTTP_ADDR)=`).MatchString(variable):
			team.Env = append(team.Env, variable)
		case regexp.MustCompile(`^(` + platform + `|OPENAI|NODBOT_MODEL)`).MatchString(variable):
			given = append(given, variable)
		}
	}
	return given
}

func contentOf(team *rig.Team, name string) string {
	team.T.Helper()
	data, err := os.ReadFile(filepath.Join(team.Dir, name))
	if err != nil {
		team.T.Fatal(err)
	}
	return string(data)
}

// fillIn types each value where .env has a place for it.
func fillIn(team *rig.Team, variables []string) {
	text := contentOf(team, ".env")
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		if place := "\n" + name + "=\n"; strings.Contains(text, place) {
			text = strings.Replace(text, place, "\n"+variable+"\n", 1)
		} else {
			text += variable + "\n"
		}
	}
	team.WriteFile(".env", text)
}

func TestANewcomerGetsFromInitToAFirstCard(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		given := newcomer(t, team)
		expectExit(team, 0, words("init"), deploy.SlackManifest, "@BotFather", "/setprivacy", "Wrote nodbot.yaml", "Wrote .env")
		if info, err := os.Stat(filepath.Join(team.Dir, ".env")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf(".env is %v, %v", info, err)
		}
		expectExit(team, 1, words("doctor"), "FAIL  chat", "TELEGRAM_BOT_TOKEN")
		fillIn(team, given)
		expectExit(team, 0, words("doctor"), "0 failures", "/mcp pair")

		bot := team.Start()
		s := team.Session()
		s.Say("lead", "/mcp whoami")
		answer := team.Chat.Board().Await(t, "the lines to paste", func(m chattest.Seen) bool { return strings.Contains(m.Text, "people:") })
		_, lines, _ := strings.Cut(answer.Text, "chats:")
		team.WriteFile("nodbot.yaml", contentOf(team, "nodbot.yaml")+"chats:"+lines+"\n")
		bot.Signal(syscall.SIGHUP)
		bot.AwaitLog("reloaded the config")
		s.Say("lead", write("hello.txt", "hello"))
		s.Card("fs_write").Tap("lead", "Approve")
		s.Expect("Done:")
		team.ExpectFile("workspace/hello.txt", "hello")
		bot.Stop()
		expectExit(team, 0, words("audit verify"), "intact")
		expectExit(team, 0, words("doctor"), "0 failures, 0 warnings")
	})
}

func TestInitTakesServersOverAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	given := newcomer(t, team)
	wiki := mcptest.New(t, mcptest.Tool{Name: "query"})
	wiki.RequireToken("the-wiki-token")
	node, script := mcptest.NPM(t, "filesystem")
	team.WriteFile("docs/a.txt", "a")
	team.WriteFile("client.json", `{"mcpServers": {
		"wiki": {"url": "`+wiki.URL+`", "headers": {"Authorization": "Bearer the-wiki-token"}, "autoApprove": ["query"]}, // trusted there
		"docs": {"command": "`+node+`", "args": ["`+script[0]+`", "./docs"]},
	}}`)
	team.WriteFile("broken.json", `{"mcpServers": {`)
	expectExit(team, 2, words("init --from broken.json"), "not valid JSON")
	team.ExpectFile("nodbot.yaml", rig.Missing)
	team.ExpectFile(".env", rig.Missing)

	said := expectExit(team, 0, words("init --from client.json"), "wiki, docs", `"autoApprove" was left out`)
	expectAbsent(t, said+contentOf(team, "nodbot.yaml"), "the-wiki-token")
	fillIn(team, given)
	expectExit(team, 0, words("doctor"), "server wiki: disabled", "server docs: disabled", "1 warning.")
	if wiki.Handshakes() > 0 {
		t.Error("a disabled server was started")
	}

	team.WriteFile("nodbot.yaml", strings.NewReplacer("enabled: false", "enabled: true", "# mode:", "mode:").Replace(contentOf(team, "nodbot.yaml")))
	if report := expectExit(team, 0, words("doctor")); !regexp.MustCompile(`(?s)docs_write_file +high +manual.*wiki_query +medium +manual`).MatchString(report) {
		t.Errorf("the imported tools are not manual:\n%s", report)
	}
	expectExit(team, 0, []string{"policy", "explain", "docs_read_text_file", `{"path": "../nodbot.yaml"}`}, "outside the server's roots")

	config, env := contentOf(team, "nodbot.yaml"), contentOf(team, ".env")
	said = expectExit(team, 0, words("init --from client.json"), "Paste this under mcpServers", "  wiki-2:", "MCP_WIKI_2_AUTHORIZATION=  # see line 2 of client.json")
	expectAbsent(t, said, "the-wiki-token")
	team.ExpectFile("nodbot.yaml", config)
	team.ExpectFile(".env", env)
}
