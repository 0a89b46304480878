package bench

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
)

var steadyFor = flag.Duration("steady", time.Hour, "how long BenchmarkSteady keeps up its load")

const (
	steadyPace = 500 * time.Millisecond
	// In each cycle the stdio server is used for the first half, and idles out in the second.
	steadyCycle = 30 * time.Second
)

const steadyConfig = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
  child: {command: %q, args: [files, ./workspace], enabled: true, idle_timeout: 5s}
policy:
  rate: none
  tools:
    - {match: "*_read", level: auto, limit: none}
    - {match: fs_write, level: manual}
retention: {calls: 1m, sessions: 2m, audit: 3m, every: 30s}
`

// gauges are what must stay flat, each with the growth that noise can explain.
var gauges = []struct {
	name  string
	slack float64
}{{"RssAnon MB", 2}, {"goroutines", 5}, {"descriptors", 4}, {"children", 0}}

// BenchmarkSteady loads both stores at once. After a quarter of the time to
// warm up, it holds each gauge's median in the last quarter to that in the second.
func BenchmarkSteady(b *testing.B) {
	var loads sync.WaitGroup
	for _, store := range stores {
		team := newTeam(b, store, fmt.Sprintf(steadyConfig, rig.Binary(b, release...)))
		team.WriteFile("workspace/notes.txt", "hello")
		load := &steadyLoad{b: b, store: store, team: team, bot: team.Start(), started: map[process]bool{}}
		go load.decideCards(team.Chat)
		go load.decideCards(team.Other)
		loads.Go(load.run)
	}
	loads.Wait()
}

type steadyLoad struct {
	b     *testing.B
	store string
	team  *rig.Team
	bot   *rig.Process

	asked    int64
	answered atomic.Int64
	samples  [][]float64 // in the order of gauges
	started  map[process]bool
}

// decideCards approves three cards in four, rejects the fourth, and counts the answers.
func (l *steadyLoad) decideCards(platform chattest.Chat) {
	cards := 0
	for seen := range platform.Board().Feed(l.b.Context()) {
		if strings.HasPrefix(seen.Text, "Finished") {
			l.answered.Add(1)
		} else if len(seen.Buttons) > 0 {
			cards++
			platform.Tap("lead", seen, []string{"Reject", "Approve", "Approve", "Approve"}[cards%4])
		}
	}
}

func (l *steadyLoad) run() {
	pace, turnsPerCycle := time.NewTicker(steadyPace), int(steadyCycle/steadyPace)
	defer pace.Stop()
	for cycle := range int(*steadyFor / steadyCycle) {
		for turn := range turnsPerCycle {
			<-pace.C
			l.ask(turn, turn < turnsPerCycle/2)
			if turn == turnsPerCycle/4 {
				for _, child := range process(l.bot.PID()).children() {
					l.started[child] = true
				}
			}
		}
		l.sample(time.Duration(cycle+1) * steadyCycle)
	}
	for deadline := time.Now().Add(chattest.Patience); l.answered.Load() < l.asked && time.Now().Before(deadline); {
		<-pace.C
	}
	l.judge()
}

func (l *steadyLoad) ask(turn int, useChild bool) {
	script := `call fs_read {"path":"notes.txt"}`
	if turn%3 == 0 {
		script = fmt.Sprintf(`call fs_write {"path":"out-%d.txt","content":"%d"}`, turn, l.asked)
	} else if useChild {
		script = `call child_read {"path":"notes.txt"}`
	}
	platform := []chattest.Chat{l.team.Chat, l.team.Other}[turn%2]
	platform.Say("dev", platform.NewSession(platform.Group(0)), script+"\nsay Finished")
	l.asked++
}

func (l *steadyLoad) sample(at time.Duration) {
	status, page := l.bot.Get("/metrics")
	if status != http.StatusOK {
		l.b.Errorf("%s: /metrics answered %d: %s", l.store, status, page)
		return
	}
	p := process(l.bot.PID())
	sample := []float64{p.megabytes("RssAnon"), number(page, "go_goroutines"), float64(p.descriptors()), float64(len(p.children()))}
	l.samples = append(l.samples, sample)
	fmt.Printf("%7s %s: %d of %d turns answered", at, l.store, l.answered.Load(), l.asked)
	for i, g := range gauges {
		fmt.Printf(", %s %.3g", g.name, sample[i])
	}
	fmt.Println()
}

func (l *steadyLoad) judge() {
	answered, quarter := l.answered.Load(), len(l.samples)/4
	report("steady: turns answered", l.store, fmt.Sprint(answered), fmt.Sprintf("%d asked; %d children came and went", l.asked, len(l.started)), "all", answered == l.asked)
	if answered != l.asked || quarter == 0 || len(l.started) < 2 {
		l.b.Errorf("%s: turns were lost, or the run was too short to restart the stdio server and judge", l.store)
	}
	for i := 0; i < len(gauges) && quarter > 0; i++ {
		var values []float64
		for _, sample := range l.samples {
			values = append(values, sample[i])
		}
		early, late := median(values[quarter:2*quarter]), median(values[len(values)-quarter:])
		flat := late <= early+gauges[i].slack
		report("steady: "+gauges[i].name, l.store, fmt.Sprintf("%.3g in the last quarter", late), fmt.Sprintf("%.3g in the second", early),
			fmt.Sprintf("at most %g more", gauges[i].slack), flat)
		if !flat {
			l.b.Errorf("%s: %s grew", l.store, gauges[i].name)
		}
	}
}
