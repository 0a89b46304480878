package commands

import (
	"fmt"
	"maps"
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

const pausedNote = "⏸ Paused: no tool runs until an owner types /mcp resume."

func (in *invocation) status() (Reply, error) {
	now, status := in.tx.Now(), in.Gate.Permissions.Status(in.tx, in.by.Session)
	count := map[policy.Level]int{}
	for _, s := range in.Gate.Permissions.ToolStatuses(in.tx, in.by) {
		count[s.Level]++
	}
	text := rich.Text{rich.Line(rich.Bold("Tools "+in.here()),
		rich.Plainf(": %d auto, %d manual, %d off", count[policy.Auto], count[policy.Manual], count[policy.Off]+count[policy.Blocked]))}
	if status.Paused {
		text = rich.Sayf(pausedNote) // instead of counts that would call every tool off
	}
	note := func(format string, args ...any) { text = append(text, rich.Line(rich.Plainf(format, args...))) }
	if !status.BoostUntil.IsZero() {
		note("⚡ By the operator's signal, manual tools are auto until %s.", in.Gate.Policy().Printer(now).Clock(status.BoostUntil))
	}
	if !status.TriageUntil.IsZero() {
		note("⚡ Low-risk tools run freely until %s.", in.Gate.Policy().Printer(now).Clock(status.TriageUntil))
	}
	if waiting := len(calls.Waiting(in.tx, in.by, mostPending)); waiting == mostPending {
		note("%d or more calls are waiting in this chat.", waiting)
	} else if waiting > 0 {
		note("Waiting in this chat: %s.", policy.Count(waiting, "call"))
	}

	var levels, incidents rich.Text
	for _, s := range status.Levels {
		levels = append(levels, rich.Bullet(rich.Code(s.Tool), rich.Plainf(": %s (%s)", in.say(permissions.DescribeSetting(s.Setting, in.by.Session, s.Where, now)), s.By)))
	}
	for _, tool := range slices.Sorted(maps.Keys(status.Incidents)) {
		incidents = append(incidents, rich.Bullet(rich.Code(tool), rich.Plain(": never auto until "+in.Gate.Policy().Printer(now).Clock(status.Incidents[tool]))))
	}
	text = slices.Concat(text, section("Grants", in.describeGrants(status.Grants)), section("Levels set by command", levels), section("Incidents", incidents))
	text = append(text, rich.Block{Gap: true, Spans: []rich.Span{rich.Code("/mcp list"), rich.Plain(" shows each tool, "), rich.Code("/mcp help"), rich.Plain(" each command.")}})
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) describeGrants(grants []permissions.PlacedGrant) (items rich.Text) {
	for _, g := range grants {
		items = append(items, rich.Bullet(rich.Code(g.Tool), rich.Plainf(": %s (grant %s by %s)", in.say(in.Gate.Permissions.DescribeGrant(g.Grant, in.by.Session.Where(g.Where))), g.ID, g.By)))
	}
	return items
}

// section is the items under a heading, or nothing if there are none.
func section(heading string, items rich.Text) rich.Text {
	if len(items) == 0 {
		return nil
	}
	return append(rich.Text{rich.Title(heading)}, items...)
}

// mostListed keeps a list of tools to a few messages.
const mostListed = 150

func (in *invocation) list() (Reply, error) {
	standings := in.Gate.Permissions.ToolStatuses(in.tx, in.by)
	if in.target != "" {
		if server, err := in.findServer(); err == nil {
			in.target = server + "_*"
		}
		names, err := in.findTools(in.target)
		if err != nil {
			return Reply{}, err
		}
		standings = slices.DeleteFunc(standings, func(s permissions.ToolStatus) bool { return !slices.Contains(names, s.Tool.Name) })
	}

	var text rich.Text
	if in.Gate.Permissions.Status(in.tx, in.by.Session).Paused {
		text = rich.Sayf(pausedNote)
	}
	listed := 0
	for _, level := range []policy.Level{policy.Auto, policy.Manual, policy.Off, policy.Blocked} {
		var items rich.Text
		for _, s := range standings {
			if s.Level == level && listed < mostListed {
				items = append(items, rich.Bullet(rich.Code(s.Tool.Name), rich.Plain(": "+describeStanding(s))))
				listed++
			}
		}
		text = append(text, section(fmt.Sprintf("%s %s", levelTitles[level], in.here()), items)...)
	}
	if slices.ContainsFunc(standings, func(s permissions.ToolStatus) bool { return s.Varies }) {
		text = append(text, rich.Block{Gap: true, Spans: []rich.Span{rich.Plain("† Some arguments fall under other rules: see "), rich.Code("/mcp why TOOL JSON")}})
	}
	if more := len(standings) - listed; more > 0 {
		text = append(text, rich.Line(rich.Plainf("%d more are not shown. To see them, give /mcp list a server or a glob, such as ", more), rich.Code("fs_get*")))
	}
	problems := in.Gate.Servers.Known().Problems
	var unavailable rich.Text
	for _, server := range slices.Sorted(maps.Keys(problems)) {
		unavailable = append(unavailable, rich.Bullet(rich.Code(server), rich.Plain(": "+problems[server])))
	}
	if text = append(text, section("Not available", unavailable)...); len(text) == 0 {
		text = rich.Sayf("There are no tools. An owner can add a server under mcpServers in the config, with enabled: true.")
	}
	return Reply{Text: text, Quiet: true}, nil
}

var levelTitles = map[policy.Level]string{policy.Auto: "Auto", policy.Manual: "Manual", policy.Off: "Off", policy.Blocked: "Blocked"}

func describeStanding(s permissions.ToolStatus) string {
	text := string(s.Risk) + " risk"
	switch {
	case s.Level == policy.Auto && !s.NeverAuto.IsZero():
		text += ", but with a card: " + s.NeverAuto.String()
	case s.Level == policy.Auto && s.Limit.Count > 0:
		text += ", " + s.Limit.String()
	}
	if s.Granted {
		text += ", granted"
	}
	if s.Changed {
		text += ", its definition has changed"
	}
	if s.Varies {
		text += " †"
	}
	return text
}

func (in *invocation) why() (Reply, error) {
	tool, err := in.findTool(in.target)
	if err != nil {
		return Reply{}, err
	}
	var arguments *args.Value
	if in.arguments != nil || in.pairs != nil {
		typed, err := in.callArguments(tool, args.Value{})
		if err != nil {
			return Reply{}, err
		}
		arguments = &typed
	}
	outlook := in.Gate.Explain(in.tx, in.by, tool, arguments)
	return Reply{Text: Explain(in.Gate.Policy(), tool.Name, in.requester(), outlook), Quiet: true}, nil
}
