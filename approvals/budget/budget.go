// Package budget counts requests against their rate, and spending against its budgets.
package budget

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// Meter keeps the counts, in the caller's transaction.
type Meter struct {
	People   *people.Roster
	Announce func(*store.Tx, calls.Session, msg.Message)
}

// Account is what a person or a chat has spent in one day and its month.
type Account struct {
	Day     string       `json:"day"`
	Daily   policy.Spend `json:"daily"`
	Monthly policy.Spend `json:"monthly"`
}

// Accounts are by whose they are. The store keeps them for the gate, and a replay its own.
type Accounts struct {
	Get func(key string) Account
	Put func(key string, a Account)
}

const (
	accounts      store.Table[Account] = "spent/"
	accountExpiry work.ExpiryIndex     = "accounts"
	accountTime                        = 32 * 24 * time.Hour
)

// Stored is the store's accounts.
func Stored(tx *store.Tx) Accounts {
	return Accounts{
		Get: func(key string) Account {
			a, _ := accounts.Get(tx, key)
			return a
		},
		Put: func(key string, a Account) {
			if _, found := accounts.Get(tx, key); !found {
				accountExpiry.Put(tx, key, tx.Now())
			}
			accounts.Put(tx, key, a)
		},
	}
}

// at is an account as of a time: a new day or month starts at nothing.
func (all Accounts) at(p *policy.Policy, key string, now time.Time) Account {
	if key == "" {
		return Account{}
	}
	a, today := all.Get(key), now.In(cmp.Or(p.Location, time.UTC)).Format(time.DateOnly)
	if a.Day != today {
		a.Daily = policy.Spend{}
	}
	if !strings.HasPrefix(a.Day, today[:len("2006-01")]) {
		a.Monthly = policy.Spend{}
	}
	a.Day = today
	return a
}

// keys names the person's account and the chat's. One with no budget is not kept, and has none.
func keys(p *policy.Policy, by calls.Caller) (both [2]string) {
	if p.PersonBudget != (policy.Budget{}) {
		both[0] = "person|" + by.Name
	}
	if p.ChatBudget != (policy.Budget{}) {
		both[1] = "chat|" + by.Session.Chat
	}
	return both
}

// Ledger is what the caller and their chat have spent so far.
func (all Accounts) Ledger(p *policy.Policy, by calls.Caller, now time.Time) policy.Ledger {
	both := keys(p, by)
	person, chat := all.at(p, both[0], now), all.at(p, both[1], now)
	return policy.Ledger{
		Person: policy.Budget{Daily: person.Daily, Monthly: person.Monthly},
		Chat:   policy.Budget{Daily: chat.Daily, Monthly: chat.Monthly},
	}
}

// Add counts what the caller used.
func (all Accounts) Add(p *policy.Policy, by calls.Caller, used policy.Spend, now time.Time) {
	for _, key := range keys(p, by) {
		if key == "" || used == (policy.Spend{}) {
			continue
		}
		a := all.at(p, key, now)
		for _, total := range []*policy.Spend{&a.Daily, &a.Monthly} {
			total.Tokens += used.Tokens
			total.Cost += used.Cost
		}
		all.Put(key, a)
	}
}

func (m *Meter) exhausted(tx *store.Tx, by calls.Caller) msg.Message {
	p := m.People.Policy()
	return p.Exhausted(Stored(tx).Ledger(p, by, tx.Now()))
}

// CheckBudget refuses if a budget is used up, so that the model must not be asked.
func (m *Meter) CheckBudget(tx *store.Tx, by calls.Caller) error {
	if budget := m.exhausted(tx, by); !budget.IsZero() {
		return m.People.Refuse(tx, by, calls.Call{}, msg.BudgetUsedUp.With(budget))
	}
	return nil
}

// RecordUsage counts and logs what one request to the model used.
func (m *Meter) RecordUsage(tx *store.Tx, by calls.Caller, used policy.Spend) {
	if used == (policy.Spend{}) {
		return
	}
	m.Spend(tx, by, used)
	m.People.Audit.Append(tx, audit.Entry{
		Event: audit.ModelUsed, Session: by.Session.ID(), Chat: by.Session.Chat, Requester: by.Name, Role: by.Role,
		Tokens: used.Tokens, Cost: used.Cost.Float(),
	})
}

// Spend adds to the accounts, and tells the session if that used a budget up.
func (m *Meter) Spend(tx *store.Tx, by calls.Caller, used policy.Spend) {
	if used == (policy.Spend{}) {
		return
	}
	before := m.exhausted(tx, by)
	Stored(tx).Add(m.People.Policy(), by, used, tx.Now())
	if after := m.exhausted(tx, by); after.Key != before.Key {
		m.Announce(tx, by.Session, msg.BudgetReached.With(by.String(), after))
	}
}

// Forget removes the counts that have run out.
func (m *Meter) Forget(ctx context.Context, s *store.Store) error {
	return errors.Join(windowExpiry.Sweep(ctx, s, 0, forgetWindow), accountExpiry.Sweep(ctx, s, accountTime, func(tx *store.Tx, key string) {
		if Stored(tx).at(m.People.Policy(), key, tx.Now()).Monthly != (policy.Spend{}) {
			accountExpiry.Put(tx, key, tx.Now())
		} else {
			accounts.Delete(tx, key)
		}
	}))
}
