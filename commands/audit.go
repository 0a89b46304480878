package commands

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/audit/report"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/rich"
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
		// The reply is for a whole chat to read, so nobody's direct messages go into it.
		f.Chat, where = people.AllChats, "all group chats"
		f.Only = func(e audit.Entry) bool { return in.Gate.People.IsGroup(e.Chat) }
	} else if in.of != "" {
		if f.Chat, err = in.findChat(in.of); err != nil {
			return f, "", err
		}
	}
	if f.Chat != "" && (in.to != "" || f.Chat != in.by.Session.Chat) {
		where = f.Chat
	}
	now := time.Now().In(in.zone())
	if f.Since, err = audit.ParseSince(since, now, in.zone()); err != nil {
		return f, "", problem("--since: %v.", err)
	} else if f.Since.After(now) {
		return f, "", problem("--since: that is in the future. Try /mcp audit --since 7d.")
	}
	if in.tool != "" {
		if _, err := match.ParsePattern(in.tool); err != nil {
			return f, "", problem("--tool: %v. Try --tool fs_write, or --tool fs_*.", err)
		}
		if tool, err := in.findTool(in.tool); err == nil {
			in.tool = tool.Name
		} else if !strings.ContainsAny(in.tool, "*?[{") {
			// The log may know a tool that is gone, or is a client's own.
			in.unknownTool = err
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

// crossesChats reports whether the command reads or posts a log beyond the chat where it was typed.
func (in *invocation) crossesChats() bool {
	return slices.Contains(in.verb.flags, "of") && slices.ContainsFunc([]string{in.of, in.to}, func(typed string) bool {
		id, _ := in.findChat(typed)
		return typed != "" && id != in.by.Session.Chat
	})
}

func (in *invocation) readAudit(ctx context.Context) error {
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
	summary, summaryErr := report.Summarize(ctx, in.Audit, f)
	recentFilter := f
	if in.since == "" && in.last > 0 {
		recentFilter.Since = time.Time{}
	}
	recent, recentErr := report.Recent(ctx, in.Audit, recentFilter, cmp.Or(in.last, defaultLast))
	_, sealErr := in.Audit.Seal(ctx) // so that the head covers what the summary tells of
	head, headErr := in.Audit.Head(ctx)
	if err := cmp.Or(summaryErr, recentErr, sealErr, headErr); err != nil {
		return problem("I could not read the log: %v. Try again in a moment.", err)
	}

	if summary.Entries == 0 && len(recent) == 0 && in.unknownTool != nil {
		return problem("--tool: %v", in.unknownTool)
	}

	now := time.Now()
	text := rich.Text{rich.Line(rich.Bold("Audit of " + where)), rich.Line(rich.Italic("Since " + in.Gate.Policy().Printer(now).Clock(f.Since)))}
	overview, latest := in.describeSummary(summary, now), in.describeRecent(recent, now)
	if in.last > 0 && len(recent) > 0 {
		// They asked for the calls, so those come first.
		text = slices.Concat(text[:1], latest, rich.Text{rich.Title(text[1].Spans[0].Text)}, overview)
	} else {
		text = slices.Concat(text, overview, latest)
	}
	in.filter = f
	if head.Seq > 0 {
		in.footer = rich.Text{{Gap: true, Spans: []rich.Span{rich.Plain("Chain head: "), rich.Code(head.String())}}}
	}
	in.prepared.Text = text
	return nil
}

func (in *invocation) audit() (Reply, error) {
	live := in.Gate.Permissions.LiveGrants(in.tx, in.filter.Chat, mostListed, func(g permissions.PlacedGrant) bool {
		return in.filter.Selects(audit.Entry{Chat: g.Session.Chat, Tool: g.Tool, By: g.By.Name, Requester: g.To})
	})
	var grants rich.Text
	for _, g := range live[:min(len(live), mostRanked)] {
		// A grant's own words are for where it holds, and this may be read elsewhere.
		reach := in.say(in.Gate.Permissions.DescribeGrant(g.Grant, msg.Text(in.whereGranted(g))))
		grants = append(grants, rich.Bullet(rich.Code(g.Tool), rich.Plainf(": %s (grant %s by %s)", reach, g.ID, g.By)))
	}
	grants = append(grants, andMore(len(live)-mostRanked)...)
	reply := in.prepared
	reply.Text = slices.Concat(reply.Text, section("Live grants", grants), in.footer)
	return reply, nil
}

func (in *invocation) whereGranted(g permissions.PlacedGrant) string {
	place := g.Session.Chat
	if place == in.by.Session.Chat && in.to == "" {
		if g.Where == policy.FromChat || g.Session.ID() == in.by.Session.ID() {
			return g.Where.Where().String()
		}
		place = "this chat"
	}
	switch {
	case g.Where == policy.FromChat:
		return "in " + place
	case g.Session.Client != "":
		return "for the client " + g.Session.Client
	}
	return "in one session of " + place
}
