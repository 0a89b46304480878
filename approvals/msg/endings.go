package msg

import "time"

// Why a call ended as it did. Each is a clause about the call.
var (
	NobodyDecided      = define1[time.Duration]("nobody_decided", "nobody decided within {1}")
	NotPostedInTime    = define("not_posted_in_time", "its card could not be posted in time")
	NotStartedInTime   = define1[time.Duration]("not_started_in_time", "it was allowed, but not started within {1}")
	NoRoomInTime       = define("no_room_in_time", "it was allowed, but its server had no room for it in time")
	CardUndelivered    = define1[Message]("card_undelivered", "its card could not be delivered: {1}")
	NowNeedsCard       = define1[Message]("now_needs_card", "it now needs a card: {1}")
	Withdrawn          = define1[string]("withdrawn", "{1} withdrew it")
	Stopped            = define1[string]("stopped", "{1} stopped it")
	EditedBy           = define1[string]("edited_by", "{1} edited it")
	TurnedOffBy        = define1[string]("turned_off_by", "{1} turned the tool off")
	PausedMeanwhile    = define("paused_meanwhile", "the bot was paused")
	WhileRunning       = define1[Message]("while_running", "{1} while it ran")
	EarlierCallFailed  = define2[string, string]("earlier_call_failed", "it was to follow {1} (call {2}), which did not succeed")
	CallerGone         = define("caller_gone", "its caller had gone before it could start")
	NotSent            = define1[string]("not_sent", "it was not sent: {1}")
	NotSentToolGone    = define("not_sent_tool_gone", "it was not sent: its server no longer has this tool")
	NotSentUnconfirmed = define("not_sent_unconfirmed", "it was not sent: the store did not confirm its start")
	NotSentStopping    = define("not_sent_stopping", "it was not sent: nodbot is stopping")
	LostTrack          = define("lost_track", "nodbot lost track of it while it ran")
	KeptCrashing       = define("kept_crashing", "it kept crashing nodbot, whose log says more")
	RestoredMasked     = define("restored_masked", "a secret in its arguments was lost when the store was restored without the key; ask for it anew")
	RestoredBeforeEnd  = define("restored_before_end", "the store was restored from a backup that was made before it had ended")
	ResultNotKept      = define1[Message]("result_not_kept", "its result of {1} could not be kept, because the store has no room for it")
	ServerAskedFor     = define1[Message]("server_asked_for", "its server asked for {1}, which nodbot declined")
	BeganRun           = define1[string]("began_run", "it began run {1}")
	ChangedAgain       = define2[Message, string]("changed_again", "{1} changed again meanwhile; type /mcp accept {2} once more")
)

// Why a call asks again.
var (
	ToolChanged      = define("tool_changed", "the tool or its server changed after it was allowed")
	VotesNotEnough   = define("votes_not_enough", "its approvals are not enough under the present config")
	TargetNotChecked = define("target_not_checked", "its target could not be checked again")
	TargetChanged    = define("target_changed", "its target changed after the card was shown")
	AndNow           = define2[Message, Message]("and_now", "{1}, and now {2}")
)

// Warnings on a card.
var (
	AsksAgain            = define2[string, Message]("asks_again", "Call {1} did not run: {2}. So this asks again.")
	AsksAgainAfterExpiry = define2[string, string]("asks_again_after_expiry", "Call {1} expired, and {2} asks again.")
	EditOf               = define3[string, string, string]("edit_of", "{1} edited {2} of call {3}.")
	ValueFromTool        = define2[string, string]("value_from_tool", "The value of {1} came from a tool's output, not from {2}.")
	FollowsFailure       = define2[string, string]("follows_failure", "This was to follow {1} (call {2}), which did not succeed.")
	RejectedAlike        = define("rejected_alike", "A call like this was rejected here earlier.")
	IsLink               = define2[string, string]("is_link", "{1} is a link to {2}.")
)

// How a call stands while it is open.
var (
	QueuedBehind       = define1[string]("queued_behind", "Queued behind other calls to {1}")
	WaitingForApproval = define1[string]("waiting_for_approval", "Waiting for approval of call {1}")
	ApprovedAndRunning = define("approved_and_running", "Approved, and running")
)

// Previews, and why there is none.
var (
	TargetHolds              = define1[string]("target_holds", "Its target now holds:\n{1}")
	TargetSize               = define1[Message]("target_size", "Its target holds {1}.")
	TargetBinary             = define1[Message]("target_binary", "Its target is binary, {1}.")
	CreatesFile              = define1[Message]("creates_file", "Creates a file of {1}.")
	ReplacesContent          = define2[Message, Message]("replaces_content", "Replaces {1} with {2}.")
	NoChange                 = define("no_change", "No change.")
	About                    = define1[Message]("about", "about {1}")
	PreviewCut               = define2[string, int]("preview_cut", "{1}\n(The preview is cut here: it has {2} lines in all.)")
	TargetUnreadable         = define1[string]("target_unreadable", "its target could not be read: {1}")
	DryRunFailed             = define1[string]("dry_run_failed", "the dry run failed: {1}")
	PreviewTooSlow           = define("preview_too_slow", "its server was too busy or too slow")
	PreviewToolChanged       = define("preview_tool_changed", "the tool has changed")
	NoDryRunArgument         = define1[string]("no_dry_run_argument", "the tool has no argument {1}, so a dry run might be a real one; fix preview in the config")
	NoPreviewTool            = define1[string]("no_preview_tool", "its server has no tool {1}; fix preview in the config")
	PreviewDefinitionChanged = define1[string]("preview_definition_changed", "the definition of {1} has changed, so it is not called unasked")
	PreviewBlocked           = define2[string, Message]("preview_blocked", "{1} is blocked: {2}")
	PreviewHighRisk          = define1[string]("preview_high_risk", "{1} is high-risk, so it cannot serve as a preview")
)

// What replay cannot tell from the log.
var (
	LogLacksArgument = define1[string]("log_lacks_argument", "the log does not hold all of the argument {1}")
	LogLacksPath     = define1[string]("log_lacks_path", "the log does not hold all of the path in {1}, which roots and exclude look at")
	LogLacksFolder   = define1[string]("log_lacks_folder", "the log does not hold the client's folder, from which rules read the path in {1}")
	LogLacksLevel    = define1[Message]("log_lacks_level", "the limit that refused it is gone, and the log does not hold the level that was set {1}")
	LogLacksEffects  = define("log_lacks_effects", "the log holds neither its effects nor all that they depend on")
	LogLacksCalls    = define("log_lacks_calls", "retention has removed earlier calls that count against its limit")
	LogLacksSpending = define("log_lacks_spending", "retention has removed earlier spending that counts against its budget")
	LogMayLackLevel  = define("log_may_lack_level", "retention may have removed a level that was set for it in the chat")
)
