package people

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

const (
	// MaxTeam is the most people, invitations included, and the most chats that can be added in the chat.
	MaxTeam = 500
	// InviteTime is how long a role waits for the holder of a username.
	InviteTime  = 24 * time.Hour
	longestName = 32
)

// Account is someone on a platform, as far as a message tells.
type Account struct {
	// ID is empty if only the Handle is known.
	ID string
	// Handle is a Telegram username, in lower case. Label is a name that they chose.
	Handle, Label string
}

// mayManage goes by the role that the caller has in this very transaction.
func (r *Roster) mayManage(tx *store.Tx, by calls.Caller, a Ability, inConfig bool, fixed msg.Message) error {
	by.Actor = r.Policy().Current(by.Actor)
	if err := r.May(tx, by, a); err != nil {
		return err
	}
	if inConfig || strings.HasPrefix(by.Name, policy.SchedulePrefix) {
		return fixed
	}
	return nil
}

// Roles lists the roles that a person can be given.
func (r *Roster) Roles() []string {
	roles := []string{policy.Member.String(), policy.Approver.String(), policy.Owner.String()}
	for _, role := range slices.Sorted(maps.Keys(r.Policy().Roles)) {
		if !slices.Contains(roles, role) && role != policy.Guest.String() {
			roles = append(roles, role)
		}
	}
	return roles
}

// Add gives an account one of the Roles. With none, it keeps the one that it has or was restored with, or else is a member.
func (r *Roster) Add(tx *store.Tx, by calls.Caller, who Account, role string) (msg.Message, error) {
	if err := r.mayManage(tx, by, ManagePeople, r.PeopleInConfig(), msg.PeopleAreInConfig); err != nil {
		return msg.Message{}, err
	}
	team := LoadTeam(tx)
	known := team.find(who)
	who.ID, role = cmp.Or(who.ID, known.ID), cmp.Or(role, known.Role, known.Restored, policy.Member.String())
	team.dropInvite(cmp.Or(who.Handle, known.Handle))
	if known.Role == "" && len(r.Policy().People)+len(team.Invites) >= MaxTeam {
		return msg.Message{}, msg.TeamIsFull.With(MaxTeam)
	}
	if who.ID != "" {
		return r.setRole(tx, by, team, who, role)
	}
	team.Invites = append(team.Invites, Invite{who.Handle, role, by.Name, tx.Now().Add(InviteTime)})
	r.saveTeam(tx, team)
	news := msg.PersonInvited.With(who.Handle, msg.Word(role), InviteTime)
	r.Record(tx, by, audit.PersonSet, "", news)
	return news, nil
}

// Welcome gives an account the role that waits for its username, if whoever invited it still could.
func (r *Roster) Welcome(tx *store.Tx, who Account, where calls.Session) {
	if !slices.ContainsFunc(r.InForce.current.Load().team.Invites, func(i Invite) bool { return i.Handle == who.Handle }) {
		return
	}
	team := LoadTeam(tx)
	i := slices.IndexFunc(team.Invites, func(i Invite) bool { return i.Handle == who.Handle && tx.Now().Before(i.Until) })
	if i < 0 || r.PeopleInConfig() {
		return
	}
	invite := team.Invites[i]
	if by := (calls.Caller{Actor: r.Policy().Current(policy.Actor{Name: invite.By}), Session: where}); r.Has(by.Actor, ManagePeople) {
		team.dropInvite(who.Handle)
		_, _ = r.setRole(tx, by, team, who, invite.Role) // the last owner just stays one
	}
}

// Remove takes an account's role away, or its invitation.
func (r *Roster) Remove(tx *store.Tx, by calls.Caller, who Account) (msg.Message, error) {
	if err := r.mayManage(tx, by, ManagePeople, r.PeopleInConfig(), msg.PeopleAreInConfig); err != nil {
		return msg.Message{}, err
	}
	team := LoadTeam(tx)
	known := team.find(who)
	invited := team.dropInvite(cmp.Or(who.Handle, known.Handle))
	switch {
	case known.Role != "" || known.Restored != "":
		return r.setRole(tx, by, team, Account{ID: known.ID}, "")
	case !invited:
		return msg.Message{}, msg.NotOnTheTeam.With(cmp.Or(who.Label, who.Handle, who.ID))
	}
	r.saveTeam(tx, team)
	news := msg.InviteWithdrawn.With(cmp.Or(who.Handle, known.Handle))
	r.Record(tx, by, audit.PersonRemoved, "", news)
	return news, nil
}

