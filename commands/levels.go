package commands

import (
	"cmp"
	"errors"
	"fmt"

	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func setLevel(level policy.Level) func(*invocation) (Reply, error) {
	return func(in *invocation) (Reply, error) {
		if in.lowRisk {
			return in.triage(level == policy.Auto)
		}
		tools, err := in.findTools(in.target)
		// Turning a tool off must not have to wait for its server.
		if _, unavailable := errors.AsType[unavailableError](err); unavailable && (level == policy.Off || level == "") {
			tools, err = []string{fullName(in.target)}, nil
		}
		if err != nil {
			return Reply{}, err
		}
		done, err := in.Gate.Permissions.SetLevel(in.tx, in.by, permissions.LevelChange{
			Tools: tools, Level: level, Where: cmp.Or(in.where, policy.FromSession), Uses: in.uses, For: in.duration,
		})
		if err != nil {
			return Reply{}, err
		}
		return in.levelsSet(done), nil
	}
}

func (in *invocation) levelsSet(done permissions.LevelsSet) Reply {
	var text rich.Text
	if len(done.Set) > 0 {
		be := " is "
		if len(done.Set) > 1 {
			be = " are "
		}
		words := be + in.say(permissions.DescribeSetting(done.Setting, in.by.Session, done.Where, in.tx.Now())) + "."
		text = append(text, rich.Line(rich.Code(joinNames(done.Set)), rich.Plain(words+in.consequences(done))))
	}
	for _, why := range done.Skipped[:min(len(done.Skipped), mostNames)] {
		text = append(text, rich.Line(rich.Plain(why.String())))
	}
	if more := len(done.Skipped) - mostNames; more > 0 {
		text = append(text, rich.Line(rich.Plainf("I left %d more as they are.", more)))
	}
	return Reply{Text: text, Problem: len(done.Set) == 0, Quiet: len(done.Set) == 0}
}

func (in *invocation) consequences(done permissions.LevelsSet) string {
	if done.Setting.Level == policy.Off {
		if done.Cancelled > 0 {
			return fmt.Sprintf(" That also ends grants, and I cancelled %s here.", policy.Count(done.Cancelled, "waiting call"))
		}
		return " That also ends grants and waiting calls."
	}
	tool, found := in.Gate.Servers.Known().FindFor(in.by.Session.Client, done.Set[0])
	if len(done.Set) > 1 || !found {
		return ""
	}
	outlook := in.Gate.Explain(in.tx, in.by, tool, nil)
	switch {
	case outlook.Level != done.Setting.Level:
		return fmt.Sprintf(" Here it is now %s: %s.", outlook.Level, outlook.Reason)
	case outlook.Level == policy.Auto && outlook.Limit.Count > 0:
		return fmt.Sprintf(" Then it goes back to its earlier level. Its limit of %s still applies.", outlook.Limit)
	case outlook.Level == policy.Auto:
		return " Then it goes back to its earlier level."
	}
	return ""
}

func (in *invocation) triage(on bool) (Reply, error) {
	in.by.ChatWide = in.by.ChatWide || in.where == policy.FromChat
	if !on {
		if err := in.Gate.Permissions.ResetLowRisk(in.tx, in.by); err != nil {
			return Reply{}, err
		}
		return say(rich.Plainf("Low-risk tools are back at their levels %s.", in.here()))
	}
	until, err := in.Gate.Permissions.FreeLowRisk(in.tx, in.by, in.duration)
	if err != nil {
		return Reply{}, err
	}
	return say(rich.Plainf("Low-risk tools that are not off run with no card and no limit %s, %s. To end that sooner: ", in.here(), in.say(permissions.DescribeEnd(until, in.by.Scope(), in.tx.Now()))),
		rich.Code("/mcp reset --risk low"+in.clientFlag()))
}
