package msg

// defineWord lets Word translate a text that is stored in English.
func defineWord(word string) string {
	define(Key("word."+word), word)
	return word
}

// Levels, risks, roles, and the states of calls and of servers.
var _ = []string{
	defineWord("auto"), defineWord("manual"), defineWord("off"), defineWord("blocked"),
	defineWord("low"), defineWord("medium"), defineWord("high"),
	defineWord("guest"), defineWord("member"), defineWord("approver"), defineWord("owner"),
	defineWord("pending"), defineWord("approved"), defineWord("running"), defineWord("succeeded"), defineWord("failed"),
	defineWord("unknown"), defineWord("released"), defineWord("rejected"), defineWord("expired"), defineWord("cancelled"),
	defineWord("disabled"), defineWord("idle"), defineWord("starting"), defineWord("connected"),
	defineWord("retrying"), defineWord("resting"), defineWord("unauthorized"),
}
