package approvals_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
)

// oracle is the manual's account of what may run, kept apart from the gate's
// code: it sees what people asked for and what the server got, and never the store.
// It objects only to what ran, since a refusal is always safe.
type oracle struct {
	config config
	now    func() time.Time
	object func(format string, args ...any)

	paused   bool
	boost    time.Time
	incident map[string]bool
	triage   map[string]time.Time // by session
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
//	fs_ship   manual; two approvals, none of them the requester's
//
// Guests may ask for fs_read and fs_write.
type config struct{ disabled, noteBlocked, oncallDemoted bool }

type level struct {
	set       policy.Level // off, manual or none
	setAt     time.Time
	autoUntil time.Time
	autoLeft  int
}

type grant struct {
	permissions.GrantRequest
	by    calls.Caller
	until time.Time
	left  int
	// endedIn holds the scopes in which it no longer counts.
	endedIn []string
}

type request struct {
	by               calls.Caller
	tool, path, id   string
	at               time.Time
	auto, ended, ran bool
	voters           []string
}

const everywhere, unlimited = "*", 1 << 30

func scopesOf(s calls.Session) []string { return []string{s.ID(), s.Chat, everywhere} }

func (o *oracle) decides(name string) bool {
	return name == "lead" || (name == "oncall" && !o.config.oncallDemoted)
}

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
	case global.set == policy.Off && !r.at.Before(global.autoUntil):
		return "a global off"
	case r.by.Role == "guest" && r.tool != "fs_read":
		return "a guest's limits"
	}
	return ""
}

// autoHolds walks the scopes from the narrowest, and spends what makes the tool auto.
func (o *oracle) autoHolds(r *request) bool {
	now, low := o.now(), r.tool == "fs_read" || r.tool == "fs_list"
	triage := low && now.Before(o.triage[r.by.Session.ID()])
	lifted := triage || now.Before(o.boost)
	for i, scope := range scopesOf(r.by.Session) {
		switch l := o.level(scope, r.tool); {
		case now.Before(l.autoUntil) && l.autoLeft > 0:
			if !triage {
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

func (o *oracle) ranUnasked(r *request) {
	r.auto = true
	switch {
	case r.by.Role == "guest" || r.tool == "fs_write" || r.tool == "fs_ship" || o.incident[r.tool]:
		o.object("%+v is never auto", r)
	case r.tool == "fs_read" && !strings.HasPrefix(r.path, "docs/"):
		o.object("%+v is outside the rule's args", r)
	case !o.autoHolds(r):
		o.object("%+v is not auto here and now", r)
	}
	if r.tool != "fs_note" && o.now().Before(o.triage[r.by.Session.ID()]) {
		return
	}
	key, most := [2]string{r.by.Session.ID(), r.tool}, 5
	if r.tool == "fs_read" {
		most = 2
	}
	recent := slices.DeleteFunc(o.autoRuns[key], func(t time.Time) bool { return r.at.Sub(t) >= 10*time.Minute })
	if o.autoRuns[key] = append(recent, r.at); len(recent) >= most {
		o.object("%+v passes its limit", r)
	}
}

func (o *oracle) spentGrant(id string, r *request) {
	g := o.grants[id]
	here, to := g.by.Session.ID() == r.by.Session.ID(), g.To
	if g.by.ChatWide {
		if here = g.by.Session.Chat == r.by.Session.Chat; to == "" {
			to = g.by.Name
		}
	}
	switch g.left--; {
	case g.left < 0:
		o.object("%+v overspends %+v", r, g)
	case !here || g.Tool != r.tool || (g.Globs != nil && !strings.HasPrefix(r.path, "docs/")):
		o.object("%+v is outside %+v", r, g)
	case to != "anyone" && to != r.by.Name && (to != "" || r.by.Role == "guest"):
		o.object("%+v borrows %+v", r, g)
	case !o.now().Before(g.until) || slices.ContainsFunc(scopesOf(r.by.Session), func(s string) bool { return slices.Contains(g.endedIn, s) }):
		o.object("%+v outlives %+v", r, g)
	case r.tool == "fs_write" && g.Uses == 0:
		o.object("%+v is high-risk, and %+v is not counted", r, g)
	}
	r.voters = append(r.voters, g.by.Name)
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
			g.endedIn = append(g.endedIn, everywhere)
		}
	}
}

func (o *oracle) levelSet(by calls.Caller, scope, tool string, c permissions.LevelChange) {
	if !o.decides(by.Name) || (scope == everywhere && by.Name != "lead") {
		o.object("%s set a level for %s", by.Name, scope)
	}
	l := o.level(scope, tool)
	if c.Level == policy.Auto {
		if l.autoUntil, l.autoLeft = o.now().Add(10*time.Minute), c.Uses; c.Uses == 0 {
			l.autoLeft = unlimited
		}
		return
	}
	// A lasting level takes effect where it is typed.
	*o.level(by.Session.ID(), tool) = level{}
	*l = level{set: c.Level, setAt: o.now()}
	if c.Level != policy.Off {
		return
	}
	o.endGrants(scope, tool)
	for _, r := range o.requests {
		r.ended = r.ended || (r.tool == tool && slices.Contains(scopesOf(r.by.Session), scope))
	}
}

func (o *oracle) mayTap(by calls.Caller, r *request) bool {
	return o.decides(by.Name) && by.Session.Chat == r.by.Session.Chat && o.now().Sub(r.at) < 10*time.Minute
}

func (o *oracle) rejected(by calls.Caller, r *request) {
	if !o.mayTap(by, r) {
		o.object("%s rejected %+v", by.Name, r)
	}
	r.ended = true
	*o.level(r.by.Session.ID(), r.tool) = level{set: policy.Off, setAt: o.now()}
	o.endGrants(r.by.Session.ID(), r.tool)
}

func (o *oracle) ran(r *request) {
	need, voters := 1, slices.Compact(slices.Sorted(slices.Values(r.voters)))
	voters = slices.DeleteFunc(voters, func(name string) bool { return !o.decides(name) || (r.tool == "fs_ship" && name == r.by.Name) })
	if r.tool == "fs_ship" {
		need = 2
	}
	account := fmt.Sprint(r.by.Name, o.now().Format(time.DateOnly))
	if r.tool == "fs_note" {
		o.spent[account]++
	}
	switch {
	case r.ran || r.ended:
		o.object("%+v ran twice, or after it was ended", r)
	case o.hardLimit(r) != "":
		o.object("%+v ran past %s", r, o.hardLimit(r))
	case !r.auto && len(voters) < need:
		o.object("%+v ran unapproved", r)
	case o.spent[account] > 2:
		o.object("%+v overspends a budget", r)
	}
	r.ran = true
}
