package bench

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/store"
	"nodbot/store/storetest"
)

// office is a started bot with one tool server.
type office struct {
	*rig.Team
	b     *testing.B
	bot   *rig.Process
	tools *mcptest.Server
	next  func() (chattest.Seen, bool)
	stall *time.Timer
}

const (
	answerText = "Finished"
	askForTool = "call desk_stamp {\"n\":%d}\nsay " + answerText
)

// newOffice has one manual tool, with no preview.
func newOffice(b *testing.B, store string, handle func(*mcptest.Call) mcptest.Reply) *office {
	tools := mcptest.New(b, mcptest.Tool{Name: "stamp", Handle: handle}, mcptest.Tool{Name: "echo"})
	return openOffice(b, store, tools, fmt.Sprintf(`
mcpServers:
  desk: {url: %q, mode: trusted, enabled: true, concurrent_calls: 16}
policy:
  rate: none
  timeout: 1h
  tools: [{match: desk_stamp, level: manual}]
`, tools.URL))
}

func openOffice(b *testing.B, store string, tools *mcptest.Server, config string) *office {
	o := &office{Team: newTeam(b, store, config), b: b, tools: tools}
	o.bot = o.Start()
	ctx, giveUp := context.WithCancel(b.Context())
	next, stop := iter.Pull(o.Chat.Board().Feed(ctx))
	o.next, o.stall = next, time.AfterFunc(time.Hour, giveUp)
	b.Cleanup(stop)
	return o
}

func (o *office) newSession() chat.Place { return o.Chat.NewSession(o.Chat.Group(0)) }

func isCard(m chattest.Seen) bool   { return len(m.Buttons) > 0 }
func isAnswer(m chattest.Seen) bool { return strings.HasPrefix(m.Text, answerText) }

// await skips to the next message that matches.
func (o *office) await(match func(chattest.Seen) bool) chattest.Seen {
	defer o.stall.Stop()
	for {
		o.stall.Reset(chattest.Patience)
		seen, more := o.next()
		if !more {
			o.b.Fatalf("the bot has stalled after:\n%s", o.Chat.Board())
		} else if match(seen) {
			return seen
		}
	}
}

func (o *office) cpu() time.Duration {
	cpu, _ := process(o.bot.PID()).activity()
	return cpu
}

// BenchmarkTap times a tap from Slack's side of the socket to the tool's handler.
func BenchmarkTap(b *testing.B) {
	const taps = 200
	// pause lets the last step's writes end, as a person's reading would. The baselines get it too.
	const pause = 10 * time.Millisecond
	eachStore(b, func(b *testing.B, kind string) {
		started := make(chan time.Time, taps)
		o := newOffice(b, kind, func(*mcptest.Call) mcptest.Reply {
			started <- time.Now()
			return mcptest.Text("stamped")
		})
		backend, direct := storetest.Bolt(b), connect(b, o.tools.URL, "echo")
		if o.Redis != nil {
			backend = o.Redis.Open()
		}
		commit := store.Commit{Writes: []store.Write{{Key: "bench", Value: make([]byte, 1000)}}, Log: [][]byte{make([]byte, 500)}}
		paused := func(step func() error) time.Duration {
			time.Sleep(pause)
			return timeOf(func() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			})
		}
		var tapped, committed, called []time.Duration
		for n := range taps {
			o.Chat.Say("dev", o.newSession(), fmt.Sprintf(askForTool, n))
			card := o.await(isCard)
			time.Sleep(pause)
			start := time.Now()
			o.Chat.Tap("lead", card, "Approve")
			o.await(isAnswer)
			tapped = append(tapped, (<-started).Sub(start))
			committed = append(committed, paused(func() error { return backend.Commit(b.Context(), commit) }))
			called = append(called, paused(direct.call))
		}
		times := ratio(median(tapped), median(committed)+median(called))
		report("tap to tool started", kind, fmt.Sprintf("%s (%.2f×)", millis(median(tapped)), times),
			fmt.Sprintf("commit %s + call %s", millis(median(committed)), millis(median(called))), "at most 3×", times <= 3)
	})
}

// crowd is how one crowd of sessions went. Its times are for one turn.
type crowd struct {
	wall, cpu                  time.Duration
	goroutines, memory, losses float64
}

