package bot

import (
	"testing"
	"time"
)

func TestRunningAScheduleNow(t *testing.T) {
	inRoom(t, "it keeps its times, and never overlaps", func(_ *testing.T, r *room) {
		r.schedule(Schedule{Name: "nightly", Cron: "0 3 * * *", Prompt: waitsForAPerson}, 0)
		r.expect(r.say("lead", "/mcp schedules run nightly"), "lead started the schedule nightly", "Run for schedule:nightly", "card:")
		r.expect(r.say("lead", "/mcp schedules run nightly"), "its last run has not ended", "!card:")
		r.expect(r.say("dev", "/mcp schedules"), "nightly", "next 03:00 UTC, last 00:00 UTC, which has not ended")
		r.expect(r.say("lead", "/mcp schedules run nightlu"), "Did you mean nightly?")
		time.Sleep(3*time.Hour + time.Minute)
		r.expectTimes("Run for schedule:nightly", 1)
	})
	inRoom(t, "nobody runs one that outranks them", func(_ *testing.T, r *room) {
		r.makeDev("approver")
		r.schedule(Schedule{Name: "halt", Cron: "0 3 * * *", Command: "mcp pause", Role: "owner"}, 0)
		r.expect(r.say("dev", "/mcp schedules run halt"), "Only an owner may run this schedule", "!paused")
		r.expect(r.say("lead", "/mcp schedules run halt"), "schedule:halt paused")
	})
	inRoom(t, "nor does a schedule run itself", func(_ *testing.T, r *room) {
		r.schedule(Schedule{Name: "loop", Cron: "0 3 * * *", Command: "mcp schedules run loop", Role: "owner"}, 0)
		r.expect(r.say("lead", "/mcp schedules run loop"), "cannot run a schedule")
	})
	inRoom(t, "a name leaves its timetable as it was", func(_ *testing.T, r *room) {
		r.schedule(Schedule{Cron: "0 * * * *", Prompt: "say Looked."}, time.Hour)
		r.expectTimes("Run for schedule", 1)
		r.bot.settings.Load().Schedules[0].Name = "hourly"
		r.expect(r.say("dev", "/mcp schedules"), "hourly", "last 00:00 UTC")
	})
}
