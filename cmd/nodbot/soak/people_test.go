package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"nodbot/cmd/nodbot/testkit/chattest"
)

// habit is what people do with a scene's cards.
type habit string

const (
	approve     habit = "approve"
	doubleTap   habit = "double tap"   // two approvers and a repeat, all at once
	disagree    habit = "disagree"     // Approve and Reject at once
	reject      habit = "reject"       // after a member, who may not, has tapped Approve
	quorum      habit = "quorum"       // one approver twice, and only then another
	ignore      habit = "ignore"       // the card expires
	lastMoment  habit = "last moment"  // Approve, about when it expires
	auto        habit = "auto"         // there is a card only after an unknown outcome
	grant       habit = "grant"        // more calls than were granted; the rest are rejected
	sharedGrant habit = "shared grant" // the same, by three threads of a channel at once
)

var (
	habits = []habit{approve, approve, approve, approve, doubleTap, doubleTap, disagree, reject, quorum, ignore, lastMoment, auto, auto, grant, grant, sharedGrant}
	toolOf = map[habit]string{
		approve: "ops_deploy", doubleTap: "ops_deploy", disagree: "ops_deploy", reject: "ops_deploy", quorum: "ops_migrate",
		ignore: "ops_purge", lastMoment: "ops_purge", auto: "ops_read", grant: "ops_restart", sharedGrant: "ops_scale",
	}
)

// scene is one or more requests, with the grant that comes before them.
type scene struct {
	name     string
	habit    habit
	telegram bool
	granted  int
	// planned makes a plan of each reply.
	planned bool
	// thanks adds a second turn, which shows the model the first as history.
	thanks   bool
	requests []*request
}

type request struct {
	name  string
	scene *scene
	steps [][]*call
	room  *room
}

type call struct {
	mark, tool string
	takes      time.Duration

	approvers map[string]bool // who has tapped Approve, of those who may
	ran       int
	// arrived and answered are on the world's count of what its tools did.
	arrived, answered int
	pastRefusal       bool // an earlier step refused its plan, so it was never looked at
	unasked           bool // it ran without the taps that it needs
}

func (c *call) needs() int {
	switch c.tool {
	case toolOf[auto]:
		return 0
	case toolOf[quorum]:
		return 2
	}
	return 1
}

func (r *request) calls() []*call { return slices.Concat(r.steps...) }

func (r *request) script() string {
	var lines []string
	for _, step := range r.steps {
		if r.scene.planned {
			lines = append(lines, planOf(step))
			continue
		}
		var calls []string
		for _, c := range step {
			calls = append(calls, fmt.Sprintf(`call %s {"mark":%q}`, c.tool, c.mark))
		}
		lines = append(lines, strings.Join(calls, " && "))
	}
	return strings.Join(lines, "\n")
}

// draw makes up a scene. Telegram gets the smaller share, since its updates are taken one at a time.
func (w *world) draw(random *rand.Rand) *scene {
	s := &scene{habit: habits[random.IntN(len(habits))], telegram: random.IntN(5) == 0, thanks: random.IntN(4) == 0}
	requests, calls := 1, 1+random.IntN(2)
	switch s.habit {
	case auto:
		calls = 3 + random.IntN(7)
	case grant:
		s.granted = 1 + random.IntN(3)
		calls += s.granted
	case sharedGrant:
		s.granted, s.telegram, requests = 1+random.IntN(2), false, 3
	default:
	}
	if s.planned = s.granted == 0 && random.IntN(4) == 0; s.planned {
		calls += 2
	}
	return w.cast(s, requests, calls, random)
}

// cast gives a scene that many requests, of that many calls each.
func (w *world) cast(s *scene, requests, calls int, random *rand.Rand) *scene {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.name, w.scenes = fmt.Sprint("r", len(w.scenes)), append(w.scenes, s)
	for i := range requests {
		r := &request{name: fmt.Sprint(s.name, "-", i), scene: s}
		for j := range calls {
			c := &call{mark: fmt.Sprint(r.name, "-", j), tool: toolOf[s.habit], approvers: map[string]bool{}}
			c.takes = time.Duration(random.IntN(100)) * time.Millisecond
			if j == 0 || random.IntN(3) == 0 {
				r.steps = append(r.steps, nil)
			}
			r.steps[len(r.steps)-1], w.calls[c.mark] = append(r.steps[len(r.steps)-1], c), c
		}
		s.requests, w.requests[r.name] = append(s.requests, r), r
	}
	return s
}

