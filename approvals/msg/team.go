package msg

import "time"

// Pairing.
var (
	NotPairedYet      = define("team.not_paired", "I have no owner yet. To become it, send `/mcp pair CODE` with the code from my log.")
	WrongCode         = define("team.wrong_code", "That code is wrong, or has lapsed. Send `/mcp pair CODE` with the latest one in my log.")
	TooManyWrongCodes = define1[time.Duration]("team.too_many_wrong_codes", "You have sent too many wrong codes. Try again in {1}, with the latest one in my log.")
	AlreadyPaired     = define("team.already_paired", "I have an owner, or a config that names my people, so no code works. `/mcp whoami` shows how to be added.")
	NowPaired         = define1[string]("team.paired", "Paired: you are my owner, as **{1}**.")
	TryAfterPairing   = define("team.try_after_pairing", "Ask me for something, such as to write a file. `/mcp people add @someone approver` adds a teammate, and `/mcp help` has more.")
)

// People and chats.
var (
	PersonNowIs       = define3[string, string, Message]("team.person_set", "{1} (`{2}`) now has the role {3}.")
	PersonInvited     = define3[string, Message, time.Duration]("team.invited", "@{1} has the role {2} as soon as they write to me or tap a button, within {3}.")
	PersonRemoved     = define2[string, string]("team.person_removed", "{1} (`{2}`) is removed, and their votes and grants have ended.")
	InviteWithdrawn   = define1[string]("team.invite_withdrawn", "@{1} is removed, and never had the role.")
	NotOnTheTeam      = define1[string]("team.not_listed", "I do not list {1}. `/mcp people` shows whom I do.")
	LastOwner         = define1[string]("team.last_owner", "{1} is the last owner, so nothing changed. Make someone else an owner first.")
	TeamIsFull        = define1[int]("team.full", "The limit of {1} is reached. Remove one first, or list them all in the config.")
	PeopleAreInConfig = define("team.people_in_config", "My config names the people, so only it can change them: edit people there, and type `/mcp reload`.")
	ChatsAreInConfig  = define("team.chats_in_config", "My config names the chats, so only it can change them: edit chats there, and type `/mcp reload`.")
	SayWhom           = define("team.say_whom", "I cannot tell whom you mean. Mention them, or send the command as a reply to them.")
	UnknownRole       = define2[string, Message]("team.unknown_role", "There is no role “{1}”. Use {2}.")
	AddOrRemove       = define("team.add_or_remove", "Say add or remove.")

	PeopleHeading   = define("team.people_heading", "People")
	PersonRow       = define3[string, Message, string]("team.person_row", "**{1}**: {2}, `{3}`")
	InvitedRow      = define3[string, Message, time.Time]("team.invited_row", "**@{1}**: {2}, if I hear from them by {3}")
	RestoredHeading = define("team.restored_heading", "From a backup, and not in force")
	RestoredAdvice  = define("team.restored_advice", "Some may have left since. `/mcp people add NAME` gives one their role back, and `/mcp chats add` in a group lets it in again.")

	ChatsHeading         = define("team.chats_heading", "Chats")
	NoChatsYet           = define("team.no_chats", "I work in no group yet. Type `/mcp chats add` in one.")
	ChatAdded            = define1[string]("team.chat_added", "I now work in `{1}`.")
	ChatRemoved          = define1[string]("team.chat_removed", "I no longer work in `{1}`. `/mcp chats add` there lets it in again.")
	ChatNotListed        = define1[string]("team.chat_not_listed", "I do not work in `{1}`. `/mcp chats` shows where I do.")
	AddChatFromWithin    = define("team.add_from_within", "Type `/mcp chats add` in the group itself.")
	DirectNeedsNoListing = define("team.direct_chat", "Direct messages work for all my people, and are not listed. Type this in a group.")
	OwnerCanAddYou       = define1[string]("team.owner_can_add_you", "An owner can add you with `/mcp people add @{1} member`.")
	OwnerCanAddChat      = define("team.owner_can_add_chat", "I do not work in this chat yet. An owner can let it in by typing `/mcp chats add` here.")
)

// The chat's language.
var (
	LanguageIs      = define("team.language_is", "I speak English in this chat. `/mcp language` takes en or zh (中文).")
	UnknownLanguage = define1[string]("team.unknown_language", "I do not speak “{1}”. Use en or zh.")
)

// Help for those commands.
var (
	AboutPair     = define("team.about_pair", "Makes you the first owner, with the code from my log.")
	AboutPeople   = define("team.about_people", "Lists the people. An owner adds or removes one, by a mention or in a reply to them.")
	AboutChats    = define("team.about_chats", "Lists the groups that I work in, or adds or removes this one.")
	AboutLanguage = define("team.about_language", "Sets the language of this chat: en or zh.")
)
