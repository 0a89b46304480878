package commands

import (
	"errors"

	"nodbot/bot/chat"
)

func (in *invocation) incident() (Reply, error) {
	if keyword(in.target) == "clear" {
		return in.clearIncident()
	}
	tool, err := in.findTool(in.target)
	if _, unavailable := errors.AsType[unavailableError](err); unavailable {
		tool.Name, err = fullName(in.target), nil
	}
	if err != nil {
		return Reply{}, err
	}
	until, err := in.Gate.Incident(in.tx, in.by, tool.Name, in.note)
	if err != nil {
		return Reply{}, err
	}
	return say(chat.Plain("Incident noted: "), chat.Code(tool.Name), chat.Plainf(" is never auto, anywhere, until %s. An owner can lift that with ", in.Gate.Clock(until, in.tx.Now())),
		chat.Code("/mcp incident clear "+tool.Name))
}

func (in *invocation) clearIncident() (Reply, error) {
	s := scanner{in.note}
	typed, err := s.next()
	if err != nil || typed.text == "" || !s.ended() {
		return Reply{}, problem("It needs one tool.\nUsage: /mcp incident clear TOOL")
	}
	// Unlike the report of an incident, this permits something.
	if err := in.timely(); err != nil {
		return Reply{}, err
	}
	name := fullName(plainName(typed.text))
	if tool, err := in.findTool(name); err == nil {
		name = tool.Name
	}
	if err := in.Gate.ClearIncident(in.tx, in.by, name); err != nil {
		return Reply{}, err
	}
	return say(chat.Plain("Incident cleared: "), chat.Code(name), chat.Plain(" may be auto again, everywhere."))
}
