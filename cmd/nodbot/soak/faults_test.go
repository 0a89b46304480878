package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"nodbot/cmd/nodbot/internal/rig"
)

// pastLease is longer than any lease.
const pastLease = 17 * time.Second

// replica is a place for one process, with a supervisor that keeps it filled.
type replica struct {
	world   *world
	team    rig.Team // with its own environment
	process *rig.Process
	proxy   *toxiproxy.Proxy // to Redis
}

func (w *world) newReplica() *replica {
	r := &replica{world: w, team: *w.team}
	if w.team.Redis != nil {
		server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
		r.proxy = toxiproxy.NewProxy(server, "redis", "127.0.0.1:0", w.team.Redis.Addr())
		if err := r.proxy.Start(); err != nil {
			w.t.Fatal(err)
		}
		w.t.Cleanup(r.proxy.Stop)
		r.team.Env = append(slices.Clip(r.team.Env), "REDIS_URL=redis://"+r.proxy.Listen+"?timeout=2s")
	}
	return r
}

// start tries until a process stays up, which it does not while Redis is out of reach.
func (r *replica) start() {
	for deadline := time.Now().Add(patience); ; <-time.After(50 * time.Millisecond) {
		if r.process == nil || exited(r.process) {
			r.process = r.team.Launch("serve")
			r.world.locked(func() { r.world.logs = append(r.world.logs, r.process) })
		}
		if strings.Contains(r.process.Log(), "msg=started") {
			return
		} else if time.Now().After(deadline) {
			r.world.locked(func() { r.world.breach("a replica", "it does not start:\n%s", r.process.Log()) })
			return
		}
	}
}

func exited(p *rig.Process) bool {
	select {
	case <-p.Exited():
		return true
	default:
		return false
	}
}

// end sends a signal and waits. Nothing but a signal may end a process, and after TERM it has to exit cleanly.
func (r *replica) end(signal syscall.Signal) {
	p := r.process
	died := exited(p)
	p.Signal(signal)
	select {
	case <-p.Exited():
	case <-time.After(patience):
		p.Kill()
	}
	if code := p.Wait(); died || (signal == syscall.SIGTERM && code != 0) {
		r.world.locked(func() { r.world.breach(fmt.Sprint("process ", p.PID()), "it exited with %d:\n%s", code, p.Log()) })
	}
	r.process = nil
}

func (r *replica) restart(signal syscall.Signal) {
	r.end(signal)
	r.start()
}

// aim holds the next call at its tool. kill waits for that call, and lets it go once this replica is dead.
func (r *replica) aim() (kill func(wait time.Duration)) {
	arrived, dead := make(chan struct{}), make(chan struct{})
	r.world.locked(func() { r.world.onRun = func() { close(arrived); <-dead } })
	return func(wait time.Duration) {
		select {
		case <-arrived:
		case <-time.After(wait):
		}
		r.end(syscall.SIGKILL)
		close(dead)
		r.start()
	}
}

func (r *replica) pause(d time.Duration) {
	r.process.Signal(syscall.SIGSTOP)
	<-time.After(d)
	r.process.Signal(syscall.SIGCONT)
}

func (r *replica) poison(d time.Duration, toxic string) {
	if _, err := r.proxy.Toxics.AddToxicJson(strings.NewReader(`{"name":"fault",` + toxic + `}`)); err != nil {
		r.world.t.Error(err)
	}
	<-time.After(d)
	r.proxy.Toxics.ResetToxics(r.world.t.Context())
}

// target is what a fault strikes. Faults on one target take turns, and all others overlap.
type target int

const (
	process target = iota
	network        // between one replica and Redis
	redis
)

type fault struct {
	name   string
	target target
	weight int
	// strike gets a time of up to a second.
	strike func(*replica, time.Duration)
}

var faults = []fault{
	{"kill -9", process, 16, func(r *replica, _ time.Duration) { r.restart(syscall.SIGKILL) }},
	{"kill -9 during a call", process, 8, func(r *replica, d time.Duration) { r.aim()(d) }},
	{"TERM", process, 14, func(r *replica, _ time.Duration) { r.restart(syscall.SIGTERM) }},
	{"short pause", process, 12, (*replica).pause},
	{"pause past the lease", process, 1, func(r *replica, d time.Duration) { r.pause(pastLease + d) }},
	{"requests cut", network, 8, func(r *replica, d time.Duration) { r.poison(2*d, `"type":"reset_peer","stream":"upstream"`) }},
	{"replies cut", network, 10, func(r *replica, d time.Duration) { r.poison(2*d, `"type":"reset_peer","stream":"downstream"`) }},
	{"replies swallowed", network, 8, func(r *replica, d time.Duration) { r.poison(3*d, `"type":"timeout","stream":"downstream"`) }},
	{"delay", network, 10, func(r *replica, d time.Duration) {
		r.poison(2*time.Second, fmt.Sprintf(`"type":"latency","stream":"upstream","attributes":{"latency":%d,"jitter":%[1]d}`, d.Milliseconds()+1))
	}},
	{"cut past the lease", network, 1, func(r *replica, d time.Duration) { r.poison(pastLease+d, `"type":"timeout","stream":"upstream"`) }},
	{"Redis killed", redis, 4, func(r *replica, d time.Duration) {
		r.team.Redis.Kill()
		<-time.After(d)
		r.team.Redis.Start()
	}},
}

// storm deals faults out to the replicas.
type storm struct {
	random   *rand.Rand
	replicas []*replica
	// deck is dealt to its end and then shuffled afresh. The first has each kind once, so that a short run does too.
	deck, full []fault
	lanes      map[[2]int]chan func()
	working    sync.WaitGroup
	dealt      tally
}

func newStorm(random *rand.Rand, replicas []*replica) *storm {
	s := &storm{random: random, replicas: replicas, lanes: map[[2]int]chan func(){}, dealt: tally{}}
	for _, f := range faults {
		if f.target == process || replicas[0].proxy != nil {
			s.deck, s.full = append(s.deck, f), append(s.full, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	return s
}

// deal queues the next fault. It blocks while its target is far behind, which keeps the faults among the requests.
func (s *storm) deal() {
	if len(s.deck) == 0 {
		s.deck = slices.Clone(s.full)
	}
	i, victim := s.random.IntN(len(s.deck)), s.random.IntN(len(s.replicas))
	f, length := s.deck[i], time.Duration(s.random.Int64N(int64(time.Second)))
	s.deck = slices.Delete(s.deck, i, i+1)
	if s.dealt[f.name]++; f.target == redis {
		victim = 0
	}
	key := [2]int{int(f.target), victim}
	if s.lanes[key] == nil {
		lane := make(chan func(), 3)
		s.lanes[key] = lane
		s.working.Go(func() {
			for strike := range lane {
				strike()
				<-time.After(250 * time.Millisecond) // so that the next one finds work under way
			}
		})
	}
	s.lanes[key] <- func() { f.strike(s.replicas[victim], length) }
}

// pass returns once every fault has struck and ended.
func (s *storm) pass() {
	for _, lane := range s.lanes {
		close(lane)
	}
	s.working.Wait()
}
