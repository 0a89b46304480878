package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"nodbot/cmd/nodbot/internal/completion"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c completionCommand) Run(parsed *kong.Context) error {
	script := map[string]func(*kong.Application) string{"bash": completion.Bash, "zsh": completion.Zsh, "fish": completion.Fish}[c.Shell]
	_, err := fmt.Print(script(parsed.Model))
	return err
}
