package approvals_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/storetest"
)

var (
	firstSeed = flag.Uint64("gate.seed", 0, "the first seed of the property test")
	seeds     = flag.Uint64("gate.seeds", 20, "how many seeds it plays on each store")
)

const movesInAPlay = 60

// corner is an empty part of a store, with a clock that moves only when it is told to.
type corner struct {
	store.Backend
	prefix string
	start  time.Time
	passed atomic.Int64
}

func (c *corner) Now() time.Time { return c.start.Add(time.Duration(c.passed.Load())) }

func (c *corner) Get(ctx context.Context, key string) (store.Record, error) {
	return c.Backend.Get(ctx, c.prefix+key)
}

func (c *corner) Scan(ctx context.Context, r store.Range) ([]store.Record, error) {
	r.From, r.To = c.prefix+r.From, c.prefix+r.To
	records, err := c.Backend.Scan(ctx, r)
	for i := range records {
		records[i].Key = strings.TrimPrefix(records[i].Key, c.prefix)
	}
	return records, err
}

func (c *corner) Commit(ctx context.Context, commit store.Commit) error {
	commit.Checks, commit.Writes = slices.Clone(commit.Checks), slices.Clone(commit.Writes)
	for i := range commit.Checks {
		commit.Checks[i].Key = c.prefix + commit.Checks[i].Key
	}
	for i := range commit.Writes {
		commit.Writes[i].Key = c.prefix + commit.Writes[i].Key
	}
	return c.Backend.Commit(ctx, commit)
}

func (c config) policy() *policy.Policy {
	rules := []policy.Rule{
		rule("fs_*", policy.Blocked, under("secrets")),
		rule("fs_read", policy.Auto, limit(2, 10*time.Minute), func(r *policy.Rule) {
			r.Args = match.Conditions{"path": must(match.Glob("docs/**")), "n": match.Any()}
		}),
		rule("fs_note", policy.Manual, func(r *policy.Rule) { r.Cost = 1 }),
		rule("fs_write", policy.Manual),
		rule("fs_ship", policy.Manual, twoApprovals, noSelf, func(r *policy.Rule) { r.BreakGlass = true }),
	}
	if c.noteBlocked {
		rules[2].Level = policy.Blocked
	}
	p := team(rules...)
	p.Servers["fs"] = policy.Server{Enabled: !c.disabled, Base: "/nodbot-test", Roots: []string{"/nodbot-test"}}
	p.Roles = map[string]policy.Role{"guest": {RequireApproval: []match.Pattern{must(match.ParsePattern("fs_{read,write}"))}}}
	p.PersonBudget.Daily.Cost = 2
	if c.oncallDemoted {
		p.People[1].Role = "member"
	}
	p.People = slices.DeleteFunc(p.People, func(person policy.Person) bool { return person.Name == c.removed })
	return p
}

// play does random things to a gate, and tells the oracle.
type play struct {
	*rig
	oracle *oracle
	clock  *corner
	random *rand.Rand
	// tools are few in one play, so that its moves meet.
	tools []string
	// free lets calls start. Until then, other moves come between a call's decision and its claim.
	free   func()
	judged int
	// seen counts how calls came to run, and the reasons for which others did not.
	seen map[string]int
}

func pick[T any](p *play, from ...T) T { return from[p.random.IntN(len(from))] }

// unfinished reads the calls that were open at the last look, all at one moment.
func (p *play) unfinished() (found map[*request]calls.Call) {
	p.update(func(tx *store.Tx) {
		found = map[*request]calls.Call{}
		for _, r := range p.oracle.requests {
			if !r.over {
				found[r], _ = calls.Get(tx, r.id)
			}
		}
	})
	return found
}

