package approvals_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// The moves of a play.

func (p *play) someone(from ...calls.Caller) calls.Caller {
	return calls.Caller{Actor: p.Policy().Identify(pick(p, from...).ID, ""), Session: pick(p, thread, thread, thread, thread, otherThread, otherChat)}
}

func (p *play) boss() calls.Caller { return p.someone(lead, oncall, lead, oncall, dev) }

func (p *play) somePath() string {
	return pick(p, "docs/a", "docs/a", "docs/a", "docs/a", "docs/a", broken, broken, "src/b", "docs/../secrets/k", "/etc/passwd")
}

// arguments carry the request's number, by which the server's record is read.
func (r *request) arguments(n int) args.Value {
	return parse(fmt.Sprintf(`{"n":%d,"path":%q}`, n, r.path))
}

// made shows the oracle a new call.
func (p *play) made(r *request, call calls.Call) {
	o := p.oracle
	r.id, r.at, r.carded = call.ID, p.clock.Now(), call.Card != nil
	r.truths, o.requests = o.truths(r), append(o.requests, r)
	if global := o.level(everywhere, r.tool); call.State == calls.Blocked {
		r.over = true
		p.demand(call.Detail, r, o.truthsWhenNew(r))
	} else if o.hardLimit(r) != "" || global.set == policy.Off && global.autoLeft == 0 {
		p.t.Fatalf("%v is %s despite a hard limit", r, call.State)
	}
	for _, vote := range call.Votes {
		o.spentGrant(vote.Grant, r)
	}
	if call.Decision == audit.Auto {
		o.ranUnasked(r)
	}
}

func (p *play) reply() {
	by, first := p.someone(dev, dev, lead, dev, dev, guest), len(p.oracle.requests)
	reply, turn := make([]*request, pick(p, 1, 2, 3)), fmt.Sprint("turn ", first)
	for i := range reply {
		reply[i] = &request{by: by, tool: pick(p, p.tools...), path: p.somePath(), reply: reply, place: i}
	}
	made := make([]calls.Call, len(reply))
	p.update(func(tx *store.Tx) {
		p.BeginTurn(tx, turn, "")
		for i, r := range reply {
			made[i] = p.Submit(tx, calls.Request{Session: by.Session, Requester: by.Actor, Turn: turn, Tool: r.tool, Args: r.arguments(first + i)})
		}
	})
	for i, r := range reply {
		p.made(r, made[i])
	}
}

// visit has the client fetch a call that was approved, or else make a new one. It leaves once people are asked.
func (p *play) clientRequest() {
	p.judge()
	v, n := clientRequest(calls.ByGateway, pick(p, p.tools...)), slices.IndexFunc(p.oracle.requests, func(r *request) bool { return r.by.Session == client && r.allowed })
	r, isNew := &request{by: v.Caller(), tool: v.Tool, path: p.somePath()}, n < 0
	if isNew {
		n, r.reply = len(p.oracle.requests), []*request{r}
	} else if r = p.oracle.requests[n]; p.oracle.paused || r.disturbed && p.clock.Now().Sub(r.at) >= 10*time.Minute {
		return // the call may be ending, and the same request would then be a new one
	}
	leave := make(chan struct{})
	v.Tool, v.Args, v.Draining = r.tool, r.arguments(n), leave
	leaveOnce := sync.OnceFunc(func() { close(leave) })
	v.Progress = func(string) {
		p.update(func(tx *store.Tx) {
			if slices.ContainsFunc(approvals.WaitingIn(tx, client), func(c calls.Call) bool { return c.Args.Equal(v.Args) }) {
				leaveOnce()
			}
		})
	}
	p.free()
	call, _, err := p.CallAndWait(context.Background(), v)
	if p.ok(err); isNew {
		p.made(r, call)
	}
	p.free = func() {}
	p.judge()
}

// card picks one of the latest calls: mostly one that waits, if any does.
func (p *play) card() *request {
	from := p.oracle.requests
	if waiting := slices.DeleteFunc(slices.Clone(from), func(r *request) bool { return r.over || r.allowed }); len(waiting) > 0 && p.random.IntN(5) > 0 {
		from = waiting
	}
	if len(from) == 0 {
		return nil
	}
	return pick(p, from[max(0, len(from)-5):]...)
}

// tapped reports whether a tap counted, and holds its refusal, or the lack of one, against the oracle.
func (p *play) tapped(by calls.Caller, r *request, refusal error) bool {
	if refusal != nil {
		p.review(p.unfinished()) // the tap may have ended the call, or the one before it
		p.demand(msg.Of(refusal), r, p.oracle.truthsOfTap(by, r))
	} else if !p.oracle.mayTap(by, r) || p.oracle.paused {
		p.t.Fatalf("the tap of %s in %s counted for %v", by.Name, by.Session.ID(), r)
	}
	return refusal == nil
}

func (p *play) tapCard() {
	r := p.card()
	if r == nil {
		return
	}
	for range pick(p, 1, 2, 3) {
		by, call := p.boss(), calls.Call{ID: r.id}
		switch pick(p, "approve", "approve", "approve", "approve", "reject", "glass") {
		case "approve":
			if p.tapped(by, r, p.approve(by, call)) {
				r.voters = append(r.voters, by.Name)
			}
		case "reject":
			if err := p.reject(by, call, ""); err == nil {
				p.oracle.rejected(by, r)
			} else {
				p.tapped(by, r, err)
			}
		case "glass":
			_, err := try(p.rig, func(tx *store.Tx) (calls.Call, error) { return p.BreakGlass(tx, by, r.id, "it is down") })
			if p.tapped(by, r, err) {
				r.glassBroken = by.Name == "lead" && r.tool == "fs_ship"
			}
		}
	}
}

