package bench

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

const (
	starts     = 15
	settleTime = 3 * time.Second
	idleTime   = 15 * time.Second
)

const idleConfig = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools: [{match: "fs_*", level: manual}]
`

// BenchmarkIdle compares the bot, with both platforms connected, with the same binary doing next to nothing.
func BenchmarkIdle(b *testing.B) {
	size := float64(must(os.Stat(rig.Binary(b, release...))).Size()) / 1e6
	report("stripped binary", "both", fmt.Sprintf("%.1f MB", size), "", "at most 40 MB", size <= 40)

	eachStore(b, func(b *testing.B, store string) {
		team := newTeam(b, store, idleConfig)
		var ready, bare []time.Duration
		for range starts {
			bare = append(bare, timeOf(func() { team.Run("", "version") }))
			var bot *rig.Process
			ready = append(ready, timeOf(func() { bot = startAtOnce(team) }))
			bot.Stop()
		}
		report("start to ready", store, millis(median(ready)), millis(median(bare))+" for `nodbot version`", "at most 100 ms", median(ready) <= 100*time.Millisecond)

		files := team.Command("files", team.Dir)
		input := must(files.StdinPipe())
		if err := files.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = input.Close(), files.Wait() }()
		bot, baseline := process(team.Start().PID()), process(files.Process.Pid)
		time.Sleep(settleTime)
		botActivity, baselineActivity := bot.watch(), baseline.watch()
		time.Sleep(idleTime)

		resident := func(p process) string {
			return fmt.Sprintf("%.1f MB (%.1f of it RssAnon)", p.megabytes("VmRSS"), p.megabytes("RssAnon"))
		}
		report("idle: resident", store, resident(bot), resident(baseline)+" for `nodbot files`", "at most 35 MB", bot.megabytes("VmRSS") <= 35)
		share, ours := botActivity()
		_, theirs := baselineActivity()
		report("idle: CPU", store, ours, theirs+" for `nodbot files`", "under 0.2% of a core", share < 0.002)
	})
}

// startAtOnce is Team.Start without its polling interval.
func startAtOnce(team *rig.Team) *rig.Process {
	bot := team.Launch("serve")
	bot.URL = "http://" + bot.AwaitLog(`msg=listening address=(\S+)\n`)[1]
	bot.AwaitLog(`(?s)msg=connected.*msg=connected`)
	bot.AwaitReadiness(http.StatusOK)
	return bot
}

// watch returns a function that tells how active the process has been since.
func (p process) watch() func() (share float64, inWords string) {
	start := time.Now()
	cpuBefore, wakeUpsBefore := p.activity()
	return func() (float64, string) {
		cpu, wakeUps := p.activity()
		share := ratio(cpu-cpuBefore, time.Since(start))
		return share, fmt.Sprintf("%.3f%%, %.1f wake-ups a second", 100*share, (wakeUps-wakeUpsBefore)/time.Since(start).Seconds())
	}
}
