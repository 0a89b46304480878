package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// Schedule posts a command's reply, or starts a run with a prompt.
type Schedule struct {
	// Name is empty unless the config gives one.
	Name                        string
	Cron                        string // as cron.ParseStandard reads it
	Zone                        *time.Location
	Chat, Command, Prompt, Role string
	Source                      policy.Source
}

// timetable is what the store knows of a schedule.
type timetable struct {
	Next    time.Time `json:"next"`
	Last    time.Time `json:"last,omitzero"`
	LastRun string    `json:"last_run,omitempty"`
}

const timetables store.Table[timetable] = "schedule/"

// rolloutTime is how long a due schedule that this replica lacks is left for one that has the newer config.
const rolloutTime = time.Minute

// name is what people call it.
func (s Schedule) name() string { return cmp.Or(s.Name, s.id()) }

func (s Schedule) actor() policy.Actor {
	return policy.Actor{Name: policy.SchedulePrefix + s.name(), Role: cmp.Or(s.Role, policy.Member.String())}
}

// id is the same on every replica, wherever in the config the schedule stands, and whatever its name.
func (s Schedule) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.Cron, s.Zone.String(), s.Chat, s.Command, s.Prompt, s.Role}))
	return fmt.Sprintf("%x", sum[:4])
}

// after is the zero time if the schedule never comes round.
func (s Schedule) after(t time.Time) time.Time {
	parsed, err := cron.ParseStandard(s.Cron)
	if err != nil {
		return time.Time{}
	}
	zone := cmp.Or(s.Zone, time.UTC)
	const everyHour = 1<<24 - 1
	if spec, ok := parsed.(*cron.SpecSchedule); !ok || spec.Hour&everyHour == everyHour {
		return parsed.Next(t.In(zone))
	}
	// By the clock on the wall, so that a time of day which a change of the clocks skips or repeats comes once.
	for wall := parsed.Next(sameClock(t.In(zone), time.UTC)); !wall.IsZero(); wall = parsed.Next(wall) {
		if next := sameClock(wall, zone); next.After(t) {
			return next
		}
	}
	return time.Time{}
}

func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Plan makes sure that each schedule has its task.
func (rs *Runner) Plan(tx *store.Tx) {
	for _, s := range rs.Schedules() {
		rs.planSchedule(tx, s)
	}
}

func (rs *Runner) planSchedule(tx *store.Tx, s Schedule) {
	table, found := timetables.Get(tx, s.id())
	if !found {
		table.Next = s.after(tx.Now())
		timetables.Put(tx, s.id(), table)
	}
	if !table.Next.IsZero() {
		rs.Worker.Schedule(tx, scheduleTask, s.id(), table.Next)
	}
}

// fireSchedule acts once for all the times that have passed, so nothing piles up after downtime.
func (rs *Runner) fireSchedule(_ context.Context, job *work.Job) error {
	schedules := rs.Schedules()
	i := slices.IndexFunc(schedules, func(s Schedule) bool { return s.id() == job.ID })
	return job.Finish(func(tx *store.Tx) error {
		if table, _ := timetables.Get(tx, job.ID); i < 0 && rs.Store.Shared() && tx.Now().Before(table.Next.Add(rolloutTime)) {
			rs.Worker.Schedule(tx, scheduleTask, job.ID, tx.Now().Add(time.Second))
			return nil
		} else if i < 0 {
			timetables.Delete(tx, job.ID)
			return nil
		}
		s := schedules[i]
		if table, found := timetables.Get(tx, job.ID); found && !tx.Now().Before(table.Next) {
			if err := rs.fire(tx, s, &table, store.SortableTime(table.Next)); err != nil {
				rs.post(tx, calls.Session{Chat: s.Chat}, "", msg.Of(err))
			}
			table.Next = s.after(tx.Now())
			timetables.Put(tx, job.ID, table)
		}
		rs.planSchedule(tx, s)
		return nil
	})
}

// fire notes in the timetable what it began. when tells this firing from the schedule's others.
func (rs *Runner) fire(tx *store.Tx, s Schedule, table *timetable, when string) error {
	if s.Command != "" {
		session := calls.Session{Chat: s.Chat, Thread: outbox.SchedulePrefix + s.id()}
		rs.RunCommand(tx, s.Command, calls.Caller{Actor: s.actor(), Session: session, ChatWide: true})
		table.Last = tx.Now()
		return nil
	}
	if last, found := runs.Get(tx, table.LastRun); found && !last.Over() {
		return msg.ScheduleSkipped.With(s.name())
	}
	run, err := rs.Start(tx, Request{Key: when, Requester: s.actor(), Chat: s.Chat, Prompt: s.Prompt})
	if err != nil {
		return msg.ScheduleNotStarted.With(s.name(), msg.Of(err))
	}
	table.Last, table.LastRun = tx.Now(), run.ID
	return nil
}
