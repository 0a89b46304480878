package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/policy"
)

func (r *room) hears(name, text, want string) string {
	r.t.Helper()
	got := r.say(name, text)
	if !strings.Contains(got, want) {
		r.t.Errorf("%s> %s\n--- got\n%s\n--- want\n%s", name, text, got, want)
	}
	return got
}

func TestOnlyACommandThatPermitsCanBeTooLate(t *testing.T) {
	inRoom(t, teamConfig, func(r *room) {
		r.say("dev", "/mcp run fs_list")
		r.delay = 10*time.Minute + time.Second
		for _, late := range []string{
			"run fs_list", "edit CALL path=a", "approve CALL", "break-glass CALL now", "on fs_list", "allow fs_list",
			"manual fs_move", "auto fs_list", "auto --risk low", "reset fs_list", "incident clear fs_list", "resume",
		} {
			r.hears("lead", "/mcp "+late, "late, so I did not act on it")
		}
		r.hears("lead", "/mcp reject CALL", "Rejected")
		r.hears("lead", "/mcp incident fs_list", "Incident noted")
		r.hears("lead", "/mcp off fs_read", "is off")
		r.hears("lead", "/mcp pause", "paused the bot")
		r.delay = 10*time.Minute - time.Second
		r.hears("lead", "/mcp incident clear fs_list", "Incident cleared")
		r.hears("lead", "/mcp resume", "resumed the bot")
	})
}

func TestSomeoneTooFastIsToldOnce(t *testing.T) {
	inRoom(t, strings.Replace(teamConfig, "policy:\n", "policy:\n  rate: 1/1m\n", 1), func(r *room) {
		r.play(`
dev> /mcp run fs_list
(card: the rule at nodbot.yaml:15 makes it manual)
wait> 30500ms
dev> /mcp run fs_list
That is more than 1 request in 1 minute. Try again in 30 seconds.
dev> /mcp run fs_list
wait> 31s
dev> /mcp run fs_list
(card: the rule at nodbot.yaml:15 makes it manual)`)
	})
}

func TestALongListSaysHowToSeeMore(t *testing.T) {
	var servers strings.Builder
	for i := range 21 {
		fmt.Fprintf(&servers, "  fs%d: {builtin: files, root: ./workspace, enabled: true}\n", i)
	}
	inRoom(t, strings.Replace(teamConfig, "mcpServers:\n", "mcpServers:\n"+servers.String(), 1), func(r *room) {
		if got := r.hears("dev", "/mcp list", "4 more are not shown. To see them, give /mcp list a server or a glob"); strings.Count(got, "•") != 150 {
			t.Errorf("it lists %d tools, want 150", strings.Count(got, "•"))
		}

		for i := range 21 {
			r.say("dev", fmt.Sprintf("/mcp run fs_list path=p%d", i))
		}
		lines := strings.Split(r.hears("dev", "/mcp pending", "These are the first 20. Decide some"), "\n")
		for i, line := range lines[1 : len(lines)-1] {
			if !strings.Contains(line, fmt.Sprintf(" p%d ", i)) || len(lines) != 22 {
				t.Fatalf("want the oldest 20 calls in order, got %q", lines)
			}
		}

		r.hears("dev", "/mcp audit --last 50", "Latest 21 calls")
		r.hears("dev", "/mcp audit --last 51", "For more, run nodbot audit")
	})
}

func TestAPromotionCannotSkipACommandsSlowPart(t *testing.T) {
	yaml := strings.NewReplacer("role: member, ", "role: intern, ", "policy:\n", "policy:\n  roles: {intern: {like: member}}\n").Replace(teamConfig)
	for _, command := range []string{"/mcp allow fs_list --args-file plan.json", "/mcp audit --of all", "/mcp reconnect fs"} {
		inRoom(t, yaml, func(r *room) {
			promoted := *r.runner.Gate.Policy()
			promoted.Roles = map[string]policy.Role{"intern": {Rank: policy.Owner}}
			r.meanwhile = func() { must(t, r.runner.Gate.SetPolicy(r.t.Context(), &promoted, "lead")) }
			r.hears("dev", command, "Your role has just changed, and nothing was done")
		})
	}
}

func TestACallThatIsQueuedSaysSo(t *testing.T) {
	inRoom(t, strings.Replace(teamConfig, "enabled: true}", "enabled: true, concurrent_calls: 1}", 1), func(r *room) {
		r.play("dev> /mcp run fs_read path=a")
		slot, err := r.pool.Reserve(r.t.Context(), "fs", "", false, func() {})
		must(r.t, err)
		defer slot.Release()
		r.hears("dev", "/mcp run fs_read path=a", "queued behind other calls to fs")
	})
}
