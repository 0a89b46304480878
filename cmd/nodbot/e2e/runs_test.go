package e2e

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const diskAlert = `{"version":"4","groupKey":"{}:{alertname=\"DiskFull\"}","status":"firing","receiver":"nodbot",
"alerts":[{"status":"firing","labels":{"alertname":"DiskFull"},"annotations":{"summary":"91% used"},"startsAt":"2026-01-01T03:00:00Z"}]}`

var runID = regexp.MustCompile(`"id":"(\w+)"`)

// runThread is where the run under that heading talks.
func runThread(team *rig.Team, heading chattest.Seen) *rig.Session {
	if team.Chat.Name() == "slack" {
		return team.At(chat.Place{Chat: heading.Chat, Thread: heading.Message})
	}
	return team.At(heading.Place)
}

func TestAlertPostedTwiceIsOneThreadAndOneCard(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles+twoClients, func(t *testing.T, team *rig.Team) {
		first := team.Start()
		second := first
		if team.Redis != nil {
			second = team.Start()
		}
		post := func(bot *rig.Process) <-chan string {
			route := "/v1/runs?prompt=" + url.QueryEscape(write("notes.txt", "hello"))
			return meanwhile(func() string { return asClient(t, ciToken, http.MethodPost, bot.URL+route, diskAlert) })
		}
		one, two := post(first), post(second)
		answers := <-one + <-two
		expectAnswer(t, answers, "202 {", "200 {", `"repeat":true`)
		run := second.URL + "/v1/runs/" + runID.FindStringSubmatch(answers)[1]

		s := clientChat(team)
		thread := runThread(team, s.Expect("client:ci", "1 alert firing: DiskFull"))
		card := thread.Card("fs_write")
		expectAnswer(t, asClient(t, ciToken, http.MethodGet, run, ""), `"state":"waiting"`)
		expectAnswer(t, asClient(t, otherToken, http.MethodGet, run, ""), "404")
		card.Tap("lead", "Approve")
		thread.Expect("Done:")
		expectAnswer(t, asClient(t, ciToken, http.MethodGet, run, ""), `"state":"done"`, `"answer":"Done:`)
		expectAnswer(t, <-post(first), "200 {")
		expectMessages(t, s, 1, "1 alert firing")
		expectMessages(t, thread, 1, card.ID)
		expectStory(t, team, card.ID, ranOnce)
	})
}

func TestWebhookIsUntrustedAndAskAgentAnswers(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, twoClients+`
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: fs_list, level: auto, risk: medium}
    - {match: ask_agent, level: auto}
`)
	bot, s := team.Start(), clientChat(team)
	const script = `"call fs_list {\"path\":\".\"}\nsay It is empty."`
	ask := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask_agent","arguments":{"task":` + script + `}}}`
	expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/mcp", ask), `"text":"It is empty."`, `"isError":false`)
	s.Expect("client:ci", "member")

	expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/v1/runs", `{"idempotency_key":"k","title":"Nightly","prompt":`+script+`}`), "202")
	runThread(team, s.Expect("Nightly")).Card("fs_list", "untrusted text")
	expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/v1/runs", `{"idempotency_key":"k","prompt":"Other."}`), "422", "use a new key")
}

// Cron's finest step is a minute, which passes before t.Parallel returns and while other tests run.
func TestScheduleFiresOnceAcrossReplicas(t *testing.T) {
	team := rig.New(t, rig.Setup{Redis: true}, manualFiles)
	replicas := []*rig.Process{team.Start(), team.Start()}
	team.Configure(manualFiles + `
schedules:
  - {cron: "* * * * *", chat: "$GROUP", role: member, prompt: '` + write("notes.txt", "hello") + `'}
  - {cron: "* * * * *", chat: "$SIDE_GROUP", command: "mcp servers"}
`)
	for _, bot := range replicas {
		bot.Signal(syscall.SIGHUP)
		bot.AwaitLog("reloaded the config")
	}
	t.Parallel()

	awaitNextMinute(t, team, "Run for schedule")
	s := clientChat(team)
	runThread(team, s.Expect("Run for schedule")).Card("fs_write")
	team.At(chat.Place{Chat: team.Chat.Group(1)}).Expect("fs")
	expectMessages(t, s, 1, "Run for schedule")
	for _, bot := range replicas {
		if strings.Contains(bot.Log(), "level=ERROR") {
			t.Error(bot.Log())
		}
	}
}

// awaitNextMinute waits for a schedule's message, which takes longer than any other.
func awaitNextMinute(t *testing.T, team *rig.Team, text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute+chattest.Patience)
	defer cancel()
	if _, found := team.Chat.Board().Find(ctx, func(m chattest.Seen) bool { return strings.Contains(m.Text, text) }); !found {
		t.Fatalf("no schedule posted %q; the bot showed:\n%s", text, team.Chat.Board())
	}
}
