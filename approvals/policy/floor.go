package policy

import (
	"time"

	"nodbot/approvals/msg"
)

// Floor is a manual or an off that an owner set. Nothing that others set or grant makes the tool freer.
// It is kept beside the scope's levels, so that a stricter one, set over it and taken back, does not remove it.
type Floor struct {
	Level Level     `json:"level"`
	By    Actor     `json:"by"`
	At    time.Time `json:"at"`
	Where Origin    `json:"where"`
}

// IsZero reports whether there is none.
func (f Floor) IsZero() bool { return f.Level == "" }

// Bars reports whether the level is freer than the floor.
func (f Floor) Bars(level Level) bool { return stricter(f.Level, level) }

// Refusal tells someone who is no owner why they cannot lift it.
func (f Floor) Refusal() msg.Message {
	return msg.OwnerSetIt.With(f.By.String(), msg.Word(f.Level), f.Where.Where())
}

// IsOwner goes by the role that a remembered actor has now.
func (p *Policy) IsOwner(a Actor) bool { return p.Rank(p.Current(a)) >= Owner }

// FloorOf is the tool's floor in the state's session: the narrowest, unless a stricter one was set later for a wider scope.
func (p *Policy) FloorOf(s State, tool string) (floor Floor) {
	for _, scope := range s.Scopes() {
		if next, found := scope.Floors[tool]; found && p.IsOwner(next.By) && (!floor.Bars(next.Level) || next.At.After(floor.At)) {
			floor = next
		}
	}
	return floor
}

// holdToFloor takes a level back to the tool's floor, unless it is an owner who lifted it.
func (p *Policy) holdToFloor(d *Decision, s State, tool string, setBy *Actor) {
	floor := p.FloorOf(s, tool)
	if d.Floor = floor; floor.IsZero() {
		return
	}
	if floor.Bars(d.Level) && !p.IsOwner(*setBy) || floor.Level == d.Level && setBy.Name == "" {
		d.Level, d.From, *setBy = floor.Level, floor.Where, floor.By
		d.Reason = msg.SetByPerson.With(floor.By.Name, msg.Word(floor.Level), floor.Where.Where())
	}
}

// MayLift reports whether what that actor allows counts under the decision's floor, if it has one.
func (p *Policy) MayLift(d Decision, a Actor) bool { return d.Floor.IsZero() || p.IsOwner(a) }
