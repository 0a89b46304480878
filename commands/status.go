package commands

import (
	"fmt"
	"maps"
	"slices"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

const pausedNote = "⏸ Paused: no tool runs until an owner types /mcp resume."

func (in *invocation) status() (Reply, error) {
	now, status := in.tx.Now(), in.Gate.Status(in.tx, in.by.Session)
	count := map[policy.Level]int{}
	for _, s := range in.Gate.Survey(in.tx, in.by.Session, in.requester(), "") {
		count[s.Level]++
	}
	text := chat.Text{chat.Line(chat.Bold("Tools "+in.here()),
		chat.Plainf(": %d auto, %d manual, %d off", count[policy.Auto], count[policy.Manual], count[policy.Off]+count[policy.Blocked]))}
	if status.Paused {
		text = chat.Sayf(pausedNote) // instead of counts that would call every tool off
	}
	note := func(format string, args ...any) { text = append(text, chat.Line(chat.Plainf(format, args...))) }
	if !status.BoostUntil.IsZero() {
		note("⚡ By the operator's signal, manual tools are auto until %s.", in.Gate.Clock(status.BoostUntil, now))
	}
	if !status.TriageUntil.IsZero() {
		note("⚡ Low-risk tools run freely until %s.", in.Gate.Clock(status.TriageUntil, now))
	}
	if waiting := len(in.Gate.Waiting(in.tx, in.by, mostPending)); waiting == mostPending {
		note("%d or more calls are waiting in this chat.", waiting)
	} else if waiting > 0 {
		note("Waiting in this chat: %s.", policy.Count(waiting, "call"))
	}

	var levels, incidents chat.Text
	for _, s := range status.Levels {
		levels = append(levels, chat.Bullet(chat.Code(s.Tool), chat.Plainf(": %s (%s)", in.placed(in.Gate.DescribeSetting(s.Setting, s.Where, now)), s.By)))
	}
	for _, tool := range slices.Sorted(maps.Keys(status.Incidents)) {
		incidents = append(incidents, chat.Bullet(chat.Code(tool), chat.Plain(": never auto until "+in.Gate.Clock(status.Incidents[tool], now))))
	}
	text = slices.Concat(text, section("Grants", in.describeGrants(status.Grants)), section("Levels set by command", levels), section("Incidents", incidents))
	text = append(text, chat.Block{Gap: true, Spans: []chat.Span{chat.Code("/mcp list"), chat.Plain(" shows each tool, "), chat.Code("/mcp help"), chat.Plain(" each command.")}})
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) describeGrants(grants []approvals.PlacedGrant) (items chat.Text) {
	for _, g := range grants {
		items = append(items, chat.Bullet(chat.Code(g.Tool), chat.Plainf(": %s (grant %s by %s)", in.placed(in.Gate.DescribeGrant(g.Grant, g.Where, in.tx.Now())), g.ID, g.By)))
	}
	return items
}

// section is the items under a heading, or nothing if there are none.
func section(heading string, items chat.Text) chat.Text {
	if len(items) == 0 {
		return nil
	}
	return append(chat.Text{chat.Title(heading)}, items...)
}

// mostListed keeps a list of tools to a few messages.
const mostListed = 150

func (in *invocation) list() (Reply, error) {
	standings := in.Gate.Survey(in.tx, in.by.Session, in.requester(), "")
	if in.target != "" {
		if server, err := in.findServer(); err == nil {
			in.target = server + "_*"
		}
		names, err := in.findTools(in.target)
		if err != nil {
			return Reply{}, err
		}
		standings = slices.DeleteFunc(standings, func(s approvals.Standing) bool { return !slices.Contains(names, s.Tool.Name) })
	}

	var text chat.Text
	if in.Gate.Status(in.tx, in.by.Session).Paused {
		text = chat.Sayf(pausedNote)
	}
	listed := 0
	for _, level := range []policy.Level{policy.Auto, policy.Manual, policy.Off, policy.Blocked} {
		var items chat.Text
		for _, s := range standings {
			if s.Level == level && listed < mostListed {
				items = append(items, chat.Bullet(chat.Code(s.Tool.Name), chat.Plain(": "+describeStanding(s))))
				listed++
			}
		}
		text = append(text, section(fmt.Sprintf("%s %s", levelTitles[level], in.here()), items)...)
	}
	if slices.ContainsFunc(standings, func(s approvals.Standing) bool { return s.Varies }) {
		text = append(text, chat.Block{Gap: true, Spans: []chat.Span{chat.Plain("† Some arguments fall under other rules: see "), chat.Code("/mcp why TOOL JSON")}})
	}
	if more := len(standings) - listed; more > 0 {
		text = append(text, chat.Line(chat.Plainf("%d more are not shown. To see them, give /mcp list a server or a glob, such as ", more), chat.Code("fs_get*")))
	}
	problems := in.Gate.Known().Problems
	var unavailable chat.Text
	for _, server := range slices.Sorted(maps.Keys(problems)) {
		unavailable = append(unavailable, chat.Bullet(chat.Code(server), chat.Plain(": "+problems[server])))
	}
	if text = append(text, section("Not available", unavailable)...); len(text) == 0 {
		text = chat.Sayf("There are no tools. An owner can add a server under mcpServers in the config, with enabled: true.")
	}
	return Reply{Text: text, Quiet: true}, nil
}

var levelTitles = map[policy.Level]string{policy.Auto: "Auto", policy.Manual: "Manual", policy.Off: "Off", policy.Blocked: "Blocked"}

func describeStanding(s approvals.Standing) string {
	text := string(s.Risk) + " risk"
	switch {
	case s.Level == policy.Auto && s.NeverAuto != "":
		text += ", but with a card: " + s.NeverAuto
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
