package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// decoded is an export, followed by all that its base64 holds.
func decoded(export string) string {
	for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{16,}`).FindAllString(export, -1) {
		data, _ := base64.RawStdEncoding.DecodeString(run)
		export += "\n" + string(data)
	}
	return export
}

func TestAnExportHoldsNoSecretAndRestoresThemWithItsKey(t *testing.T) {
	const token = "ghp" + "_0123456789abcdefghijABCDEFGHIJ012345"
	secrets := []string{token, "swordfish", "hunter2x", "sesame77", "known-only-from-the-config"}
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		blob := base64.StdEncoding.EncodeToString([]byte("\xff\x00 " + token))
		server := mcptest.New(t, mcptest.Tool{Name: "deploy"}, mcptest.Tool{Name: "dump", Handle: func(*mcptest.Call) mcptest.Reply {
			return mcptest.Raw(`{"content":[{"type":"text","text":"user,password\ndev,swordfish\n\n` + token + ` known-only-from-the-config"},
				{"type":"resource","resource":{"uri":"file:///a.bin","blob":"` + blob + `"}}]}`)
		}})
		team.Configure(`
mcpServers: {ops: {url: "` + server.URL + `", enabled: true, mode: trusted, headers: {X-Token: known-only-from-the-config}}}
policy: {tools: [{match: "ops_*", level: manual}]}`)
		bot := team.Start()
		talk, secret, plain, planned := team.Session(), team.Session(), team.Session(), team.Session()
		talk.Ask("dev", "say The colour is teal, and the password is hunter2x", "teal")
		talk.Say("dev", "call ops_dump {}")
		talk.Card("ops_dump").Tap("lead", "Approve")
		talk.Expect("Done:")
		secret.Say("dev", `call ops_deploy {"command":"mysql -psesame77 db","token":"`+token+`"}`)
		withSecret := secret.Card("ops_deploy")
		plain.Say("dev", `call ops_deploy {"version":"readable"}`)
		without := plain.Card("ops_deploy")
		planned.Say("dev", plan(`ops_deploy {"n":1}`, `ops_deploy {"token":"`+token+`"}`))
		wholePlan := planned.Card("Mend it")

		running := exportToFile(t, team)
		expectExit(withEnv(team, "NODBOT_AUDIT_KEY="), 2, words("store export"), "NODBOT_AUDIT_KEY, which is not set here")
		bot.Kill()
		for _, export := range []string{running, team.Run("", "store", "export").Stdout} {
			expectAbsent(t, decoded(export), secrets...)
			if !strings.Contains(export, `{\"version\":\"readable\"}`) || !strings.Contains(export, "The colour is teal") {
				t.Errorf("what is no secret cannot be read:\n%s", export)
			}
		}

		lost := withEnv(team, "REDIS_URL=", "NODBOT_DATA_DIR=lost", "NODBOT_AUDIT_KEY=a-new-key")
		expectOutcome(t, lost.Run(running, "store", "import"), 2, "nothing was imported", "--any-key")
		expectOutcome(t, lost.Run(running, "store", "import", "--any-key"), 0, "masks in place of their secrets", withSecret.ID)
		kept := withEnv(team, "REDIS_URL=", "NODBOT_DATA_DIR=kept")
		expectOutcome(t, kept.Run(running, "store", "import"), 0)

		// One chat can follow only one of the two stores.
		want := `{"version":"readable"}`
		if team.Redis != nil {
			bot = kept.Start()
			withSecret.Becomes("restored").Tap("lead", "Approve")
			withSecret.Becomes("succeeded")
			want = `{"command":"mysql -psesame77 db","token":"` + token + `"} ` + want
			expectExit(kept, 0, words("audit verify"), "intact")
		} else {
			bot = lost.Start()
			withSecret.Becomes("cancelled", "without the key")
			wholePlan.Becomes("without the key")
			talk.Ask("dev", "say still here", "still here")
		}
		without.Becomes("restored").Tap("lead", "Approve")
		without.Becomes("succeeded")
		bot.Stop()
		var got []string
		for _, call := range server.Calls()[1:] {
			got = append(got, string(call.Arguments))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the server got %v, want %s", got, want)
		}
	})
}

func TestToolsNamedLikeSecretsAreRestoredWithoutTheKey(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Telegram: true}, "")
	server := mcptest.New(t, mcptest.Tool{Name: "get_secret"}, mcptest.Tool{Name: "reset_password"})
	team.Configure(`
mcpServers: {ops: {url: "` + server.URL + `", enabled: true, mode: trusted}}
policy: {tools: [{match: "ops_*", level: manual}]}`)
	bot, s := team.Start(), team.Session()
	s.Ask("lead", "/mcp off ops_get_secret --global", "off everywhere")
	s.Ask("lead", "/mcp incident ops_reset_password", "never auto")
	s.Say("dev", `call ops_reset_password {"user":"dev"}`)
	card := s.Card("user: dev")
	bot.Stop()

	export := team.Run("", "store", "export").Stdout
	if strings.Contains(export, `"encrypted"`) {
		t.Fatalf("a store with no secret has masks:\n%s", export)
	}
	lost := withEnv(team, "NODBOT_DATA_DIR=lost", "NODBOT_AUDIT_KEY=a-new-key")
	expectOutcome(t, lost.Run(export, "store", "import", "--any-key"), 0)
	lost.Start()
	s.Ask("lead", "/mcp status", "ops_get_secret", "ops_reset_password")
	card.Becomes("restored").Tap("lead", "Approve")
	card.Becomes("succeeded")
}
