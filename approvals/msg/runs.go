package msg

import "time"

// Runs and schedules.
var (
	RunFor        = define2[string, string]("run_for", "**Run for {1}**, with the role {2}")
	RunKeyReused  = define("run_key_reused", "this idempotency key was used for another request; use a new key for a new run")
	TooManyRuns   = define1[int]("too_many_runs", "{1} runs have yet to end, which is the limit; try again once some have")
	RunNeedsModel = define("run_needs_model", "no model is configured; set NODBOT_MODEL and its key in .env")

	AboutSchedules      = define("about_schedules", "List the schedules, or run one now.")
	NoSchedules         = define("no_schedules", "There are no schedules here. They are set under `schedules` in the config.")
	SchedulesHeading    = define("schedules_heading", "**Schedules**")
	ScheduleRow         = define3[string, string, Message]("schedule_row", "`{1}`: “{2}”; {3}")
	ScheduleTimes       = define2[string, string]("schedule_times", "`{1}` in {2}")
	ScheduleChat        = define1[string]("schedule_chat", "for {1}")
	ScheduleNext        = define1[time.Time]("schedule_next", "next {1}")
	ScheduleLast        = define1[time.Time]("schedule_last", "last {1}")
	ScheduleOpen        = define("schedule_open", "which has not ended")
	ScheduleFailed      = define("schedule_failed", "which failed")
	HowToRunSchedule    = define("how_to_run_schedule", "To run one now: `/mcp schedules run NAME`.")
	UnknownSchedule     = define1[string]("unknown_schedule", "There is no schedule `{1}` here.")
	SchedulesListsThem  = define("schedules_lists_them", "`/mcp schedules` lists them.")
	ToRunSchedule       = define("to_run_schedule", "run this schedule")
	ScheduleRunsNoOther = define("schedule_runs_no_other", "a schedule cannot run a schedule")
	ScheduleStarted     = define2[string, string]("schedule_started", "{1} started the schedule `{2}`.")
	ScheduleSkipped     = define1[string]("schedule_skipped", "I skipped the schedule `{1}`, because its last run has not ended.")
	ScheduleNotStarted  = define2[string, Message]("schedule_not_started", "The schedule `{1}` could not start: {2}.")
)

// An alert's thread.
var (
	AlertsFiring    = define2[int, string]("alerts_firing", "🚨 **{1} alert firing: {2}**", "🚨 **{1} alerts firing: {2}**")
	AlertSeverity   = define1[string]("alert_severity", "**Severity:** {1}")
	AlertWhere      = define1[Message]("alert_where", "**Where:** {1}")
	AlertRunbook    = define("alert_runbook", "**Runbook:** ")
	AlertInstance   = define1[string]("alert_instance", "`{1}`")
	MoreInstances   = define1[int]("more_instances", "{1} more")
	AlertOnCard     = define1[string]("alert_on_card", "**Alert:** {1}")
	AlertInTitle    = define1[string]("alert_in_title", "for alert “{1}”")
	ResolvedInTitle = define1[string]("resolved_in_title", "for resolved alert “{1}”")

	AlertSpread     = define2[Message, int]("alert_spread", "➕ Also firing: {1}. Firing now: {2}.")
	AlertRecovered  = define2[Message, int]("alert_recovered", "➖ Recovered: {1}. Still firing: {2}.")
	AlertUnlisted   = define2[Message, int]("alert_unlisted", "➖ No longer reported, so recovered or silenced: {1}. Still firing: {2}.")
	AlertResolved   = define1[string]("alert_resolved", "✅ **Resolved: {1}.**")
	AlertSuperseded = define1[string]("alert_superseded", "**{1}** is no longer reported as it began here. What fires now has a new thread.")
	AlertWithdrew   = define1[int]("alert_withdrew", "I withdrew {1} call that had not started.", "I withdrew {1} calls that had not started.")
	AlertLeftCards  = define1[int]("alert_left_cards", "{1} card that a person asked for still waits.", "{1} cards that people asked for still wait.")

	AlertTriedAgain = define3[string, int, int]("alert_tried_again", "🔁 **{1}** still fires, so I am trying again (try {2} of {3}).")
	AlertRunFailed  = define1[string]("alert_run_failed", "🆘 My run for **{1}** failed, so it needs a person. I will try again if the alert repeats.")
	AlertGivenUp    = define2[string, int]("alert_given_up", "🆘 **{1}** needs a person: {2} runs did not finish, and I will start no more.")
	AlertNotPosted  = define3[string, string, string]("alert_not_posted", "🆘 **{1}** fires and needs a person. I could not post it in {2}: {3}")

	AlertEndedFirst = define("alert_ended_first", "The alert was over before this run had ended.")

	// Why a call was refused or withdrawn.
	SameFixWaits       = define1[string]("same_fix_waits", "the same call already waits for approval, as call {1}")
	AlertWasResolved   = define("alert_was_resolved", "the alert was resolved")
	AlertWasSuperseded = define("alert_was_superseded", "the alert has a new thread")
)
