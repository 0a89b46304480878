package runs

import (
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
)

// Listed is a schedule as the chat lists it.
type Listed struct {
	Name, Chat, Cron, Zone string
	// Task is its command or its prompt.
	Task       string
	Last, Next time.Time
	// Open and Failed tell of its last run.
	Open, Failed bool
}

// List returns the schedules that the caller may see.
func (rs *Runner) List(tx *store.Tx, by calls.Caller) (all []Listed) {
	for _, s := range rs.Schedules() {
		if !rs.Gate.People.SeesSchedule(by, s.Chat) {
			continue
		}
		table, _ := timetables.Get(tx, s.id())
		last, found := runs.Get(tx, table.LastRun)
		all = append(all, Listed{
			Name: s.name(), Chat: s.Chat, Cron: s.Cron, Zone: s.Zone.String(), Task: s.Command + s.Prompt,
			Last: table.Last, Next: s.after(tx.Now()), Open: found && !last.Over(), Failed: last.State == Failed,
		})
	}
	return all
}

// RunNow fires a schedule in its own chat and under its own role. Its next time stays as it is.
func (rs *Runner) RunNow(tx *store.Tx, by calls.Caller, name string) error {
	schedules := rs.Schedules()
	i := slices.IndexFunc(schedules, func(s Schedule) bool { return s.name() == name && rs.Gate.People.SeesSchedule(by, s.Chat) })
	if i < 0 {
		return msg.UnknownSchedule.With(name)
	}
	s := schedules[i]
	if err := rs.Gate.People.MayRunSchedule(tx, by, s.actor().Role); err != nil {
		return err
	}
	rs.planSchedule(tx, s)
	table, _ := timetables.Get(tx, s.id())
	if err := rs.fire(tx, s, &table, store.SortableTime(tx.Now())); err != nil {
		return err
	}
	timetables.Put(tx, s.id(), table)
	news := msg.ScheduleStarted.With(by.String(), name)
	rs.Gate.People.Record(tx, by, audit.ScheduleRun, "", news)
	if by.Session.Chat != s.Chat {
		rs.post(tx, calls.Session{Chat: s.Chat}, "", news)
	}
	return nil
}
