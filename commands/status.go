package commands

import (
	"maps"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) status() (Reply, error) {
	now, status := in.tx.Now(), in.Gate.Permissions.Status(in.tx, in.by.Session)
	count := map[policy.Level]int{}
	for _, s := range in.Gate.Permissions.ToolStatuses(in.tx, in.by) {
		count[s.Level]++
	}
	waiting := len(calls.Waiting(in.tx, in.by, mostPending))
	text := in.printer.Text(
		in.pausedNote().Or(msg.StatusCounts.With(in.here(), count[policy.Auto], count[policy.Manual], count[policy.Off]+count[policy.Blocked])),
		when(!status.BoostUntil.IsZero(), msg.StatusBoost.With(status.BoostUntil)),
		when(!status.LowRiskUntil.IsZero(), msg.StatusLowRisk.With(status.LowRiskUntil)),
		when(waiting == mostPending, msg.StatusManyWaiting.With(waiting)),
		when(waiting > 0 && waiting < mostPending, msg.StatusWaiting.With(waiting)),
	)

	var grants, always, levels, incidents rich.Text
	for _, a := range status.Always[:min(len(status.Always), mostListed)] {
		always = append(always, in.bullet(msg.AlwaysRow.With(a.Describe(), a.ID, a.By.String())))
	}
	always = append(always, in.andMore(len(status.Always)-mostListed)...)
	for _, g := range status.Grants {
		grants = append(grants, in.grantLine(g, in.by.Session.Where(g.Where)))
	}
	below := in.Gate.Permissions.GrantsBelow(in.tx, in.by)
	for _, g := range below[:min(len(below), mostListed)] {
		grants = append(grants, in.grantLine(g, in.whereGranted(g)))
	}
	grants = append(grants, in.andMore(len(below)-mostListed)...)
	for _, s := range status.Levels {
		levels = append(levels, in.bullet(msg.StatusLevel.With(s.Tool, permissions.DescribeSetting(s.Setting, in.by.Session, s.Where, now), s.By)))
	}
	for _, tool := range slices.Sorted(maps.Keys(status.Incidents)) {
		incidents = append(incidents, in.bullet(msg.StatusIncident.With(tool, status.Incidents[tool])))
	}
	text = slices.Concat(text, in.section(msg.StatusGrants, grants), in.section(msg.StatusAlways, always),
		in.section(msg.StatusLevels, levels), in.section(msg.StatusIncidents, incidents))
	return Reply{Text: append(text, in.footnote(msg.StatusFooter)), Quiet: true}, nil
}

// pausedNote is for replies that tell of levels, which a pause leaves as they are.
func (in *invocation) pausedNote() msg.Message {
	return when(in.Gate.Permissions.Status(in.tx, in.by.Session).Paused, msg.StatusPaused)
}

// mostListed keeps a list of tools to a few messages.
const mostListed = 150

func (in *invocation) list() (Reply, error) {
	statuses := in.Gate.Permissions.ToolStatuses(in.tx, in.by)
	if in.target != "" {
		if server, err := in.findServer(in.target); err == nil {
			in.target = server + "_*"
		}
		names, err := in.findTools(in.target)
		if err != nil {
			return Reply{}, err
		}
		statuses = slices.DeleteFunc(statuses, func(s permissions.ToolStatus) bool { return !slices.Contains(names, s.Tool.Name) })
	}

	text, listed := in.printer.Text(in.pausedNote()), 0
	for _, group := range []struct {
		level   policy.Level
		heading msg.Entry1[msg.Message]
	}{{policy.Auto, msg.ListAuto}, {policy.Manual, msg.ListManual}, {policy.Off, msg.ListOff}, {policy.Blocked, msg.ListBlocked}} {
		var items rich.Text
		for _, s := range statuses {
			if s.Level == group.level && listed < mostListed {
				items = append(items, in.bullet(msg.NamedRow.With(s.Tool.Name, describeTool(s))))
				listed++
			}
		}
		text = append(text, in.section(group.heading.With(in.here()), items)...)
	}
	if slices.ContainsFunc(statuses, func(s permissions.ToolStatus) bool { return s.Varies }) {
		text = append(text, in.footnote(msg.ListVaries))
	}
	if more := len(statuses) - listed; more > 0 {
		text = append(text, in.printer.Line(msg.ListCut.With(more)))
	}
	problems := in.Gate.Servers.Known().Problems
	var unavailable rich.Text
	for _, server := range slices.Sorted(maps.Keys(problems)) {
		unavailable = append(unavailable, in.bullet(msg.NamedRow.With(server, msg.Text(problems[server]))))
	}
	if text = append(text, in.section(msg.ListUnavailable, unavailable)...); len(text) == 0 {
		text = in.printer.Text(msg.ListEmpty)
	}
	return Reply{Text: text, Quiet: true}, nil
}

func describeTool(s permissions.ToolStatus) msg.Message {
	var auto msg.Message
	if s.Level == policy.Auto && !s.NeverAuto.IsZero() {
		auto = msg.ListStillAsks.With(s.NeverAuto)
	} else if s.Level == policy.Auto && s.Limit.Count > 0 {
		auto = s.Limit.Message()
	}
	return commas(msg.ListRisk.With(msg.Word(s.Risk)), auto, when(s.Granted, msg.ListGranted), when(s.Changed, msg.ListChanged))
}
