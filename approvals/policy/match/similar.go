package match

import (
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/toolname"
)

// Whole names of the arguments that "like this" leaves free. Any other may change what a call does.
const (
	freeForFiles Words = " content contents text filetext oldtext newtext oldstring newstring oldstr newstr edits" +
		" offset limit head tail startline endline "
	freeForMessages Words = " content text body message subject "
	// Beside one of these, text may be a program or a request.
	runningWords = commandWords + urlWords + "query q sql statement method action operation "

	// Words in the names of tools that only store, show or deliver a text, and of those that carry one out.
	textToolWords Words = " write edit create update append save put patch replace insert read view cat get" +
		" send post reply message mail email comment notify "
	runningToolWords Words = " run exec execute eval evaluate apply deploy command script shell terminal keys query sql "
)

// FixedArguments is what two calls of a tool must share to be alike: every argument but the text
// that goes to a named file or recipient, and the lines to read.
func FixedArguments(arguments args.Value) args.Value {
	free := freeArguments(arguments)
	return args.Value{Fields: slices.DeleteFunc(slices.Clone(arguments.Fields), func(f args.Field) bool {
		return free.Has(strings.Join(toolname.Words(f.Name), "")) && f.Value.Kind != args.Object && f.Value.Kind != args.Bool
	})}
}

// OnlyItself reports whether no other call of the tool is like this one. Its name has to say that text is only text to it.
func OnlyItself(localName string, arguments args.Value) bool {
	words := toolname.Words(localName)
	return freeArguments(arguments) == "" || !textToolWords.HasAny(words) || runningToolWords.HasAny(words)
}

func freeArguments(arguments args.Value) Words {
	var forFile, forMessage Words
	for _, field := range arguments.Fields {
		switch noun := argumentNoun(field.Name); {
		case runningWords.Has(noun):
			return ""
		case pathWords.Has(noun):
			forFile = freeForFiles
		case recipientWords.Has(noun) || noun == "channel":
			forMessage = freeForMessages
		}
	}
	return forFile + forMessage
}
