// Package people says who may do and see what.
//
// Invariants:
//   - A role is read from the policy in force each time: no call, vote or sign-in carries one.
//   - A config that names its people, or its chats, is the only list of them.
//   - A change to the team binds every later commit, on every replica, and leaves it an owner.
//   - Each refusal of something that a person may not do is logged.
package people

import (
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/store"
)

// Roster answers for the people in the policy.
type Roster struct {
	Policy   func() *policy.Policy
	Audit    *audit.Log
	Redactor *redact.Redactor
	// InForce is where Policy comes from.
	InForce *InForce
	// RolesChanged is called in a commit that changes or ends someone's role.
	RolesChanged func(*store.Tx)
}

// Ability is something that takes a rank.
type Ability struct {
	Rank   policy.Rank
	action msg.Message
}

// Which rank may do what. Who decides a call is its quorum's to say.
var (
	Talk = Ability{policy.Guest, msg.ToTalk}

	UseCommands = Ability{policy.Member, msg.ToUseCommands}
	StartAfresh = Ability{policy.Member, msg.ToStartAfresh}

	Grant           = Ability{policy.Approver, msg.ToGrant}
	Revoke          = Ability{policy.Approver, msg.ToRevoke}
	SetLevels       = Ability{policy.Approver, msg.ToSetLevels}
	LetAskAgain     = Ability{policy.Approver, msg.ToLetAskAgain}
	ReportIncidents = Ability{policy.Approver, msg.ToReportIncidents}
	Pause           = Ability{policy.Approver, msg.ToPause}
	Reconnect       = Ability{policy.Approver, msg.ToReconnect}
	SetLanguage     = Ability{policy.Approver, msg.ToSetLanguage}
	StopOthers      = Ability{policy.Approver, msg.ToStopOthers}

	SetLevelsEverywhere = Ability{policy.Owner, msg.ToSetLevelsEverywhere}
	SetLevelsElsewhere  = Ability{policy.Owner, msg.ToSetLevelsElsewhere}
	ClearIncidents      = Ability{policy.Owner, msg.ToClearIncidents}
	Resume              = Ability{policy.Owner, msg.ToResume}
	Reload              = Ability{policy.Owner, msg.ToReload}
	AcceptChanges       = Ability{policy.Owner, msg.ToAcceptChanges}
	BreakGlass          = Ability{policy.Owner, msg.ToBreakGlass}
	SeeOtherChats       = Ability{policy.Owner, msg.ToSeeOtherChats}
	ManagePeople        = Ability{policy.Owner, msg.ToManagePeople}
	ManageChats         = Ability{policy.Owner, msg.ToManageChats}
	ReachClients        = Ability{policy.Owner, msg.ToReachClients}
)

// Has reports whether the actor has the ability.
func (r *Roster) Has(actor policy.Actor, a Ability) bool { return r.Policy().Rank(actor) >= a.Rank }

// May refuses, and logs, unless the caller has the ability.
func (r *Roster) May(tx *store.Tx, by calls.Caller, a Ability) error {
	if r.Has(by.Actor, a) {
		return nil
	}
	advice := msg.NobodyHasRole
	if names := r.Policy().AtLeast(a.Rank); len(names) > 0 {
		advice = msg.AskOneOf.With(msg.Or(names))
	}
	who := map[policy.Rank]msg.Message{policy.Member: msg.AListedPerson, policy.Approver: msg.AnApprover, policy.Owner: msg.AnOwner}
	return r.Refuse(tx, by, calls.Call{}, msg.RankTooLow.With(who[a.Rank], a.action, msg.Word(by.Role), advice))
}

// MayStop reports whether the caller may end what the requester began.
func (r *Roster) MayStop(by calls.Caller, requester policy.Actor) bool {
	return by.Name == requester.Name || r.Has(by.Actor, StopOthers)
}

// MayDecide reports whether the caller has a say in the call.
func (r *Roster) MayDecide(by calls.Caller, call calls.Call) bool {
	return r.Policy().MayDecide(call.Terms.Quorum, by.Actor)
}

// maxCommandAge is how long a typed permission is taken to be still meant.
const maxCommandAge = 10 * time.Minute

// CheckCommandAge refuses, and logs, a permission that was typed too long ago.
func (r *Roster) CheckCommandAge(tx *store.Tx, by calls.Caller, age time.Duration) error {
	if age <= maxCommandAge {
		return nil
	}
	return r.Refuse(tx, by, calls.Call{}, msg.CommandTooLate.With(age.Round(time.Minute)))
}

// Refuse logs that the caller was refused something, about a call if it has an id, and returns the refusal.
func (r *Roster) Refuse(tx *store.Tx, by calls.Caller, call calls.Call, why msg.Message) error {
	why = why.Map(r.Redactor.Text)
	entry := by.Entry(audit.Refused)
	entry.Call, entry.Tool, entry.Reason, entry.Detail = call.ID, call.Tool, why.Key, why.String()
	r.Audit.Append(tx, entry)
	return why
}

// Record logs what the caller did.
func (r *Roster) Record(tx *store.Tx, by calls.Caller, event audit.Event, tool string, detail msg.Message) {
	entry := by.Entry(event)
	entry.Tool, entry.Detail = tool, r.Policy().Printer(tx.Now()).String(detail)
	r.Audit.Append(tx, entry)
}
