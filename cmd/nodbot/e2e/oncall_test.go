package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

// followRecipe gives the team the manual's config, with its own ids, and returns the production server.
func followRecipe(t *testing.T, team *rig.Team) *mcptest.Server {
	page, err := os.ReadFile("../../../docs/on-call.md")
	if err != nil {
		t.Fatal(err)
	}
	_, recipe, _ := strings.Cut(string(page), "```yaml\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	ids := []string{"slack:C0PROD", "$GROUP", "slack:C0STAGING", "$SIDE_GROUP"}
	for _, name := range []string{"lead", "oncall", "backup", "dev"} {
		ids = append(ids, "slack:U0"+strings.ToUpper(name), team.Chat.User(name))
	}
	team.Configure(strings.NewReplacer(ids...).Replace(recipe))

	const onHost = `{"type":"object","properties":{"host":{"type":"string"}}}`
	says := func(text string) func(*mcptest.Call) mcptest.Reply {
		return func(*mcptest.Call) mcptest.Reply { return mcptest.Text(text) }
	}
	offered := []mcptest.Tool{
		{Name: "get_disk_usage", ReadOnly: true, Schema: onHost, Handle: says("/var/log/shipper holds 81 GB")},
		{Name: "restart_shipper", Schema: onHost, Handle: says("restarted")},
	}
	prod := mcptest.New(t, offered...)
	team.Env = append(team.Env, "ALERTS_TOKEN="+ciToken, "PROD_MCP_URL="+prod.URL, "STAGING_MCP_URL="+mcptest.New(t, offered...).URL)
	return prod
}

// diskFull is a notification as Alertmanager sends it, or as Grafana does. Each host is "firing db1" or "resolved db1".
func diskFull(grafana bool, hosts ...string) string {
	var alerts []string
	status, ownOfAlert, ownOfGroup := "resolved", "", `"version":"4"`
	if grafana {
		ownOfAlert = `,"values":{"B":97.25},"valueString":"[ var='B' value=97.25 ]","dashboardURL":"","silenceURL":"https://grafana.example/silence"`
		ownOfGroup = `"version":"1","orgId":1,"state":"alerting","title":"[FIRING:1] DiskFull","message":"Grafana's own words"`
	}
	for _, host := range hosts {
		state, name, _ := strings.Cut(host, " ")
		ends := "2026-01-01T03:40:00.5Z"
		if state == "firing" {
			status, ends = state, "0001-01-01T00:00:00Z"
		}
		alerts = append(alerts, fmt.Sprintf(`{"status":%q,"labels":{"alertname":"DiskFull","instance":%q,"severity":"critical"},
"annotations":{"summary":"<!channel> *97%%* used","runbook_url":"https://wiki.example/disk?a=1&b=2"},
"startsAt":"2026-01-01T03:00:00.123Z","endsAt":%q,"generatorURL":"https://metrics.example/graph","fingerprint":"f%s"%s}`, state, name, ends, name, ownOfAlert))
	}
	return fmt.Sprintf(`{%s,"receiver":"nodbot","status":%q,"groupKey":"{}:{alertname=\"DiskFull\"}","groupLabels":{"alertname":"DiskFull"},"truncatedAlerts":0,"alerts":[%s]}`,
		ownOfGroup, status, strings.Join(alerts, ","))
}

// investigate plays an agent that looks at db1, restarts its shipper, and then wants to restart db2's.
func investigate(r modeltest.Request) modeltest.Response {
	last := r.Messages[len(r.Messages)-1]
	call := func(tool, host string) modeltest.Response {
		return modeltest.Response{Calls: []agent.Call{{Name: tool, Arguments: `{"host":"` + host + `"}`}}}
	}
	switch {
	case strings.Contains(last.Text, "These alerts are firing"):
		return call("prod_get_disk_usage", "db1")
	case last.Role == agent.Tool && strings.Contains(last.Text, "81 GB"):
		return call("prod_restart_shipper", "db1")
	case last.Role == agent.Tool && strings.Contains(last.Text, "restarted"):
		return call("prod_restart_shipper", "db2")
	}
	return modeltest.Default(r)
}

func allTheModelGot(team *rig.Team) string {
	requests := team.Model.Requests()
	last := requests[len(requests)-1]
	text := last.System
	for _, tool := range last.Tools {
		text += "\n" + tool.Name
	}
	for _, m := range last.Messages {
		text += "\n" + m.Text
	}
	return text
}

func TestTheNightOfTheManual(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		prod, grafana := followRecipe(t, team), team.Chat == team.Telegram
		var modelIsUp atomic.Bool
		team.Model.Script(func(r modeltest.Request) modeltest.Response {
			if !modelIsUp.Load() {
				return modeltest.Response{Status: http.StatusBadRequest, Error: "out of service"}
			}
			return investigate(r)
		})
		bot, channel := team.Start(), clientChat(team)
		notify := func(status string, hosts ...string) {
			t.Helper()
			expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/v1/runs", diskFull(grafana, hosts...)), status+" {")
		}
		named := []string{"DiskFull", "critical", "<!channel> *97%* used", "https://wiki.example/disk?a=1&b=2"}

		notify("202", "firing db1")
		heading := channel.Expect(append(named, "instance=db1")...)
		thread := runThread(team, heading)
		if called := thread.Expect("needs a person").Pinged; len(called) != 2 || !slices.Contains(called, team.Chat.User("oncall")) {
			t.Errorf("the failure called %v", called)
		}
		modelIsUp.Store(true)
		notify("202", "firing db1")
		thread.Expect("try 2 of 3")
		fix := thread.Card(append(named, "PRODUCTION", "db1")...)
		expectAnswer(t, allTheModelGot(team), team.Chat.Group(0), `prod is "PRODUCTION"`)
		if grafana {
			expectAnswer(t, allTheModelGot(team), `"B":97.25`, "Grafana's own words")
		}

		notify("200", "firing db1", "firing db2")
		thread.Expect("Also firing", "db2")
		fix.Tap("oncall", "Approve")
		fix.Becomes("1 of 2")
		bot.Stop()
		bot = team.Start()
		notify("200", "firing db1", "firing db2")
		fix.Tap("backup", "Approve")
		second := thread.Card(append(named, "host: db2")...)

		notify("200", "resolved db1", "firing db2")
		thread.Expect("Recovered", "db1")
		notify("200", "resolved db2")
		end := thread.Expect("Resolved: DiskFull", "withdrew 1 call")
		second.Becomes("the alert was resolved")

		answer(team, "dev", end, "What filled it? say The shipper's logs.")
		thread.Expect("The shipper's logs.")
		expectAnswer(t, allTheModelGot(team), "/var/log/shipper holds 81 GB", "restarted", "the alert was resolved", "DiskFull is over")

		expectMessages(t, channel, 1, "Run for client:alerts")
		expectMessages(t, thread, 1, "Also firing")
		if got := len(prod.Calls()); got != 2 {
			t.Errorf("production got %d calls, want a read and one restart", got)
		}
		if got := len(slices.DeleteFunc(team.Audit(), func(e audit.Entry) bool { return e.Event != audit.Alerted })); got != 6 {
			t.Errorf("the log tells of the alert %d times, want 6", got)
		}
	})
}

