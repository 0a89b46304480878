package e2e

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestSecretsReachNoModelAndSurviveAWrite(t *testing.T) {
	const github = "ghp" + "_0123456789abcdefghijABCDEFGHIJ012345"
	const file = "PORT=1\nDB_PASSWORD=hun$ter&two\n# " + github + "\n***bold***\npassword = getpass()\n"
	rig.Each(t, rig.Crosswise[:1], manualFiles, func(t *testing.T, team *rig.Team) {
		team.WriteFile("workspace/app.conf", file)
		// "copy to NAME" reads the file, and writes what it saw there with another port.
		team.Model.Script(func(r modeltest.Request) modeltest.Response {
			_, target, copying := strings.Cut(r.Messages[0].Text, "copy to ")
			switch last := r.Messages[len(r.Messages)-1]; {
			case !copying:
				return modeltest.Default(r)
			case len(r.Messages) == 1:
				r.Messages = []agent.Message{{Role: agent.User, Text: scripted("fs_read", "path", "app.conf")}}
			case len(r.Messages) == 3:
				r.Messages = []agent.Message{{Role: agent.User, Text: scripted("fs_write", "path", target, "content", strings.Replace(last.Text, "PORT=1", "PORT=2", 1)+"\n")}}
			default:
				return modeltest.Response{Text: "Done: " + last.Text}
			}
			return modeltest.Default(r)
		})
		team.Start()

		team.Session().Ask("dev", "copy to other.conf", "stands for a secret that you cannot see")
		team.ExpectFile("workspace/other.conf", rig.Missing)

		s := team.Session()
		s.Say("dev", "copy to ./app.conf")
		card := s.Card("+PORT=2")
		expectAbsent(t, card.Text, "masked-secret", github)
		card.Tap("lead", "Approve")
		s.Expect("Done:")
		team.ExpectFile("workspace/app.conf", strings.Replace(file, "PORT=1", "PORT=2", 1))

		s = team.Session()
		s.Say("dev", scripted("fs_write", "path", "new.yaml", "content", "password: correct horse battery staple\n"))
		card = s.Card("password: ***")
		expectAbsent(t, card.Text, "horse")
		card.Tap("lead", "Approve")
		s.Expect("Done:")
		team.ExpectFile("workspace/new.yaml", "password: correct horse battery staple\n")

		for _, request := range team.Model.Requests() {
			expectAbsent(t, fmt.Sprint(request.Messages), "hun$", "ter&two", github, "horse")
		}
	})
}

func TestPathLimitsHoldOnServerFilesystem(t *testing.T) {
	node, arguments := mcptest.NPM(t, "filesystem")
	config := fmt.Sprintf(`
mcpServers:
  ruled: {command: %[1]q, args: [%[2]q, ./repo], roots: [./repo], exclude: [.env], enabled: true}
  fenced: {command: %[1]q, args: [%[2]q, ./repo], roots: [./repo], exclude: [.env, secrets], enabled: true}
  bare: {command: %[1]q, args: [%[2]q, ./repo], enabled: true}
  outer: {command: %[1]q, args: [%[2]q, ./repo], exclude: [repo/app/secrets], enabled: true}
context: {max_tools: 60}
policy:
  rate: none
  tools:
    - {match: "{ruled,bare}_*", when: {path: {under: app/secrets}}, level: blocked}
    - {match: "*", level: auto, risk: low, limit: none}`, node, arguments[0])

	rig.Each(t, rig.Crosswise[:1], config, func(t *testing.T, team *rig.Team) {
		for _, name := range []string{"app/secrets/key.txt", "app/src/main.go", "app/src/.env"} {
			team.WriteFile("repo/"+name, "text\n")
		}
		bot := team.Start()
		team.Session().Say("dev", "hello") // starts the servers, which a turn does not wait long for
		for _, server := range []string{"ruled", "fenced", "bare", "outer"} {
			bot.AwaitLog(`connected" server=` + server)
			ask := func(want, tool string, arguments ...any) {
				t.Helper()
				team.Session().Ask("dev", scripted(server+"_"+tool, arguments...), want)
			}
			ask("refused", "search_files", "path", ".", "pattern", "**/*.txt")
			ask("refused", "directory_tree", "path", "app")
			ask("refused", "read_multiple_files", "paths", []string{"app/src/main.go", "app/secrets/key.txt"})
			ask("refused", "read_text_file", "path", team.Dir+"/repo/app/secrets/key.txt")
			ask("refused", "move_file", "source", "app", "destination", "open")
			ask("src", "list_directory", "path", "app")
			ask("main.go", "directory_tree", "path", "app/src")
		}
		team.ExpectFile("repo/app/secrets/key.txt", "text\n")
	})
}
