package msg

import "time"

// A receipt's title, about a tool.
var (
	ReceiptApproved  = define1[Message]("receipt.approved", "{1} is approved")
	ReceiptSucceeded = define1[Message]("receipt.succeeded", "{1} succeeded")
	ReceiptDoubtful  = define1[Message]("receipt.doubtful", "{1} ran, but its answer reads like an error")
	ReceiptReleased  = define1[Message]("receipt.released", "{1} was released to its caller")
	ReceiptFailed    = define1[Message]("receipt.failed", "{1} failed")
	ReceiptUnknown   = define1[Message]("receipt.unknown", "{1} has an unknown outcome")
	ReceiptRejected  = define1[Message]("receipt.rejected", "{1} was rejected")
	ReceiptExpired   = define1[Message]("receipt.expired", "{1} expired")
	ReceiptCancelled = define1[Message]("receipt.cancelled", "{1} was cancelled")
	ReceiptBlocked   = define1[Message]("receipt.blocked", "{1} was blocked")
	ReceiptReplaced  = define1[Message]("receipt.replaced", "{1} was replaced")
)

// Who decided, and what came of it.
var (
	ReceiptApprovedBy      = define2[Message, time.Time]("receipt.approved_by", "Approved by {1} at {2}.")
	ReceiptApprovedByGrant = define2[Message, time.Time]("receipt.approved_by_grant", "Approved by {1} at {2}, with a grant.")
	ReceiptRejectedBy      = define2[Message, time.Time]("receipt.rejected_by", "Rejected by {1} at {2}.")
	ReceiptAwaitsClient    = define1[time.Time]("receipt.awaits_client", "It starts once its client is there, until {1}.")
	ReceiptRan             = define("receipt.ran", "It ran once.")
	ReceiptRanIn           = define1[time.Duration]("receipt.ran_in", "It ran once, in {1}.")
	ReceiptNotRun          = define("receipt.not_run", "It did not run.")
	ReceiptNotRunAndOff    = define("receipt.not_run_and_off", "It did not run, and the tool is now off in this session, until that is changed or it has been idle for an hour.")
	ReceiptNotRunBecause   = define1[string]("receipt.not_run_because", "It did not run: {1}.")
	ReceiptUnknownAdvice   = define("receipt.unknown_advice", "Its outcome is unknown. It may or may not have run, and I will not send it again. Check before you repeat it.")

	// Each of these stands before a quotation.
	ReceiptGlass    = define1[string]("receipt.glass", "🚨 {1} broke the glass:")
	ReceiptProgress = define("receipt.progress", "Progress:")
	ReceiptNote     = define("receipt.note", "Note:")
	ReceiptError    = define("receipt.error", "It failed:")
	ReceiptCause    = define("receipt.cause", "Cause:")
)

// What came back.
var (
	ReceiptAnswer         = define("receipt.answer", "**It answered:**")
	ReceiptAnswerStart    = define1[int]("receipt.answer_start", "**Its answer starts** ({1} line in all):", "**Its answer starts** ({1} lines in all):")
	ReceiptAnswerWithheld = define1[int]("receipt.answer_withheld", "Its answer of {1} line is not for everyone here. Show all has it.", "Its answer of {1} lines is not for everyone here. Show all has it.")
	ReceiptErrorWithheld  = define("receipt.error_withheld", "Its error is not for everyone here. Show all has it.")
)

// What the chat is told of a call, beside its card.
var (
	NoticeNotRun       = define2[string, Message]("notice.not_run", "`{1}` did not run: {2}.")
	NoticeSucceeded    = define2[string, string]("notice.succeeded", "`{1}` succeeded (call {2}).")
	NoticeFailed       = define2[string, string]("notice.failed", "`{1}` failed (call {2}).")
	NoticeUnknown      = define3[string, string, Message]("notice.unknown", "❓ `{1}` (call {2}). {3}")
	NoticeShowAll      = define1[string]("notice.show_all", "For all of it: `/mcp show {1}`")
	NoticeFileCaption  = define1[string]("notice.file_caption", "From call {1}")
	NoticeFilesLeftOut = define4[Message, string, int, int]("notice.files_left_out", "I left out {1} of call {2}: I attach at most {3}, of up to {4} MiB each.")
	NoticeReminder     = define3[string, string, time.Time]("notice.reminder", "⏰ `{1}` (call {2}) still waits, and expires at {3}.")
)
