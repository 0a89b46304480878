package msg

// Why a message or a tap does nothing.
var (
	InboxUnlistedChat  = define("inbox.unlisted_chat", "This chat is not in my config, so its buttons do nothing. /mcp whoami shows the line to add.")
	InboxOutsider      = define("inbox.outsider", "I work only for this workspace's own people, and for those whom my config lists.")
	InboxAnonymous     = define("inbox.anonymous", "I cannot tell who you are while you post as the group or a channel. Turn that off, and send it again.")
	InboxEdited        = define("inbox.edited", "An edit starts nothing and changes nothing that I do. Send it as a new message.")
	InboxNoModel       = define("inbox.no_model", "I have no model, so I take only commands: try /mcp help. To give me one, set NODBOT_MODEL and its key in .env.")
	InboxForeignButton = define("inbox.foreign_button", "That button is not one of mine, or not this card's. /mcp pending lists what waits.")
	InboxEmptyForm     = define("inbox.empty_form", "That was empty, so the card is unchanged.")
	InboxAsideYes      = define("inbox.aside_yes", "If that was for the card, nothing was decided. Use its buttons, or mention me with your answer.")
	InboxUnclearYes    = define1[string]("inbox.unclear_yes", "I cannot be sure what that answers, so nothing was decided. Use the card's buttons, or type: {1}")
	InboxFileTooLarge  = define("inbox.file_too_large", "it is over 1 MiB, the limit for a call's arguments")
	InboxCommandFailed = define("inbox.command_failed", "The command kept failing, because of a fault of my own that my log describes.")
)

// When the store cannot be written.
var (
	InboxStoreDown    = define("inbox.store_down", "I cannot write to my store, so nothing runs now. Try again in a moment.")
	InboxStoreDownFor = define("inbox.store_down_for", "I cannot write to my store, so nothing runs now. If I have not answered this a few minutes after it is back, try again.")
	InboxStoreUnsure  = define("inbox.store_unsure", "I cannot write to my store, and that may or may not have counted. Try again in a moment, unless the card or /mcp shows that it did.")
	InboxStoreLost    = define1[string]("inbox.store_lost", "Nothing runs until whoever operates me steps in: {1}")
)

// Answers to a tap.
var (
	InboxSentDirectly = define("inbox.sent_directly", "I am sending it to you in a direct message.")
	InboxPostedTo     = define1[string]("inbox.posted_to", "Posted to {1}.")
	InboxLetsAskAgain = define2[string, string]("inbox.lets_ask_again", "{1} lets {2} ask again: it is manual in this session.")

	BatchNoneWaits      = define("batch.none_waits", "None of these calls waits any more.")
	BatchApproved       = define1[Message]("batch.approved", "Your approval counts for {1}.")
	BatchRejected       = define1[Message]("batch.rejected", "Rejected {1}.")
	BatchApprovedInPart = define3[Message, int, Message]("batch.approved_in_part", "Your approval counts for {1}, but not for {2}: {3}")
	BatchRejectedInPart = define3[Message, int, Message]("batch.rejected_in_part", "Rejected {1}, but not {2}: {3}")
)

// The forms that buttons open. A title and a submit label have at most 24 characters.
var (
	FormNoteTitle   = define("form.note_title", "Reject with a note")
	FormNoteLabel   = define("form.note_label", "What should be different? The tool stays manual, so it can be asked for again.")
	FormGlassTitle  = define("form.glass_title", "Break the glass")
	FormGlassSubmit = define("form.glass_submit", "Approve alone")
	FormGlassLabel  = define("form.glass_label", "Why can this not wait for the others? Your reason is announced and logged.")
	FormEditTitle   = define("form.edit_title", "Edit the arguments")
	FormEditSubmit  = define("form.edit_submit", "Make a new card")
	FormEditLabel   = define("form.edit_label", "The whole JSON, or just KEY=VALUE for what changes. Leave *** where a secret is.")
	FormEditTooLong = define("form.edit_too_long", "The arguments are too long to show here. Give KEY=VALUE for what changes.")
	FormAbout       = define3[string, string, Message]("form.about", "{1} (call {2}). {3}")
	FormPrompt      = define2[Message, string]("form.prompt", ": {1}. {2} Reply to this message.") // after a mention
)

// What the outbox says for itself.
var (
	OutboxNotPrivate  = define1[Message]("outbox.not_private", "I could not send you that privately: {1}")
	OutboxNotAttached = define2[string, Message]("outbox.not_attached", "I could not attach {1}: {2}")
	OutboxFollowed    = define("outbox.followed", "This group has become a supergroup, with a new id. I have followed it, and my config needs no change.")
)
