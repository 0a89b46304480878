package commands

import (
	"cmp"
	"errors"
	"slices"

	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
)

func setLevel(level policy.Level) step {
	return func(in *invocation) (Reply, error) {
		if in.lowRisk {
			return in.setLowRisk(level == policy.Auto)
		}
		names, err := in.findTools(in.target)
		// Turning a tool off must not have to wait for its server.
		if errors.Is(err, msg.ServerToolsUnavailable) && (level == policy.Off || level == "") {
			names, err = []string{fullName(in.target)}, nil
		}
		if err != nil {
			return Reply{}, err
		}
		done, err := in.Gate.Permissions.SetLevel(in.tx, in.by, permissions.LevelChange{
			Tools: names, Level: level, Where: cmp.Or(in.where, policy.FromSession), Uses: in.uses, For: in.duration,
		})
		if err != nil {
			return Reply{}, err
		}
		return in.levelsSet(done), nil
	}
}

func (in *invocation) levelsSet(done permissions.LevelsSet) Reply {
	var set msg.Message
	if len(done.Set) > 0 {
		entry := msg.ToolIsNow
		if len(done.Set) > 1 {
			entry = msg.ToolsAreNow
		}
		setting := permissions.DescribeSetting(done.Setting, in.by.Session, done.Where, in.tx.Now())
		set = msg.Join(entry.With(msg.And(done.Set), setting), in.consequences(done))
	}
	more := len(done.Skipped) - mostLines
	text := slices.Concat(in.printer.Text(set), in.printer.Text(done.Skipped[:min(len(done.Skipped), mostLines)]...),
		in.printer.Text(when(more > 0, msg.LeftMoreTools.With(more))))
	return Reply{Text: text, Problem: len(done.Set) == 0, Quiet: len(done.Set) == 0}
}

func (in *invocation) consequences(done permissions.LevelsSet) msg.Message {
	if done.Setting.Level == policy.Off {
		if done.Cancelled > 0 {
			return msg.OffCancelledCalls.With(done.Cancelled)
		}
		return msg.OffEndsGrants
	}
	tool, found := in.Gate.Servers.Known().FindFor(in.by.Session.Client, done.Set[0])
	if len(done.Set) > 1 || !found {
		return msg.Message{}
	}
	now := in.Gate.Explain(in.tx, in.by, tool, nil)
	if now.Level != done.Setting.Level {
		return msg.LevelHereDiffers.With(msg.Word(now.Level), now.Reason)
	}
	return when(now.Level == policy.Auto, msg.Join(msg.ThenEarlierLevel,
		when(now.Limit.Count > 0, msg.LimitStillApplies.With(now.Limit.Message()))))
}

func (in *invocation) setLowRisk(auto bool) (Reply, error) {
	in.by.ChatWide = in.by.ChatWide || in.where == policy.FromChat
	if !auto {
		if err := in.Gate.Permissions.ResetLowRisk(in.tx, in.by); err != nil {
			return Reply{}, err
		}
		return in.say(msg.LowRiskReset.With(in.here()))
	}
	until, err := in.Gate.Permissions.FreeLowRisk(in.tx, in.by, in.duration)
	if err != nil {
		return Reply{}, err
	}
	undo := "/mcp reset --risk low" + clientFlag(in.requester())
	if in.where == policy.FromChat {
		undo += " --chat"
	}
	return in.say(msg.LowRiskFreed.With(in.here(), permissions.DescribeEnd(until, in.by.Scope(), in.tx.Now()), undo))
}
