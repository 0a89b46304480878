package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

const maxRules = 5000

func (n *node) pattern() match.Pattern {
	return parse(n.rejoined().shownInChanges(), match.Pattern{}, match.ParsePattern)
}

func (l *loader) ruleKeys(r *policy.Rule) table {
	var zone *time.Location
	return table{
		{"match", value{shape: textsShape}, "Tools, as server_tool or globs."}, // readRules makes a rule of each
		{"level", asWord(&r.Level, "off", "manual", "auto", "blocked"), "What happens to a call."},
		{"when", asConditions(&r.When), "Chooses the rule, by argument. Other arguments are ignored."},
		{"only", asEffects(&r.Only), "Chooses the rule for a call with no effect but these."},
		{"does", asEffects(&r.Does), "Chooses the rule for a call with any of these effects."},
		{"hosts", as(textsShape, &r.Hosts, (*node).hosts), "Where a fetch may go. By default loopback; * is anywhere."},
		{"chats", asList(&r.Chats, (*node).ruleChat), "Chooses the rule for requests from these chats."},
		{"timezone", asParsed(textShape, &zone, l.Policy.Location, parseZone), "An IANA name, for hours."},
		{"hours", as(textsShape, &r.Hours, func(n *node) match.Hours {
			return parse(n.joined("; "), match.Hours{}, func(text string) (match.Hours, error) { return match.ParseHours(text, zone) })
		}), "Such as mon-fri 09:00-18:00."},
		{"args", asConditions(&r.Args), "What an auto call must keep to. An argument that is not listed means a card."},
		{"limit", asLimit(&r.Limit, policy.DefaultLimit), "Auto calls per session and tool."},
		{"risk", asWord(&r.Risk, "low", "medium", "high"), "In place of the risk that the tool's name suggests."},
		{"cost", asParsed(amountShape, &r.Cost, 0, parseCost), "Of one call, for budgets."},
		{"untrusted_output", asParsed(flagShape, &r.UntrustedOutput, nil, func(text string) (*bool, error) {
			untrusted, err := parseFlag(text)
			return &untrusted, err
		}), "Whether a result may hold a stranger's words."},
		{"timeout", asDuration(&r.Timeout, 0), "How long its cards wait."},
		{"request_timeout", asDuration(&r.RequestTimeout, 0), "How long a call may run."},
		{"approvals", asCount(&r.Approvals, 1, 1, 100), "How many people must approve."},
		{"self_approval", as(flagShape, &r.NoSelfApproval, func(n *node) bool { return !parse(n.shownInChanges(), true, parseFlag) }), "Whether the requester's own vote counts."},
		{"approvers", as(textsShape, &r.Approvers, (*node).approvers),
			"People, roles and user groups."},
		{"break_glass", asFlag(&r.BreakGlass, false), "An owner may pass the quorum alone, with a reason."},
		{"route", asList(&r.Route, (*node).route), "Chats that get the card, or approvers."},
		{"notify", asList(&r.Notify, (*node).audience), "Whom the card mentions."},
		{"remind", asDuration(&r.RemindBefore, 0), "How long before expiry to remind."},
		{"escalate", asList(&r.Escalate, (*node).audience), "Whom else the reminder mentions."},
	}
}

func (l *loader) readRules(n *node) {
	var rules []policy.Rule
	for _, item := range n.list() {
		rule := policy.Rule{Source: l.source(item.line)}
		f := l.ruleKeys(&rule).read(item)
		if item.kind != mapping {
			continue
		}
		matches := f["match"].list()
		if len(matches) == 0 || f["level"] == nil {
			item.fail(`a rule needs a match and a level, such as {match: "fs_*", level: manual}`)
		}
		for _, e := range item.entries {
			if e.value.absent() && f[e.key] != nil {
				l.failAt(e.line, "%s: this has no value; give one or remove the key", e.key)
			}
		}
		if !f["chats"].absent() && len(rule.Chats) == 0 {
			f["chats"].fail("this names no chat; list some, or remove the key")
		}
		checkEffects(&rule, f)
		l.checkDeciders(rule, f)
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

// joined makes one value of a list of values.
func (n *node) joined(separator string) *node {
	if n == nil || n.kind != list || slices.ContainsFunc(n.items, func(item *node) bool { return item.kind != scalar }) {
		return n
	}
	raw := strings.Join(each(n, func(item *node) string { return item.raw }), separator)
	return &node{loader: n.loader, kind: scalar, line: n.line, name: n.name, raw: raw}
}

// approvers is not nil for an empty list, which means nobody.
func (n *node) approvers() []string {
	if n.absent() {
		return nil
	}
	return append([]string{}, each(n, (*node).audience)...)
}

func (n *node) route() string {
	if n.says(policy.RouteApprovers) {
		return policy.RouteApprovers
	}
	return n.listedChat()
}

func (l *loader) checkDeciders(rule policy.Rule, f fields) {
	if timeout := cmp.Or(rule.Timeout, l.Policy.Timeout); rule.RemindBefore >= timeout {
		f["remind"].fail("this is how long before expiry to remind, and the card lasts only %s; give less, or a longer timeout", msg.Duration(timeout).String())
	}
	if len(rule.Escalate) > 0 && f["remind"] == nil {
		f["escalate"].fail("these are mentioned by the reminder, and the rule has none; add one, such as remind: 2m")
	}
	if rule.BreakGlass && len(l.Policy.AtLeast(policy.Owner)) == 0 {
		f["break_glass"].warn("only an owner can use it, and there is none; give someone role: owner")
	}

	quorum := policy.Quorum{Need: rule.Approvals}
	if rule.Approvers != nil {
		quorum.Lists = [][]string{rule.Approvers}
	}
	people, groups := l.Policy.Voters(quorum, nil)
	switch {
	case len(people) >= rule.Approvals || len(groups) > 0 || slices.Contains(rule.Approvers, ""):
	case rule.Approvals > 1 || len(rule.Approvers) > 0:
		cmp.Or(f["approvals"], f["approvers"]).fail("the rule needs %s, and the listed people can give %d; add approvers or lower approvals",
			msg.Approvals.With(rule.Approvals), len(people))
	case rule.Approvers != nil:
		f["approvers"].warn("an empty list means nobody, so these calls are never approved; name someone, or remove the key")
	}
}

// serverOf finds the one server whose tools a pattern names, and the rest of the pattern.
func (l *loader) serverOf(pattern match.Pattern) (server policy.Server, tool string, known bool) {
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
	case rule.Risk == policy.High || oneTool && rule.Risk == "" && rule.Only == 0 && policy.RiskOf(tool, tools.Hints{}) == policy.High:
		return "it is high-risk; write level: manual, or risk: medium if that is what it is"
	case rule.Approvals > 1:
		return "it needs several approvals; write level: manual"
	case server.Debug:
		return "its server has mode: debug; write level: manual, or mode: trusted"
	case oneTool && slices.ContainsFunc(server.MustConfirm, func(p match.Pattern) bool { return p.Matches(tool) || p.Matches(rule.Match.String()) }):
		return "its server lists it under must_confirm; write level: manual"
	}
	return ""
}
