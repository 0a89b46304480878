package commands

import (
	"errors"

	"nodbot/approvals/msg"
)

func (in *invocation) incident() (Reply, error) {
	if keyword(in.target) == "clear" {
		return in.clearIncident()
	}
	tool, err := in.findTool(in.target)
	if errors.Is(err, msg.ServerToolsUnavailable) {
		tool.Name, err = fullName(in.target), nil
	}
	if err != nil {
		return Reply{}, err
	}
	until, err := in.Gate.Permissions.Incident(in.tx, in.by, tool.Name, in.note)
	if err != nil {
		return Reply{}, err
	}
	return in.say(msg.IncidentNoted.With(tool.Name, until))
}

func (in *invocation) clearIncident() (Reply, error) {
	s := scanner{in.note}
	typed, err := s.next()
	if err != nil || typed.text == "" || !s.ended() {
		return Reply{}, msg.WithUsage.With(msg.NeedsOneTool, "/mcp incident clear TOOL")
	}
	// Unlike the report of an incident, this permits something.
	if err := in.checkAge(); err != nil {
		return Reply{}, err
	}
	name := fullName(plainName(typed.text))
	if tool, err := in.findTool(name); err == nil {
		name = tool.Name
	}
	if err := in.Gate.Permissions.ClearIncident(in.tx, in.by, name); err != nil {
		return Reply{}, err
	}
	return in.say(msg.IncidentCleared.With(name))
}
