package msg

// On any platform.
var (
	DrawingKeptCrashing = define("adapter.drawing_kept_crashing", "drawing it kept crashing nodbot")
	RanIntoBug          = define("adapter.ran_into_bug", "That ran into a bug of mine, which my log describes.")
	PlatformHasNoToken  = define1[string]("adapter.platform_has_no_token", "nodbot has no token for {1}; set it in .env")
)

// On Slack.
var (
	SlackDialogNotOpened = define("adapter.slack_dialog_not_opened", "Slack did not open the dialog. Tap the button again.")
	SlackDialogSubmit    = define("adapter.slack_dialog_submit", "Submit")
	SlackDialogCancel    = define("adapter.slack_dialog_cancel", "Cancel")
	SlackDialogRefused   = define("adapter.slack_dialog_refused", "That was not accepted.")
	SlackThreadTooLong   = define1[int]("adapter.slack_thread_too_long", "the thread has over {1} messages; start a new one")
	SlackFileElsewhere   = define("adapter.slack_file_elsewhere", "the file is kept outside Slack; attach a copy of it")
	SlackOtherCommand    = define2[string, string]("adapter.slack_other_command", "This bot listens for {1}. To use {2}, start it with SLACK_COMMAND={2}.")
)

// On Telegram.
var (
	TelegramPrivacyHint    = define3[Message, Message, string]("adapter.telegram_privacy_hint", "⚠️ {1}. To fix it, {2}. Until then, use /ask@{3} and /mcp@{3}, or reply to the bot.")
	TelegramPrivacyOn      = define("adapter.telegram_privacy_on", "Telegram's privacy mode is on, so the bot does not see mentions in groups where it is no admin")
	TelegramPrivacyFix     = define("adapter.telegram_privacy_fix", "send /setprivacy to @BotFather, choose Disable, then remove the bot from the group and add it again; or make it an admin")
	TelegramTokenRefused   = define("adapter.telegram_token_refused", "Telegram refused the bot's token: send /token to @BotFather, put the token that it gives in TELEGRAM_BOT_TOKEN, and restart.")
	TelegramNotStarted     = define1[Message]("adapter.telegram_not_started", "Telegram lets a bot write only to people who have started it. Open {1}, press Start (or unblock it), and try again.")
	TelegramUnknownChat    = define1[string]("adapter.telegram_unknown_chat", "Telegram does not know the chat {1}. Add the bot to it, and check its id with /mcp whoami.")
	TelegramTopicGone      = define("adapter.telegram_topic_gone", "That Telegram topic no longer exists. Ask again in another topic.")
	TelegramTopicClosed    = define("adapter.telegram_topic_closed", "That Telegram topic is closed. Reopen it, or ask again in another topic.")
	TelegramMayNotPost     = define1[string]("adapter.telegram_may_not_post", "The bot may not post this in {1}. Have an admin of the group let it send messages and files.")
	TelegramBotRemoved     = define1[string]("adapter.telegram_bot_removed", "The bot is no longer in {1}. Add it to the group again.")
	TelegramRefusedContent = define1[string]("adapter.telegram_refused_content", "Telegram refused the message ({1}). Ask again with shorter or simpler content.")
	TelegramDirectChat     = define("adapter.telegram_direct_chat", "a direct chat with the bot")
	TelegramMenuAsk        = define("adapter.telegram_menu_ask", "Ask the agent to do something")
	TelegramMenuCommands   = define("adapter.telegram_menu_commands", "Tools, approvals and the audit log")
	TelegramMenuHelp       = define("adapter.telegram_menu_help", "What the bot can do")
	TelegramNoEditToFile   = define("adapter.telegram_no_edit_to_file", "A Telegram message cannot be turned into a file. Post the file by itself.")
	TelegramNotAUser       = define1[string]("adapter.telegram_not_a_user", "{1} is not a Telegram user, so it has no direct chat. If you post as the group or a channel, post as yourself.")
	TelegramHasNoGroups    = define1[string]("adapter.telegram_has_no_groups", "{1} cannot be a user group, since Telegram has none. List the people or their role instead.")
	TelegramNotAFile       = define1[string]("adapter.telegram_not_a_file", "A {1} is not a file that the bot can read. Send it as text.")
	TelegramNotAChat       = define1[string]("adapter.telegram_not_a_chat", "{1} is not a Telegram chat or topic. Use the id that /mcp whoami prints there.")
)

// In the demo.
var (
	DemoNotSent     = define1[Message]("adapter.demo_not_sent", "Not sent: {1}.")
	DemoNotTaken    = define("adapter.demo_not_taken", "nodbot could not take that. Its terminal says why; then try again.")
	DemoStopped     = define("adapter.demo_stopped", "The demo has stopped. Run nodbot demo again.")
	DemoTooLong     = define2[int, int]("adapter.demo_too_long", "that is {1} characters, and the limit is {2}")
	DemoMessageGone = define("adapter.demo_message_gone", "that message of nodbot's is no longer in the chat")
	DemoNothingSaid = define("adapter.demo_nothing_said", "say what nodbot should do")
)
