package permissions

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// barsLifting says why someone who is no owner cannot make the change, if it would undo an owner's.
func (m *Manager) barsLifting(by calls.Caller, state policy.State, tool string, c LevelChange) (why msg.Message) {
	p := m.People.Policy()
	floor := p.FloorOf(state, tool)
	// A reset for the chat also clears the session that it is typed in.
	resets := c.Level == "" && (floor.Where == c.Where || floor.Where == policy.FromSession)
	if !floor.IsZero() && !p.IsOwner(by.Actor) && (resets || c.Level != "" && floor.Bars(c.Level)) {
		return floor.Refusal()
	}
	return why
}

// putFloors follows an owner's change of levels. An auto ends, so the floor beneath it stays.
func (m *Manager) putFloors(tx *store.Tx, by calls.Caller, c LevelChange, tools []string) {
	if c.Level == policy.Auto || !m.People.Policy().IsOwner(by.Actor) {
		return
	}
	remove := func(scope *policy.Scope) {
		for _, tool := range tools {
			delete(scope.Floors, tool)
		}
	}
	if c.Where != policy.FromSession && !by.Console {
		changeScope(tx, by.Session, policy.FromSession, remove)
	}
	changeScope(tx, by.Session, c.Where, func(scope *policy.Scope) {
		if c.Level == "" {
			remove(scope)
			return
		}
		if scope.Floors == nil {
			scope.Floors = map[string]policy.Floor{}
		}
		for _, tool := range tools {
			scope.Floors[tool] = policy.Floor{Level: c.Level, By: policy.Actor{Name: by.Name, Role: by.Role}, At: tx.Now(), Where: c.Where}
		}
	})
}