func TestProductionStaysInItsChannel(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	prod := followRecipe(t, team)
	expectAnswer(t, team.Run("", "doctor").Stdout, "0 warnings", "prod_get_disk_usage in "+team.Chat.Group(0))
	expectAnswer(t, team.Run("", "policy", "explain", "prod_restart_shipper", "--chat", team.Chat.Group(0)).Stdout, "2 approvals")
	team.Start()
	for _, place := range []chat.Place{team.Chat.NewSession(team.Chat.Group(1)), team.Chat.DirectChat("lead")} {
		s := team.At(place)
		s.Ask("lead", `call prod_get_disk_usage {"host":"db1"}`, "Done:")
		if shown := allTheModelGot(team); strings.Contains(shown, "PRODUCTION") || strings.Contains(shown, "prod_restart") || !strings.Contains(shown, "staging_restart") {
			t.Errorf("in %s the model got:\n%s", place.Chat, shown)
		}
		for command, refusal := range map[string]string{"manual": "cannot be manual", "allow": "cannot be granted", "run": "did not run"} {
			s.Say("lead", "/mcp "+command+" prod_restart_shipper")
			team.Chat.Board().Await(t, refusal, func(m chattest.Seen) bool {
				return m.Chat == place.Chat && strings.Contains(m.Text, refusal) && strings.Contains(m.Text, "gives it only to "+team.Chat.Group(0))
			})
		}
	}
	if got := prod.Calls(); len(got) > 0 {
		t.Errorf("production got %v", got)
	}

	s := team.Session()
	s.Ask("dev", "/mcp schedules", "disks", "Which disks are nearly full?", "next ")
	s.Ask("dev", "/mcp schedules run disks", "Only an approver or an owner may run this schedule")
	s.Ask("oncall", "/mcp Schedules run Disks.", "oncall started the schedule disks")
	runThread(team, clientChat(team).Expect("Run for schedule:disks")).Expect("You said:", "nearly full")
	if !slices.ContainsFunc(team.Audit(), func(e audit.Entry) bool { return e.Event == audit.ScheduleRun && e.By == "oncall" }) {
		t.Error("the log does not say who ran the schedule")
	}
}

func TestRulesThatCanNeverMatchAreReported(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: "fs_*", when: {pth: {under: secrets}}, level: blocked}
    - {match: fs_move, when: {path: {under: secrets}}, level: blocked}
    - {match: fs_write, chats: ["slack:C0TYPO"], level: manual}
`)
	bot := team.Start()
	bot.AwaitLog("did you mean path")
	for _, report := range []string{team.Run("", "doctor").Stdout, bot.Log()} {
		expectAnswer(t, report, "nodbot.yaml:6", "did you mean path?", "slack:C0TYPO is not in chats")
		if strings.Contains(report, "rule for fs_move") {
			t.Errorf("a rule that can match was reported:\n%s", report)
		}
	}
}
