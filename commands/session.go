package commands

import (
	"nodbot/approvals/msg"
)

func (in *invocation) needSession() error {
	if in.by.ChatWide {
		return msg.OnlyInThread.With(in.verb.name)
	}
	return nil
}

func (in *invocation) stop() (Reply, error) {
	if err := in.needSession(); err != nil {
		return Reply{}, err
	}
	turns := in.Host.StopTurns(in.tx, in.by)
	cancelled := in.Gate.Stop(in.tx, in.by)
	if turns+cancelled == 0 {
		return Reply{}, msg.NothingToStop.With(in.here())
	}
	var stopped []msg.Message
	if turns > 0 {
		stopped = append(stopped, msg.Requests.With(turns))
	}
	if cancelled > 0 {
		stopped = append(stopped, msg.Calls.With(cancelled))
	}
	return in.say(msg.StoppedThese.With(msg.AndOf(stopped...), in.here()))
}

func (in *invocation) startAfresh() (Reply, error) {
	if err := in.needSession(); err != nil {
		return Reply{}, err
	}
	ended, err := in.Gate.Permissions.RevokeSessionGrants(in.tx, in.by)
	if err != nil {
		return Reply{}, err
	}
	forgotten := msg.ForgotAll
	if in.Host.ClearHistory(in.tx, in.by) {
		forgotten = msg.ForgotYours
	}
	return in.say(msg.Join(forgotten, describeEnded(ended), msg.WhatStays))
}
