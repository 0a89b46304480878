package sql

// Effect is what a statement does. The values are the names that rules use.
type Effect string

// The effects that SQL can have.
const (
	Read    Effect = "read"
	Change  Effect = "change"
	Destroy Effect = "destroy"
	Secret  Effect = "secret"
	Unknown Effect = "unknown"
)

// Statement is one thing that a text does. SQL that does several things, such as a
// SELECT around a DELETE, gives one Statement for each.
type Statement struct {
	Effect Effect
	// Verb is a keyword in capitals (SELECT, DELETE, DROP), CALL for a function, LOCK for
	// FOR UPDATE, or a client's own command (\dt). It is empty where the text cannot be split.
	Verb string
	// Object is the kind of thing that CREATE, ALTER or DROP names, in lower case: table, index.
	Object string
	// Target is the table, object or function as written, without quotes; several are joined by ", ".
	Target string
	// Where is whether a WHERE narrows an UPDATE or a DELETE.
	Where bool
	// Text is the whole statement as written.
	Text string
}
