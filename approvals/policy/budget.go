package policy

import "fmt"

// overspent says which budget has no room for a tool call of that cost, or "".
func (p *Policy) overspent(spent Ledger, cost Cost) string {
	return p.firstBudget(spent, func(limit, used Spend) string {
		if cost > 0 && limit.Cost > 0 && used.Cost+cost > limit.Cost {
			return limit.Cost.String()
		}
		return ""
	})
}

// Exhausted says which budget is used up, so that the model may not be asked, or "".
func (p *Policy) Exhausted(spent Ledger) string {
	return p.firstBudget(spent, func(limit, used Spend) string {
		switch {
		case limit.Tokens > 0 && used.Tokens >= limit.Tokens:
			return fmt.Sprintf("%d tokens", limit.Tokens)
		case limit.Cost > 0 && used.Cost >= limit.Cost:
			return limit.Cost.String()
		}
		return ""
	})
}

func (p *Policy) firstBudget(spent Ledger, reached func(limit, used Spend) string) string {
	for _, b := range []struct {
		name        string
		limit, used Spend
	}{
		{"the monthly budget per person", p.PersonBudget.Monthly, spent.Person.Monthly},
		{"this chat's monthly budget", p.ChatBudget.Monthly, spent.Chat.Monthly},
		{"the daily budget per person", p.PersonBudget.Daily, spent.Person.Daily},
		{"this chat's daily budget", p.ChatBudget.Daily, spent.Chat.Daily},
	} {
		if amount := reached(b.limit, b.used); amount != "" {
			return fmt.Sprintf("%s (%s)", b.name, amount)
		}
	}
	return ""
}
