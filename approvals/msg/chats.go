package msg

// What keeps a tool where the config or an owner put it.
var (
	OnlyInChats   = define1[Message]("only_in_chats", "the config gives it only to {1}")
	OwnerSetIt    = define3[string, Message, Message]("owner_set_it", "{1} set it to {2} {3}, and only an owner lifts what an owner set")
	CannotBeReset = define2[string, Message]("cannot_be_reset", "{1} cannot be reset: {2}.")
)
