package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/store/storetest"
)

// redeliverAfter is when Slack's socket repeats a message that the bot could not store.
const redeliverAfter = 10 * time.Second

// outlast checks a bot, on both platforms, through a time in which its store takes no writes.
func (f fleet) outlast(bot *rig.Process, cause string, fail, during, mend func()) {
	waiting, asking := f.sessions(), f.sessions()
	cards := []rig.Card{f.card(waiting[0], "ops_deploy"), f.card(waiting[1], "ops_deploy")}
	fail()
	for i, on := range []chattest.Chat{f.Chat, f.Other} {
		cards[i].Tap("lead", "Approve")
		waiting[i].Told("lead", "cannot write to my store", "Try again")
		asking[i].Say("dev", "say all is well")
		on.Board().Await(f.T, "word of the outage", func(m chattest.Seen) bool {
			return m.Place == asking[i].Place && strings.Contains(m.Text, "try again")
		})
	}
	if body := bot.AwaitReadiness(http.StatusServiceUnavailable); !strings.Contains(body, "store: ") || !strings.Contains(body, cause) {
		f.T.Errorf("/readyz says %q, which lacks the store and %q", body, cause)
	}
	if status, _ := bot.Get("/healthz"); status != http.StatusOK {
		f.T.Errorf("/healthz answered %d, which would have the bot restarted", status)
	}
	during()

	mend()
	bot.AwaitReadiness(http.StatusOK)
	for i, s := range waiting {
		asking[i].Expect("all is well")
		f.expectRuns(s, 0)
		cards[i].Tap("oncall", "Approve")
		cards[i].Becomes("succeeded", "Approved by oncall")
		s.Expect("Done:")
		f.expectRuns(s, 1)
	}
}

func TestWhileRedisIsDownNothingRunsAndPeopleAreTold(t *testing.T) {
	t.Parallel()
	t.Run("by socket and polling", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t, rig.Setup{Redis: true}, "")
		f.Slack.SetAckWindow(redeliverAfter)
		f.outlast(f.Start(), f.Redis.Addr(), f.Redis.Kill, func() {}, f.Redis.Start)
	})
	t.Run("over HTTP, with 200 only once a message is stored", func(t *testing.T) {
		t.Parallel()
		f := newFleet(t, rig.Setup{Redis: true}, "")
		front := f.balance()
		bot := f.Start()
		front.route(bot)
		f.outlast(bot, f.Redis.Addr(), f.Redis.Kill, func() {
			for _, ofPlatform := range []string{"event_id", "update_id"} {
				rig.Eventually(t, "a refused message with "+ofPlatform, func() bool {
					return slices.ContainsFunc(front.seen("say all is well"), func(p passage) bool { return strings.Contains(p.body, ofPlatform) })
				})
			}
			for _, p := range front.seen("say all is well") {
				if p.status != http.StatusServiceUnavailable {
					t.Errorf("a message that was not stored got %d: %s", p.status, p.body)
				}
			}
		}, f.Redis.Start)
	})
}

func TestWrongRedisIsNamedAtStartWithoutThePassword(t *testing.T) {
	t.Parallel()
	redis := storetest.StartRedis(t, "--requirepass", "the-right-one").Addr()
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	notRedis := web.Listener.Addr().String()
	team := rig.New(t, rig.Setup{}, "")
	for _, tt := range []struct {
		name, url string
		code      int
		want      []string
	}{
		{"a wrong password", "redis://:s3cret-word@" + redis + "?timeout=30s", 1, []string{redis, "password in REDIS_URL"}},
		{"no password", "redis://" + redis + "?timeout=30s", 1, []string{redis, "password in REDIS_URL"}},
		{"another service's port", "redis://:s3cret-word@" + notRedis, 1, []string{notRedis, "REDIS_URL"}},
		{"a wrong scheme", "http://:s3cret-word@" + redis, 2, []string{"REDIS_URL", "redis://"}},
		{"a password that breaks the URL", "redis://:s3cret%word@" + redis, 2, []string{"REDIS_URL"}},
	} {
		team.Env = append(team.Env, "REDIS_URL="+tt.url)
		got := team.Run("", "serve")
		lacks := slices.ContainsFunc(tt.want, func(want string) bool { return !strings.Contains(got.Stderr, want) })
		if got.Code != tt.code || lacks || strings.Contains(got.Stdout+got.Stderr, "s3cret") {
			t.Errorf("%s: exit %d with %q, want %d with %q and no password", tt.name, got.Code, got.Stderr, tt.code, tt.want)
		}
	}
}

func TestAWriteThatTheStoreDidNotConfirm(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, commit string) (fleet, *rig.Session, rig.Card) {
		t.Parallel()
		f := newFleet(t, rig.Setup{Build: []string{"-race", "-tags=faults"}}, "")
		f.Env = append(f.Env, "NODBOT_FAULT_DOUBT="+commit)
		f.Start()
		s := f.Session()
		card := f.card(s, "ops_deploy")
		card.Tap("lead", "Approve")
		return f, s, card
	}
	t.Run("a tap is not said to have failed", func(t *testing.T) {
		f, s, card := start(t, "voted+decided")
		s.Told("lead", "may or may not have counted")
		card.Becomes("succeeded")
		f.expectRuns(s, 1)
	})
	t.Run("a claim permits no run", func(t *testing.T) {
		f, s, card := start(t, "started")
		card.Becomes("failed", "it was not sent")
		s.Expect("Done:", "it was not sent")
		f.expectRuns(s, 0)
	})
}
