package msg

import "strings"

// defineWord lets Word translate a text that is stored in English.
func defineWord(word string) string {
	_ = define(Key("word."+word), word)
	return word
}

// Spells reports whether what someone typed is that Word, in any language.
func Spells(typed, word string) bool {
	return strings.EqualFold(typed, word) || typed == Printer{Language: Chinese}.String(Word(word))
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

// What the built-in file tools say of themselves, which cards quote.
var _ = []string{
	defineWord("Read a file."),
	defineWord("List the files in a folder."),
	defineWord("Find text in the names and contents of files."),
	defineWord("Create a file, or replace all that it holds."),
	defineWord("Replace one piece of text in a file."),
	defineWord("Move or rename a file or folder, overwriting nothing."),
	defineWord("Delete a file or folder for good."),
}

var shellPurpose = define1[string]("purpose.shell", "Run a bash command on this machine, starting in {1}")

// Purpose words the first sentence of a tool's description. Only the built-in tools' are translated.
func Purpose(sentence string) Message {
	if folder, isShell := strings.CutPrefix(sentence, shellPurpose.With("").String()); isShell {
		return shellPurpose.With(folder)
	}
	return Word(sentence)
}

// The shapes that are nodbot's own words, and no command.
var (
	shapeWrite  = define1[string]("shape.write", "`write {1}`")
	shapeFetch  = define1[string]("shape.fetch", "`fetch {1}`")
	shapeSearch = define("shape.search", "`search the web`")
)

// ShapeOf words what Always allows. Shapes are stored as text.
func ShapeOf(shape string) Message {
	switch verb, target, _ := strings.Cut(shape, " "); {
	case shape == "search the web":
		return shapeSearch
	case verb == "write" && target != "":
		return shapeWrite.With(target)
	case verb == "fetch" && target != "":
		return shapeFetch.With(target)
	}
	return shapeOther.With(shape)
}
