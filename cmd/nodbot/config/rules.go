package config

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
)

const maxRules = 5000

// readPolicy returns policy.tools, which can be read only once people and servers are known.
func (l *loader) readPolicy(n *node) *node {
	f := n.fields("timeout", "on_reject", "max_unattended", "approval_chat", "args_dir", "rate", "budgets", "roles", "tools")
	p := l.Policy
	p.Timeout = f["timeout"].duration(policy.DefaultTimeout)
	p.RejectForTurn = f["on_reject"].choice("session", "turn") == "turn"
	p.MaxUnattended = f["max_unattended"].count(policy.DefaultMaxUnattended, 1, 1_000_000)
	if p.ApprovalChat = f["approval_chat"].listedChat(); p.ApprovalChat == "" && len(p.Chats) > 0 {
		p.ApprovalChat = p.Chats[0]
	}
	p.ArgsDir = f["args_dir"].path()
	p.Rate = parse(f["rate"], policy.DefaultRate, policy.ParseLimit)
	budgets := f["budgets"].fields("person", "chat")
	p.PersonBudget, p.ChatBudget = budgets["person"].budget(), budgets["chat"].budget()
	l.readRoles(f["roles"])
	return f["tools"]
}

func (n *node) budget() policy.Budget {
	f := n.fields("daily", "monthly")
	return policy.Budget{Daily: f["daily"].spend(), Monthly: f["monthly"].spend()}
}

func (n *node) spend() policy.Spend {
	f := n.fields("tokens", "cost")
	return policy.Spend{
		Tokens: int64(f["tokens"].count(0, 1, math.MaxInt)),
		Cost: parse(f["cost"], 0, func(text string) (policy.Cost, error) {
			cost, err := parseCost(text)
			if err == nil && cost == 0 {
				err = errors.New("a budget must be more than 0; for no limit, leave it out")
			}
			return cost, err
		}),
	}
}

func (n *node) pattern() policy.Pattern {
	return parse(n.rejoined(), policy.Pattern{}, policy.ParsePattern)
}

func (l *loader) readRules(n *node) {
	var rules []policy.Rule
	for _, item := range n.list() {
		f := item.fields("match", "level", "when", "hours", "timezone", "args", "limit", "risk", "cost", "untrusted_output",
			"timeout", "request_timeout", "approvals", "self_approval", "approvers", "break_glass", "route", "notify", "remind", "escalate")
		if item.kind != mapping {
			continue
		}
		matches := f["match"].list()
		if len(matches) == 0 || f["level"] == nil {
			item.fail(`a rule needs a match and a level, such as {match: "fs_*", level: manual}`)
		}
		rule := l.readRule(item, f)
		l.readDeciders(&rule, f)
		for _, match := range matches {
			if len(rules) == maxRules {
				item.fail("there are more than %d rules; join some with globs", maxRules)
				break
			}
			rule.Match = match.pattern()
			if why := l.neverAuto(rule); why != "" {
				f["level"].warn("%s is never auto, and gets a card each time, because %s", rule.Match, why)
			}
			rules = append(rules, rule)
		}
	}
	l.Policy.Rules = policy.NewRules(rules)
}

func (l *loader) readRule(n *node, f fields) policy.Rule {
	for _, e := range n.entries {
		if e.value.absent() && f[e.key] != nil {
			l.failAt(e.line, "%s: this has no value; give one or remove the key", e.key)
		}
	}
	zone := parse(f["timezone"], l.Policy.Location, parseZone)
	rule := policy.Rule{
		Source:         l.source(n.line),
		Level:          policy.Level(f["level"].choice("off", "manual", "auto", "blocked")),
		When:           f["when"].conditions(),
		Hours:          parse(f["hours"].joined("; "), policy.Hours{}, func(text string) (policy.Hours, error) { return policy.ParseHours(text, zone) }),
		Args:           f["args"].conditions(),
		Limit:          parse(f["limit"], policy.DefaultLimit, policy.ParseLimit),
		Risk:           policy.Risk(f["risk"].choice("low", "medium", "high")),
		Cost:           parse(f["cost"], 0, parseCost),
		Timeout:        f["timeout"].duration(0),
		RequestTimeout: f["request_timeout"].duration(0),
	}
	if !f["untrusted_output"].absent() {
		rule.UntrustedOutput = new(f["untrusted_output"].flag(true))
	}
	return rule
}

// joined makes one value of a list of values.
func (n *node) joined(separator string) *node {
	if n == nil || n.kind != list || slices.ContainsFunc(n.items, func(item *node) bool { return item.kind != scalar }) {
		return n
	}
	raw := strings.Join(each(n, func(item *node) string { return item.raw }), separator)
	return &node{loader: n.loader, kind: scalar, line: n.line, name: n.name, raw: raw}
}

