package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestDoctorWorksBesideARunningBot(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles, func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s := team.Session()
		s.Ask("lead", "/mcp off fs_delete --global", "off")
		report := expectExit(team, 0, words("doctor"), "takes writes", "slack scopes: all", "telegram privacy mode: off", "answers and calls tools", "server fs: 7 tools", "0 failures")
		if !regexp.MustCompile(`(?s)fs_delete +high +blocked +lead turned it off.*fs_read +low +auto.*fs_write +high +manual`).MatchString(report) {
			t.Errorf("the tools are not listed with their risks and levels:\n%s", report)
		}
		s.Ask("dev", "say Still here.", "Still here.")
		bot.Stop()
		// A time or a port can hold any digits.
		expectAbsent(t, regexp.MustCompile(`\b(time|address)=\S+`).ReplaceAllString(bot.Log(), ""), "409", "onflict")
	})
}

func TestDoctorNamesEachFaultWithItsFix(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  gone: {command: no-such-program, enabled: true}
  dies: {command: sh, args: [-c, 'seq -f line%g 100 >&2; echo "bad key $API_KEY" >&2; exit 3'], env: {API_KEY: a-private-key}, enabled: true}
policy: {tools: [{match: fs_wrte, level: manual}, {match: "gone_*", level: manual}]}`)
	team.Slack.RevokeScope("chat:write")
	team.Telegram.SetPrivacy(true)
	team.Model.Script(always(modeltest.Response{Text: "Hello."}))
	report := expectExit(team, 1, words("doctor"),
		"FAIL  slack scopes: chat:write is missing", "reinstall the app", "warn  telegram privacy mode", "/setprivacy",
		"FAIL  model", "did not call the tool", "FAIL  server gone", "no-such-program", "FAIL  server dies", "line82\n", "bad key",
		"the rule for fs_wrte matches no tool; did you mean fs_write?", "ok    server fs", "4 failures")
	expectAbsent(t, report, "a-private-key", "line81\n", "gone_* matches no tool")
	expectNothingCreated(t, team)
	if team.Telegram.Calls("getUpdates") > 0 {
		t.Error("it took updates")
	}

	team.Configure("")
	team.Telegram.RevokeToken()
	team.Model.Script(modeltest.Default)
	expectExit(withEnv(team, "OPENAI_API_KEY=wrong", "NODBOT_DATA_DIR=nodbot.yaml/data"), 1, words("doctor"),
		"Telegram refused TELEGRAM_BOT_TOKEN", "check OPENAI_API_KEY", "FAIL  store")
	team.Configure("polcy: {}")
	expectExit(team, 2, words("doctor"), `FAIL  config: nodbot.yaml:1: unknown key "polcy"; did you mean policy?`)
}

func TestLoginReachesABotThatStartedMeanwhile(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		server := mcptest.New(t, mcptest.Tool{Name: "query"})
		authority := server.RequireLogin()
		team.Configure(`
mcpServers: {wiki: {url: "` + server.URL + `", enabled: true, mode: trusted}}
policy: {tools: [{match: wiki_query, level: auto, risk: low}]}`)
		expectExit(team, 1, words("doctor"), "FAIL  server wiki", "nodbot login wiki")
		login := team.Launch("login", "wiki")
		link := login.AwaitLog(`(http://\S+)\n`)[1]
		bot := team.Start()
		page, err := http.Get(link)
		if err != nil {
			t.Fatal(err)
		}
		page.Body.Close()
		if code := login.Wait(); code != 0 {
			t.Fatalf("login exited with %d", code)
		}
		team.Session().Ask("dev", `call wiki_query {"q":"an answer"}`, "Done:", "an answer")
		report := expectExit(team, 0, words("doctor"), "server wiki: 1 tool")
		if issued := authority.Issued(); issued != 1 {
			t.Errorf("%d tokens were issued, want 1", issued)
		}
		expectAbsent(t, login.Log()+bot.Log()+report, "access-1", "refresh-1")
	})
}
