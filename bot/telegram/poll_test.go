package telegram_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

func TestTenConflictsDoNotDeafenTheBot(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Conflict(10)
	r.Say("dev", r.topic, "hello")
	r.run()
	for range 10 {
		r.awaitFault("another program is polling", "TELEGRAM_BOT_TOKEN")
	}
	r.awaitHealth()
	if events := r.heard(); len(events) != 1 || events[0].Text != "hello" {
		t.Errorf("heard %+v", events)
	}
	if turns := len(r.turns); turns != 11 {
		t.Errorf("took %d turns, want a new one after each conflict", turns)
	}
}

func TestReplicaThatLostItsTurnIsHealthy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.onFault = func() { r.turn <- struct{}{} } // another replica steps in
	r.run()
	r.AwaitCalls("getUpdates", 2)
	r.Conflict(1)
	r.awaitFault("another program is polling")
	r.awaitHealth()
	if polls := r.Calls("getUpdates"); polls != 2 {
		t.Errorf("polled %d times, so out of turn", polls)
	}
	<-r.turn
	r.Say("dev", r.topic, "back")
	r.expect("back")
}

func TestStandbyTakesOver(t *testing.T) {
	first := newRig(t)
	second := replica(t, first.Server, telegram.Options{})
	second.turn = first.turn
	stop := first.run()
	next(t, first.turns)
	second.run()
	second.awaitHealth()

	first.Say("dev", first.topic, "one")
	first.expect("one")
	first.AwaitConfirmed()
	stop()
	first.Say("dev", first.topic, "two")
	second.expect("two")
}

func TestFailedEventComesAgainAndHoldsBackTheRest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var broken atomic.Bool
	broken.Store(true)
	failed := make(chan chat.Event, 4096)
	r.handle = func(e chat.Event) (chat.Answer, error) {
		if e.Text == "two" && broken.Load() {
			failed <- e
			return chat.Answer{Text: rich.Sayf("Not stored yet."), Problem: true}, errStore
		}
		return chat.Answer{}, nil
	}
	r.Say("dev", r.topic, "one")
	r.Say("dev", r.topic, "two")
	tapped := r.StartTap("lead", r.post(r.topic, card()), "Approve")
	stop := r.run()

	r.expect("one")
	r.awaitFault(errStore.Error())
	if e := next(t, r.postponed); e.Kind != chat.Tapped || !tapped() {
		t.Errorf("postponed %+v", e)
	}
	r.shown("Queued.")
	attempt := next(t, failed)
	next(t, failed)
	next(t, failed)
	if waiting := r.Unconfirmed(); waiting != 2 || len(r.events) != 0 {
		t.Errorf("%d updates wait and %d went ahead, want 2 and 0", waiting, len(r.events))
	}

	broken.Store(false)
	if e := r.expect("two"); e.ID != attempt.ID || !strings.HasPrefix(e.ID, "telegram:") {
		t.Errorf("the id was %q, then %q", attempt.ID, e.ID)
	}
	if e := next(t, r.events); e.Kind != chat.Tapped {
		t.Errorf("got %+v, want the tap", e)
	}
	r.awaitHealth()
	r.AwaitConfirmed()
	stop()
	told := slices.DeleteFunc(r.Board().All(), func(s chattest.Seen) bool { return s.Text != "Not stored yet." })
	if len(told) != 1 || told[0].Place != r.topic {
		t.Errorf("the sender was told %+v, want once, in the topic", told)
	}
}

func TestABacklogIsConfirmedAsItGoesAndToldOfAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	waiting := make(chan int, 4096)
	r.handle = func(e chat.Event) (chat.Answer, error) {
		if e.Text == "15" {
			waiting <- r.Unconfirmed()
			return chat.Answer{}, errStore
		}
		return chat.Answer{}, nil
	}
	for i := range 50 {
		r.Say("dev", r.topic, strconv.Itoa(i))
	}
	r.run()
	if got := next(t, waiting); got != 40 {
		t.Errorf("a crash at the sixteenth of 50 updates would leave %d to read, want 40", got)
	}
	for next(t, r.postponed).Text != "49" {
		continue
	}
}

