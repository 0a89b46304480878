package commands

import (
	"strings"

	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (in *invocation) needSession() error {
	if in.by.ChatWide {
		return problem("That applies to one thread, and a slash command is in none. In the thread, mention me and type: mcp %s", in.verb.name)
	}
	return nil
}

func (in *invocation) stop() (Reply, error) {
	if err := in.needSession(); err != nil {
		return Reply{}, err
	}
	turns := in.Host.StopTurns(in.tx, in.by)
	calls := in.Gate.Stop(in.tx, in.by)
	if turns+calls == 0 {
		return Reply{}, problem("Nothing that you may stop is under way %s.", in.here())
	}
	var stopped []string
	if turns > 0 {
		stopped = append(stopped, policy.Count(turns, "request"))
	}
	if calls > 0 {
		stopped = append(stopped, policy.Count(calls, "call"))
	}
	return say(rich.Plainf("Stopped %s %s.", strings.Join(stopped, " and "), in.here()))
}

func (in *invocation) renew() (Reply, error) {
	if err := in.needSession(); err != nil {
		return Reply{}, err
	}
	ended, err := in.Gate.Permissions.RevokeSessionGrants(in.tx, in.by)
	if err != nil {
		return Reply{}, err
	}
	text := "Starting afresh: I have forgotten this conversation."
	if in.Host.ClearHistory(in.tx, in.by) {
		text = "Starting afresh: I have forgotten your requests here, and kept other people's."
	}
	if len(ended) > 0 {
		text += " Ended " + policy.Count(len(ended), "grant") + ": " + describeEnded(ended) + "."
	}
	return say(rich.Plain(text + " Levels, rejections, limits and waiting cards stay."))
}
