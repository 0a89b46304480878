package msg

import "time"

// A waiting card's title, part by part.
var (
	CardTurnOn        = define2[int, string]("card.turn_on", "Turn on {1} tool of {2} as manual here?", "Turn on {1} tools of {2} as manual here?")
	CardAccept        = define2[int, string]("card.accept", "Accept {1} changed tool of {2}?", "Accept {1} changed tools of {2}?")
	CardWaits         = define1[Message]("card.waits", "{1} waits for approval")
	CardLowRisk       = define("card.low_risk", "low risk")
	CardMediumRisk    = define("card.medium_risk", "medium risk")
	CardHighRisk      = define("card.high_risk", "high risk")
	CardRestored      = define("card.restored", "restored; may already have run")
	CardAskedInTitle  = define2[string, string]("card.asked_in_title", "{1} asked “{2}”")
	CardFor           = define1[string]("card.for", "for {1}")
	CardTurningOn     = define1[string]("card.turning_on", "Turning on {1}")
	CardAcceptingFrom = define1[string]("card.accepting_from", "Accepting the changes to {1}")
)

// What a card shows of the call.
var (
	CardTools             = define1[string]("card.tools", "**Tools: **`{1}`")
	CardEachNeedsCard     = define("card.each_needs_card", "Each call will still need its own card. A no holds for this session.")
	CardChangedTool       = define("card.changed_tool", "**Changed definition:**")
	CardDecisive          = define("card.decisive", "**What needs your decision:**")
	CardDecisiveMore      = define("card.decisive_more", "and more, in the whole below")
	CardAlways            = define1[Message]("card.always", "With **Always** you approve this, and allow {1}.")
	CardAlwaysProjectCode = define("card.always_project_code", "That runs the project's own code, which the agent can edit.")
	CardNoArguments       = define("card.no_arguments", "No arguments.")
	CardInFolder          = define1[string]("card.in_folder", "In the folder `{1}`")
	CardArgumentsLeftOut  = define1[int]("card.arguments_left_out", "{1} more argument not shown.", "{1} more arguments not shown.")
	CardMasked            = define1[int]("card.masked", "{1} secret masked.", "{1} secrets masked.")
	CardMaskedAndReal     = define2[int, string]("card.masked_and_real", "{1} secret masked; any other {2} is really there.", "{1} secrets masked; any other {2} is really there.")
	CardNothingMasked     = define1[string]("card.nothing_masked", "Nothing is masked: {1} is really there.")
	CardMoreCharacters    = define1[int]("card.more_characters", "⟨… {1} more character …⟩", "⟨… {1} more characters …⟩")
	CardMoreLines         = define1[int]("card.more_lines", "⟨… {1} more line …⟩", "⟨… {1} more lines …⟩")
)

// A card's preview. The notes on a diff are clauses.
var (
	CardPreview        = define("card.preview", "Preview")
	CardNoPreview      = define("card.no_preview", "No preview:")
	CardPrivate        = define1[string]("card.private", "it shows what {1} or others here may not read, so only an approver gets it, with Show all.")
	CardNewFile        = define1[int]("card.new_file", "new file, {1} line", "new file, {1} lines")
	CardLinesAdded     = define1[int]("card.lines_added", "{1} line added", "{1} lines added")
	CardLinesRemoved   = define1[int]("card.lines_removed", "{1} line removed", "{1} lines removed")
	CardLinesChanged   = define2[int, int]("card.lines_changed", "{1} line added, {2} removed", "{1} lines added, {2} removed")
	CardNoNewline      = define("card.no_newline", "No newline at end of file")
	CardNoFinalNewline = define1[Message]("card.no_final_newline", "{1}, no final newline")
	CardWithCRLF       = define1[Message]("card.with_crlf", "{1}, with CRLF")
)

