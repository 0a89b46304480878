package tools

import (
	"encoding/json"
	"errors"
)

// FileOptions are what the built-in file server does for the gate alone. No argument of a call reaches them.
type FileOptions struct {
	// Planned marks the dry run of a plan's step, and After the changes that will have been made before it.
	Planned bool
	After   []FileChange
	// Save is given a change's inverse before the change is made. Its error prevents the change.
	Save func(inverse []byte) error
	// Undo makes the call reverse what it did when it was first made.
	Undo *FileUndo

	// Report is filled in by the call.
	Report FileReport
}

// FileChange is a call of the file server, or its reverse.
type FileChange struct {
	LocalName string
	Args      json.RawMessage
	Undo      *FileUndo
}

// FileUndo is what Save was given, and the report's Left.
type FileUndo struct {
	Inverse []byte
	Left    string
}

// FileReport is what the gate learns of a change, beside its result.
type FileReport struct {
	// Origin is where a dry run's file is now, if After moves it or a link to it.
	Origin string
	// Irreversible says why the change has no inverse, if so.
	Irreversible error
	// Left is a fingerprint of the state that the change left, if its inverse was saved.
	Left string
	// Changed is the path that keeps an undo from running.
	Changed string
}

// The most that is saved of what one change replaces or deletes.
const (
	MaxSavedBytes   = 8 << 20
	MaxSavedEntries = 10_000
)

// Why a change has no inverse.
var (
	ErrTooLargeToSave = errors.New("it is too large to save")
	ErrCannotBeSaved  = errors.New("it holds something that cannot be saved")
)
