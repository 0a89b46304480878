package commands

import (
	"cmp"
	"fmt"
	"strings"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) whoami() (Reply, error) {
	by, p := in.by, in.Gate.Policy()
	_, listed := p.Person(by.ID)
	name := by.Name
	if !listed {
		name = cmp.Or(by.Label, name)
	}
	text := in.printer.Text(msg.WhoYouAre.With(name, msg.Word(by.Role), by.ID), msg.WhereYouAre.With(by.Session.Chat))
	// Lines for the config would replace the lists that were made in the chat.
	roster := in.Gate.People
	byCommand := !roster.PeopleInConfig() && !roster.Unpaired()
	text = append(text, in.printer.Text(when(roster.Unpaired(), msg.NotPairedYet))...)
	var lines []string
	switch {
	case !in.sender.Unlisted || by.Session.Direct:
	case !roster.ChatsInConfig() && (byCommand || len(p.Chats) > 0):
		text = append(text, in.printer.Line(msg.OwnerCanAddChat))
	default:
		lines = append(lines, "chats:", fmt.Sprintf("  - %q", by.Session.Chat))
	}
	if !listed && by.ID != "" && byCommand {
		text = append(text, in.printer.Line(msg.OwnerCanAddYou.With(by.ID)))
	} else if !listed && by.ID != "" {
		role := policy.Member
		if len(p.AtLeast(policy.Owner)) == 0 {
			role = policy.Owner
		}
		lines = append(lines, "people:", fmt.Sprintf("  %s: {role: %s, ids: [%q]}", configName(by.Label), role, by.ID))
	}
	if len(lines) > 0 {
		text = append(text, in.printer.Line(msg.LinesToAdd), rich.Pre("yaml", strings.Join(lines, "\n")))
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
