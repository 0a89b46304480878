package policy

import "nodbot/approvals/msg"

// OverBudget says why calls that cost so much together cannot all run, if so.
func (p *Policy) OverBudget(spent Ledger, cost Cost) msg.Message {
	if budget := p.overspent(spent, cost); !budget.IsZero() {
		return msg.OverBudget.With(cost.String(), budget)
	}
	return none
}
