package policy

import (
	"fmt"
	"slices"
	"time"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/judge"
	"nodbot/approvals/msg"
)

// AlwaysTime is how long an Always holds, so that what nobody remembers allowing ends by itself.
const AlwaysTime = 30 * 24 * time.Hour

// Always is a shape that someone has allowed.
type Always struct {
	ID    string `json:"id"`
	Shape string `json:"shape"`
	// It holds on one server, as that was then, and in one project.
	Server   string `json:"server"`
	Identity string `json:"identity,omitempty"`
	Project  string `json:"project,omitempty"`

	By    Actor     `json:"by"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Holds reports whether it is still in force: it ends in time, and with its giver's role.
func (p *Policy) Holds(a Always, now time.Time) bool {
	return now.Before(a.Until) && p.KeptRank(a.By.Name, Approver, a.Since)
}

// AlwaysFor is the entry that would allow a shape where the call runs.
func AlwaysFor(c Call, shape string) Always {
	return Always{Shape: shape, Server: c.ServerName, Identity: c.Server.Identity, Project: c.Server.Project}
}

// Same reports whether two entries allow the same.
func (a Always) Same(b Always) bool {
	return a.Shape == b.Shape && a.Server == b.Server && a.Identity == b.Identity && a.Project == b.Project
}

// applyAlways makes a call auto if every part of it that needs a card has a shape that is allowed.
// If some are not, but could be, it notes them. Hard limits, alarms and the other fuses still apply.
func (f *facts) applyAlways() {
	onlyForItsRule := f.Level == Manual || f.Level == Auto && f.Risk == High
	if !onlyForItsRule || f.From != FromRule || f.Quorum.Restricted() || f.call.Server.Debug || f.policy.Rank(f.call.Requester) == Guest ||
		!f.call.Effects.HasShape() || f.asksForAPathInACommand() {
		return
	}
	var used Always
	var missing []string
	for _, part := range f.policy.NeedCard(f.call.Subject, f.now) {
		wanted := AlwaysFor(f.call, part.Shape)
		i := slices.IndexFunc(f.state.Always, func(a Always) bool { return a.Same(wanted) && f.policy.Holds(a, f.now) })
		switch {
		case part.Shape == "":
			return
		case i >= 0:
			used = f.state.Always[i]
		case !slices.Contains(missing, part.Shape):
			missing = append(missing, part.Shape)
		}
	}
	if len(missing) == 0 && used.ID != "" {
		f.Level, f.From, f.Limit, f.Reason = Auto, FromAlways, Limit{}, msg.AllowedAlways.With(used.By.Name, used.Shape, used.ID)
	} else if len(missing) <= maxShapes {
		f.offered = missing
	}
}

// asksForAPathInACommand holds where no shape would say what the card is for.
func (f *facts) asksForAPathInACommand() bool {
	tool, _ := f.call.reader()
	return tool.Kind == judge.Shell && slices.ContainsFunc(f.rules, (*Rule).guardsPath)
}

// maxShapes is the most that one tap allows, since the card has to name each.
const maxShapes = 5

// NeedCard returns the parts of a call that no rule would let run by themselves, the gravest first.
// Plain reads count only where they are all that it does.
func (p *Policy) NeedCard(s Subject, now time.Time) []effects.Part {
	beside := effects.Read
	if s.Effects.Effects == effects.Read {
		beside = 0
	}
	free := map[string]bool{} // by effects and hosts, so that a long command asks the rules a few times only
	return slices.DeleteFunc(s.Effects.Beyond(beside), func(part effects.Part) bool {
		key := fmt.Sprint(part.Effects, part.Hosts)
		if _, known := free[key]; !known {
			s.Effects = effects.NewReport(part)
			free[key] = p.termsOf(s, p.rulesFor(s, now)).Rule.freely()
		}
		return free[key]
	})
}
