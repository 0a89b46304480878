package commands

import (
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
)

// Schedule is one of the config's, as it stands.
type Schedule struct {
	Name, Chat, Cron, Zone string
	// Task is its command or its prompt.
	Task       string
	Last, Next time.Time
	// Open and Failed tell of its last run.
	Open, Failed bool
}

const mostSchedules = 50

func (in *invocation) schedules() (Reply, error) {
	all := in.Host.Schedules(in.tx, in.by)
	switch word := keyword(in.target); {
	case word == "run" && in.note != "":
		return in.runSchedule(all)
	case word != "" && word != "list" || in.note != "":
		return Reply{}, in.misuse(msg.HowToRunSchedule)
	case len(all) == 0:
		return Reply{Message: msg.NoSchedules, Quiet: true}, nil
	}
	var text rich.Text
	for _, s := range all[:min(len(all), mostSchedules)] {
		facts := commas(msg.ScheduleTimes.With(s.Cron, s.Zone), when(s.Chat != in.by.Session.Chat, msg.ScheduleChat.With(s.Chat)),
			msg.ScheduleNext.With(s.Next), when(!s.Last.IsZero(), msg.ScheduleLast.With(s.Last)),
			when(s.Open, msg.ScheduleOpen), when(s.Failed, msg.ScheduleFailed))
		text = append(text, in.bullet(msg.ScheduleRow.With(s.Name, rich.OneLine(in.Redactor.Text(s.Task), 80), facts)))
	}
	text = append(append(text, in.andMore(len(all)-mostSchedules)...), in.footnote(msg.HowToRunSchedule))
	return Reply{Message: msg.SchedulesHeading, Text: text, Quiet: true}, nil
}

func (in *invocation) runSchedule(all []Schedule) (Reply, error) {
	var names []string
	for _, s := range all {
		names = append(names, s.Name)
	}
	typed, err := (&scanner{in.note}).next()
	if err != nil {
		return Reply{}, err
	}
	name, err := pick(plainName(typed.text), names, msg.UnknownSchedule, msg.SchedulesListsThem)
	if err == nil {
		err = in.checkAge()
	}
	if err == nil {
		err = in.Host.RunSchedule(in.tx, in.by, name)
	}
	if err != nil {
		return Reply{}, err
	}
	return in.say(msg.ScheduleStarted.With(in.by.String(), name))
}
