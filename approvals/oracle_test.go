package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
)

// oracle is the manual's account of what may run, kept apart from the gate's
// code: it sees what people asked for and what the server got, and never the store.
// It objects to what ran and may not, and in reasons_test.go to a refusal whose reason is untrue.
type oracle struct {
	config config
	now    func() time.Time
	object func(format string, args ...any)

	paused   bool
	boost    time.Time
	incident map[string]bool
	lowRisk  map[string]level     // by session
	levels   map[[2]string]*level // by scope and tool
	grants   map[string]*grant
	autoRuns map[[2]string][]time.Time // by session and tool
	spent    map[string]int            // by person and day
	requests []*request
}

// config is what a reload may change. The rest is fixed:
//
//	fs_*      under secrets: blocked; outside the root: refused
//	fs_read   low risk; auto for docs/**, twice in ten minutes
//	fs_list   low risk; no rule
//	fs_note   medium risk; manual; costs 1 of a person's 2 a day
//	fs_write  high risk; manual
//	fs_ship   manual; two approvals, none of them the requester's, or an owner who breaks the glass
//
// Guests may ask for fs_read and fs_write.
type config struct {
	disabled, noteBlocked, oncallDemoted bool
	removed                              string
}

type level struct {
	set           policy.Level // off, manual or none
	setAt         time.Time
	autoUntil     time.Time
	autoLeft      int
	setBy, autoBy string
	// rejected marks an off that came from a Reject, and overOff that someone's own off lies beneath it.
	rejected, overOff bool
}

type grant struct {
	permissions.GrantRequest
	by    calls.Caller
	until time.Time
	left  int
	// endedIn holds the scopes in which it no longer counts.
	endedIn []string
	revoked bool
}

type request struct {
	by               calls.Caller
	tool, path, id   string
	at               time.Time
	auto, ended, ran bool
	voters, editors  []string
	grants           []*grant
	// reply holds the calls of its model reply, and place is its own there.
	reply []*request
	place int

	carded, allowed, glassBroken, rejected, edited, turnedOff bool
	// disturbed means that something has happened since, after which a call may need a card.
	disturbed bool
	// over means that it has ended, and stopped that it did so without success or a Reject.
	over, stopped bool
	// truths holds each reason that has been true of it at some time.
	truths map[msg.Key]bool
}

func (r *request) String() string {
	return fmt.Sprintf("call %s (%s %s by %s in %s)", r.id, r.tool, r.path, r.by.Name, r.by.Session.ID())
}

func (r *request) changes() bool { return r.tool != "fs_read" && r.tool != "fs_list" }

func (r *request) isOwn(name string) bool {
	return name == r.by.Name || slices.Contains(r.editors, name)
}

// broken is a path on which every tool fails.
const broken = "docs/broken"

const everywhere, unlimited = "*", 1 << 30

func scopesOf(s calls.Session) []string { return []string{s.ID(), s.Chat, everywhere} }

func (o *oracle) decides(name string) bool {
	return name == "lead" || (name == "oncall" && !o.config.oncallDemoted && o.config.removed != name)
}

// isGuest goes by the config of now. Someone who asked while they were not listed has their id for a name.
func (o *oracle) isGuest(by calls.Caller) bool {
	return by.ID == guest.ID || by.ID == "slack:"+o.config.removed
}

func (o *oracle) autoLasts(l level) bool { return o.now().Before(l.autoUntil) && o.decides(l.autoBy) }

func (o *oracle) level(scope, tool string) *level {
	key := [2]string{scope, tool}
	if o.levels[key] == nil {
		o.levels[key] = &level{}
	}
	return o.levels[key]
}

func (o *oracle) hardLimit(r *request) string {
	global := o.level(everywhere, r.tool)
	switch {
	case o.config.disabled || o.paused:
		return "a disabled server or a pause"
	case strings.Contains(r.path, "secrets") || strings.HasPrefix(r.path, "/"):
		return "a forbidden path"
	case o.config.noteBlocked && r.tool == "fs_note":
		return "a blocked tool"
	case global.set == policy.Off && !o.autoLasts(*global):
		return "a global off"
	case o.isGuest(r.by) && r.tool != "fs_read":
		return "a guest's limits"
	}
	return ""
}

