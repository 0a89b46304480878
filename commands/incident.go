package commands

import (
	"errors"

	"nodbot/approvals/rich"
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
	until, err := in.Gate.Permissions.Incident(in.tx, in.by, tool.Name, in.note)
	if err != nil {
		return Reply{}, err
	}
	return say(rich.Plain("Incident noted: "), rich.Code(tool.Name), rich.Plainf(" is never auto, anywhere, until %s. An owner can lift that with ", in.Gate.Policy().Printer(in.tx.Now()).Clock(until)),
		rich.Code("/mcp incident clear "+tool.Name))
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
	if err := in.Gate.Permissions.ClearIncident(in.tx, in.by, name); err != nil {
		return Reply{}, err
	}
	return say(rich.Plain("Incident cleared: "), rich.Code(name), rich.Plain(" may be auto again, everywhere."))
}
