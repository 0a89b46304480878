package msg

import "time"

// How a turn ends, other than with the model's words.
var (
	AnswerCutOff      = define("turn.cut_off", "The model's answer was cut off. Ask it to go on, or raise model.max_tokens.")
	AnswerEmpty       = define("turn.no_answer", "The model gave no answer. Try asking in other words.")
	AnswerAsFile      = define("turn.whole_answer", "The whole answer")
	TurnStoppedBy     = define1[string]("turn.stopped_by", "{1} stopped this request.")
	TurnGivenUp       = define("turn.given_up", "I gave this request up, because of a fault of my own that my log describes. /mcp audit lists the calls that it made. If the next one fails too, try /mcp new.")
	TurnHasNoModel    = define("turn.no_model", "No model is configured; set NODBOT_MODEL and its key in .env.")
	TurnOutOfSteps    = define1[int]("turn.out_of_steps", "The limit of {1} step for one request is reached; ask me to go on, or raise model.max_steps.", "The limit of {1} steps for one request is reached; ask me to go on, or raise model.max_steps.")
	TooManyUnanswered = define1[int]("turn.too_many", "The limit of {1} unanswered requests in one session is reached; decide the waiting cards, or type /mcp stop.")
	ModelFailed       = define1[Message]("turn.model_failed", "The model failed: {1}.")
)

// What a turn is doing.
var (
	NowThinking  = define("progress.thinking", "Thinking…")
	NowRunning   = define1[Message]("progress.running", "Running {1}…")
	NowAsking    = define("progress.asking", "Waiting for the calls that need approval.")
	TurnTook     = define1[time.Duration]("progress.took", "This request took {1}.")
	TallySoFar   = define1[Message]("progress.so_far", "So far: {1}")
	RanUnasked   = define("progress.unasked", "Ran without asking:")
	UnaskedLater = define1[int]("progress.unasked_latest", "Ran without asking (the last {1}; /mcp audit has all):")
)

// The calls of a turn, by how they ended.
var (
	TallyReads    = define1[int]("tally.reads", "{1} read", "{1} reads")
	TallyUnasked  = define1[int]("tally.unasked", "{1} action unasked", "{1} actions unasked")
	TallyApproved = define1[int]("tally.approved", "{1} approved")
	TallyRejected = define1[int]("tally.rejected", "{1} rejected")
	TallyFailed   = define1[int]("tally.failed", "{1} failed")
	TallyUnknown  = define1[int]("tally.unknown", "{1} with unknown outcome")
	TallyNotRun   = define1[int]("tally.not_run", "{1} not run")
)

// Sources of untrusted text. Turns store the English, which Word then translates.
var (
	SourceRunData   = defineWord("the data sent with this run")
	SourceThread    = defineWord("earlier messages in the thread")
	SourceQuote     = defineWord("a quoted message")
	SourceFile      = defineWord("an attached file")
	SourceImage     = defineWord("an attached image")
	SourceToolImage = defineWord("an image from a tool")
	SourceAlert     = defineWord("the alert of this thread")
	SourceRun       = defineWord("what the run in this thread has found so far")
	SourceGuest     = defineWord("a guest's earlier request")
)
