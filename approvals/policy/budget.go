package policy

import (
	"nodbot/approvals/msg"
)

// OverBudget says why calls that cost so much together cannot all run, if so.
func (p *Policy) OverBudget(spent Ledger, cost Cost) msg.Message {
	if budget := p.overspent(spent, cost); !budget.IsZero() {
		return msg.OverBudget.With(cost.String(), budget)
	}
	return none
}

// overspent says which budget has no room for a tool call of that cost, if any.
func (p *Policy) overspent(spent Ledger, cost Cost) msg.Message {
	return p.firstBudget(spent, func(limit, used Spend) msg.Message {
		if cost > 0 && limit.Cost > 0 && used.Cost+cost > limit.Cost {
			return msg.Text(limit.Cost.String())
		}
		return none
	})
}

// Exhausted says which budget is used up, if any, so that the model may not be asked.
func (p *Policy) Exhausted(spent Ledger) msg.Message {
	return p.firstBudget(spent, func(limit, used Spend) msg.Message {
		switch {
		case limit.Tokens > 0 && used.Tokens >= limit.Tokens:
			return msg.Tokens.With(int(limit.Tokens))
		case limit.Cost > 0 && used.Cost >= limit.Cost:
			return msg.Text(limit.Cost.String())
		}
		return none
	})
}

func (p *Policy) firstBudget(spent Ledger, reached func(limit, used Spend) msg.Message) msg.Message {
	for _, b := range []struct {
		name        msg.Entry1[msg.Message]
		limit, used Spend
	}{
		{msg.PersonMonthly, p.PersonBudget.Monthly, spent.Person.Monthly},
		{msg.ChatMonthly, p.ChatBudget.Monthly, spent.Chat.Monthly},
		{msg.PersonDaily, p.PersonBudget.Daily, spent.Person.Daily},
		{msg.ChatDaily, p.ChatBudget.Daily, spent.Chat.Daily},
	} {
		if amount := reached(b.limit, b.used); !amount.IsZero() {
			return b.name.With(amount)
		}
	}
	return none
}
