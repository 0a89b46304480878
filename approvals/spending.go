package approvals

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// account is what a person or a chat has spent in the current day and month.
type account struct {
	Day     string       `json:"day"`
	Daily   policy.Spend `json:"daily"`
	Monthly policy.Spend `json:"monthly"`
}

// window counts one person's requests in the current period of their rate.
type window struct {
	Until time.Time `json:"until"`
	Count int       `json:"count"`
}

const (
	accounts store.Table[account] = "spent/"
	windows  store.Table[window]  = "rate/"
)

// ErrTooFast is Admit's refusal for someone who has been told already.
var ErrTooFast = errors.New("too many requests")

// Admit counts a request against its sender's rate limit.
func (g *Gate) Admit(tx *store.Tx, by Caller) error {
	p := g.Policy()
	rate := p.Rate
	if name, isClient := strings.CutPrefix(by.Name, policy.ClientPrefix); isClient {
		rate = p.Clients[name].Rate
	}
	if rate.Count == 0 {
		return nil
	}
	w, found := windows.Get(tx, by.Name)
	if !tx.Now().Before(w.Until) {
		w = window{Until: tx.Now().Add(rate.Per)}
	}
	if !found {
		windowShelf.Put(tx, by.Name, w.Until)
	}
	if w.Count > rate.Count {
		return ErrTooFast
	}
	w.Count++
	windows.Put(tx, by.Name, w)
	if w.Count <= rate.Count {
		return nil
	}
	return g.Refuse(tx, by, Call{}, "That is more than %s in %s. Try again in %s.",
		policy.Count(rate.Count, "request"), policy.SpellDuration(rate.Per), policy.SpellDuration(w.Until.Sub(tx.Now()).Truncate(time.Second)+time.Second))
}

// MayThink refuses if a budget is used up, so that the model must not be asked.
func (g *Gate) MayThink(tx *store.Tx, session Session, requester policy.Actor) error {
	p := g.Policy()
	if budget := p.Exhausted(loadLedger(tx, p, requester, session)); budget != "" {
		return g.Refuse(tx, Caller{Actor: requester, Session: session}, Call{}, "I have to stop here: %s is used up. An owner can raise policy.budgets in the config.", budget)
	}
	return nil
}

// Thought records what one request to the model used.
func (g *Gate) Thought(tx *store.Tx, session Session, requester policy.Actor, used policy.Spend) {
	if used == (policy.Spend{}) {
		return
	}
	g.spend(tx, g.Policy(), requester, session, used)
	g.audit.Append(tx, audit.Entry{
		Event: audit.ModelUsed, Session: session.ID(), Chat: session.Chat, Requester: requester.Name, Role: requester.Role,
		Tokens: used.Tokens, Cost: used.Cost.Float(),
	})
}

// budgeted returns the keys of the two accounts; one with no budget is not kept, and has none.
func budgeted(p *policy.Policy, requester policy.Actor, session Session) (person, chat string) {
	if p.PersonBudget != (policy.Budget{}) {
		person = "person|" + requester.Name
	}
	if p.ChatBudget != (policy.Budget{}) {
		chat = "chat|" + session.Chat
	}
	return person, chat
}

func loadLedger(tx *store.Tx, p *policy.Policy, requester policy.Actor, session Session) policy.Ledger {
	personKey, chatKey := budgeted(p, requester, session)
	person, chat := loadAccount(tx, p, personKey), loadAccount(tx, p, chatKey)
	return policy.Ledger{
		Person: policy.Budget{Daily: person.Daily, Monthly: person.Monthly},
		Chat:   policy.Budget{Daily: chat.Daily, Monthly: chat.Monthly},
	}
}

func loadAccount(tx *store.Tx, p *policy.Policy, key string) account {
	if key == "" {
		return account{}
	}
	a, _ := accounts.Get(tx, key)
	today := tx.Now().In(cmp.Or(p.Location, time.UTC)).Format(time.DateOnly)
	if a.Day != today {
		a.Daily = policy.Spend{}
	}
	if !strings.HasPrefix(a.Day, today[:len("2006-01")]) {
		a.Monthly = policy.Spend{}
	}
	a.Day = today
	return a
}

// spend adds to the accounts, and tells the session if that used a budget up.
func (g *Gate) spend(tx *store.Tx, p *policy.Policy, requester policy.Actor, session Session, used policy.Spend) {
	if used == (policy.Spend{}) {
		return
	}
	before := p.Exhausted(loadLedger(tx, p, requester, session))
	person, chat := budgeted(p, requester, session)
	for _, key := range []string{person, chat} {
		if key == "" {
			continue
		}
		if _, found := accounts.Get(tx, key); !found {
			accountShelf.Put(tx, key, tx.Now())
		}
		a := loadAccount(tx, p, key)
		for _, total := range []*policy.Spend{&a.Daily, &a.Monthly} {
			total.Tokens += used.Tokens
			total.Cost += used.Cost
		}
		accounts.Put(tx, key, a)
	}
	if after := p.Exhausted(loadLedger(tx, p, requester, session)); after != "" && after != before {
		g.observer.Announce(tx, session, "💸 With this request of "+requester.String()+", "+after+" is reached.")
	}
}
