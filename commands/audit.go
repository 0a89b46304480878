package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

const (
	defaultSince = "24h"
	defaultLast  = 5
	mostLast     = 50
	mostRanked   = 5
)

func (in *invocation) zone() *time.Location { return cmp.Or(in.Gate.Policy().Location, time.UTC) }

// findChat takes an id, with or without its platform, or a channel's mention.
func (in *invocation) findChat(typed string) (string, error) {
	chats := in.Gate.Policy().Chats
	typed = strings.TrimPrefix(typed, "#")
	if i := slices.IndexFunc(chats, func(id string) bool { return strings.HasSuffix(id, ":"+typed) }); i >= 0 {
		return chats[i], nil
	}
	return pick("chat", typed, chats, "Use an id from chats in the config; /mcp whoami there shows it.")
}

// logFilter selects the entries of the chat that the command is about.
func (in *invocation) logFilter(since string) (f audit.Filter, where string, err error) {
	f.Chat, where = in.by.Session.Chat, "this chat"
	if keyword(in.of) == "all" {
		f.Chat, where = "", "all chats"
	} else if in.of != "" {
		if f.Chat, err = in.findChat(in.of); err != nil {
			return f, "", err
		}
	}
	if f.Chat != "" && (in.to != "" || f.Chat != in.by.Session.Chat) {
		where = f.Chat
	}
	if f.Since, err = audit.ParseSince(since, time.Now().In(in.zone()), in.zone()); err != nil {
		return f, "", problem("--since: %v.", err)
	}
	if in.tool != "" {
		if _, err := policy.ParsePattern(in.tool); err != nil {
			return f, "", problem("--tool: %v.", err)
		}
		if tool, err := in.findTool(in.tool); err == nil {
			in.tool = tool.Name
		}
		f.Tool, where = in.tool, where+", "+in.tool
	}
	if in.person != "" {
		// Guests and clients are in the log too, under names with a colon.
		if f.Person, err = in.findPerson(in.person); err != nil && strings.Contains(in.person, ":") {
			f.Person, err = strings.TrimPrefix(in.person, "@"), nil
		}
		where += ", by " + f.Person
	}
	return f, where, err
}

// crossesChats reports whether the command reads or posts beyond the chat where it was typed.
func (in *invocation) crossesChats() bool {
	return slices.ContainsFunc([]string{in.of, in.to}, func(typed string) bool {
		id, _ := in.findChat(typed)
		return typed != "" && id != in.by.Session.Chat
	})
}

func (in *invocation) readAudit(ctx context.Context) error {
	if in.crossesChats() && !in.Gate.Has(in.by.Actor, approvals.SeeOtherChats) {
		return nil
	}
	if in.last > mostLast {
		return problem("--last takes at most %d. For more, run nodbot audit where the bot runs.", mostLast)
	}
	f, where, err := in.logFilter(cmp.Or(in.since, defaultSince))
	if err == nil && in.to != "" {
		in.prepared.To, err = in.findChat(in.to)
	}
	if err != nil {
		return err
	}
	summary, summaryErr := in.Audit.Summarize(ctx, f)
	recentFilter := f
	if in.since == "" && in.last > 0 {
		recentFilter.Since = time.Time{}
	}
	recent, recentErr := in.Audit.Recent(ctx, recentFilter, cmp.Or(in.last, defaultLast))
	_, sealErr := in.Audit.Seal(ctx) // so that the head covers what the summary tells of
	head, headErr := in.Audit.Head(ctx)
	if err := cmp.Or(summaryErr, recentErr, sealErr, headErr); err != nil {
		return problem("I could not read the log: %v. Try again in a moment.", err)
	}

	now := time.Now()
	text := chat.Text{chat.Line(chat.Bold("Audit of "+where), chat.Plain(", since "+in.Gate.Clock(f.Since, now)))}
	text = slices.Concat(text, in.describeSummary(summary, now), section("Latest calls", in.describeRecent(recent, now)))
	if head.Seq > 0 {
		in.footer = chat.Text{{Gap: true, Spans: []chat.Span{chat.Plain("Chain head: "), chat.Code(head.String())}}}
	}
	in.prepared.Text = text
	return nil
}

func (in *invocation) permitLog() error {
	if in.crossesChats() {
		if err := in.Gate.May(in.tx, in.by, approvals.SeeOtherChats); err != nil {
			return err
		}
	}
	return in.failure
}

func (in *invocation) audit() (Reply, error) {
	if err := in.permitLog(); err != nil {
		return Reply{}, err
	}
	of := in.by.Session.Chat
	if in.of != "" {
		of, _ = in.findChat(in.of)
	}
	grants := in.describeGrants(in.Gate.LiveGrants(in.tx, of, mostNames))
	reply := in.prepared
	reply.Text = slices.Concat(reply.Text, section("Live grants", grants), in.footer)
	return reply, nil
}

func (in *invocation) readSuggestions(ctx context.Context) error {
	if in.crossesChats() && !in.Gate.Has(in.by.Actor, approvals.SeeOtherChats) {
		return nil
	}
	f, where, err := in.logFilter("7d")
	if err != nil {
		return err
	}
	var tools []audit.ToolState
	for _, s := range in.Gate.Configured() {
		// A rule cannot help a tool that needs a card even when it is auto.
		if s.NeverAuto != "" {
			s.Risk = policy.High
		}
		tools = append(tools, audit.ToolState{Name: s.Tool.Name, Risk: s.Risk, Level: s.Level})
	}
	suggestions, err := in.Audit.Suggest(ctx, f, tools)
	if err != nil {
		return problem("I could not read the log: %v. Try again in a moment.", err)
	}
	if len(suggestions) == 0 {
		in.prepared.Text = chat.Sayf("The last week in %s supports no change to the policy.", where)
		return nil
	}

	text := chat.Text{chat.Line(chat.Bold("Suggestions from the last week in " + where))}
	var unused, unusedRules []string
	for _, s := range suggestions {
		if s.Level == policy.Off {
			unused, unusedRules = append(unused, s.Tool), append(unusedRules, s.Config)
			continue
		}
		advice := fmt.Sprintf("%s. It would have saved %s.", strings.TrimSuffix(s.Reason, "."), policy.Count(s.CardsSaved, "card"))
		if len(s.Free) > 0 {
			advice += " It does not limit " + joinNames(s.Free) + "."
		}
		text = append(text, chat.Title("Auto for "+s.Tool), chat.Line(chat.Plain(advice+" Paste it into policy.tools, above "+cmp.Or(s.Above, "the tool's present rule")+":")), chat.Pre("yaml", s.Config))
	}
	if len(unused) > 0 {
		text = append(text, chat.Title("Off for "+policy.Count(len(unused), "tool")+" that nobody used"),
			chat.Line(chat.Plain("That saves no cards, but the model would no longer see them. Paste at the top of policy.tools:")),
			chat.Pre("yaml", strings.Join(unusedRules[:min(len(unusedRules), mostListed)], "\n")))
	}
	in.prepared.Text = text
	return nil
}

func (in *invocation) suggest() (Reply, error) { return in.prepared, in.permitLog() }
