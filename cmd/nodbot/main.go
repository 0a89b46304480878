// Command nodbot runs an AI agent in a team's chat, and gives it MCP tools only as people allow.
//
// It holds flags, wiring and signals, and is the only code that knows every package.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// commandLine lists the commands.
type commandLine struct {
	Demo  demoCommand  `cmd:"" help:"Try the whole product in the browser, with no account or key."`
	Serve serveCommand `cmd:"" help:"Run the bot."`
	Audit auditCommand `cmd:"" help:"Print the audit log, or check its chain."`
	Files filesCommand `cmd:"" help:"Serve a folder as an MCP server on standard input and output."`

	Hook    hookCommand    `cmd:"" help:"Ask the chat about a tool call, as a PreToolUse hook of Claude Code."`
	Connect connectCommand `cmd:"" help:"Serve the bot's tools on standard input and output, for a client that cannot speak HTTP."`

	Health healthCommand `cmd:"" help:"Ask the running bot whether it is ready; exit 1 if not."`

	Init       initCommand       `cmd:"" help:"Write a starter config, with another client's MCP servers if you like."`
	Doctor     doctorCommand     `cmd:"" help:"Check the config, the store, the chats, the model and each server."`
	Login      loginCommand      `cmd:"" help:"Log in to a remote MCP server by OAuth."`
	Policy     policyCommand     `cmd:"" help:"Explain what would happen to a call, or try a config on the logged ones."`
	Store      storeCommand      `cmd:"" help:"Back up, restore or move the store."`
	Schema     schemaCommand     `cmd:"" help:"Print the config's JSON Schema, for editors."`
	Completion completionCommand `cmd:"" help:"Print a completion script for bash, zsh or fish."`

	Version versionCommand `cmd:"" help:"Print the version."`
}

// Exit codes.
const (
	exitFailure = 1 // at run time
	exitMisuse  = 2 // a wrong call or config
)

// misuseError is a wrong call or config.
type misuseError struct{ error }

func (e misuseError) Unwrap() error { return e.error }

func main() {
	parser := kong.Must(&commandLine{}, kong.Name("nodbot"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Description("nodbot runs an AI agent in a team's chat, and gives it MCP tools only as people allow."))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		err = misuseError{fmt.Errorf("%w; see nodbot --help", err)}
	} else {
		err = command.Run()
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "nodbot:", err)
	if errors.As(err, &misuseError{}) {
		os.Exit(exitMisuse)
	}
	os.Exit(exitFailure)
}

// release is set by the linker for a release.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("nodbot", version())
	return err
}
