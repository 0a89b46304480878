// Command nodbot runs an AI agent in a team's chat, and gives it MCP tools only as people allow.
//
// It holds flags, wiring and signals, and is the only code that knows every package.
package main

import (
	"errors"
	"fmt"
	"os"
)

// Exit codes.
const (
	exitFailure = 1 // at run time
	exitMisuse  = 2 // a wrong call or config
)

// misuseError is a wrong call or config.
type misuseError struct{ error }

func (e misuseError) Unwrap() error { return e.error }

func main() {
	err := execute(commandLine())
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "nodbot:", err)
	if errors.As(err, &misuseError{}) {
		os.Exit(exitMisuse)
	}
	os.Exit(exitFailure)
}
