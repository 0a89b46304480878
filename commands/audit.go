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
	return pick(typed, chats, msg.UnknownChat, msg.UseListedChat)
}

// logFilter selects the entries of the chat that the command is about.
func (in *invocation) logFilter(since string) (f audit.Filter, where msg.Message, err error) {
	f.Chat, where = in.by.Session.Chat, msg.LogOfThisChat
	if keyword(in.of) == "all" {
		// The reply is for a whole chat to read, so nobody's direct messages go into it.
		f.Chat, where = people.AllChats, msg.LogOfAllChats
		f.Only = func(e audit.Entry) bool { return in.Gate.People.IsGroup(e.Chat) }
	} else if in.of != "" {
		if f.Chat, err = in.findChat(in.of); err != nil {
			return f, where, err
		}
	}
	if f.Chat != "" && (in.to != "" || f.Chat != in.by.Session.Chat) {
		where = msg.Text(f.Chat)
	}
	now := time.Now().In(in.zone())
	if f.Since, err = audit.ParseSince(since, now, in.zone()); err != nil {
		return f, where, msg.BadSince.With(echo(since))
	} else if f.Since.After(now) {
		return f, where, msg.SinceInFuture
	}
	if in.tool != "" {
		if _, err := match.ParsePattern(in.tool); err != nil {
			return f, where, msg.BadToolPattern.With(msg.Of(err))
		}
		if tool, err := in.findTool(in.tool); err == nil {
			in.tool = tool.Name
		}
		f.Tool, where = in.tool, commas(where, msg.Text(in.tool))
	}
	if in.person != "" {
		// Guests and clients are in the log too, under names with a colon.
		if f.Person, err = in.findPerson(in.person); err != nil && strings.Contains(in.person, ":") {
			f.Person, err = strings.TrimPrefix(in.person, "@"), nil
		}
		where = msg.LogByPerson.With(where, f.Person)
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

// logExtract is what /mcp audit has read, and where it is to be posted.
type logExtract struct {
	filter  audit.Filter
	of      msg.Message
	to      string
	summary report.Summary
	recent  []report.CallRecord
	// head is the chain's, if the log has entries.
	head string
}

func (in *invocation) readAudit(ctx context.Context) (step, error) {
	if in.last > mostLast {
		return nil, msg.LastTooLarge.With(mostLast)
	}
	f, where, err := in.logFilter(cmp.Or(in.since, defaultSince))
	e := logExtract{filter: f, of: where}
	if err == nil && in.to != "" {
		e.to, err = in.findChat(in.to)
	}
	if err != nil {
		return nil, err
	}
	var summaryErr, recentErr error
	e.summary, summaryErr = report.Summarize(ctx, in.Audit, f)
	if in.since == "" && in.last > 0 {
		f.Since = time.Time{}
	}
	e.recent, recentErr = report.Recent(ctx, in.Audit, f, cmp.Or(in.last, defaultLast))
	_, sealErr := in.Audit.Seal(ctx) // so that the head covers what the summary tells of
	head, headErr := in.Audit.Head(ctx)
	if err := cmp.Or(summaryErr, recentErr, sealErr, headErr); err != nil {
		return nil, msg.LogUnreadable.With(msg.Of(err))
	}
	if head.Seq > 0 {
		e.head = head.String()
	}

	// The log may know a tool that is gone, or is a client's own. If it does not, the name may be a mistake.
	if e.summary.Entries == 0 && len(e.recent) == 0 && in.tool != "" && !strings.ContainsAny(in.tool, "*?[{") {
		if _, err := in.findTool(in.tool); err != nil {
			return nil, msg.BadToolName.With(msg.Of(err))
		}
	}
	return e.post, nil
}

func (e logExtract) post(in *invocation) (Reply, error) {
	if e.to != "" {
		in.printer = in.Gate.Printer(in.tx, e.to)
	}
	text, since := in.printer.Text(msg.AuditHeading.With(e.of)), msg.AuditSince.With(e.filter.Since)
	overview, latest := in.describeSummary(e.summary), in.describeRecent(e.recent)
	if in.last > 0 && len(e.recent) > 0 {
		// They asked for the calls, so those come first.
		text = slices.Concat(text, latest, in.section(since, overview))
	} else {
		text = slices.Concat(text, rich.Text{rich.Line(rich.Italic(in.printer.String(since)))}, overview, latest)
	}

	live := in.Gate.Permissions.LiveGrants(in.tx, e.filter.Chat, mostListed, func(g permissions.PlacedGrant) bool {
		return e.filter.Selects(audit.Entry{Chat: g.Session.Chat, Tool: g.Tool, By: g.By.Name, Requester: g.To})
	})
	var grants rich.Text
	for _, g := range live[:min(len(live), mostRanked)] {
		grants = append(grants, in.grantLine(g, in.whereGranted(g)))
	}
	text = slices.Concat(text, in.section(msg.AuditGrants, grants), in.andMore(len(live)-mostRanked))
	if e.head != "" {
		text = append(text, in.footnote(msg.AuditChainHead.With(e.head)))
	}
	return Reply{Text: text, To: e.to}, nil
}

// whereGranted is for a reader who may be elsewhere than the grant.
func (in *invocation) whereGranted(g permissions.PlacedGrant) msg.Message {
	place := msg.Text(g.Session.Chat)
	if g.Session.Chat == in.by.Session.Chat && in.to == "" {
		if g.Where == policy.FromChat || g.Session.ID() == in.by.Session.ID() {
			return g.Where.Where()
		}
		place = msg.LogOfThisChat
	}
	switch {
	case g.Where == policy.FromChat:
		return msg.InNamedChat.With(place)
	case g.Session.Client != "":
		return msg.ForClient.With(g.Session.Client)
	}
	return msg.InSessionOf.With(place)
}
