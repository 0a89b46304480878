package rig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/modeltest"
	"nodbot/cmd/nodbot/testkit/slacktest"
	"nodbot/cmd/nodbot/testkit/telegramtest"
	"nodbot/store/storetest"
)

// Setup chooses a team's platform and store.
type Setup struct {
	Telegram bool // is the main platform, rather than Slack
	Redis    bool
	// API is the model's protocol; the config has to name it too. The default is chat completions.
	API agent.API
	// Build replaces the flags for go build, which are -race.
	Build []string
}

func (s Setup) String() string {
	return map[bool]string{false: "slack", true: "telegram"}[s.Telegram] + "-" + map[bool]string{false: "bbolt", true: "redis"}[s.Redis]
}

// Sets of setups to run a test in.
var (
	Everywhere = []Setup{{}, {Telegram: true}, {Redis: true}, {Telegram: true, Redis: true}}
	// Crosswise has each platform and each store once.
	Crosswise = []Setup{{Redis: true}, {Telegram: true}}
	Platforms = []Setup{{}, {Telegram: true}}
)

// Team is a folder with nodbot's config, and the services around it. Both platforms are connected.
// Its people are lead (owner), oncall and backup (approvers) and dev (member); anyone else is a guest.
type Team struct {
	T   testing.TB
	Dir string
	// Chat is the main platform, and Other the other one.
	Chat, Other chattest.Chat
	Slack       *slacktest.Server
	Telegram    *telegramtest.Server
	Model       *modeltest.Server
	Redis       *storetest.RedisServer // nil with bbolt
	// Env is the environment of the commands started from now on. Later entries win.
	Env []string

	binary string
}

// Each runs a test in parallel in each of the setups, with a team that has the config and is not started.
func Each(t *testing.T, setups []Setup, config string, test func(*testing.T, *Team)) {
	t.Parallel()
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, setup, config))
		})
	}
}

// New sets a team up. See Configure for the config.
func New(t testing.TB, setup Setup, config string) *Team {
	t.Helper()
	if setup.Build == nil {
		setup.Build = []string{"-race"}
	}
	if setup.API == "" {
		setup.API = agent.ChatCompletions
	}
	team := &Team{
		T: t, Dir: t.TempDir(), binary: Binary(t, setup.Build...),
		Slack: slacktest.New(t), Telegram: telegramtest.New(t), Model: modeltest.New(t, setup.API),
	}
	team.Slack.SetAckWindow(chattest.Patience)
	if team.Chat, team.Other = team.Slack, team.Telegram; setup.Telegram {
		team.Chat, team.Other = team.Other, team.Chat
	}
	team.Env = slices.Concat(team.Slack.Env(), team.Telegram.Env(), team.Model.Env(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + team.Dir, "TZ=UTC", "GORACE=atexit_sleep_ms=0",
		"NODBOT_HTTP_ADDR=127.0.0.1:0", "NODBOT_AUDIT_KEY=an-audit-key-that-only-tests-use", "NODBOT_METRICS_TOKEN=" + metricsToken,
	})
	if setup.Redis {
		team.Redis = storetest.StartRedis(t)
		team.Env = append(team.Env, "REDIS_URL="+team.Redis.URL()+"?timeout=30s")
	}
	team.Configure(config)
	return team
}

// Configure writes nodbot.yaml: the config, then the team's chats and people and
// `pace_chats: false` unless it has those keys. In it, $GROUP and $SIDE_GROUP stand for the
// main platform's first two groups, and $OTHER_GROUP for the other platform's first.
func (team *Team) Configure(config string) {
	var people strings.Builder
	for _, person := range [][2]string{{"lead", "owner"}, {"oncall", "approver"}, {"backup", "approver"}, {"dev", "member"}} {
		fmt.Fprintf(&people, "\n  %s: {role: %s, ids: [%q, %q]}", person[0], person[1], team.Chat.User(person[0]), team.Other.User(person[0]))
	}
	for _, standard := range [][2]string{{"chats", ` ["$GROUP", "$SIDE_GROUP", "$OTHER_GROUP"]`}, {"people", people.String()}, {"pace_chats", " false"}} {
		if !regexp.MustCompile(`(?m)^` + standard[0] + `:`).MatchString(config) {
			config += "\n" + standard[0] + ":" + standard[1]
		}
	}
	groups := strings.NewReplacer("$GROUP", team.Chat.Group(0), "$SIDE_GROUP", team.Chat.Group(1), "$OTHER_GROUP", team.Other.Group(0))
	team.WriteFile("nodbot.yaml", groups.Replace(config)+"\n")
}

// WriteFile puts a file in the team's folder.
func (team *Team) WriteFile(name, content string) {
	team.T.Helper()
	path := filepath.Join(team.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		team.T.Fatal(err)
	}
}

// Missing stands for the content of a file that does not exist.
const Missing = "(no such file)"

// ExpectFile fails the test unless a file in the team's folder has that content, or is Missing.
func (team *Team) ExpectFile(name, want string) {
	team.T.Helper()
	got := Missing
	if data, err := os.ReadFile(filepath.Join(team.Dir, name)); err == nil {
		got = string(data)
	}
	if got != want {
		team.T.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// Command is nodbot with these arguments, in the team's folder and environment.
func (team *Team) Command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(team.binary, arguments...)
	cmd.Dir, cmd.Env = team.Dir, team.Env
	return cmd
}

// Start runs nodbot serve, and returns once it is ready.
func (team *Team) Start() *Process {
	team.T.Helper()
	p := team.Launch("serve")
	p.URL = "http://" + p.AwaitLog(`msg=listening address=(\S+)\n`)[1]
	p.AwaitReadiness(http.StatusOK)
	return p
}

// Outcome is how a command ended.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end.
func (team *Team) Run(stdin string, arguments ...string) Outcome {
	team.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := team.Command(arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || strings.Contains(stderr.String(), "DATA RACE") {
		team.T.Fatalf("nodbot %v: %v\n%s", arguments, err, &stderr)
	}
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Audit is what `nodbot audit --json` prints with these further flags.
func (team *Team) Audit(flags ...string) []audit.Entry {
	team.T.Helper()
	outcome := team.Run("", append([]string{"audit", "--json"}, flags...)...)
	if outcome.Code != 0 {
		team.T.Fatalf("nodbot audit exited with %d: %s", outcome.Code, outcome.Stderr)
	}
	var entries []audit.Entry
	for line := range strings.Lines(outcome.Stdout) {
		var entry audit.Entry
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			team.T.Fatalf("nodbot audit printed %q: %v", line, err)
		}
		entries = append(entries, entry)
	}
	return entries
}

// Story is a call's entries in brief, such as "requested voted:approved_by_user decided:approved_by_user".
func (team *Team) Story(call string) string {
	team.T.Helper()
	var steps []string
	for _, entry := range team.Audit("--call", call) {
		steps = append(steps, strings.TrimSuffix(string(entry.Event)+":"+string(entry.Result), ":"))
	}
	return strings.Join(steps, " ")
}
