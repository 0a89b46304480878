package approvals_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
	"nodbot/store/storetest"
)

// The command line can still ask for another seed, or a longer run.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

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
		rule("fs_ship", policy.Manual, twoApprovals, noSelf),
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
	return p
}

// play does random things to a gate, and tells the oracle.
type play struct {
	*rig
	oracle *oracle
	clock  *corner
	// tools are few in one play, so that its moves meet.
	tools []string
	// free lets calls start. While it is set, other moves come between a call's decision and its claim.
	free   func()
	judged int
	ways   map[audit.Result]int
}

func pick[T any](t *rapid.T, what string, from ...T) T { return rapid.SampledFrom(from).Draw(t, what) }

func (p *play) someone(t *rapid.T, from ...calls.Caller) calls.Caller {
	by := pick(t, "who", from...)
	return calls.Caller{Actor: p.Policy().Identify(by.ID, ""), Session: pick(t, "where", thread, thread, thread, otherThread, otherChat)}
}

func (p *play) boss(t *rapid.T) calls.Caller {
	return p.someone(t, lead, oncall, lead, oncall, dev)
}

func (p *play) request(t *rapid.T) {
	r := &request{
		by: p.someone(t, dev, dev, lead, dev, guest), tool: pick(t, "tool", p.tools...), at: p.clock.Now(),
		path: pick(t, "path", "docs/a", "docs/a", "src/b", "docs/a", "docs/../secrets/k", "/etc/passwd"),
	}
	for range pick(t, "repeats", 1, 2, 3) {
		r := new(*r)
		call := p.ask(r.by, r.tool, fmt.Sprintf(`{"n":%d,"path":%q}`, len(p.oracle.requests), r.path))
		r.id, p.oracle.requests = call.ID, append(p.oracle.requests, r)
		global := p.oracle.level(everywhere, r.tool)
		if call.State != calls.Blocked && (p.oracle.hardLimit(r) != "" || (global.set == policy.Off && global.autoLeft == 0)) {
			t.Fatalf("%+v is %s despite a hard limit", r, call.State)
		}
		for _, vote := range call.Votes {
			p.oracle.spentGrant(vote.Grant, r)
		}
		if call.Decision == audit.Auto {
			p.oracle.ranUnasked(r)
		}
	}
}

func (p *play) tapCard(t *rapid.T) {
	if len(p.oracle.requests) == 0 {
		return
	}
	r := p.oracle.requests[max(0, len(p.oracle.requests)-rapid.IntRange(1, 6).Draw(t, "card"))]
	for range pick(t, "taps", 1, 2, 3) {
		by, call := p.boss(t), calls.Call{ID: r.id}
		if pick(t, "button", "approve", "approve", "approve", "reject") == "approve" {
			if _ = p.approve(by, call); p.oracle.mayTap(by, r) { // the oracle judges the tap for itself
				r.voters = append(r.voters, by.Name)
			}
		} else if p.reject(by, call, "") == nil {
			p.oracle.rejected(by, r)
		}
	}
}

func (p *play) grant(t *rapid.T) {
	by := p.boss(t)
	if by.ChatWide = pick(t, "chat-wide", false, false, true); by.ChatWide {
		by.Session.Thread = ""
	}
	a := permissions.GrantRequest{
		Tool: pick(t, "tool", p.tools...), Uses: pick(t, "times", 0, 2), For: pick(t, "for", 0, 5*time.Minute, 3*time.Hour),
		To: pick(t, "to", "", "dev", "anyone"), Globs: pick(t, "arg", nil, map[string]string{"path": "docs/**"}),
	}
	allowed, err := p.allow(by, a)
	if err != nil {
		return
	}
	if p.oracle.granted(allowed.Grant.ID, by, a); len(allowed.Covered) == 1 {
		i := slices.IndexFunc(p.oracle.requests, func(r *request) bool { return r.id == allowed.Covered[0].ID })
		p.oracle.spentGrant(allowed.Grant.ID, p.oracle.requests[i])
	}
}

func (p *play) setLevel(t *rapid.T) {
	by, scope := p.boss(t), rapid.IntRange(0, 2).Draw(t, "scope")
	c := permissions.LevelChange{
		Tools: []string{pick(t, "tool", p.tools...)}, Level: pick(t, "level", policy.Auto, policy.Off, policy.Auto, policy.Manual, ""),
		Where: []policy.Origin{policy.FromSession, policy.FromChat, policy.FromGlobal}[scope], Uses: pick(t, "times", 0, 1, 2),
	}
	if done, _ := try(p.rig, func(tx *store.Tx) (permissions.LevelsSet, error) { return p.Permissions.SetLevel(tx, by, c) }); len(done.Set) > 0 {
		p.oracle.levelSet(by, scopesOf(by.Session)[scope], c.Tools[0], c)
	}
}

