package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/control"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/store"
)

// lasting matches the keys whose number the config bounds: by chat, server, tool or recurring task.
var lasting = regexp.MustCompile(`^(audit/(checkpoint|guard|key)|chat/|global$|mcp/|pins?/|seat/|work/(task|due)/(sweep|seal)/)`)

// growing lists the running bot's keys that use adds to.
func (f fleet) growing(backend store.Backend) (keys []string) {
	records, err := backend.Scan(f.T.Context(), store.Prefix(""))
	if err != nil {
		f.T.Fatal(err)
	}
	for _, record := range records {
		if !lasting.MatchString(record.Key) {
			keys = append(keys, record.Key)
		}
	}
	return keys
}

func (f fleet) reachStore() store.Backend {
	if f.Redis != nil {
		return f.Redis.Open()
	}
	remote, err := control.Dial(f.T.Context(), filepath.Join(f.Dir, "nodbot-data"))
	if err != nil {
		f.T.Fatal(err)
	}
	return remote
}

func TestRetentionLeavesNothingThatGrows(t *testing.T) {
	t.Parallel()
	for _, setup := range rig.Crosswise {
		t.Run(setup.String(), func(t *testing.T) {
			t.Parallel()
			setup.Build = []string{"-race", "-tags=faults"}
			f := newFleet(t, setup, "retention: {every: 1s, audit: 90d}")
			bot := f.Start()
			restartAfter := func(time string) store.Backend {
				bot.Stop()
				f.Env = append(f.Env, "NODBOT_FAULT_AHEAD="+time)
				bot = f.Start()
				return f.reachStore()
			}
			for _, s := range f.sessions() {
				f.card(s, "ops_deploy").Tap("lead", "Approve")
				s.Expect("Done:")
				s.Ask("lead", "/mcp allow ops_restart --times 2", "Granted")
				s.Ask("dev", `call ops_restart {} && call ops_missing {}`, "Done:")
				s.Ask("dev", "/mcp run ops_restart", "succeeded")
				s.Say("dev", `call ops_migrate {"n":1} && call ops_migrate {"n":2}`)
				s.Card("together").Tap("lead", "Reject all")
				s.Expect("Done:")
				f.card(s, "ops_deploy").Tap("lead", "Reject with note") // the form is left open, and the card expires
			}

			backend := restartAfter("1h")
			awaitGone := func(prefixes ...string) (left []string) {
				defer func() {
					if t.Failed() {
						t.Logf("the store holds %q", left)
					}
				}()
				rig.Eventually(t, "the removal of "+strings.Join(prefixes, " "), func() bool {
					left = f.growing(backend)
					return !slices.ContainsFunc(left, regexp.MustCompile("^("+strings.Join(prefixes, "|")+")").MatchString)
				})
				return left
			}
			expectKept := func(left []string, prefixes ...string) {
				for _, prefix := range prefixes {
					if !slices.ContainsFunc(left, regexp.MustCompile("^"+prefix).MatchString) {
						t.Errorf("%s went before its time", prefix)
					}
				}
			}
			expectKept(awaitGone("work/open/", "waiting/", "turn/", "outbox/", "work/task/", "granting/"), "call/.*/record", "call/.*/result", "card/")
			backend = restartAfter("26h")
			expectKept(awaitGone("call/", "card/", "card-at/"), "seen/", "history/", "session/")
			backend = restartAfter("49h")
			expectKept(awaitGone("seen/", "question/"), "history/", "session/")
			if len(f.Audit()) == 0 {
				t.Error("the log went before its time")
			}
			backend = restartAfter("2200h")
			awaitGone("")
			if entries, verified := f.Audit(), f.Run("", "audit", "verify"); len(entries) > 0 || verified.Code != 0 {
				t.Errorf("the log has %d entries left, and verify says %v", len(entries), verified)
			}
		})
	}
}
