package msg

// What a Printer needs for lists, times and durations.
var (
	listComma   = define("list.comma", ", ")
	listAnd     = define("list.and", " and ")
	listOr      = define("list.or", " or ")
	listMore    = define1[int]("list.more", "{1} more")
	sentenceGap = define("list.gap", " ")
	dayLayout   = define("time.day", "Jan 2") // as time.Format reads it

	milliseconds = define1[int]("time.milliseconds", "{1} millisecond", "{1} milliseconds")
	seconds      = define1[int]("time.seconds", "{1} second", "{1} seconds")
	minutes      = define1[int]("time.minutes", "{1} minute", "{1} minutes")
	hours        = define1[int]("time.hours", "{1} hour", "{1} hours")
	twoUnits     = define2[Message, Message]("time.two_units", "{1} {2}")
	days         = define1[int]("time.days", "{1} day", "{1} days")
)

// Counts of things.
var (
	Approvals = define1[int]("count.approvals", "{1} approval", "{1} approvals")
	Bytes     = define1[int]("count.bytes", "{1} byte", "{1} bytes")
	Calls     = define1[int]("count.calls", "{1} call", "{1} calls")
	Failures  = define1[int]("count.failures", "{1} failure", "{1} failures")
	Files     = define1[int]("count.files", "{1} file", "{1} files")
	Requests  = define1[int]("count.requests", "{1} request", "{1} requests")
	Tokens    = define1[int]("count.tokens", "{1} token", "{1} tokens")
	Tools     = define1[int]("count.tools", "{1} tool", "{1} tools")
	Warnings  = define1[int]("count.warnings", "{1} warning", "{1} warnings")

	Rate    = define2[Message, Message]("count.rate", "{1} in {2}")
	NoLimit = define("count.no_limit", "no limit")
)

// Sentence ends a clause with a full stop.
var Sentence = define1[Message]("sentence", "{1}.")
