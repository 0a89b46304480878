package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/cmd/nodbot/testkit/mcptest"
)

// withRules puts count rules, made by number, before a config's own.
func withRules(config string, count int, rule func(n int) string) string {
	var rules strings.Builder
	for n := range count {
		rules.WriteString("\n    " + rule(n) + ",")
	}
	return strings.Replace(config, "tools: [", "tools: ["+rules.String(), 1)
}

// BenchmarkRules times a call through the gateway, whose path none of the rules for other folders is about.
func BenchmarkRules(b *testing.B) {
	const calls, rests = 300, 9
	const rest = 1100 * time.Millisecond
	among := func(count int) func() {
		team := newTeam(b, "bbolt", "")
		team.Configure(withRules(gatewayConfig(1), count, func(n int) string {
			folder := fmt.Sprintf("team%d/secrets", n)
			team.WriteFile(folder+"/plan.txt", "")
			return fmt.Sprintf(`{match: "echo_*", when: {path: {under: %q}}, level: blocked}`, filepath.Join(team.Dir, folder))
		}))
		c := connect(b, team.Start().URL+"/mcp", "echo_get")
		c.more = fmt.Sprintf(`"path":%q,`, filepath.Join(team.Dir, "docs/plan.txt"))
		return func() {
			if err := c.call(); err != nil {
				b.Fatal(err)
			}
		}
	}
	few, many := among(10), among(1000)
	times := inTurns(calls, 0, few, many)
	compare("a call under 1,000 path rules", times[1], times[0], "under 10", 1.5)
	times = inTurns(rests, rest, few, many)
	inform("a call under 1,000 path rules, after a rest", "bbolt", fmt.Sprintf("%s (%.2f×)", millis(times[1]), ratio(times[1], times[0])), millis(times[0])+" under 10")
}

// BenchmarkTools times a turn with one auto call, from the message to the answer.
func BenchmarkTools(b *testing.B) {
	const turns = 41
	with := func(toolCount, ruleCount int) func() {
		tools := make([]mcptest.Tool, toolCount)
		for n := range tools {
			tools[n] = mcptest.Tool{Name: fmt.Sprintf("item%d_get", n), ReadOnly: true}
		}
		server := mcptest.New(b, tools...)
		o := openOffice(b, "bbolt", server, withRules(fmt.Sprintf(`
mcpServers:
  desk: {url: %q, mode: trusted, enabled: true}
policy:
  rate: none
  tools: [{match: "desk_*", level: auto, limit: none}]
`, server.URL), ruleCount-1, func(n int) string {
			return fmt.Sprintf(`{match: "`+[]string{"desk_item%d_*", "*_item%d_get"}[n%2]+`", when: {shelf: top}, level: blocked}`, n)
		}))
		turn := func() {
			before := len(server.Calls())
			o.Chat.Say("dev", o.newSession(), "call desk_item7_get {\"shelf\":\"low\"}\nsay "+answerText)
			if o.await(isAnswer); len(server.Calls()) != before+1 {
				b.Fatalf("the tool was not called:\n%s", o.Chat.Board())
			}
		}
		turn()
		return turn
	}
	times := inTurns(turns, 0, with(2000, 1000), with(2200, 1000), with(1000, 1000), with(5000, 5000))
	compare("a turn with 2,200 tools and 1,000 wildcard rules", times[1], times[0], "with 2,000 tools", 1.2)
	compare("a turn with 5,000 tools and 5,000 rules", times[3], times[2], "with 1,000 of each", 5)
}

// inTurns returns each step's median time. They take turns, so that all meet the same machine.
func inTurns(rounds int, rest time.Duration, steps ...func()) (medians []time.Duration) {
	times := make([][]time.Duration, len(steps))
	for range rounds {
		for i, step := range steps {
			time.Sleep(rest)
			times[i] = append(times[i], timeOf(step))
		}
	}
	for _, own := range times {
		medians = append(medians, median(own))
	}
	return medians
}

func compare(figure string, measured, baseline time.Duration, ofBaseline string, most float64) {
	times := ratio(measured, baseline)
	report(figure, "bbolt", fmt.Sprintf("%s (%.2f×)", millis(measured), times), millis(baseline)+" "+ofBaseline, fmt.Sprintf("at most %v×", most), times <= most)
}