// setRole removes someone if the role is empty.
func (r *Roster) setRole(tx *store.Tx, by calls.Caller, team Team, who Account, role string) (msg.Message, error) {
	p, hadRole := r.Policy(), team.find(who).Role != ""
	team.noteLosses(p, who.ID, role, tx.Now())
	member := team.enrol(p, who, role)
	if !slices.ContainsFunc(team.Members, func(m Member) bool { return p.Rank(policy.Actor{Role: m.Role}) == policy.Owner }) {
		return msg.Message{}, msg.LastOwner.With(member.Name)
	}
	r.saveTeam(tx, team)
	event, news := audit.PersonSet, msg.PersonNowIs.With(member.Name, member.ID, msg.Word(role))
	if role == "" {
		event, news = audit.PersonRemoved, msg.PersonRemoved.With(member.Name, member.ID)
	}
	if r.Record(tx, by, event, "", news); hadRole {
		r.RolesChanged(tx)
	}
	return news, nil
}

// SetChat lets a group in, or shuts it out.
func (r *Roster) SetChat(tx *store.Tx, by calls.Caller, chat string, allowed bool) (msg.Message, error) {
	if err := r.mayManage(tx, by, ManageChats, r.ChatsInConfig(), msg.ChatsAreInConfig); err != nil {
		return msg.Message{}, err
	}
	team, event, news := LoadTeam(tx), audit.ChatAdded, msg.ChatAdded.With(chat)
	switch listed := slices.Contains(team.Chats, chat); {
	case by.Session.Direct && chat == by.Session.Chat:
		return msg.Message{}, msg.DirectNeedsNoListing
	case allowed && listed:
		return news, nil
	case allowed && len(team.Chats) >= MaxTeam:
		return msg.Message{}, msg.TeamIsFull.With(MaxTeam)
	case allowed:
		team.Chats = append(team.Chats, chat)
	case !listed:
		return msg.Message{}, msg.ChatNotListed.With(chat)
	default:
		team.Chats = slices.DeleteFunc(team.Chats, func(id string) bool { return id == chat })
		event, news = audit.ChatRemoved, msg.ChatRemoved.With(chat)
	}
	r.saveTeam(tx, team)
	r.Record(tx, by, event, "", news)
	return news, nil
}

// find goes by a username only for someone who has a role, since that of one who left may be another's by now.
func (t *Team) find(who Account) Member {
	for _, m := range t.Members {
		if m.ID == who.ID || who.ID == "" && who.Handle != "" && m.Handle == who.Handle && (m.Role != "" || m.Restored != "") {
			return m
		}
	}
	return Member{}
}

// Knows reports whether a member or an invitation has the username.
func (t *Team) Knows(handle string) bool {
	return t.find(Account{Handle: handle}).ID != "" || slices.ContainsFunc(t.Invites, func(i Invite) bool { return i.Handle == handle })
}

// Named returns the member of that name, in any letter case.
func (t *Team) Named(name string) (Member, bool) {
	i := slices.IndexFunc(t.Members, func(m Member) bool { return strings.EqualFold(m.Name, strings.TrimSuffix(name, "_")) })
	if i < 0 {
		return Member{}, false
	}
	return t.Members[i], true
}

func (t *Team) dropInvite(handle string) (had bool) {
	before := len(t.Invites)
	t.Invites = slices.DeleteFunc(t.Invites, func(i Invite) bool { return i.Handle == handle })
	return len(t.Invites) < before
}

// noteLosses records the ranks that a member is about to lose.
func (t *Team) noteLosses(p *policy.Policy, id, role string, now time.Time) {
	i := slices.IndexFunc(t.Members, func(m Member) bool { return m.ID == id })
	if i < 0 {
		return
	}
	m, lost := &t.Members[i], map[string]time.Time{}
	maps.Copy(lost, m.Lost)
	for rank := p.Rank(policy.Actor{Role: m.Role}); rank > p.Rank(policy.Actor{Role: role}); rank-- {
		lost[rank.String()] = now
	}
	m.Lost = lost
}

// enrol sets an account's role, and names it if it is new.
func (t *Team) enrol(p *policy.Policy, who Account, role string) Member {
	i := slices.IndexFunc(t.Members, func(m Member) bool { return m.ID == who.ID })
	if i < 0 {
		i, t.Members = len(t.Members), append(t.Members, Member{Name: t.freeName(p, cmp.Or(who.Handle, who.Label)), ID: who.ID})
	}
	for j := range t.Members {
		if who.Handle != "" && t.Members[j].Handle == who.Handle {
			t.Members[j].Handle = "" // a username has one holder
		}
	}
	m := &t.Members[i]
	m.Role, m.Restored, m.Handle = role, "", cmp.Or(who.Handle, m.Handle)
	return *m
}

// freeName makes one word out of a name that its owner chose. It is never a role's, which lists of approvers also hold.
func (t *Team) freeName(p *policy.Policy, label string) string {
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	letters := []rune(cmp.Or(strings.Join(words, "_"), "person"))
	base := strings.TrimRight(string(letters[:min(len(letters), longestName)]), "_")
	for n, name := 2, base; ; n, name = n+1, base+strconv.Itoa(n) {
		_, taken := t.Named(name)
		_, isRole := p.Roles[name]
		if !taken && !isRole && !slices.Contains([]string{"guest", "member", "approver", "owner", "approvers", "anyone", "me"}, name) {
			return name
		}
	}
}
