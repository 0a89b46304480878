package config

import (
	"cmp"
	"errors"
	"math"

	"nodbot/approvals/policy"
)

func (l *loader) policyKeys() table {
	p := l.Policy
	return table{
		{"timeout", asDuration(&p.Timeout, policy.DefaultTimeout), "How long a card waits. Unanswered, it is a no."},
		{"on_reject", asEither(&p.RejectForTurn, "session", "turn"), "How long a Reject holds."},
		{"max_unattended", asCount(&p.MaxUnattended, policy.DefaultMaxUnattended, 1, 1_000_000), "Auto calls in a row before a card."},
		{"approval_chat", asText(&p.ApprovalChat, func(n *node) string { return cmp.Or(n.listedChat(), p.ApprovalChat) }),
			"Gets the cards that cannot be decided in a direct message. By default the first of chats."},
		{"args_dir", asText(&p.ArgsDir, (*node).path), "Where --args-file may read."},
		{"programs", as(textShape, &p.Programs, l.programs), "A folder of your own tables of what programs do."},
		{"rate", asLimit(&p.Rate, policy.DefaultRate), "Requests per person."},
		{"budgets", asSection(table{
			{"person", asBudget(&p.PersonBudget), "For each person."},
			{"chat", asBudget(&p.ChatBudget), "For each chat."},
		}), "How much may be spent."},
		{"roles", value{mapOf(roleKeys(&policy.Role{}, nil).shape()), l.readRoles}, "By name: new roles, and lists for the built-in ones."},
		{"tools", value{listOf(l.ruleKeys(&policy.Rule{}).shape("match", "level")), func(n *node) { l.rules = n }},
			"The first rule that holds wins. With none, a tool is off."},
	}
}

func asBudget(b *policy.Budget) value {
	return asSection(table{{"daily", asSpend(&b.Daily), "In a day."}, {"monthly", asSpend(&b.Monthly), "In a month."}})
}

func asSpend(s *policy.Spend) value {
	return asSection(table{
		{"tokens", asCount(&s.Tokens, 0, 1, math.MaxInt64), "The model's tokens."},
		{"cost", asParsed(amountShape, &s.Cost, 0, func(text string) (policy.Cost, error) {
			cost, err := parseCost(text)
			if err == nil && cost == 0 {
				err = errors.New("a budget must be more than 0; for no limit, leave it out")
			}
			return cost, err
		}), "By the model's price and each rule's cost."},
	})
}
