package clients

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
)

var all = flag.Bool("all", false, "take every agent, and the cases that wait five minutes")

func TestMain(m *testing.M) { rig.Main(m) }

const (
	token        = "ci-token-0123456789abcdef"
	manualsURL   = "https://nodbot.example.com"
	repository   = "../../../"
	longestVisit = 15 * time.Minute
	// ownCopy is where the developer keeps nodbot.
	ownCopy = "dev's tools/nodbot"
)

// manual returns the groups of the first match in the manual, so that the tests do what it says.
func manual(t *testing.T, expression string) []string {
	t.Helper()
	pages, _ := filepath.Glob(repository + "docs/*.md")
	for _, page := range pages {
		text, _ := os.ReadFile(page)
		if found := regexp.MustCompile("(?s)" + strings.ReplaceAll(expression, "'", "`")).FindStringSubmatch(string(text)); found != nil {
			return found[1:]
		}
	}
	t.Fatalf("the manual has nothing like %s", expression)
	return nil
}

// newTeam starts a bot with the manual's servers, client and rules, after the rules given here.
func newTeam(t *testing.T, rules string) (*rig.Team, *rig.Process) {
	config := manual(t, `## Let an agent in.*?\n(mcpServers:.*?)'''`)[0]
	config = strings.NewReplacer("  tools:\n", "  tools:\n"+rules, "role: member", `role: member, chat: "$GROUP"`).Replace(config)
	team := rig.New(t, rig.Setup{}, config)
	team.Env = append(team.Env, "CI_AGENT_TOKEN="+token)
	bot := team.Start()
	team.Env = append(team.Env, "NODBOT_HTTP_ADDR="+strings.TrimPrefix(bot.URL, "http://"))
	return team, bot
}

// desk is an agent on a developer's machine, with a bot to ask. The team's folder is the home folder.
type desk struct {
	coder
	t    *testing.T
	team *rig.Team
	bot  *rig.Process
	chat *rig.Session
}

// eachAgent runs a test with a project that the agent has not been started in yet.
func eachAgent(t *testing.T, test func(*testing.T, *desk)) {
	t.Parallel()
	agents := []coder{claude}
	if *all {
		agents = append(agents, codex, gemini, opencode)
	}
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			team, bot := newTeam(t, "    - {match: fs_write, level: manual}\n")
			team.WriteFile("app/README.md", "An app.")
			test(t, &desk{a, t, team, bot, team.At(chat.Place{Chat: team.Chat.Group(0)})})
		})
	}
}

// merge adds settings to a file in the home folder or the project.
func (d *desk) merge(file, settings string) {
	file, inHome := strings.CutPrefix(file, "~/")
	if !inHome {
		file = "app/" + file
	}
	before, _ := os.ReadFile(filepath.Join(d.team.Dir, file))
	var merged, added map[string]json.RawMessage
	if json.Unmarshal(before, &merged) == nil && json.Unmarshal([]byte(settings), &added) == nil {
		maps.Copy(merged, added)
		before, _ = json.Marshal(merged)
		settings = ""
	}
	d.team.WriteFile(file, string(before)+settings+"\n")
}

func (d *desk) installHook(flags ...string) {
	step := manual(d.t, `## Gate `+d.product+`\n.*?output of 'nodbot (.*?)' \w+ '(.*?)'`)
	var advice strings.Builder
	printing := d.team.Command(append(strings.Fields(step[0]), flags...)...)
	program := filepath.Join(d.team.Dir, ownCopy)
	err := errors.Join(os.Mkdir(filepath.Dir(program), 0o700), os.Link(printing.Path, program))
	printing.Path, printing.Stderr = program, &advice
	settings, failure := printing.Output()
	if err := errors.Join(err, failure); err != nil {
		d.t.Fatal(err)
	}
	d.merge(step[1], string(settings))
	if _, trust, found := strings.Cut(advice.String(), "\n\n"); found {
		d.merge("~/.codex/config.toml", trust)
	}
}

func (d *desk) installGateway() {
	step := manual(d.t, `## Gate `+d.product+`\n.*?'([^'\n]*)':\n\n'''\w+\n(.*?)'''`)
	d.merge(step[0], strings.Replace(step[1], manualsURL, d.bot.URL, 1))
}

// visit is one run of the agent.
type visit struct {
	t      *testing.T
	model  *model
	cmd    *exec.Cmd
	exited chan struct{}
}

// run starts the agent in the project. Whatever it sends beyond loopback ends at a proxy, and fails the test.
func (d *desk) run(script ...call) *visit {
	t := d.t
	found, _ := filepath.Glob(repository + ".tools/" + d.name + "/node_modules/" + d.program)
	if len(found) == 0 {
		t.Fatalf("%s is not installed; run .ci/setup %s", d.product, d.name)
	}
	program, _ := filepath.Abs(found[0])
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s tried to reach %s", d.product, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)

	v := &visit{t: t, model: newModel(t, script), exited: make(chan struct{})}
	arguments, env := d.start(d, v.model.URL)
	ctx, cancel := context.WithTimeout(t.Context(), longestVisit)
	var output strings.Builder
	v.cmd = exec.CommandContext(ctx, program, arguments...)
	v.cmd.Dir, v.cmd.Stdout, v.cmd.Stderr, v.cmd.WaitDelay = filepath.Join(d.team.Dir, "app"), &output, &output, time.Second
	v.cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + d.team.Dir, "TMPDIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0",
		"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "NODBOT_URL=" + d.bot.URL, "NODBOT_TOKEN=" + token,
	}, env...)
	if err := v.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		if err := v.cmd.Wait(); errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.Errorf("%s never ended: %v", d.product, err)
		}
		close(v.exited)
	}()
	t.Cleanup(func() {
		cancel()
		if <-v.exited; t.Failed() {
			t.Logf("%s wrote:\n%.4000s\nIts model heard:\n%.4000s", d.product, &output, strings.Join(v.model.heard(), "\n"))
		}
	})
	select { // some take long to start on a busy machine
	case <-v.model.asked:
	case <-v.exited:
		t.Fatalf("%s ended before it asked its model", d.product)
	}
	return v
}

// ends waits for the agent to exit, and checks the last results that its model got: one for each text.
func (v *visit) ends(want ...string) {
	v.t.Helper()
	select {
	case <-v.exited:
	case <-time.After(2 * chattest.Patience):
		v.t.Fatal("the agent did not end")
	}
	heard := v.model.heard()
	if len(heard) < len(want) {
		v.t.Fatalf("the model got %d results, want %d", len(heard), len(want))
	}
	for i, result := range heard[len(heard)-len(want):] {
		if !strings.Contains(result, want[i]) {
			v.t.Errorf("the model got %.500s, want %q", result, want[i])
		}
	}
}
