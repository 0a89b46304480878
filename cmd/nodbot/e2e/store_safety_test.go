package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/store/storetest"
)

func TestARedisThatCameBackEmptyStopsTheBotUntilAnImport(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{Redis: true}, "")
	bot, s := f.Start(), f.Session()
	card := f.card(s, "ops_deploy")
	export := f.Run("", "store", "export").Stdout
	admin := redis.NewClient(&redis.Options{Addr: f.Redis.Addr()})
	defer admin.Close()
	empty := func() {
		if err := admin.FlushAll(t.Context()).Err(); err != nil {
			t.Fatal(err)
		}
	}

	empty()
	card.Tap("lead", "Approve")
	bot.AwaitLog("came back empty.*store import")
	bot.AwaitReadiness(http.StatusServiceUnavailable)
	if _, body := bot.GetAs("", "/readyz"); !strings.Contains(body, "came back empty") || strings.Contains(body, f.Redis.Addr()) {
		t.Errorf("without the token, /readyz says %q", body)
	}
	expectExit(f.Team, 1, words("audit verify"), "came back empty")
	bot.Stop()
	empty()
	expectExit(f.Team, 1, words("serve"), "came back empty")
	f.expectRuns(s, 0)

	expectOutcome(t, f.Run(export, "store", "import"), 0)
	f.Start()
	expectExit(f.Team, 0, words("audit verify"), "intact")
}

func TestARedisThatCanLoseAClaimIsRefusedButExports(t *testing.T) {
	t.Parallel()
	team := withEnv(rig.New(t, rig.Setup{}, ""), "REDIS_URL="+storetest.StartRedis(t, "--appendonly", "no").URL()+"?timeout=30s")
	expectExit(team, 1, words("serve"), "set appendonly yes")
	expectExit(team, 0, words("store export"))
}

func TestADamagedStoreIsNamedByEveryCommand(t *testing.T) {
	t.Parallel()
	team, whole := rig.New(t, rig.Setup{}, ""), unzipped(t, "testdata/format-1/nodbot.db.gz")
	for _, size := range []int{0, len(strings.TrimRight(whole, "\x00")) / 2} {
		team.WriteFile("nodbot-data/nodbot.db", whole[:size])
		for _, command := range []string{"serve", "audit verify", "store export", "store import"} {
			got := team.Run("", words(command)...)
			if expectOutcome(t, got, 1, "nodbot.db is damaged", "store import"); strings.Count(got.Stderr, "\n") != 1 {
				t.Errorf("%s printed %q", command, got.Stderr)
			}
		}
	}
}

func TestAKeyIsMadeGuardsLoginsAndCanBeChanged(t *testing.T) {
	t.Parallel()
	tracker := mcptest.New(t, mcptest.Tool{Name: "echo"})
	tracker.RequireLogin()
	team := withEnv(rig.New(t, rig.Setup{Redis: true}, `
mcpServers: {tracker: {url: "`+tracker.URL+`", enabled: true, mode: trusted}}
policy: {tools: [{match: tracker_echo, level: manual}]}`), "NODBOT_AUDIT_KEY=")
	expectExit(withEnv(team, "KUBERNETES_SERVICE_HOST=set"), 2, words("serve"), "set NODBOT_AUDIT_KEY")
	bot := team.Start()
	login := team.Launch("login", "tracker")
	page, err := http.Get(login.AwaitLog(`(http://\S+)\n`)[1])
	if err != nil || page.Body.Close() != nil || login.Wait() != 0 {
		t.Fatalf("the login failed: %v", err)
	}
	team.Session().Ask("lead", "/mcp off tracker_echo", "")
	for _, token := range []string{"", "wrong"} {
		if status, body := bot.GetAs(token, "/metrics"); status != http.StatusUnauthorized || strings.Contains(body, "tracker") {
			t.Errorf("with the token %q, /metrics answers %d %q", token, status, body)
		}
	}
	bot.Stop()

	path := filepath.Join(team.Dir, "nodbot-data", "audit.key")
	data, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	made, export := strings.TrimSpace(string(data)), team.Run("", "store", "export").Stdout
	if !strings.Contains(export, "mcp/login/tracker") || strings.Contains(export, "access-1") || strings.Contains(export, "refresh-1") || strings.Contains(export, made) {
		t.Errorf("the export lacks the login, or holds a secret:\n%s", export)
	}
	elsewhere := withEnv(team, "NODBOT_DATA_DIR=second-machine")
	expectExit(elsewhere, 2, words("serve"), "another NODBOT_AUDIT_KEY", "audit.key")

	next := withEnv(elsewhere, "NODBOT_AUDIT_KEY=the-next-key")
	rotating := withEnv(next, "NODBOT_OLD_AUDIT_KEYS="+made)
	rotating.Start().Stop()
	next.Start()
	approveThrough(next.Session(), "tracker_echo", `{"message":"still in"}`, "still in")
	expectExit(rotating, 0, words("audit verify"), "intact")
}
