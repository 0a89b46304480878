package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/robfig/cron/v3"

	"nodbot/commands"
)

// scheduleName has no count in it, since compiling one would add a millisecond to every start of the hook.
var scheduleName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

func (l *loader) scheduleKeys(s *Schedule) table {
	return table{
		{"name", asParsed(textShape, &s.Name, "", parseScheduleName), "What the chat and the log call it."},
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
		if schedule.Name != "" && slices.ContainsFunc(l.Schedules, func(other Schedule) bool { return strings.EqualFold(other.Name, schedule.Name) }) {
			f["name"].fail("another schedule has this name; give each its own")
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

func parseScheduleName(text string) (string, error) {
	name := dashes.Replace(strings.TrimSpace(text))
	if !scheduleName.MatchString(name) || utf8.RuneCountInString(name) > 40 {
		return "", fmt.Errorf("%.60q cannot be typed as one word; use up to 40 letters, digits, dots, dashes and underscores, such as weekly-audit", text)
	}
	return name, nil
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