func TestStuckAnswersHoldNothingUp(t *testing.T) {
	const taps = 20 // were each answer awaited until it timed out, they would outlast the wait for the message
	server := telegramtest.New(t)
	forward := forwardTo(t, server)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/answerCallbackQuery") {
			<-t.Context().Done()
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)
	r := replica(t, server, telegram.Options{APIURL: slow.URL})
	seen := r.post(r.topic, card())
	for range taps {
		r.StartTap("lead", seen, "Approve")
	}
	r.run()
	r.AwaitConfirmed()
	if events := r.heard(); len(events) != taps {
		t.Errorf("heard %d of %d taps", len(events), taps)
	}
}

func TestUpdateIDsMayRestart(t *testing.T) {
	r := newRig(t)
	r.RestartUpdateIDs(900)
	r.run()
	ids := map[string]bool{}
	for _, restart := range []int64{900, 7, 7} {
		r.Say("dev", r.topic, "same")
		ids[r.expect("same").ID] = true
		r.AwaitConfirmed()
		polls := r.Calls("getUpdates")
		r.RestartUpdateIDs(restart)
		r.AwaitCalls("getUpdates", polls+1)
	}
	if len(ids) != 3 {
		t.Errorf("three messages had the ids %v", ids)
	}
}

func TestManyPeopleAtOnce(t *testing.T) {
	const people, each = 8, 60
	r := newRig(t)
	r.run()
	var talking sync.WaitGroup
	defer talking.Wait()
	for person := range people {
		talking.Go(func() {
			topic := r.NewSession(r.Group(person % 2))
			for i := range each {
				r.Say(fmt.Sprint("dev", person), topic, fmt.Sprint(i))
			}
		})
	}
	counts := map[chat.Place]int{}
	for range people * each {
		e := next(t, r.events)
		if e.Text != fmt.Sprint(counts[e.Ref.Place]) {
			t.Fatalf("message %s came after %d others in %v", e.Text, counts[e.Ref.Place], e.Ref.Place)
		}
		counts[e.Ref.Place]++
	}
}

func TestDowntimeLosesOldTapsButNoMessages(t *testing.T) {
	r := newRig(t)
	seen := r.post(r.topic, card())
	lost := r.StartTap("lead", seen, "Reject")
	r.Advance(2 * time.Minute)
	late := r.StartTap("lead", seen, "Approve")
	r.Say("dev", r.topic, "still there?")
	r.Advance(time.Minute)
	r.run()
	if lost() || !late() {
		t.Error("want the older tap lost, and the newer taken though it cannot be answered")
	}
	if e := next(t, r.events); e.Data != "yes:1" {
		t.Errorf("got %+v", e)
	}
	r.expect("still there?")
}

func TestNetworkFaultsAreReportedAndOutlasted(t *testing.T) {
	r := newRig(t)
	r.SetDown(true)
	r.run()
	for range 2 { // at start, then while polling
		r.awaitFault("cannot reach Telegram", "502", "HTTPS_PROXY")
		r.SetDown(false)
		r.awaitHealth()
		r.Say("dev", r.topic, "hello")
		r.expect("hello")
		r.AwaitConfirmed()
		r.SetDown(true)
	}
}

func TestRefusedTokenEndsRun(t *testing.T) {
	for _, polls := range []int{0, 2} {
		t.Run(fmt.Sprint("after ", polls, " polls"), func(t *testing.T) {
			r := newRig(t)
			if polls == 0 {
				r.RevokeToken()
			}
			r.run()
			r.AwaitCalls("getUpdates", polls)
			r.RevokeToken()
			says(t, fmt.Sprint(next(t, r.ended)), "TELEGRAM_BOT_TOKEN", "@BotFather")
		})
	}
}

func TestWebhookOfAnotherProgram(t *testing.T) {
	const foreign = "https://old.invalid/path-secret"
	r := newRig(t)
	r.SetWebhook(foreign, "message")
	r.Say("dev", r.topic, "waiting")
	r.run()

	r.expect("waiting")
	if !r.Tap("lead", r.post(r.topic, card()), "Approve") {
		t.Error("the other program's choice of updates still holds")
	}
	if log := r.log.String(); !strings.Contains(log, "old.invalid") || strings.Contains(log, "path-secret") {
		t.Errorf("the log should name the host alone: %s", log)
	}

	r.SetWebhook(foreign)
	r.awaitFault("another program set a webhook")
	r.awaitFault("another program set a webhook")
	if n := r.Calls("deleteWebhook"); n != 1 {
		t.Errorf("deleted a webhook %d times, want only the one from before the start", n)
	}
}