func (l *loader) readDeciders(rule *policy.Rule, f fields) {
	rule.Approvals = f["approvals"].count(1, 1, 100)
	rule.NoSelfApproval = !f["self_approval"].flag(true)
	rule.BreakGlass = f["break_glass"].flag(false)
	rule.Notify, rule.Escalate = each(f["notify"], (*node).audience), each(f["escalate"], (*node).audience)
	rule.RemindBefore = f["remind"].duration(0)
	rule.Route = each(f["route"], func(item *node) string {
		if item.says(policy.RouteApprovers) {
			return policy.RouteApprovers
		}
		return item.listedChat()
	})
	if timeout := cmp.Or(rule.Timeout, l.Policy.Timeout); rule.RemindBefore >= timeout {
		f["remind"].fail("this is how long before expiry to remind, and the card lasts only %s; give less, or a longer timeout", policy.SpellDuration(timeout))
	}
	if len(rule.Escalate) > 0 && f["remind"] == nil {
		f["escalate"].fail("these are mentioned by the reminder, and the rule has none; add one, such as remind: 2m")
	}
	if rule.BreakGlass && len(l.Policy.AtLeast(policy.Owner)) == 0 {
		f["break_glass"].warn("only an owner can use it, and there is none; give someone role: owner")
	}

	quorum := policy.Quorum{Need: rule.Approvals}
	if !f["approvers"].absent() {
		rule.Approvers = append([]string{}, each(f["approvers"], (*node).audience)...)
		quorum.Lists = [][]string{rule.Approvers}
	}
	people, groups := l.Policy.Voters(quorum, nil)
	switch {
	case len(people) >= rule.Approvals || len(groups) > 0 || slices.Contains(rule.Approvers, ""):
	case rule.Approvals > 1 || len(rule.Approvers) > 0:
		cmp.Or(f["approvals"], f["approvers"]).fail("the rule needs %s, and the listed people can give %d; add approvers or lower approvals",
			policy.Count(rule.Approvals, "approval"), len(people))
	case rule.Approvers != nil:
		f["approvers"].warn("an empty list means nobody, so these calls are never approved; name someone, or remove the key")
	}
}

// serverOf finds the one server whose tools a pattern names, and the rest of the pattern.
func (l *loader) serverOf(pattern policy.Pattern) (server policy.Server, tool string, known bool) {
	text, longest := pattern.String(), 0
	for name, candidate := range l.Policy.Servers {
		if rest, ok := strings.CutPrefix(text, name); ok && len(name) > longest && strings.IndexAny(rest, "_:") == 0 {
			server, tool, longest = candidate, rest[1:], len(name)
		}
	}
	return server, tool, longest > 0
}

// neverAuto is a cause and a fix if the rule says auto in vain.
func (l *loader) neverAuto(rule policy.Rule) string {
	if rule.Level != policy.Auto {
		return ""
	}
	server, tool, known := l.serverOf(rule.Match)
	oneTool := known && !strings.ContainsAny(tool, "*?[{")
	switch {
	case rule.Risk == policy.High || oneTool && rule.Risk == "" && policy.RiskOf(tool, policy.Hints{}) == policy.High:
		return "it is high-risk; write level: manual, or risk: medium if that is what it is"
	case rule.Approvals > 1:
		return "it needs several approvals; write level: manual"
	case server.Debug:
		return "its server has mode: debug; write level: manual, or mode: trusted"
	case oneTool && slices.ContainsFunc(server.MustConfirm, func(p policy.Pattern) bool { return p.Matches(tool) || p.Matches(rule.Match.String()) }):
		return "its server lists it under must_confirm; write level: manual"
	}
	return ""
}

func (n *node) conditions() policy.Conditions {
	if n.absent() {
		return nil
	}
	conditions := policy.Conditions{}
	for _, e := range n.pairs() {
		if e.key == "" || strings.ContainsAny(e.key, "*") {
			n.failAt(e.line, "%s: %.60q is not an argument's name; write it out, such as path or edits.newText", n.name, e.key)
		}
		conditions[e.key] = e.value.matcher()
	}
	return conditions
}

var matcherKeys = []string{"any", "equals", "one_of", "glob", "regex", "under", "host", "max", "not"}

func (n *node) matcher() policy.Matcher {
	switch {
	case n.says("any"):
		return policy.Any()
	case n.kind == scalar:
		if strings.Contains(n.raw, "*") {
			n.warn(`a bare value must be equal, * included; for a pattern write {glob: "…"}`)
		}
		return policy.Equals(n.json())
	case n.kind == list:
		return n.test("one_of")
	case len(n.entries) == 0:
		n.fail("this has no matcher; write a value, any, or one such as {under: docs}")
	}
	f := n.fields(matcherKeys...)
	var tests []policy.Matcher
	for _, key := range matcherKeys {
		if f[key] != nil {
			tests = append(tests, f[key].test(key))
		}
	}
	if len(tests) == 0 {
		return policy.Matcher{}
	}
	return policy.AllOf(tests[0], tests[1:]...)
}

// test reads the value of one of matcherKeys.
func (n *node) test(key string) policy.Matcher {
	if key == "equals" {
		return policy.Equals(n.json())
	}
	if n.absent() || n.kind == list && len(n.list()) == 0 {
		n.fail("this has no value; give one")
		return policy.Matcher{}
	}
	read := policy.Glob
	switch key {
	case "any":
		if !n.flag(true) {
			n.fail("this can only be true; to bar an argument, leave it out of args")
		}
		return policy.Any()
	case "one_of":
		return policy.OneOf(each(n, (*node).json)...)
	case "not":
		return policy.Not(n.matcher())
	case "max":
		return parse(n, policy.Matcher{}, func(text string) (policy.Matcher, error) {
			number, _ := args.ParseValue([]byte(plainNumber(text))) // Max refuses what is no number
			return policy.Max(number)
		})
	case "regex":
		read = policy.Regex
	case "under":
		read = policy.Under
	case "host":
		read = func(host string) (policy.Matcher, error) { return policy.Host(host) }
	}
	choices := each(n, func(item *node) policy.Matcher { return parse(item, policy.Matcher{}, read) })
	return policy.AnyOf(choices[0], choices[1:]...)
}