// play returns once each of the scene's requests is answered, or given up.
func (w *world) play(s *scene) {
	var on chattest.Chat = w.team.Slack
	if s.telegram {
		on = w.team.Telegram
	}
	allow := fmt.Sprintf("/mcp allow %s --times %d --for 30m --to anyone --arg mark=%s-*", toolOf[s.habit], s.granted, s.name)
	if s.habit == sharedGrant {
		w.team.Slack.Slash("lead", on.Group(0), allow) // once: a repeat could be a second grant
	}
	var askers sync.WaitGroup
	for _, r := range s.requests {
		r.room = w.newRoom(on, 0)
		askers.Go(func() {
			if s.habit == grant && !w.ask(r, "lead", allow, "rant") { // Granted, or too late to grant
				return
			}
			if w.ask(r, "dev", "do "+r.name, answered) && s.thanks {
				w.ask(r, "dev", "thanks", "You said: ")
			}
		})
	}
	askers.Wait()
}

const (
	answered = "Done: "
	// patience covers several lapsed leases in a row, on a busy machine. For an answer it counts
	// from the last fault too: while they strike every second, work piles up, and no pace is promised.
	patience = 5 * time.Minute
	// tapAgain is how long people look at a card that their tap has not changed. They wait
	// longer each time, or their taps would pile up faster than one poller takes them.
	tapAgain = 4 * time.Second
)

// ask says something, and deals with cards until the reply is there.
func (w *world) ask(r *request, who, text, reply string) bool {
	r.room.chat.Say(who, r.room.Place, text)
	taps, next := map[string]int{}, map[string]time.Time{}
	for asked := time.Now(); time.Since(asked) < patience || time.Since(time.Unix(w.lastFault.Load(), 0)) < patience; {
		if len(w.find(r.room, reply)) > 0 {
			w.locked(func() { w.slowest = max(w.slowest, time.Since(asked)) })
			return true
		}
		for _, card := range w.find(r.room, "") {
			if asks(card) && card.Buttons[0].Label == "Approve" && time.Now().After(next[card.Message]) {
				w.decide(r, card)
				taps[card.Message]++
				next[card.Message] = time.Now().Add(tapAgain << min(taps[card.Message]-1, 3))
			}
		}
		select {
		case <-r.room.changed:
		case <-time.After(tapAgain):
		}
	}
	w.locked(func() { w.breach(r.name, "%q was never answered", text) })
	return false
}

func (w *world) decide(r *request, card chattest.Seen) {
	tap := func(who, label string) {
		if label == "Approve" && who != "dev" {
			w.locked(func() {
				for _, mark := range markPattern.FindAllString(card.Text, -1) {
					w.calls[mark].approvers[who] = true
				}
			})
		}
		r.room.chat.Tap(who, card, label)
	}
	together := func(taps ...[2]string) {
		var fingers sync.WaitGroup
		for _, t := range taps {
			fingers.Go(func() { tap(t[0], t[1]) })
		}
		fingers.Wait()
	}
	switch r.scene.habit {
	case approve, auto:
		tap("oncall", "Approve")
	case doubleTap:
		together([2]string{"lead", "Approve"}, [2]string{"oncall", "Approve"}, [2]string{"oncall", "Approve"})
	case disagree:
		together([2]string{"lead", "Approve"}, [2]string{"oncall", "Reject"})
	case reject:
		tap("dev", "Approve")
		tap("oncall", "Reject")
	case quorum:
		together([2]string{"lead", "Approve"}, [2]string{"lead", "Approve"})
		<-time.After(200 * time.Millisecond) // room for a wrong run to show
		tap("backup", "Approve")
	case lastMoment:
		<-time.After(2800 * time.Millisecond)
		tap("oncall", "Approve")
	case grant, sharedGrant:
		tap("oncall", "Reject")
	case ignore:
	}
}

// tally counts things by name.
type tally map[string]int

func (t tally) total() (sum int) {
	for _, n := range t {
		sum += n
	}
	return sum
}

func (t tally) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(name, " ", t[name]))
	}
	return strings.Join(parts, ", ")
}
