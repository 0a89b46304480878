package msg

// A server's question to people.
var (
	QuestionTitle    = define2[string, string]("question_title", "❓ {1} asks, about {2}")
	QuestionName     = define1[string]("question_name", "The question about {1}")
	QuestionAnswered = define1[Message]("question_answered", "{1} was answered")
	QuestionLabel    = define("question_label", "The server:")
	QuestionWaiting  = define1[string]("question_waiting", "Call {1} waits for the answer.")
	QuestionRequired = define("question_required", "required")
	QuestionChoices  = define1[string]("question_choices", "choices: {1}")
	QuestionFillIn   = define("question_fill_in", "Fill it in with Edit, then approve the new card.")

	QuestionIncomplete = define1[Message]("question_incomplete", "The answer still lacks {1}. Fill it in with Edit.")
	QuestionMisfit     = define1[string]("question_misfit", "That is not what the server asked for: {1}. Change it with Edit.")
	QuestionNoField    = define1[string]("question_no_field", "the server did not ask for {1}")
	QuestionGotSecret  = define("question_got_secret", "that looks like a secret, which does not belong in a chat")

	QuestionWithdrawn   = define("question_withdrawn", "its call no longer waits for an answer")
	QuestionWantsSecret = define("question_wants_secret", "it asks for a secret, which belongs in the server's settings and not in a chat")
	QuestionUnfit       = define("question_unfit", "it is too large for a card, or asks for more than plain values")
	QuestionsTooMany    = define1[int]("questions_too_many", "a call may ask only {1} times")
)
