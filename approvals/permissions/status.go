package permissions

import (
	"maps"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/people"
	"nodbot/approvals/pins"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// Status is what people have set, as it holds in one session.
type Status struct {
	Paused                   bool
	BoostUntil, LowRiskUntil time.Time
	Incidents                map[string]time.Time
	Grants                   []PlacedGrant
	Always                   []Allowed
	Levels                   []PlacedSetting
}

// PlacedSetting is a setting with its tool and scope.
type PlacedSetting struct {
	policy.Setting
	Tool  string
	Where policy.Origin
}

// Status says what holds in the session now.
func (m *Manager) Status(tx *store.Tx, session calls.Session) Status {
	p, scopes, now := m.People.Policy(), Load(tx, session), tx.Now()
	status := Status{Paused: scopes.Global.Paused, Incidents: liveIncidents(scopes.Global.Incidents, now)}
	if now.Before(scopes.Global.BoostUntil) {
		status.BoostUntil = scopes.Global.BoostUntil
	}
	status.Always = m.AlwaysOf(tx, session)
	state := scopes.State("", now)
	for _, grant := range p.LiveGrants(state, now) {
		status.Grants = append(status.Grants, PlacedGrant{grant, state.ScopeOf(grant), session})
	}
	for where, scope := range state.Scopes() {
		if until := p.LowRiskUntil(scope); until.After(now) && until.After(status.LowRiskUntil) {
			status.LowRiskUntil = until
		}
		void := func(s policy.Setting) bool { return s.Ended(now) || p.Orphaned(s, where, policy.Off) }
		var levels []PlacedSetting
		for _, tool := range slices.Sorted(maps.Keys(scope.Levels)) {
			if setting, found := state.InForce(where, tool, void); found {
				levels = append(levels, PlacedSetting{setting, tool, where})
			}
		}
		status.Levels = append(levels, status.Levels...)
	}
	return status
}

// ToolStatus is how one tool stands for one requester in a session.
type ToolStatus struct {
	Tool tools.Tool
	policy.ToolPolicy
	// Changed means that its definition is not the pinned one.
	Changed bool
}

// ToolStatuses says how each known tool stands for the requester.
func (m *Manager) ToolStatuses(tx *store.Tx, by calls.Caller) []ToolStatus {
	p, catalog, scopes := m.People.Policy(), m.Tools.Known(), Load(tx, by.Session)
	pinned := map[string]pins.Hashes{}
	statuses := make([]ToolStatus, len(catalog.Tools))
	for i, tool := range catalog.Tools {
		if _, loaded := pinned[tool.Server]; !loaded {
			pinned[tool.Server] = pins.Of(tx, p, catalog, tool.Server)
		}
		status := p.ForTool(calls.Supposed(p, by, tool).Subject(p), scopes.State(tool.Name, tx.Now()), tx.Now())
		statuses[i] = ToolStatus{tool, status, pinned[tool.Server].Changed(tool)}
	}
	return statuses
}

// Configured says how each known tool stands for a member by the config alone.
func (m *Manager) Configured(now time.Time) (statuses []ToolStatus) {
	p := m.People.Policy()
	for _, tool := range m.Tools.Known().Tools {
		subject := calls.Supposed(p, calls.Caller{}, tool).Subject(p)
		subject.Requester.Role = policy.Member.String()
		statuses = append(statuses, ToolStatus{Tool: tool, ToolPolicy: p.ForTool(subject, policy.State{}, now)})
	}
	return statuses
}

// granting lists the sessions that have had a grant lately, by chat and session.
const granting store.Table[calls.Session] = "granting/"

// noteGrant makes a session's grants findable from outside it, and drops the chat's stale notes.
func noteGrant(tx *store.Tx, s calls.Session) {
	oldest := store.Prefix(s.Chat + "|")
	oldest.Limit = 4
	for _, row := range granting.Scan(tx, oldest) {
		dropStaleNote(tx, row)
	}
	granting.Put(tx, s.Chat+"|"+s.ID(), s)
}

func dropStaleNote(tx *store.Tx, note store.Row[calls.Session]) {
	if len(LoadSession(tx, note.Value).Grants)+len(loadChat(tx, note.Value.Chat).Grants) == 0 {
		granting.Delete(tx, note.ID)
	}
}

// LiveGrants returns up to limit of the wanted grants that hold in a chat or its sessions, or in people.AllChats.
func (m *Manager) LiveGrants(tx *store.Tx, chat string, limit int, wanted func(PlacedGrant) bool) (grants []PlacedGrant) {
	if chat != people.AllChats {
		chat += "|"
	}
	for _, row := range granting.Scan(tx, store.Prefix(chat)) {
		for _, grant := range m.Status(tx, row.Value).Grants {
			if wanted(grant) && !slices.ContainsFunc(grants, func(other PlacedGrant) bool { return other.ID == grant.ID }) {
				grants = append(grants, grant)
			}
		}
		if len(grants) >= limit {
			grants = grants[:limit]
			break
		}
	}
	slices.SortFunc(grants, func(a, b PlacedGrant) int { return strings.Compare(a.Tool+a.ID, b.Tool+b.ID) })
	return grants
}