// Why a card asks, and whom.
var (
	CardAsked          = define1[string]("card.asked", "{1} asked:")
	CardModelsReason   = define("card.models_reason", "The model's reason:")
	CardClientsReason  = define("card.clients_reason", "The client's reason:")
	CardNeeded         = define1[string]("card.needed", "**Needs a card: **{1}.")
	CardTrail          = define("card.trail", "**What led here:**")
	CardWaitsFor       = define2[string, string]("card.waits_for", "It waits for `{1}` (call {2}), which comes first.")
	CardFromGuest      = define("card.from_guest", "A guest asked for this.")
	CardMixedAlphabets = define1[string]("card.mixed_alphabets", "A word in {1} mixes Latin with Cyrillic or Greek letters, which look alike.")
	CardMoreWarnings   = define1[int]("card.more_warnings", "And {1} more warnings.")
	CardNeeds          = define1[int]("card.needs", "**Needs {1} approval.**", "**Needs {1} approvals.**")
	CardTally          = define3[int, int, Message]("card.tally", "**{1} of {2} approvals**, from {3}.")
	CardCanApprove     = define1[Message]("card.can_approve", "Can still approve: {1}.")
	CardNobody         = define("card.nobody", "nobody")
	CardMemberOf       = define1[string]("card.member_of", "a member of {1}")
	CardOthers         = define1[int]("card.others", "{1} others")
	CardWentTo         = define1[Message]("card.went_to", "The card went to {1}. This message follows it.")
	CardDirectMessages = define("card.direct_messages", "the approvers' direct messages")
	CardCalling        = define("card.calling", "Calling ") // the mentions follow
	CardNotCalled      = define1[int]("card.not_called", " (and not {1} more)")
)

// A card's last line, part by part.
var (
	CardCall          = define1[string]("card.call", "Call `{1}`")
	CardSeeCall       = define1[string]("card.see_call", "see call `{1}`")
	CardExpires       = define1[time.Time]("card.expires", "expires {1}")
	CardLikeThis      = define2[string, Message]("card.like_this", "Allow, under More, covers {1}'s calls here with the same {2}")
	CardLikeThisExact = define1[string]("card.like_this_exact", "Allow, under More, covers {1}'s calls here with the same arguments")
	CardVoid          = define("card.void", "A copy that gets no buttons is void.")
)

// Buttons. A label has at most 40 characters.
var (
	ButtonApprove     = define("button.approve", "Approve")
	ButtonReject      = define("button.reject", "Reject")
	ButtonAlways      = define("button.always", "Always")
	ButtonMore        = define("button.more", "More")
	ButtonAllowMore   = define1[int]("button.allow_more", "Allow {1} more like this")
	ButtonAllowFor    = define1[time.Duration]("button.allow_for", "Allow for {1}")
	ButtonLowRiskAuto = define1[time.Duration]("button.low_risk_auto", "Auto low-risk for {1}")
	ButtonBreakGlass  = define("button.break_glass", "Break glass")
	ButtonRejectNote  = define("button.reject_note", "Reject with note")
	ButtonLetAskAgain = define("button.let_ask_again", "Let it ask again")
	ButtonAskAgain    = define("button.ask_again", "Ask again")
	ButtonShowAll     = define("button.show_all", "Show all")
	ButtonEdit        = define("button.edit", "Edit")
	ButtonWithdraw    = define("button.withdraw", "Withdraw")
	ButtonApproveAll  = define1[int]("button.approve_all", "Approve all {1}")
	ButtonRejectAll   = define1[int]("button.reject_all", "Reject all {1}")
)

// The card that decides several calls.
var (
	BatchAsks          = define1[int]("batch.asks", "Decide the {1} call above together?", "Decide the {1} calls above together?")
	BatchDone          = define1[int]("batch.done", "{1} calls, asked for together")
	BatchCovers        = define("batch.covers", "These buttons cover exactly the calls listed here that still wait. Changes run in this order, and stop at the first that fails.")
	BatchCall          = define1[string]("batch.call", "`{1}`")
	BatchOwnTap        = define1[Message]("batch.own_tap", "⚠️ {1}: approve it on its own card")
	BatchToolChanged   = define("batch.tool_changed", "its definition has changed")
	BatchPreviewFailed = define("batch.preview_failed", "its preview failed")
)
