// Package programs holds the tables that say what programs do. docs/programs.md gives their format.
package programs

import (
	"path"

	"nodbot/approvals/effects"
)

// Program is one table.
type Program struct {
	Command
	Name string
	// Also lists its other names.
	Also []string
	// WholeFlags says that -abc is one flag, not three.
	WholeFlags bool
	// FlagsFirst says that after an operand, no word is a flag.
	FlagsFirst bool
	// Version is a flag that, given alone, prints its version as --version does.
	Version string
	// AnyCase says that subcommands may be typed in capitals.
	AnyCase bool
	// NoHelp says that even --help and --version may do something.
	NoHelp   bool
	Examples []Example
}

// Example is a command with the effects that it must be found to have.
type Example struct {
	Command string
	Effects effects.Set
	// Where is its file and line.
	Where string
}

// Command is a program or one of its subcommands.
type Command struct {
	// Does is empty where the table does not say, which means unknown.
	Does effects.Set
	// Bare, if set, takes the place of Does when there are no operands.
	Bare   effects.Set
	Action effects.Action
	Flags  map[string]Flag
	// LocalFlags keeps Flags from its subcommands.
	LocalFlags bool
	Operands   Operands
	// Words are rules for operands of a certain spelling.
	Words    Choices[*Rule]
	Commands Choices[*Command]
	// Groups are words that may come before a subcommand and mean nothing themselves.
	Groups Choices[bool]
	Stdin  Role
	Shape  Shape
	// Like names the program whose table takes over from here.
	Like string
	// Dashes says that the wrapped command is what follows --.
	Dashes bool
	Inert  Inert
	// Project says that it runs code from the project.
	Project bool
}

// Flag is one spelling of a flag.
type Flag struct {
	// Values is how many values follow it.
	Values int
	// Optional says that it has a value only when one is attached.
	Optional bool
	// Rule is nil for a harmless flag.
	Rule *Rule
}

// Rule is what a flag or a word changes.
type Rule struct {
	Does    effects.Set
	Instead effects.Set
	Action  effects.Action
	Value   Role
	// Files takes the place of the role Read among the operands.
	Files Role
	// Operands, if set, takes the place of the command's.
	Operands Operands
	// First says that the flag stands for the first operand.
	First bool
	// When picks a further rule by the flag's value. A value that it lacks is unknown.
	When Choices[*Rule]
}

// Operands gives the role of each operand.
type Operands struct {
	Roles []Role
	// Repeats is the index of the role that takes any number of operands, or -1.
	Repeats int
}

// Index is the place in Roles of operand i out of n, or -1 for a surplus operand.
func (o Operands) Index(i, n int) int {
	if o.Repeats >= 0 && i >= o.Repeats {
		i = max(o.Repeats, len(o.Roles)-(n-i))
	}
	if i >= len(o.Roles) {
		return -1
	}
	return i
}

// Role is what a word is to a program.
type Role string

// The roles.
const (
	Text    Role = "text"
	Name    Role = "name"   // what is acted on, for the card
	Noun    Role = "noun"   // the kind of the names after it, as in "pod web"
	Host    Role = "host"   // a name that leaves the machine, so it must be spelled out
	Server  Role = "server" // a database's host, name or URL
	URL     Role = "url"
	Dir     Role = "dir" // the folder to work in
	List    Role = "list"
	Read    Role = "read"
	Search  Role = "search"  // read with all below it
	Visible Role = "visible" // as Search, but for hidden files
	Filter  Role = "filter"  // a glob to which a search is held
	Pattern Role = "pattern" // what a search looks for
	Object  Role = "object"  // a git revision, path, or REVISION:PATH
	Data    Role = "data"    // text, or @FILE
	Write   Role = "write"
	Update  Role = "update" // read, then written
	Copy    Role = "copy"
	Move    Role = "move"
	Into    Role = "into" // where a copy or a move goes
	Delete  Role = "delete"
	Discard Role = "discard" // a path whose changes are lost
	Script  Role = "script"  // a file of code; the words after it are its own
	Code    Role = "code"
	SQL     Role = "sql"
	Sed     Role = "sed"
	Awk     Role = "awk"
	JQ      Role = "jq"

	Run         Role = "command" // this word and the rest are a command
	RemoteRun   Role = "remote-command"
	Shell       Role = "shell" // this word and the rest are shell text
	RemoteShell Role = "remote-shell"
)

var roles = []Role{
	Text, Name, Noun, Host, Server, URL, Dir, List, Read, Search, Visible, Filter, Pattern, Object, Data, Write, Update,
	Copy, Move, Into, Delete, Discard, Script, Code, SQL, Sed, Awk, JQ, Run, RemoteRun, Shell, RemoteShell,
}

// TakesRest reports whether the words that follow belong to this one.
func (r Role) TakesRest() bool {
	return r == Run || r == RemoteRun || r == Shell || r == RemoteShell || r == Script
}

// Inert says that no flag, listed or not, writes or runs anything, so that a word which may turn out to be one is safe.
type Inert string

// The kinds of word that are safe.
const (
	InertAlways Inert = "true"
	InertGlobs  Inert = "globs" // some flag, spelled with care, could print a file
)

// Shape is how much of a command Always holds to. By default it is every word.
type Shape string

// The shapes.
const (
	ShapeOperands Shape = "operands" // all but harmless flags
	ShapeCommand  Shape = "command"  // all but harmless flags and operands
	ShapeInner    Shape = "inner"    // only the command that it wraps
	ShapeNever    Shape = "never"
)

// Choices maps words and globs to values. An exact word wins, then the first glob.
type Choices[T any] struct {
	exact map[string]T
	globs []choice[T]
}

type choice[T any] struct {
	glob  string
	value T
}

// Empty reports whether there is nothing to choose from.
func (c Choices[T]) Empty() bool { return len(c.exact)+len(c.globs) == 0 }

// Exact reports whether the word is listed as it is.
func (c Choices[T]) Exact(word string) bool { _, ok := c.exact[word]; return ok }

// Find returns the value for a word.
func (c Choices[T]) Find(word string) (value T, ok bool) {
	if value, ok = c.exact[word]; ok {
		return value, true
	}
	for _, choice := range c.globs {
		if ok, _ := path.Match(choice.glob, hideSlashes(word)); ok {
			return choice.value, true
		}
	}
	return value, false
}