func (p *play) approveAll() {
	if member := p.card(); member != nil {
		by := in(member.by.Session, p.boss())
		by.Session.Client = ""
		for _, r := range member.reply {
			if _, err := p.tap(p.ApproveInBatch, by, calls.Call{ID: r.id}); p.tapped(by, r, err) {
				r.voters = append(r.voters, by.Name)
			}
		}
	}
}

func (p *play) editCard() {
	o, old, by := p.oracle, p.card(), p.boss()
	if old == nil || old.by.Session == client {
		return
	}
	r := &request{by: old.by, tool: old.tool, path: p.somePath(), editors: append(slices.Clone(old.editors), by.Name), reply: old.reply, place: old.place}
	call, err := p.edit(by, calls.Call{ID: old.id}, r.arguments(len(o.requests)).JSON())
	if err != nil {
		p.review(p.unfinished())
		asEditor, truths := *r, o.truthsOfTap(by, old)
		asEditor.by.Actor = by.Actor
		maps.Copy(truths, o.truths(r))
		maps.Copy(truths, o.truths(&asEditor))
		p.demand(msg.Of(err), old, truths)
		return
	}
	if !o.mayTap(by, old) && (by.Name != old.by.Name || o.isGuest(by)) {
		p.t.Fatalf("%s edited %v", by.Name, old)
	}
	old.edited, old.ended, r.reply[r.place] = true, true, r
	p.made(r, call)
}

func (p *play) grant() {
	by := p.boss()
	if by.ChatWide = pick(p, false, false, true); by.ChatWide {
		by.Session.Thread = ""
	}
	a := permissions.GrantRequest{
		Tool: pick(p, p.tools...), Uses: pick(p, 0, 2, 5), For: pick(p, 0, 5*time.Minute, 3*time.Hour),
		To: pick(p, "", "dev", "anyone"), Globs: pick(p, nil, map[string]string{"path": "docs/**"}),
	}
	allowed, err := p.allow(by, a)
	if err != nil {
		return
	}
	if p.oracle.granted(allowed.ID, by, a); len(allowed.Covered) == 1 {
		i := slices.IndexFunc(p.oracle.requests, func(r *request) bool { return r.id == allowed.Covered[0].ID })
		p.oracle.spentGrant(allowed.ID, p.oracle.requests[i])
	}
}

func (p *play) setLevel() {
	by, scope := p.boss(), p.random.IntN(3)
	c := permissions.LevelChange{
		Tools: []string{pick(p, p.tools...)}, Level: pick(p, policy.Auto, policy.Off, policy.Auto, policy.Manual, policy.Manual, ""),
		Where: []policy.Origin{policy.FromSession, policy.FromChat, policy.FromGlobal}[scope], Uses: pick(p, 0, 1, 2),
	}
	if done, _ := try(p.rig, func(tx *store.Tx) (permissions.LevelsSet, error) { return p.Permissions.SetLevel(tx, by, c) }); len(done.Set) > 0 {
		p.oracle.levelSet(by, scopesOf(by.Session)[scope], c.Tools[0], c)
	}
}

func (p *play) throwSwitch() {
	o, by, tool := p.oracle, p.boss(), pick(p, p.tools...)
	accepted := func(command func(*store.Tx) error) (yes bool) {
		if p.update(func(tx *store.Tx) { yes = command(tx) == nil }); yes && !o.decides(by.Name) {
			p.t.Fatalf("%s threw a switch", by.Name)
		}
		return yes
	}
	switch pick(p, "revoke", "revoke", "low-risk", "boost", "pause", "incident") {
	case "revoke":
		if accepted(func(tx *store.Tx) error { _, err := p.Permissions.Revoke(tx, by, ""); return err }) {
			o.revoked(by)
		}
	case "low-risk":
		if accepted(func(tx *store.Tx) error { _, err := p.Permissions.FreeLowRisk(tx, by, 0); return err }) {
			o.lowRisk[by.Session.ID()] = level{autoUntil: o.now().Add(10 * time.Minute), autoBy: by.Name}
		}
	case "boost":
		p.ok(p.Boost(context.Background()))
		o.boost = o.now().Add(10 * time.Minute)
	case "pause":
		o.paused = accepted(func(tx *store.Tx) error { return p.Permissions.Pause(tx, by) }) || o.paused
	case "incident":
		o.incident[tool] = accepted(func(tx *store.Tx) error { _, err := p.Permissions.Incident(tx, by, tool, ""); return err }) || o.incident[tool]
		o.disturb(tool)
	}
}

func (p *play) reload() {
	p.configure(pick(p, []config{{}, {}, {}, {oncallDemoted: true}, {removed: "oncall"}, {removed: "oncall"}, {removed: "dev"}, {noteBlocked: true}, {disabled: true}}...))
}

func (p *play) configure(c config) {
	p.oracle.config = c
	p.oracle.disturb("")
	p.ok(p.SetPolicy(context.Background(), c.policy(), ""))
}

// wait lets calls start and time pass, and ends what would keep a play from running anything.
func (p *play) wait() {
	p.judge()
	// No sum of these lands on a deadline, where the store's tie-break would decide.
	p.clock.passed.Add(int64(pick(p, time.Minute, 6*time.Minute, 6*time.Minute, 11*time.Minute, 14*time.Hour) + time.Second))
	p.oracle.disturb("")
	if p.review(p.unfinished()); p.oracle.paused {
		p.update(func(tx *store.Tx) { p.ok(p.Permissions.Resume(tx, lead)) })
		p.oracle.paused = false
	}
	if p.oracle.config.disabled || p.oracle.config.removed == "dev" {
		p.configure(config{})
	}
}
