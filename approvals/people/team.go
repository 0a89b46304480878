package people

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Team is the people and chats that owners added in the chat. Each list counts only while the config has none of its own.
type Team struct {
	Version int      `json:"version"`
	Members []Member `json:"members,omitempty"`
	Invites []Invite `json:"invites,omitempty"`
	Chats   []string `json:"chats,omitempty"`
}

// Member is one account. Whoever leaves stays listed with no Role, so that their name, and what was done under it, goes to nobody else.
type Member struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Handle string `json:"handle,omitempty"`
	Role   string `json:"role,omitempty"`
	// Restored is the role that a backup had for them. It gives nothing until an owner adds them again.
	Restored string `json:"restored,omitempty"`
	// Lost is that of a policy.Person.
	Lost map[string]time.Time `json:"lost,omitempty"`
}

// Invite is a role for a Telegram username. A bot cannot look one up, so it waits for its holder to show up.
type Invite struct {
	Handle string    `json:"handle"`
	Role   string    `json:"role"`
	By     string    `json:"by"`
	Until  time.Time `json:"until"`
}

// Both tables have one row. The version is apart so that looking for a change is cheap.
const (
	teams        store.Table[Team] = "team/list"
	teamVersions store.Table[int]  = "team/version"
)

// LoadTeam returns the stored team.
func LoadTeam(tx *store.Tx) Team {
	team, _ := teams.Get(tx, "")
	return team
}

// Into returns the config's policy, with the team in place of the lists that it lacks.
func (t Team) Into(config *policy.Policy) *policy.Policy {
	if t.Version == 0 {
		return config
	}
	p := *config
	if len(config.Chats) == 0 && len(t.Chats) > 0 {
		p.Chats, p.ApprovalChat = t.Chats, cmp.Or(config.ApprovalChat, t.Chats[0])
	}
	for _, m := range t.Members {
		if _, clash := config.Roles[m.Name]; clash {
			m.Name += "_" // a role that came later must not make them one of its holders
		}
		if m.Role != "" && len(config.People) == 0 {
			p.People = append(slices.Clip(p.People), policy.Person{Name: m.Name, Role: m.Role, IDs: []string{m.ID}, Lost: m.Lost})
		}
	}
	return &p
}

// MayApply reports whether a config leaves its people or its chats to the team.
func MayApply(config *policy.Policy) bool { return len(config.People) == 0 || len(config.Chats) == 0 }

// InForce is the policy that holds: the config's, with the team.
type InForce struct {
	mu      sync.Mutex // held by whoever replaces current
	current atomic.Pointer[joined]
}

type joined struct {
	config, policy *policy.Policy
	team           Team
}

// Load returns the policy, which is at least as new as the team that any running transaction has seen.
func (f *InForce) Load() *policy.Policy { return f.current.Load().policy }

// Store replaces the config's part.
func (f *InForce) Store(config *policy.Policy) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var team Team
	if old := f.current.Load(); old != nil {
		team = old.team
	}
	f.current.Store(&joined{config, team.Into(config), team})
}

// Follow has to begin every transaction. Then none can commit on a role that another replica has taken away.
func (f *InForce) Follow(tx *store.Tx) {
	if known := f.current.Load(); MayApply(known.config) {
		if version, _ := teamVersions.Get(tx, ""); version > known.team.Version {
			f.adopt(LoadTeam(tx))
		}
	}
}

func (f *InForce) adopt(team Team) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.current.Load(); team.Version > old.team.Version {
		f.current.Store(&joined{old.config, team.Into(old.config), team})
	}
}

// PeopleInConfig reports whether the config names the people, who then cannot be changed in the chat.
func (r *Roster) PeopleInConfig() bool { return len(r.InForce.current.Load().config.People) > 0 }

// ChatsInConfig is PeopleInConfig for the chats.
func (r *Roster) ChatsInConfig() bool { return len(r.InForce.current.Load().config.Chats) > 0 }

func (r *Roster) saveTeam(tx *store.Tx, team Team) {
	team.Version++
	team.Invites = slices.DeleteFunc(team.Invites, func(i Invite) bool { return !tx.Now().Before(i.Until) })
	teams.Put(tx, "", team)
	teamVersions.Put(tx, "", team.Version)
	tx.AfterCommit(func() { r.InForce.adopt(team) })
}

// IsTeam reports whether a raw key is the team's.
func IsTeam(key string) bool { return teams.Holds(key) }

// SanitizeBackup takes the force out of a backup's team, since anyone in it may have left since.
func SanitizeBackup(record store.Record) ([]byte, error) {
	return teams.Rewrite(record, func(team *Team) {
		team.Invites, team.Chats = nil, nil
		for i, m := range team.Members {
			team.Members[i].Role, team.Members[i].Restored = "", cmp.Or(m.Role, m.Restored)
		}
	})
}