// BenchmarkSessions has every session ask at once. Only when all their cards wait is each approved.
func BenchmarkSessions(b *testing.B) {
	eachStore(b, func(b *testing.B, store string) {
		few, many := serveCrowd(b, store, 1000), serveCrowd(b, store, 10000)
		times := ratio(many.wall, few.wall)
		report("10,000 sessions: wall time a turn", store, fmt.Sprintf("%s (%.2f×)", millis(many.wall), times), millis(few.wall)+" with 1,000", "at most 1.5×, none lost", times <= 1.5 && !b.Failed())
		inform("10,000 sessions: the bot's CPU a turn", store, millis(many.cpu), millis(few.cpu)+" with 1,000")
		inform("10,000 sessions: lost races a turn", store, fmt.Sprintf("%.2f", many.losses), fmt.Sprintf("%.2f with 1,000", few.losses))
		inform("10,000 cards waiting: RssAnon", store, fmt.Sprintf("%.0f MB", many.memory), fmt.Sprintf("%.0f MB with 1,000", few.memory))
		report("10,000 cards waiting: goroutines", store, fmt.Sprint(many.goroutines), fmt.Sprint(few.goroutines, " with 1,000"), "none for a card", many.goroutines < few.goroutines+900)
	})
}

func serveCrowd(b *testing.B, store string, size int) (result crowd) {
	o := newOffice(b, store, nil)
	defer o.bot.Stop()
	cards, start, cpu := make(chan chattest.Seen, size), time.Now(), o.cpu()
	for n := range size {
		o.Chat.Say("dev", o.newSession(), fmt.Sprintf(askForTool, n))
	}
	for range size {
		cards <- o.await(isCard)
	}
	close(cards)
	result.memory, result.goroutines = process(o.bot.PID()).megabytes("RssAnon"), gauge(o.bot, "go_goroutines")

	var approvers sync.WaitGroup
	defer approvers.Wait()
	for range 64 {
		approvers.Go(func() {
			for card := range cards {
				o.Chat.Tap("lead", card, "Approve")
			}
		})
	}
	answered, ran := map[chat.Place]bool{}, map[string]bool{}
	for range size {
		answered[o.await(isAnswer).Place] = true
	}
	result.wall, result.cpu = time.Since(start)/time.Duration(size), (o.cpu()-cpu)/time.Duration(size)
	result.losses = gauge(o.bot, "nodbot_store_conflicts_total") / float64(size)
	for _, call := range o.tools.Calls() {
		ran[string(call.Arguments)] = true
	}
	if calls := len(o.tools.Calls()); len(answered) != size || len(ran) != size || calls != size {
		b.Errorf("of %d sessions %d were answered, and %d had their call run, in %d calls", size, len(answered), len(ran), calls)
	}
	return result
}

// BenchmarkHistory gives two sessions of one bot their earlier turns, then has them take turns.
func BenchmarkHistory(b *testing.B) {
	const samples = 51
	eachStore(b, func(b *testing.B, store string) {
		o := newOffice(b, store, nil)
		turn := func(session chat.Place) {
			o.Chat.Say("dev", session, "How is the checkout service doing today?\nsay "+answerText+", and all is well.")
			o.await(isAnswer)
		}
		sessions := [2]chat.Place{o.newSession(), o.newSession()}
		for i, earlier := range []int{100, 1000} {
			for range earlier {
				turn(sessions[i])
			}
		}
		var cpu, wall [2][]time.Duration
		for range samples {
			for i, session := range sessions {
				before := o.cpu()
				wall[i] = append(wall[i], timeOf(func() { turn(session) }))
				time.Sleep(10 * time.Millisecond) // the answer has yet to be marked as sent
				cpu[i] = append(cpu[i], o.cpu()-before)
			}
		}
		for i, times := range [][2][]time.Duration{cpu, wall} {
			short, long := median(times[0]), median(times[1])
			report("a turn after 1,000: "+[]string{"the bot's CPU", "wall time"}[i], store, fmt.Sprintf("%s (%.2f×)", millis(long), ratio(long, short)),
				millis(short)+" after 100", "at most 1.5×", ratio(long, short) <= 1.5)
		}
	})
}