func (p *play) throwSwitch(t *rapid.T) {
	o, by, tool := p.oracle, p.boss(t), pick(t, "tool", p.tools...)
	accepted := func(command func(*store.Tx) error) (yes bool) {
		p.update(func(tx *store.Tx) { yes = command(tx) == nil })
		return yes
	}
	switch pick(t, "switch", "revoke", "reload", "triage", "boost", "pause", "incident") {
	case "revoke":
		if accepted(func(tx *store.Tx) error { _, err := p.Permissions.Revoke(tx, by, ""); return err }) {
			o.revoked(by)
		}
	case "reload":
		o.config = pick(t, "config", config{}, config{oncallDemoted: true}, config{noteBlocked: true}, config{disabled: true})
		p.ok(p.SetPolicy(context.Background(), o.config.policy(), ""))
	case "triage":
		if accepted(func(tx *store.Tx) error { _, err := p.Permissions.FreeLowRisk(tx, by, 0); return err }) && o.decides(by.Name) {
			o.triage[by.Session.ID()] = o.now().Add(10 * time.Minute)
		}
	case "boost":
		p.ok(p.Boost(context.Background()))
		o.boost = o.now().Add(10 * time.Minute)
	case "pause":
		o.paused = accepted(func(tx *store.Tx) error { return p.Permissions.Pause(tx, by) }) || o.paused
	case "incident":
		o.incident[tool] = accepted(func(tx *store.Tx) error { _, err := p.Permissions.Incident(tx, by, tool, ""); return err }) || o.incident[tool]
	}
}

// wait lets calls start and time pass, and ends what would keep a play from running anything.
func (p *play) wait(t *rapid.T) {
	p.judge()
	// No sum of these lands on a deadline, where the store's tie-break would decide.
	p.clock.passed.Add(int64(pick(t, "wait", time.Minute, 6*time.Minute, 11*time.Minute, 14*time.Hour) + time.Second))
	if p.oracle.paused {
		p.update(func(tx *store.Tx) { p.ok(p.Permissions.Resume(tx, lead)) })
		p.oracle.paused = false
	}
	if p.oracle.config.disabled {
		p.oracle.config = config{}
		p.ok(p.SetPolicy(context.Background(), config{}.policy(), ""))
	}
}

// judge lets every allowed call start, and shows the oracle what the server got.
func (p *play) judge() {
	p.free()
	for _, r := range p.oracle.requests {
		if !r.ran {
			p.rested(r.id)
		}
	}
	for _, sent := range p.server.requests()[p.judged:] {
		var n int
		must(fmt.Sscanf(sent, `%s {"n":%d`, new(string), &n))
		p.oracle.ran(p.oracle.requests[n])
		p.ways[p.load(p.oracle.requests[n].id).Decision]++
		p.judged++
	}
	p.free = p.server.occupy()
}

func TestNothingRunsThatMayNot(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(outer *testing.T, b store.Backend) {
		outer.Parallel()
		plays, ways := 0, map[audit.Result]int{}
		rapid.Check(outer, func(t *rapid.T) {
			plays++
			// Ahead of the store's own clock, which therefore never calls a commit late.
			clock := &corner{Backend: b, prefix: fmt.Sprint(plays, "/"), start: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)}
			p := &play{rig: newRig(outer, clock, config{}.policy(), newServer()), clock: clock, ways: ways, oracle: &oracle{
				now: clock.Now, object: t.Fatalf, incident: map[string]bool{}, triage: map[string]time.Time{}, levels: map[[2]string]*level{},
				grants: map[string]*grant{}, autoRuns: map[[2]string][]time.Time{}, spent: map[string]int{},
			}}
			defer p.stop()
			p.tools = rapid.SliceOfN(rapid.SampledFrom([]string{"fs_note", "fs_read", "fs_write", "fs_ship", "fs_list"}), 1, 2).Draw(t, "tools")
			p.free = p.server.occupy()
			t.Repeat(map[string]func(*rapid.T){
				"ask": p.request, "ask more": p.request, "tap": p.tapCard, "grant": p.grant, "level": p.setLevel,
				"switch": p.throwSwitch, "wait": p.wait, "start": func(*rapid.T) { p.judge() },
			})
			p.judge()
		})
		outer.Logf("calls that ran: %v", ways)
		for _, way := range []audit.Result{audit.Auto, audit.ByGrant, audit.ApprovedByUser} {
			if ways[way] < 5 {
				outer.Errorf("only %d calls ran as %s, which proves little", ways[way], way)
			}
		}
	})
}
