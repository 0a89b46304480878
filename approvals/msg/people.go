package msg

import "time"

// Who may do what.
var (
	RankTooLow     = define4[Message, Message, Message, Message]("rank_too_low", "Only {1} may {2}, and your role is {3}. {4}")
	AskOneOf       = define1[Message]("ask_one_of", "Ask {1}.")
	NobodyHasRole  = define("nobody_has_role", "Nobody has that role yet: pair me with `/mcp pair CODE`, or add someone under people in the config.")
	AListedPerson  = define("alisted_person", "a listed person")
	AnApprover     = define("an_approver", "an approver or an owner")
	AnOwner        = define("an_owner", "an owner")
	CommandTooLate = define1[time.Duration]("command_too_late", "That command reached me {1} late, so I did not act on it. If you still mean it, type it again.")
)

// What a rank may do. Each completes "may …".
var (
	ToTalk                = define("to_talk", "talk to the bot")
	ToUseCommands         = define("to_use_commands", "use this command")
	ToStartAfresh         = define("to_start_afresh", "start afresh")
	ToGrant               = define("to_grant", "grant a tool")
	ToRevoke              = define("to_revoke", "revoke a grant")
	ToSetLevels           = define("to_set_levels", "set a tool's level")
	ToLetAskAgain         = define("to_let_ask_again", "let a tool ask again")
	ToReportIncidents     = define("to_report_incidents", "report an incident")
	ToPause               = define("to_pause", "pause the bot")
	ToReconnect           = define("to_reconnect", "reconnect a server")
	ToSetLanguage         = define("to_set_language", "set a group's language")
	ToStopOthers          = define("to_stop_others", "stop someone else's request")
	ToSetLevelsEverywhere = define("to_set_levels_everywhere", "set a level everywhere")
	ToSetLevelsElsewhere  = define("to_set_levels_elsewhere", "set a level outside the chat that they signed in from")
	ToClearIncidents      = define("to_clear_incidents", "clear an incident")
	ToResume              = define("to_resume", "resume the bot")
	ToReload              = define("to_reload", "reload the config")
	ToAcceptChanges       = define("to_accept_changes", "accept changed tools")
	ToBreakGlass          = define("to_break_glass", "break the glass")
	ToSeeOtherChats       = define("to_see_other_chats", "see another chat's log, or post a log elsewhere")
	ToManagePeople        = define("to_manage_people", "add or remove people")
	ToManageChats         = define("to_manage_chats", "list, add or remove chats")
	ToReachClients        = define("to_reach_clients", "reach a client from outside its own chat")
)

// Signing in to the console.
var (
	OnlyListedSignIn = define("only_listed_sign_in", "Only a listed person can sign in to the console, by typing /mcp console themselves.")
	LinkUsed         = define("link_used", "This link has been used, or has expired. Type /mcp console in the chat for a new one.")
	SignedInAs       = define2[string, time.Duration]("signed_in_as", "to the console, as {1}, for {2}")
)

// Rates and budgets.
var (
	TooManyRequests = define3[Message, time.Duration, time.Duration]("too_many_requests", "That is more than {1} in {2}. Try again in {3}.")
	BudgetUsedUp    = define1[Message]("budget_used_up", "I have to stop here: {1} is used up. An owner can raise policy.budgets in the config.")
	BudgetReached   = define2[string, Message]("budget_reached", "💸 With this request of {1}, {2} is reached.")
)
