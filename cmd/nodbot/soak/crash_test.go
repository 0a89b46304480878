package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

// oneCall is a request for one call, which is approved.
func (w *world) oneCall(telegram bool) *scene {
	s := w.cast(&scene{habit: approve, telegram: telegram}, 1, 1, rand.New(rand.NewPCG(1, 1)))
	s.requests[0].calls()[0].takes = 100 * time.Millisecond // long enough for the card to say that it runs
	return s
}

// crasher plays one call after another, each on a new process that dies at one commit.
type crasher struct {
	*replica
	env   []string
	ahead time.Duration
}

// boot starts a process whose clock is past the leases of the one before, which spares the wait.
func (c *crasher) boot(crash string) {
	c.ahead += pastLease
	c.team.Env = append(slices.Clip(c.env), "NODBOT_FAULT_CRASH="+crash, "NODBOT_FAULT_AHEAD="+c.ahead.String())
	c.start()
}

// live takes a call from its event to its receipt and its answer, and reports whether the process crashed on the way.
func (c *crasher) live(telegram bool, crash string) (crashed bool) {
	c.boot(crash)
	s, over := c.world.oneCall(telegram), make(chan struct{})
	go func() {
		defer close(over)
		c.world.play(s)
	}()
	select {
	case <-c.process.Exited():
	case <-over:
		c.process.Signal(syscall.SIGTERM) // the drain makes the last commits
	}
	if crashed = c.process.Wait() != 0; crashed {
		c.boot("")
		<-over
		c.end(syscall.SIGTERM)
	}
	return crashed
}

var (
	committed = regexp.MustCompile(`msg=committed name=(\S+)`)
	// upkeep is what a process commits with or without a call.
	upkeep = regexp.MustCompile(`^(seat|audit|mcp|pin|task/seal|task/sweep)`)
)

func TestCrashBeforeAndAfterEachCommitOfACall(t *testing.T) {
	t.Parallel()
	build := []string{"-race", "-tags=faults"}
	for _, setup := range []rig.Setup{{Redis: true, Build: build}, {Telegram: true, Build: build}} {
		t.Run(setup.String(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, setup)
			defer w.report()
			c := &crasher{replica: &replica{world: w, team: *w.team}, env: w.team.Env}
			c.live(setup.Telegram, "")
			commits := tally{}
			for _, match := range committed.FindAllStringSubmatch(c.process.Log(), -1) {
				if !upkeep.MatchString(match[1]) {
					commits[match[1]]++
				}
			}

			var crashes []string
			for _, name := range slices.Sorted(maps.Keys(commits)) {
				for n := 1; n <= commits[name]; n++ {
					for _, side := range []string{"before", "after"} {
						point := fmt.Sprint(side, " ", n, " ", name)
						// Edits of a card coalesce, so not every life has every commit.
						for range 2 {
							if c.live(setup.Telegram, point) {
								crashes = append(crashes, point)
								break
							}
						}
					}
				}
			}
			for _, part := range []string{"seen", "requested", "card", "voted", "started", "finished", "model_used", "outbox"} {
				for _, side := range []string{"before", "after"} {
					if !slices.ContainsFunc(crashes, regexp.MustCompile(`^`+side+` 1 .*\b`+part+`\b`).MatchString) {
						t.Errorf("there was no crash %s the commit with %q", side, part)
					}
				}
			}
			c.boot("")
			v := w.judge()
			t.Logf("commits: %s\n%d crashes\ncalls: %s\n%s", commits, len(crashes), v.ends, v.repeats)
		})
	}
}

// withoutClaimCheck returns the flag for a build that sends a call even if it has been claimed before.
func withoutClaimCheck(t *testing.T) string {
	original, err := filepath.Abs("../../../approvals/run.go")
	data, readErr := os.ReadFile(original)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	source := string(data)
	for check, without := range map[string]string{
		"case call.State == calls.Running:":                "case false:",
		"case call.State != calls.Approved:":               "case !call.State.Open():",
		"if call.State != calls.Approved || g.expireIfDue": "if g.expireIfDue",
	} {
		if strings.Count(source, check) != 1 {
			t.Fatalf("%s no longer has %q exactly once; make this test take out the claim check as it is now", original, check)
		}
		source = strings.Replace(source, check, without, 1)
	}
	mutant, overlay := filepath.Join(t.TempDir(), "run.go"), filepath.Join(t.TempDir(), "overlay.json")
	data, err = json.Marshal(map[string]map[string]string{"Replace": {original: mutant}})
	if err := errors.Join(err, os.WriteFile(mutant, []byte(source), 0o600), os.WriteFile(overlay, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return "-overlay=" + overlay
}

func TestHarnessReportsADoubleRunWithoutTheClaimCheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t, rig.Setup{Build: []string{"-race", withoutClaimCheck(t)}})
	r, s := w.newReplica(), w.oneCall(false)
	r.start()
	kill, over := r.aim(), make(chan struct{})
	go func() {
		defer close(over)
		w.play(s)
	}()
	kill(patience)
	<-over
	w.judge()
	if want := (breach{"r0-0-0", "it ran 2 times"}); !slices.Contains(w.breaches, want) {
		t.Errorf("the harness reported %q, and not %q", w.breaches, want)
	}
}
