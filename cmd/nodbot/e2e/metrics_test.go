package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

// awaitMetrics scrapes until, for each expression, a whole line matches.
func awaitMetrics(t *testing.T, bot *rig.Process, lines ...string) (page string) {
	t.Helper()
	for _, line := range lines {
		pattern := regexp.MustCompile(`(?m)^` + line + `$`)
		rig.Eventually(t, "/metrics to show "+line, func() bool {
			_, page = bot.Get("/metrics")
			return pattern.MatchString(page)
		})
	}
	return page
}

const withBrokenServer = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  broken: {command: ./no-such-program, enabled: true}
  spare: {command: ./no-such-program}
policy:
  tools:
    - {match: fs_read, level: auto}
    - {match: "*", level: manual}
`

func TestMetricsLogAndHealthFollowTheWork(t *testing.T) {
	rig.Each(t, []rig.Setup{{Redis: true}}, withBrokenServer, func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		awaitMetrics(t, bot, `nodbot_calls_finished_total{result="unknown"} 0`, `nodbot_calls_waiting 0`, `nodbot_store_up 1`,
			`nodbot_platform_up{platform="slack"} 1`, `nodbot_platform_up{platform="telegram"} 1`, `go_goroutines [1-9]\d*`)

		s := team.Session()
		s.Say("dev", write("notes.txt", "hello"))
		card := s.Card("fs_write")
		awaitMetrics(t, bot, `nodbot_calls_waiting 1`, `nodbot_longest_wait_seconds [\d.]*[1-9][\d.]*`)
		card.Tap("dev", "Approve")
		card.Tap("lead", "Approve")
		s.Expect("Done:")
		s.Ask("dev", `call fs_read {"path":"missing.txt"}`, "Done:")
		page := awaitMetrics(t, bot, `nodbot_calls_waiting 0`, `nodbot_refusals_total 1`, `nodbot_decision_seconds_count 1`,
			`nodbot_calls_decided_total{result="approved_by_user"} 1`, `nodbot_calls_decided_total{result="auto"} 1`,
			`nodbot_calls_finished_total{result="succeeded"} 1`, `nodbot_calls_finished_total{result="failed"} 1`,
			`nodbot_model_tokens_total [1-9]\d*`, `nodbot_store_commit_seconds_count [1-9]\d*`,
			`nodbot_server_up{server="fs"} 1`, `nodbot_server_up{server="broken"} 0`)
		if leak := regexp.MustCompile(`spare|fs_write|notes|"dev"|` + card.ID).FindString(page); leak != "" {
			t.Errorf("the metrics name %s", leak)
		}
		bot.AwaitLog(`msg="call requested" call=` + card.ID + ` tool=fs_write`)
		bot.AwaitLog(`msg="call decided" call=` + card.ID + ` .* result=approved_by_user`)
		expectMetricsAsDocumented(t, page)

		team.Env = append(team.Env, "NODBOT_HTTP_ADDR="+strings.TrimPrefix(bot.URL, "http://"))
		team.WriteFile("nodbot.yaml", "a bad edit: [")
		if got := team.Run("", "health"); got.Code != 0 || got.Stdout != "ready\n" {
			t.Errorf("health of a ready bot: %+v", got)
		}

		team.Redis.Kill()
		bot.AwaitReadiness(http.StatusServiceUnavailable)
		if page := awaitMetrics(t, bot, `nodbot_store_up 0`); strings.Contains(page, "nodbot_calls_waiting") {
			t.Error("waiting calls are counted without a store")
		}
		if got := team.Run("", "health"); got.Code != 1 || !strings.Contains(got.Stderr, "not ready") {
			t.Errorf("health without a store: %+v", got)
		}
	})
}

// expectMetricsAsDocumented holds the alert rules and the manual to what is served.
func expectMetricsAsDocumented(t *testing.T, page string) {
	t.Helper()
	read := func(path string) string {
		data, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	names, manual := regexp.MustCompile(`\bnodbot_[a-z_]+`), read("docs/production.md")
	for _, name := range names.FindAllString(read("deploy/prometheus/alerts.yaml")+manual, -1) {
		if !regexp.MustCompile(`\b` + name + `\b`).MatchString(page) {
			t.Errorf("an alert or the manual uses %s, which is not served", name)
		}
	}
	for _, family := range regexp.MustCompile(`# TYPE (nodbot_\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("docs/production.md does not list %s", family[1])
		}
	}
}