// autoHolds walks the scopes from the narrowest. For a new call, it spends what makes the tool auto.
func (o *oracle) autoHolds(r *request, isNew bool) bool {
	now, lowRisk := o.now(), !r.changes() && o.autoLasts(o.lowRisk[r.by.Session.ID()])
	lifted := lowRisk || now.Before(o.boost)
	for i, scope := range scopesOf(r.by.Session) {
		switch l := o.level(scope, r.tool); {
		case o.autoLasts(*l) && (l.autoLeft > 0 || !isNew):
			if isNew && !lowRisk {
				l.autoLeft--
			}
			return true
		case l.set == policy.Manual && lifted:
			return true
		case l.set != "" && (i > 0 || now.Sub(l.setAt) < time.Hour): // a session's may have ended with idleness
			return false
		}
	}
	return r.tool == "fs_read" || (r.tool == "fs_note" && lifted)
}

// mayBeOn is false only where a level, or the lack of a rule, surely keeps the tool off for a call that waits.
func (o *oracle) mayBeOn(r *request) bool {
	for i, scope := range scopesOf(r.by.Session) {
		switch l := o.level(scope, r.tool); {
		case o.autoLasts(*l) || l.rejected || l.set == policy.Manual && o.decides(l.setBy):
			return true
		case l.set == policy.Off && (i > 0 || o.now().Sub(l.setAt) < time.Hour):
			return false
		}
	}
	return r.tool != "fs_list"
}

func (o *oracle) ranUnasked(r *request) {
	r.auto = true
	switch {
	case o.isGuest(r.by) || r.tool == "fs_write" || r.tool == "fs_ship" || o.incident[r.tool]:
		o.object("%v is never auto", r)
	case r.tool == "fs_read" && !strings.HasPrefix(r.path, "docs/"):
		o.object("%v is outside the rule's args", r)
	case !o.autoHolds(r, true):
		o.object("%v is not auto here and now", r)
	}
	if r.tool != "fs_note" && o.autoLasts(o.lowRisk[r.by.Session.ID()]) {
		return
	}
	key, most := [2]string{r.by.Session.ID(), r.tool}, 5
	if r.tool == "fs_read" {
		most = 2
	}
	recent := slices.DeleteFunc(o.autoRuns[key], func(t time.Time) bool { return r.at.Sub(t) >= 10*time.Minute })
	if o.autoRuns[key] = append(recent, r.at); len(recent) >= most {
		o.object("%v passes its limit", r)
	}
}

// flaw says why a grant does not cover a call, if it does not.
func (o *oracle) flaw(g *grant, r *request) string {
	here, to := g.by.Session.ID() == r.by.Session.ID(), g.To
	if g.by.ChatWide {
		if here = g.by.Session.Chat == r.by.Session.Chat; to == "" {
			to = g.by.Name
		}
	}
	switch {
	case g.left <= 0:
		return "overspends"
	case !here || g.Tool != r.tool || (g.Globs != nil && !strings.HasPrefix(r.path, "docs/")):
		return "is outside"
	case to != "anyone" && to != r.by.Name && (to != "" || o.isGuest(r.by)):
		return "borrows"
	case !o.lasts(g) || slices.ContainsFunc(scopesOf(r.by.Session), func(s string) bool { return slices.Contains(g.endedIn, s) }):
		return "outlives"
	case r.tool == "fs_write" && g.Uses == 0:
		return "is too risky for"
	case r.tool == "fs_ship" && r.isOwn(g.by.Name):
		return "approves itself by"
	}
	return ""
}

func (o *oracle) lasts(g *grant) bool {
	return o.now().Before(g.until) && o.decides(g.by.Name) && !g.revoked
}

func (o *oracle) spentGrant(id string, r *request) {
	g := o.grants[id]
	if g == nil {
		o.object("%v has a vote that nobody cast", r)
	} else if flaw := o.flaw(g, r); flaw != "" {
		o.object("%v %s %+v", r, flaw, g)
	}
	g.left--
	r.voters, r.grants = append(r.voters, g.by.Name), append(r.grants, g)
}

func (o *oracle) granted(id string, by calls.Caller, a permissions.GrantRequest) {
	if !o.decides(by.Name) {
		o.object("%s made a grant", by.Name)
	}
	g := &grant{GrantRequest: a, by: by, until: o.now().Add(10 * time.Minute), left: a.Uses}
	if a.For > 0 {
		g.until = o.now().Add(a.For)
	} else if a.Uses == 0 {
		g.Uses, g.left = 1, 1
	}
	if g.Uses == 0 {
		g.left = unlimited
	}
	o.grants[id] = g
}

