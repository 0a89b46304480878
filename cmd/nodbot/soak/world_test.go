package soak

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
	"nodbot/store/storetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const config = `
mcpServers:
  ops: {url: %q, mode: trusted, enabled: true, concurrent_calls: 16}
policy:
  rate: none
  timeout: 1h
  tools:
    - {match: ops_read, level: auto, limit: none}
    - {match: ops_purge, level: manual, timeout: 3s}
    - {match: ops_migrate, level: manual, approvals: 2}
    - {match: "ops_*", level: manual}
`

// world is all that surrounds the bots, and its own account of what happened.
type world struct {
	t    *testing.T
	team *rig.Team

	lastFault atomic.Int64 // in Unix seconds

	mu       sync.Mutex
	scenes   []*scene
	requests map[string]*request // by name
	calls    map[string]*call    // by mark
	rooms    map[chat.Place]*room
	breaches []breach
	slowest  time.Duration // from a request to its answer
	moments  int           // counts the tools' arrivals and answers
	// onRun, if set, takes the next call that reaches a tool, and holds it for as long as it blocks.
	onRun func()
	logs  []*rig.Process
}

// breach is a broken promise, about a request or one of its calls.
type breach struct{ about, what string }

// quiet keeps the rig from printing the output of hundreds of processes.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}

func newWorld(t *testing.T, setup rig.Setup) *world {
	shared := setup.Redis
	setup.Redis = false
	w := &world{t: t, team: rig.New(quiet{t}, setup, ""), requests: map[string]*request{}, calls: map[string]*call{}, rooms: map[chat.Place]*room{}}
	if shared {
		// Early rewrites keep its restarts short, and put some of its kills in the middle of one.
		w.team.Redis = storetest.StartRedis(t, "--auto-aof-rewrite-min-size", "2mb", "--auto-aof-rewrite-percentage", "50")
		w.team.Env = append(w.team.Env, "REDIS_URL="+w.team.Redis.URL()+"?timeout=30s")
	}
	var tools []mcptest.Tool
	for _, name := range []string{"read", "deploy", "migrate", "purge", "restart", "scale"} {
		tools = append(tools, mcptest.Tool{Name: name, ReadOnly: name == "read", Handle: w.run})
	}
	w.team.Configure(fmt.Sprintf(config, mcptest.New(t, tools...).URL))
	w.team.Slack.SetAckWindow(3 * time.Second)
	w.team.Model.Record(false)
	w.team.Model.Script(w.think)
	w.team.Chat.Board().Follow(w.see)
	w.team.Other.Board().Follow(w.see)
	return w
}

func (w *world) locked(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn()
}

// breach needs the lock.
func (w *world) breach(about, format string, args ...any) {
	w.breaches = append(w.breaches, breach{about, fmt.Sprintf(format, args...)})
}

// run is every tool. It judges a call by the taps that had begun when it arrived.
func (w *world) run(received *mcptest.Call) mcptest.Reply {
	var arguments struct{ Mark string }
	_ = json.Unmarshal(received.Arguments, &arguments) // without a mark it is nobody's call
	var c *call
	var hold func()
	w.locked(func() {
		if c = w.calls[arguments.Mark]; c == nil || c.tool != "ops_"+received.Tool {
			w.breach(arguments.Mark, "nobody asked for %s %s", received.Tool, received.Arguments)
			c = &call{}
			return
		}
		if c.ran++; len(c.approvers) < c.needs() {
			c.unasked = true
		}
		w.moments++
		hold, w.onRun, c.arrived = w.onRun, nil, w.moments
	})
	if hold != nil {
		hold()
	}
	<-time.After(c.takes)
	w.locked(func() { w.moments++; c.answered = w.moments })
	return mcptest.Text("ran " + arguments.Mark + ".")
}

var (
	requestPattern = regexp.MustCompile(`do (r\d+-\d+)$`)
	markPattern    = regexp.MustCompile(`r\d+-\d+-\d+`)
)

// think plays the script of the request that the last message names. The script
// is not in the message, so that a card shows no mark but its own.
func (w *world) think(r modeltest.Request) modeltest.Response {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role != agent.User {
			continue
		}
		if name := requestPattern.FindStringSubmatch(m.Text); name != nil {
			w.locked(func() { r.Messages[i].Text = w.requests[name[1]].script() })
		}
		break
	}
	return modeltest.Default(r)
}

// room is what the bot has shown in one session, for all to see.
type room struct {
	chat.Place
	chat     chattest.Chat
	messages []chattest.Seen // under the world's lock
	changed  chan struct{}
}

func (w *world) newRoom(on chattest.Chat, group int) *room {
	r := &room{Place: on.NewSession(on.Group(group)), chat: on, changed: make(chan struct{}, 1)}
	w.locked(func() { w.rooms[r.Place] = r })
	return r
}

func (w *world) see(m chattest.Seen) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.rooms[m.Place]
	if r == nil || m.OnlyFor != "" {
		return
	}
	if i := slices.IndexFunc(r.messages, func(old chattest.Seen) bool { return old.Ref == m.Ref }); i >= 0 {
		r.messages[i] = m
	} else {
		r.messages = append(r.messages, m)
	}
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// find returns the room's messages that hold the text.
func (w *world) find(r *room, text string) (found []chattest.Seen) {
	w.locked(func() {
		for _, m := range r.messages {
			if strings.Contains(m.Text, text) {
				found = append(found, m)
			}
		}
	})
	return found
}

// asks reports whether a message is a card that can be decided, for one call or for several.
func asks(m chattest.Seen) bool {
	return len(m.Buttons) > 0 && strings.HasPrefix(m.Buttons[0].Label, "Approve")
}
