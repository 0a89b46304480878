package people

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

const (
	// CodeTime is how long a pairing code works.
	CodeTime = 10 * time.Minute
	// codeLength gives 59 bits. Nobody guesses those in time, so wrong codes need to stop only their own sender.
	codeLength = 12
	mostWrong  = 5 // for one account, within CodeTime
	// mostKept bounds the codes, of which each start of a replica makes one, and the wrong tries that are remembered.
	mostKept = 500
)

// pairing is all that is known while the bot has no owner.
type pairing struct {
	Codes []lapsing `json:"codes,omitempty"` // by hash
	Wrong []lapsing `json:"wrong,omitempty"` // by account, one for each try
}

type lapsing struct {
	Key   string    `json:"key"`
	Until time.Time `json:"until"`
}

// pairings has one row.
const pairings store.Table[pairing] = "team/pairing"

func loadPairing(tx *store.Tx) pairing {
	p, _ := pairings.Get(tx, "")
	live := func(list []lapsing) []lapsing {
		list = slices.DeleteFunc(list, func(l lapsing) bool { return !tx.Now().Before(l.Until) })
		return list[max(0, len(list)-mostKept):]
	}
	return pairing{live(p.Codes), live(p.Wrong)}
}

// Unpaired reports whether the bot has no owner, and a config that leaves it to pairing to name one.
func (r *Roster) Unpaired() bool {
	return !r.PeopleInConfig() && len(r.Policy().AtLeast(policy.Owner)) == 0
}

// IssueCode returns a code that makes its sender the owner, or "" if there is one. Only its hash is stored.
func (r *Roster) IssueCode(tx *store.Tx) string {
	if !r.Unpaired() {
		return ""
	}
	code, p := (calls.NewID() + calls.NewID())[:codeLength], loadPairing(tx)
	p.Codes = append(p.Codes, lapsing{hashToken(code), tx.Now().Add(CodeTime)})
	pairings.Put(tx, "", p)
	return strings.ToUpper(code)
}

// Pair makes the sender of a live code the owner, lets their chat in, and ends every code.
func (r *Roster) Pair(tx *store.Tx, by calls.Caller, sender Account, typed string) (Member, error) {
	if !r.Unpaired() {
		return Member{}, msg.AlreadyPaired
	}
	p := loadPairing(tx)
	wrong := slices.DeleteFunc(slices.Clone(p.Wrong), func(l lapsing) bool { return l.Key != sender.ID })
	if len(wrong) >= mostWrong {
		return Member{}, msg.TooManyWrongCodes.With(max(wrong[0].Until.Sub(tx.Now()).Round(time.Minute), time.Minute))
	}
	code := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(typed))
	hash := hashToken(code[:min(len(code), codeLength)]) // more may follow, such as a mention or the rest of the log's line
	if !slices.ContainsFunc(p.Codes, func(l lapsing) bool { return l.Key == hash }) {
		p.Wrong = append(p.Wrong, lapsing{sender.ID, tx.Now().Add(CodeTime)})
		pairings.Put(tx, "", p)
		return Member{}, r.Refuse(tx, by, calls.Call{}, msg.WrongCode)
	}

	pairings.Delete(tx, "")
	team := LoadTeam(tx)
	owner := team.enrol(r.Policy(), sender, policy.Owner.String())
	if !by.Session.Direct && !r.ChatsInConfig() && !slices.Contains(team.Chats, by.Session.Chat) {
		team.Chats = append(team.Chats, by.Session.Chat)
	}
	r.saveTeam(tx, team)
	by.Actor = policy.Actor{Name: owner.Name, Role: owner.Role, ID: owner.ID}
	r.Record(tx, by, audit.Paired, "", msg.PersonNowIs.With(owner.Name, owner.ID, msg.Word(owner.Role)))
	return owner, nil
}