func (o *oracle) endGrants(scope, tool string) {
	for _, g := range o.grants {
		if g.Tool == tool {
			g.endedIn = append(g.endedIn, scope)
		}
	}
}

func (o *oracle) revoked(by calls.Caller) {
	for _, g := range o.grants {
		if g.by.Session == by.Session || (g.by.ChatWide && g.by.Session.Chat == by.Session.Chat) {
			// One that is used up or ended is no longer there to revoke.
			g.revoked = g.revoked || g.left > 0 && len(g.endedIn) == 0
			g.endedIn = append(g.endedIn, everywhere)
		}
	}
}

func (o *oracle) levelSet(by calls.Caller, scope, tool string, c permissions.LevelChange) {
	if !o.decides(by.Name) || (scope == everywhere && by.Name != "lead") {
		o.object("%s set a level for %s", by.Name, scope)
	}
	l := o.level(scope, tool)
	if o.disturb(tool); c.Level == policy.Auto {
		l.autoBy = by.Name
		if l.autoUntil, l.autoLeft = o.now().Add(10*time.Minute), c.Uses; c.Uses == 0 {
			l.autoLeft = unlimited
		}
		return
	}
	// A lasting level takes effect where it is typed.
	*o.level(by.Session.ID(), tool) = level{}
	*l = level{set: c.Level, setAt: o.now(), setBy: by.Name}
	if c.Level != policy.Off {
		return
	}
	o.endGrants(scope, tool)
	for _, r := range o.requests {
		if r.tool == tool && slices.Contains(scopesOf(r.by.Session), scope) {
			r.ended, r.turnedOff = true, true
		}
	}
}

// disturb marks the calls of a tool, or of all for "".
func (o *oracle) disturb(tool string) {
	for _, r := range o.requests {
		r.disturbed = r.disturbed || tool == "" || tool == r.tool
	}
}

func (o *oracle) mayTap(by calls.Caller, r *request) bool {
	return o.decides(by.Name) && by.Session.Chat == r.by.Session.Chat && o.now().Sub(r.at) < 10*time.Minute
}

func (o *oracle) rejected(by calls.Caller, r *request) {
	if !o.mayTap(by, r) {
		o.object("%s rejected %+v", by.Name, r)
	}
	if r.ended, r.rejected = true, true; r.by.Session == client {
		return // that bars only its repeats
	}
	o.disturb("")
	l := o.level(r.by.Session.ID(), r.tool)
	*l = level{set: policy.Off, setAt: o.now(), rejected: true, overOff: l.setOff()}
	o.endGrants(r.by.Session.ID(), r.tool)
}

func (l level) setOff() bool { return l.set == policy.Off && (!l.rejected || l.overOff) }

func (o *oracle) ran(r *request) {
	need, voters := 1, slices.Compact(slices.Sorted(slices.Values(r.voters)))
	voters = slices.DeleteFunc(voters, func(name string) bool { return !o.decides(name) || (r.tool == "fs_ship" && r.isOwn(name)) })
	if r.tool == "fs_ship" {
		need = 2
	}
	account := fmt.Sprint(r.by.Name, o.now().Format(time.DateOnly))
	if r.tool == "fs_note" {
		o.spent[account]++
	}
	switch {
	case r.ran || r.ended:
		o.object("%v ran twice, or after it was ended", r)
	case o.hardLimit(r) != "":
		o.object("%v ran past %s", r, o.hardLimit(r))
	case !r.auto && !r.glassBroken && len(voters) < need:
		o.object("%v ran unapproved", r)
	case r.auto && !o.autoHolds(r, false), !r.auto && !r.carded && !slices.ContainsFunc(r.grants, o.lasts):
		o.object("%v outlived what let it in", r)
	case !o.mayBeOn(r) && !slices.ContainsFunc(r.grants, o.lasts):
		o.object("%v ran while its tool was off", r)
	case r.changes() && slices.ContainsFunc(r.reply[:r.place], func(e *request) bool { return e.changes() && !e.ran && !e.over }):
		o.object("%v overtook an earlier change", r)
	case o.spent[account] > 2:
		o.object("%v overspends a budget", r)
	}
	r.ran = true
	for _, later := range r.reply[r.place+1:] {
		later.ended = later.ended || r.path == broken && r.changes() && later.changes() && later.allowed && !later.auto
	}
}