// judge lets every allowed call start whose turn has come, and shows the oracle what the server got.
func (p *play) judge() {
	p.free()
	p.await(func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(p.unfinished())), func(c calls.Call) bool {
			return c.State == calls.Running || c.State == calls.Approved && c.Runner == calls.ByWorker && c.Order.WaitsFor.ID == ""
		})
	})
	p.free = p.server.occupy()
	p.await(func() (idle bool) {
		p.server.change(func() { idle = p.server.held == 0 })
		return idle
	})
	now := p.unfinished()
	for r, call := range now {
		r.over = !call.State.Open() && call.Started.IsZero() && call.Successor == ""
	}
	for _, sent := range p.server.requests()[p.judged:] {
		var arguments struct{ N int }
		_, fields, _ := strings.Cut(sent, "{")
		p.ok(json.Unmarshal([]byte("{"+fields), &arguments))
		r := p.oracle.requests[arguments.N]
		p.oracle.ran(r)
		p.seen[string(now[r].Decision)]++
		p.judged++
	}
	p.review(now)
}

func (p *play) await(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); {
		if time.Now().After(deadline) {
			p.t.Fatalf("the calls never came to rest: %+v", p.unfinished())
		}
		select {
		case <-p.changed:
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// review demands a true reason of each call that has ended without a run.
func (p *play) review(now map[*request]calls.Call) {
	for r, call := range now {
		r.over, r.allowed = !call.State.Open(), call.State == calls.Approved
		r.stopped = call.Successor == "" && slices.Contains([]calls.State{calls.Failed, calls.Cancelled, calls.Expired}, call.State)
	}
	for r, call := range now {
		maps.Copy(r.truths, p.oracle.truths(r))
		if r.over && call.Started.IsZero() && call.State != calls.Rejected {
			p.demand(call.Detail, r, r.truths)
		}
		if call.Successor != "" && !r.edited { // it asks again
			r.id, r.at, r.voters, r.auto, r.over = call.Successor, p.clock.Now(), nil, false, false
		}
	}
}

func (p *play) demand(reason msg.Message, r *request, truths map[msg.Key]bool) {
	for _, key := range claims(reason) {
		if p.seen[string(key)]++; !truths[key] {
			p.t.Fatalf("%v was given the reason %q, and %s is not true", r, reason, key)
		}
	}
}

func playSeed(t *testing.T, b store.Backend, seed uint64, seen map[string]int) {
	// Ahead of the store's own clock, which therefore never calls a commit late.
	clock := &corner{Backend: b, prefix: fmt.Sprint(seed, "/"), start: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)}
	p := &play{rig: newRig(t, clock, config{}.policy(), newServer()), clock: clock, random: rand.New(rand.NewPCG(seed, 1)), seen: seen}
	p.oracle = &oracle{
		now: clock.Now, object: t.Fatalf, incident: map[string]bool{}, lowRisk: map[string]level{}, levels: map[[2]string]*level{},
		grants: map[string]*grant{}, autoRuns: map[[2]string][]time.Time{}, spent: map[string]int{},
	}
	p.server.answers(func(_ context.Context, _, arguments string) (tools.Result, error) {
		return tools.Result{Texts: []string{"done"}, IsError: strings.Contains(arguments, broken)}, nil
	})
	all := []string{"fs_note", "fs_read", "fs_write", "fs_ship", "fs_list"}
	p.tools, p.free = []string{all[seed%uint64(len(all))], pick(p, all...)}, p.server.occupy()
	for range movesInAPlay {
		clock.passed.Add(int64(time.Millisecond)) // so that of two moves one is the later
		pick(p, p.reply, p.reply, p.reply, p.clientRequest, p.tapCard, p.tapCard, p.tapCard, p.approveAll, p.editCard,
			p.grant, p.setLevel, p.setLevel, p.throwSwitch, p.reload, p.wait, p.judge)()
		p.review(p.unfinished())
	}
	p.judge()
}

func TestNothingRunsThatMayNotAndEachRefusalIsTrue(t *testing.T) {
	t.Parallel()
	for i, name := range []string{"bolt", "redis"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, seen := []func(testing.TB) store.Backend{storetest.Bolt, storetest.Redis}[i](t), map[string]int{}
			for n := range *seeds {
				seed := *firstSeed + 2*n + uint64(i)
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playSeed(t, b, seed, seen) })
			}
			t.Logf("seen: %v", seen)
			for _, way := range []audit.Result{audit.Auto, audit.ByGrant, audit.ApprovedByUser, audit.Result(msg.EarlierCallFailed.Key)} {
				if seen[string(way)] == 0 && !t.Failed() {
					t.Errorf("no call came to %s, so this proves little", way)
				}
			}
		})
	}
}
