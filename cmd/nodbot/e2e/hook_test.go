package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

const (
	hookRules = twoClients + `
policy:
  tools:
    - {match: ci_Bash, when: {command: {glob: "rm *"}}, level: blocked}
    - {match: ci_Bash, level: auto, risk: medium, limit: none, args: {command: {glob: "git *"}}}
`
	hookAllows = `"permissionDecision":"allow"`
)

func bashInput(command string) string {
	return `{"hook_event_name":"PreToolUse","cwd":"/srv/app","tool_name":"Bash","tool_input":{"description":"Look around.","command":` + strconv.Quote(command) + `}}`
}

func hookTeam(t *testing.T) (*rig.Team, *rig.Process) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, hookRules)
	bot := team.Start()
	keepAddress(team, bot)
	return team, bot
}

func TestHookAsksTheChatAndOutlivesARestart(t *testing.T) {
	team, bot := hookTeam(t)
	expectAnswer(t, team.Run(bashInput("git status"), "hook").Stdout, hookAllows)
	refused := team.Run(bashInput("git status && rm -rf build"), "hook")
	expectAnswer(t, refused.Stdout, `"permissionDecision":"deny"`, "nodbot's policy")
	if refused.Code != 0 {
		t.Errorf("a refusal is a decision, and no failure: %+v", refused)
	}
	if strings.Contains(bot.Log(), "matches no tool") {
		t.Error("a rule for the hook's tools was taken for a slip")
	}

	compound := bashInput("git status; make deploy")
	decided := meanwhile(func() rig.Outcome { return team.Run(compound, "hook") })
	s := clientChat(team)
	card := s.Card("ci_Bash", "git status; make deploy", "/srv/app", "Look around.")
	bot.Kill()
	team.Start()
	card.Tap("lead", "Approve")
	expectAnswer(t, (<-decided).Stdout, hookAllows, "approved by lead")
	expectStory(t, team, card.ID, "requested voted:approved_by_user decided:approved_by_user started finished:released")

	decided = meanwhile(func() rig.Outcome { return team.Run(compound, "hook") })
	for again := s.Card("ci_Bash"); ; again = s.Card("ci_Bash") {
		if again.ID != card.ID { // the kill may have left a second copy of the first card
			again.Tap("lead", "Reject")
			break
		}
	}
	expectAnswer(t, (<-decided).Stdout, `"permissionDecision":"deny"`, "rejected by lead")
}

func TestHookBlocksOnEveryFailure(t *testing.T) {
	team, bot := hookTeam(t)
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok":true}`) }))
	defer stranger.Close()
	good, usual := bashInput("git status"), team.Env
	for _, tt := range []struct{ name, input, env, flag, want string }{
		{name: "a wrong token", input: good, env: "NODBOT_TOKEN=wrong", want: "401"},
		{name: "no token", input: good, env: "NODBOT_TOKEN=", want: "NODBOT_TOKEN is not set"},
		{name: "no address", input: good, env: "NODBOT_URL=", want: "NODBOT_URL is not set"},
		{name: "another program's address", input: good, env: "NODBOT_URL=" + stranger.URL, want: "not one of nodbot's"},
		{name: "junk", input: "\x00\xff{", want: "not the JSON object"},
		{name: "no input", want: "not the JSON object"},
		{name: "no tool", input: "{}", want: "needs tool_name"},
		{name: "a key given twice", input: `{"tool_name":"Bash","tool_input":{"command":"git log","command":"make"}}`, want: "given twice"},
		{name: "oversize input", input: bashInput(strings.Repeat("x", 5<<20)), want: "4 MiB"},
		{name: "a bad flag", input: good, flag: "--wiat", want: "--wiat"},
		{name: "its deadline", input: bashInput("make"), flag: "--wait=1s", want: "no decision came within"},
		{name: "the bot is down", input: good, want: "cannot reach nodbot"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if team.Env = slices.Concat(usual, strings.Fields(tt.env)); tt.name == "the bot is down" {
				bot.Stop()
			}
			got := team.Run(tt.input, strings.Fields("hook "+tt.flag)...)
			if got.Code != 2 || got.Stdout != "" || !strings.Contains(got.Stderr, tt.want) {
				t.Errorf("got %+v, want exit 2 with %q", got, tt.want)
			}
		})
	}
}

func TestHookBlocksOnASignal(t *testing.T) {
	team, _ := hookTeam(t)
	s := clientChat(team)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		hook := team.Command("hook")
		hook.Stdin = strings.NewReader(bashInput("make " + signal.String()))
		if err := hook.Start(); err != nil {
			t.Fatal(err)
		}
		s.Card("make " + signal.String())
		_ = hook.Process.Signal(signal)
		if err := hook.Wait(); hook.ProcessState.ExitCode() != 2 {
			t.Errorf("on %v the hook ended with %v", signal, err)
		}
	}
}

func TestHookSettingsRunTheHook(t *testing.T) {
	team, _ := hookTeam(t)
	var settings struct {
		Hooks struct {
			PreToolUse []struct {
				Hooks []struct {
					Command string
					Timeout int
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(team.Run("", "hook", "--print-settings", "--wait=20m").Stdout), &settings); err != nil {
		t.Fatal(err)
	}
	entry := settings.Hooks.PreToolUse[0].Hooks[0]
	shell := exec.Command("sh", "-c", entry.Command)
	shell.Env, shell.Stdin = team.Env, strings.NewReader(bashInput("git status"))
	output, _ := shell.Output()
	expectAnswer(t, string(output), hookAllows)
	refused := exec.Command("sh", "-c", entry.Command)
	refused.Env, refused.Stdin = team.Env, strings.NewReader(bashInput("rm -rf build"))
	if said, _ := refused.CombinedOutput(); refused.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "the call is blocked") {
		t.Errorf("a refusal must not rest on standard output alone: %s, %s", refused.ProcessState, said)
	}
	moved := exec.Command("sh", "-c", strings.Replace(entry.Command, "/nodbot hook", "/moved hook", 1))
	if err := moved.Run(); moved.ProcessState.ExitCode() != 2 || entry.Timeout != 21*60 {
		t.Errorf("with the program gone it ended with %v, and its timeout is %d", err, entry.Timeout)
	}
}

func TestHookEndsWithItsAgent(t *testing.T) {
	team, _ := hookTeam(t)
	s, program := clientChat(team), team.Command().Path
	// The agent runs the hook itself, or through a shell that outlives it.
	for name, agent := range map[string]string{"alone": `"$0" hook; sleep 1`, "shell": `exec 3<&0; sh -c '"$0" hook <&3 || exit 2' "$0" & wait`} {
		cmd := exec.Command("sh", "-c", agent, program)
		cmd.Env, cmd.Stdin = team.Env, strings.NewReader(bashInput("make "+name))
		if name == "shell" {
			_, _ = cmd.StdoutPipe() // Wait closes it, as the agent's end would
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		card := s.Card("make " + name)
		_, _ = cmd.Process.Kill(), cmd.Wait()
		card.Becomes("caller has gone").Tap("lead", "Approve")
		card.Becomes("Approved by lead")
		expectStory(t, team, card.ID, "requested voted:approved_by_user decided:approved_by_user")
	}
}
