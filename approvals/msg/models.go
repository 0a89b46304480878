package msg

import "time"

// Why a model gave no reply. Each completes ModelFailed.
var (
	ModelTooManyCalls = define2[int, int]("model.too_many_calls", "it sent {1} calls in one reply, over the limit of {2}, so none of them ran; ask for less at once")
	ModelNoRealCall   = define("model.no_real_call", "it keeps writing tool calls as text or in a broken form, so nothing ran from its last replies; turn tool calling on in its server, or choose another model")
	ModelBadAddress   = define("model.bad_address", "the model's address is not an http or https URL; correct model.base_url or OPENAI_BASE_URL")
	ModelBadExtra     = define1[string]("model.bad_extra", "the request for the model cannot be encoded; check model.extra: {1}")
	ModelTimedOut     = define2[string, time.Duration]("model.timed_out", "the model at {1} did not answer within {2}; try again, or raise model.timeout")
	ModelReplyTooBig  = define1[int]("model.reply_too_big", "the model's reply is larger than {1} MiB; set model.max_tokens")
	ModelWrongForm    = define1[string]("model.wrong_form", "{1} sent no answer in the expected form; check model.base_url and model.api")
	ModelUnreachable  = define2[string, string]("model.unreachable", "the model at {1} cannot be reached ({2}); check that it is up, and model.base_url or OPENAI_BASE_URL")
	ModelDeclined     = define1[string]("model.declined", "the model's provider declined to answer{1}, so nothing of that reply is shown or run; reword the request, or start afresh with /mcp new")

	// ModelAnswered is a provider's own answer, which is the first value of the refusals below.
	ModelAnswered    = define2[string, string]("model.answered", "{1} answered {2}")
	ModelNoCredit    = define1[Message]("model.no_credit", "the model's account is out of credit ({1}); add credit or use another key")
	ModelOverflow    = define1[Message]("model.overflow", "the conversation is too long for the model ({1}); start afresh with /mcp new")
	ModelNeedsKey    = define2[Message, string]("model.needs_key", "the model needs a key ({1}); set {2} or model.key")
	ModelKeyRefused  = define2[Message, string]("model.key_refused", "the model's key was refused ({1}); check {2} or model.key, and its access to this model")
	ModelNotFound    = define2[Message, string]("model.not_found", `the model "{2}" was not found ({1}); check NODBOT_MODEL or model.name, and OPENAI_BASE_URL or model.base_url, which often ends in /v1`)
	ModelRateLimited = define2[Message, Message]("model.rate_limited", "the model's rate limit is used up ({1}); {2}")
	ModelServerFault = define2[Message, Message]("model.server_fault", "the model's server failed ({1}); {2}")
	ModelRedirects   = define1[Message]("model.redirects", "the model's address redirects ({1}); set model.base_url to the final address")
	ModelRefused     = define1[Message]("model.refused", "the model refused the request ({1}); if it is too long, send less; otherwise check the model settings, model.extra included")
	ModelTryLater    = define("model.try_later", "try again later")
	ModelTryIn       = define1[time.Duration]("model.try_in", "try again in {1}")
)
