package msg

import "time"

// Why a call is refused, in the order of the checks. Each is a clause about the tool.
var (
	ServerDisabled      = define1[string]("server_disabled", "its server {1} is disabled")
	Paused              = define("paused", "the bot is paused, until an owner types /mcp resume")
	ListedInRole        = define3[string, string, string]("listed_in_role", "the role {1} lists it under {2} ({3})")
	OffEverywhere       = define1[string]("off_everywhere", "{1} turned it off everywhere")
	HighRiskForGuest    = define("high_risk_for_guest", "it is high-risk, and a guest may not use such a tool")
	NotListedForGuest   = define("not_listed_for_guest", "a guest may use only the tools that their role lists")
	RejectedForTurn     = define("rejected_for_turn", "it was rejected, and stays off for the rest of this turn")
	RejectedCall        = define("rejected_call", "this very call was rejected")
	TurnedOffSince      = define("turned_off_since", "the tool was turned off")
	BadArguments        = define1[string]("bad_arguments", "{1}")
	PathNotFollowed     = define1[string]("path_not_followed", "the path in {1} cannot be followed, so it may be outside the server's roots or excluded")
	PathOutsideRoots    = define1[string]("path_outside_roots", "the path in {1} is outside the server's roots")
	PathExcluded        = define2[string, string]("path_excluded", "the path in {1} is excluded by {2}")
	FolderUnseen        = define1[string]("folder_unseen", "it works through a folder that nodbot cannot see into, and that may hold what {1} protects")
	PathMayBeOutside    = define1[string]("path_may_be_outside", "the server may take the relative path in {1} from a folder outside its roots; give an absolute one")
	PathHoldsExcluded   = define2[string, string]("path_holds_excluded", "the path in {1} holds what {2} excludes; name a folder that does not, or single files")
	FolderTooLarge      = define2[string, int]("folder_too_large", "the folder in {1} holds over {2} entries, too many to check for what is excluded; name a smaller one")
	OverBudget          = define2[string, Message]("over_budget", "it costs {1}, which would pass {2}")
	GrantEnded          = define("grant_ended", "its grant has ended")
	QuorumUnreachable   = define2[Message, Message]("quorum_unreachable", "it needs {1}, and {2}")
	NobodyCanApprove    = define("nobody_can_approve", "nobody can give one")
	OnlyTheseCanApprove = define1[Message]("only_these_can_approve", "only {1} can give one")
	NotOwnCall          = define1[Message]("not_own_call", "{1}, since a requester may not approve their own call")
	NoSuchTool          = define("no_such_tool", "there is no such tool")
	SessionFull         = define1[int]("session_full", "{1} calls already wait for a decision here, which is the limit; ask again once some are decided")
	MaskNotFilled       = define1[string]("mask_not_filled", "{1}")
	ServerDeclined      = define("server_declined", "turning this server on was already refused in this session")
	NothingToTurnOn     = define("nothing_to_turn_on", "that server has no tools that could be turned on")
)

// Why a call needs a card.
var (
	DefinitionChanged = define("definition_changed", "its definition has changed since it was first seen")
	LastCallUnknown   = define("last_call_unknown", "nobody knows whether its last call here ran, so this one might repeat it")
	AfterRejection    = define1[string]("after_rejection", "{1} was rejected earlier in this turn")
	AnotherRejected   = define("another_rejected", "another call of it was rejected")
	MustConfirm       = define("must_confirm", "its server lists it under must_confirm")
	GrantIsOneVote    = define1[int]("grant_is_one_vote", "a grant is one vote, and it needs {1}")
	HighRisk          = define("high_risk", "it is high-risk, so it is never auto")
	DebugNeverAuto    = define("debug_never_auto", "its server is in debug mode, so it is never auto")
	NeedsQuorum       = define1[int]("needs_quorum", "it needs {1} approvals, so it is never auto")
	NamesApprovers    = define1[string]("names_approvers", "the rule at {1} says who must approve it, so it is never auto")
	HadIncident       = define1[time.Duration]("had_incident", "it had an incident, so it is not auto for another {1}")
	OutsideArgs       = define2[string, Message]("outside_args", "the rule at {1} makes it auto only for other arguments: {2}")
	ArgumentUnlisted  = define1[string]("argument_unlisted", "the argument {1} is not one that the rule lists")
	ArgumentMissing   = define2[string, string]("argument_missing", "the argument {1} is missing, and the rule wants {2}")
	ArgumentOutside   = define2[string, string]("argument_outside", "the argument {1} is outside {2}")
	AfterUntrusted    = define1[Message]("after_untrusted", "the conversation holds untrusted text, from {1}")
	LongChain         = define1[Message]("long_chain", "{1} in a row ran with nobody looking")
	LimitUsed         = define1[Message]("limit_used", "its limit of {1} is used up")
)

// What gave a tool its level, or lets a call run.
var (
	CoveredByGrant     = define2[string, string]("covered_by_grant", "grant {1} by {2} covers it")
	RuleSays           = define2[string, Message]("rule_says", "the rule at {1} makes it {2}")
	NoRule             = define("no_rule", "no rule in policy.tools covers it, so it is off")
	ReachesGuardedPath = define1[Message]("reaches_guarded_path", "{1}, since it may reach a path that the rule protects")
	RuleFitsInPart     = define2[Message, string]("rule_fits_in_part", "{1} (the rule at {2} fits these arguments only in part, so the stricter reading counts)")
	SetByPerson        = define3[string, Message, Message]("set_by_person", "{1} set it to {2} {3}")
	OffByRejection     = define1[string]("off_by_rejection", "{1} rejected it, which turned it off in this session")
	AutoEnded          = define2[string, Message]("auto_ended", "the auto that {1} set has ended, and {2}")
	DebugOnlyOwner     = define("debug_only_owner", "its server is in debug mode, so only an owner can turn it on, and only in one session")
	LowRiskRunsFreely  = define("low_risk_runs_freely", "low-risk tools run freely here for now")
	Boosted            = define("boosted", "the operator turned manual tools auto for ten minutes")
)

// Where something holds.
var (
	InThisSession = define("in_this_session", "in this session")
	InThisChat    = define("in_this_chat", "in this chat")
	Everywhere    = define("everywhere", "everywhere")
	ForClient     = define1[string]("for_client", "for the client {1}")
)

// The budgets.
var (
	PersonMonthly = define1[Message]("person_monthly", "the monthly budget per person ({1})")
	PersonDaily   = define1[Message]("person_daily", "the daily budget per person ({1})")
	ChatMonthly   = define1[Message]("chat_monthly", "this chat's monthly budget ({1})")
	ChatDaily     = define1[Message]("chat_daily", "this chat's daily budget ({1})")
)
