package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"nodbot/commands"
)

func (l *loader) scheduleKeys(s *Schedule) table {
	return table{
		{"cron", asParsed(textShape, &s.Cron, "", parseCron), "Minute, hour, day, month and weekday."},
		{"timezone", asParsed(textShape, &s.Zone, l.Policy.Location, parseZone), "An IANA name, for cron."},
		{"chat", asText(&s.Chat, (*node).listedChat), "Where it runs."},
		{"command", asText(&s.Command, (*node).word), "A command whose reply is posted."},
		{"prompt", asText(&s.Prompt, (*node).word), "A task for the agent."},
		{"role", asRole(&s.Role), "The role that it runs with."},
	}
}

func (l *loader) readSchedules(n *node) {
	for _, item := range n.list() {
		schedule := Schedule{Source: l.source(item.line)}
		f := l.scheduleKeys(&schedule).read(item)
		if f["cron"].absent() || f["chat"].absent() || f["command"].absent() == f["prompt"].absent() {
			item.fail(`a schedule needs cron, chat, and either command or prompt, such as {cron: "0 9 * * 1", chat: "slack:C0123", command: "mcp audit"}`)
		}
		if !f["prompt"].absent() && l.Model.Name == "" {
			f["prompt"].warn("this cannot run without a model; set NODBOT_MODEL")
		}
		if _, err := commands.Parse(schedule.Command); err != nil && schedule.Command != "" {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			if errors.Is(err, commands.ErrNotCommand) || f["command"].filled != f["command"].raw {
				cause = `write one such as "mcp audit", or give a task for the agent as prompt`
			}
			f["command"].warn("this does not parse as a command, so it will fail each time: %s", cause)
		}
		l.Schedules = append(l.Schedules, schedule)
	}
}

func parseCron(text string) (string, error) {
	line := strings.ToLower(strings.Join(strings.Fields(dashes.Replace(text)), " "))
	refuse := func(cause string) (string, error) {
		return "", fmt.Errorf(`%.60q is not a usable cron line: %.100s; write minute, hour, day, month and weekday (0-6), such as "0 9 * * 1" for Mondays at 09:00`, text, cause)
	}
	switch {
	case strings.Contains(line, "tz="):
		return refuse("the zone goes under timezone")
	case strings.HasPrefix(line, "@every"):
		return refuse("@every names no time that replicas could agree on")
	}
	schedule, err := cron.ParseStandard(line)
	if err != nil {
		return refuse(err.Error())
	}
	// Any date that exists comes round within the library's five-year search from here.
	if schedule.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return refuse("that date never comes")
	}
	return line, nil
}
