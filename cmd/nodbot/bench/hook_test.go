package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	hookRuns   = 100
	hookToken  = "hook-token-0123456789abcdef"
	hookConfig = `
clients:
  ci: {token: ` + hookToken + `, role: member, chat: "$GROUP"}
policy:
  tools: [{match: "*", only: [read], level: auto}]
`
)

// BenchmarkHook times what every tool call of a coding agent pays: the hook, from its start to its exit.
func BenchmarkHook(b *testing.B) {
	eachStore(b, func(b *testing.B, store string) {
		team := newTeam(b, store, hookConfig)
		team.Env = append(team.Env, "NODBOT_URL="+team.Start().URL, "NODBOT_TOKEN="+hookToken)
		for _, read := range [][2]string{{"Read", `{"file_path":"main.go"}`}, {"Bash", `{"command":"git log | head"}`}} {
			input := fmt.Sprintf(`{"cwd":%q,"tool_name":%q,"tool_input":%s}`, team.Dir, read[0], read[1])
			var hook, bare []time.Duration
			for range hookRuns {
				bare = append(bare, timeOf(func() { team.Run("", "version") }))
				hook = append(hook, timeOf(func() {
					if got := team.Run(input, "hook"); !strings.Contains(got.Stdout, `"allow"`) {
						b.Fatalf("the hook ended with %+v", got)
					}
				}))
			}
			slower := ratio(median(hook), median(bare))
			report("hook on a read by "+read[0], store, fmt.Sprintf("%s (%.2f×)", millis(median(hook)), slower),
				millis(median(bare))+" for `nodbot version`", "at most 1.5×", slower <= 1.5)
		}
	})
}
