package msg

// What is wrong with arguments or a pattern that someone typed.
var (
	ArgsNotAnObject = define("args.not_an_object", `the arguments must be one JSON object, such as {"path": "notes.txt"}`)
	ArgsNotJSON     = define1[string]("args.not_json", "the arguments are not valid JSON: {1}")
	ArgsGoOn        = define("args.go_on", "the arguments are not valid JSON: more follows after the value")
	ArgsNotUnicode  = define("args.not_unicode", "the arguments hold text that is not valid Unicode; send UTF-8")
	ArgsTooLong     = define2[int, int]("args.too_long", "the arguments are {1} bytes long and the limit is {2}; send less at a time")
	ArgsTooDeep     = define1[int]("args.too_deep", "the arguments are nested more than {1} levels deep; flatten them")
	ArgsHugeNumber  = define2[int, int]("args.huge_number", "a number has more than {1} digits or an exponent beyond ±{2}; send it as a string")
	ArgsKeyTwice    = define1[string]("args.key_twice", "the key {1} is given twice; give each key once")
	InvalidGlob     = define1[string]("args.invalid_glob", `{1} is not a valid glob; close each [ and {, or put \ before one that is meant literally`)
)
