package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) help() (Reply, error) {
	if in.target != "" {
		return in.helpOn()
	}
	rank := in.Gate.Policy().Rank(in.by.Actor)
	text := rich.Sayf("Ask me for something: mention me, reply to me, or write to me directly. A tool that needs a person's yes gets a card.")
	for _, group := range []struct {
		heading  string
		from, to policy.Rank
	}{{"Commands", policy.Guest, policy.Member}, {"For approvers", policy.Approver, policy.Approver}, {"For owners", policy.Owner, policy.Owner}} {
		var items rich.Text
		for _, v := range verbs() {
			if v.rank >= group.from && v.rank <= min(group.to, rank) {
				items = append(items, rich.Bullet(rich.Code(v.synopsis()), rich.Plain(" – "+v.summary)))
			}
		}
		text = append(text, section(group.heading, items)...)
	}
	return Reply{Text: in.withHint(text), Quiet: true}, nil
}

func (in *invocation) helpOn() (Reply, error) {
	v := findVerb(keyword(in.target))
	if v == nil {
		return Reply{}, problem("There is no command %.30q. %s", in.target, didYouMean(in.target, verbNames(), "/mcp help lists them."))
	}
	text := rich.Text{rich.Line(rich.Code(v.fullUsage())), rich.Line(rich.Plain(strings.ToUpper(v.summary[:1]) + v.summary[1:] + "."))}
	if slices.Contains(v.flags, "client") {
		text = append(text, rich.Line(rich.Plain("With "), rich.Code("--client NAME"), rich.Plain(" it is about that gateway client.")))
	}
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) whoami() (Reply, error) {
	by, p := in.by, in.Gate.Policy()
	_, listed := p.Person(by.ID)
	name := by.Name
	if !listed {
		name = cmp.Or(by.Label, name)
	}
	text := rich.Text{
		rich.Line(rich.Plainf("You are %s, with the role %s. Your id is ", name, by.Role), rich.Code(by.ID), rich.Plain(".")),
		rich.Line(rich.Plain("This chat's id is "), rich.Code(by.Session.Chat), rich.Plain(".")),
	}
	var lines []string
	if in.sender.Unlisted && !by.Session.Direct {
		lines = append(lines, "chats:", fmt.Sprintf("  - %q", by.Session.Chat))
	}
	if !listed && by.ID != "" {
		role := policy.Member
		if len(p.AtLeast(policy.Owner)) == 0 {
			role = policy.Owner
		}
		lines = append(lines, "people:", fmt.Sprintf("  %s: {role: %s, ids: [%q]}", configName(by.Label), role, by.ID))
	}
	if len(lines) > 0 {
		text = append(text, rich.Line(rich.Plain("Whoever runs me can add this to nodbot.yaml, and reload or restart me:")), rich.Pre("yaml", strings.Join(lines, "\n")))
	}
	return Reply{Text: in.withHint(text), Quiet: true}, nil
}

// configName makes a key for people out of a name that its owner chose.
func configName(label string) string {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(label)), " ")
	name := strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, first)
	reserved := " guest member approver owner anyone approvers me true false null yes no on off "
	if name == "" || strings.Contains(reserved, " "+name+" ") {
		return "newcomer"
	}
	return name
}

func (in *invocation) withHint(text rich.Text) rich.Text {
	if in.sender.Hint == "" {
		return text
	}
	return append(text, rich.Block{Gap: true, Spans: []rich.Span{rich.Plain("⚠️ " + in.sender.Hint)}})
}
