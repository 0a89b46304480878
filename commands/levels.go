package commands

import (
	"cmp"
	"errors"
	"fmt"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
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
		done, err := in.Gate.SetLevel(in.tx, in.by, approvals.LevelChange{
			Tools: tools, Level: level, Where: cmp.Or(in.where, policy.FromSession), Uses: in.uses, For: in.duration,
		})
		if err != nil {
			return Reply{}, err
		}
		return in.levelsSet(done), nil
	}
}

func (in *invocation) levelsSet(done approvals.LevelsSet) Reply {
	var text chat.Text
	if len(done.Set) > 0 {
		be := " is "
		if len(done.Set) > 1 {
			be = " are "
		}
		words := be + in.placed(in.Gate.DescribeSetting(done.Setting, done.Where, in.tx.Now())) + "."
		text = append(text, chat.Line(chat.Code(joinNames(done.Set)), chat.Plain(words+in.consequences(done))))
	}
	for _, why := range done.Skipped[:min(len(done.Skipped), mostNames)] {
		text = append(text, chat.Line(chat.Plain(why)))
	}
	if more := len(done.Skipped) - mostNames; more > 0 {
		text = append(text, chat.Line(chat.Plainf("I left %d more as they are.", more)))
	}
	return Reply{Text: text, Problem: len(done.Set) == 0, Quiet: len(done.Set) == 0}
}

func (in *invocation) consequences(done approvals.LevelsSet) string {
	if done.Setting.Level == policy.Off {
		if done.Cancelled > 0 {
			return fmt.Sprintf(" That also ends grants, and I cancelled %s here.", policy.Count(done.Cancelled, "waiting call"))
		}
		return " That also ends grants and waiting calls."
	}
	tool, found := in.Gate.Find(in.by.Session, done.Set[0])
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
		if err := in.Gate.EndTriage(in.tx, in.by); err != nil {
			return Reply{}, err
		}
		return say(chat.Plainf("Low-risk tools are back at their levels %s.", in.here()))
	}
	until, err := in.Gate.Triage(in.tx, in.by, in.duration)
	if err != nil {
		return Reply{}, err
	}
	return say(chat.Plainf("Low-risk tools that are not off run with no card and no limit %s, %s. To end that sooner: ", in.here(), in.Gate.DescribeEnd(until, in.by.Scope(), in.tx.Now())),
		chat.Code("/mcp reset --risk low"+in.clientFlag()))
}
