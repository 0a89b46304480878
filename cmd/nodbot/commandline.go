package main

import (
	"github.com/spf13/cobra"

	"nodbot/mcp/gateway/hook"
)

// commandLine lists the commands, their arguments and their flags.
func commandLine() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group("nodbot", "nodbot runs an AI agent in a team's chat, and gives it MCP tools only as people allow.",
		demoLine(),
		command(&serveCommand{}, "serve", "Run the bot."),
		auditLine(),
		filesLine(),
		hookLine(),
		command(connectCommand{}, "connect", "Serve the bot's tools on standard input and output, for a client that cannot speak HTTP."),
		command(&healthCommand{}, "health", "Ask the running bot whether it is ready; exit 1 if not."),
		initLine(),
		command(&doctorCommand{}, "doctor", "Check the config, the store, the chats, the model and each server."),
		loginLine(),
		group("policy", "Explain what would happen to a call, try recorded calls, or replay the logged ones under another config.", explainLine(), tryLine(), replayLine()),
		group("store", "Back up, restore or move the store.",
			command(&exportCommand{}, "export", "Write the whole store to standard output, even while the bot runs."), importLine()),
		command(schemaCommand{}, "schema", "Print the config's JSON Schema, for editors."),
		command(versionCommand{}, "version", "Print the version."),
	)
	root.AddCommand(completionLine(root))
	root.Version = version()
	return root
}

func demoLine() *cobra.Command {
	c := &demoCommand{}
	cmd := command(c, "demo", "Try the whole product in the browser, with no account or key.")
	cmd.Flags().StringVar(&c.Dir, "dir", "", "Keep the demo's files and state in this `FOLDER`, to go on after a restart.")
	cmd.Flags().Uint16Var(&c.Port, "port", 0, "The `PORT` on 127.0.0.1, up to 65535 (default: any free one).")
	return cmd
}

func auditLine() *cobra.Command {
	c := &printAuditCommand{}
	cmd := command(c, "audit", "Print the audit log, oldest first, or check its chain.")
	flags := cmd.Flags()
	flags.BoolVar(&c.JSON, "json", false, "One JSON object a line.")
	flags.BoolVar(&c.CSV, "csv", false, "CSV, in which no cell can become a formula.")
	flags.StringVar(&c.Since, "since", "", "From this `TIME`: so long ago (90m, 7d), or a date.")
	flags.StringVar(&c.Until, "until", "", "Up to this `TIME`.")
	flags.StringVar(&c.Tool, "tool", "", "Only the tools that match this `GLOB`.")
	flags.StringVar(&c.By, "by", "", "Only what this `PERSON` asked for, decided or did.")
	flags.StringVar(&c.Session, "session", "", "Only the session with this `ID`.")
	flags.StringVar(&c.Chat, "chat", "", "Only the chat with this `ID`.")
	flags.StringVar(&c.Call, "call", "", "Only the call with this `ID`.")
	flags.StringVar(&c.Result, "result", "", "Only this `RESULT`, such as rejected or unknown.")
	flags.StringVar(&c.Event, "event", "", "Only this `EVENT`, such as decided or refused.")
	flags.UintVar(&c.Last, "last", 0, "Only the last `N` of these entries.")
	cmd.AddCommand(verifyLine())
	return cmd
}

func verifyLine() *cobra.Command {
	c := &verifyAuditCommand{}
	cmd := command(c, "verify", "Check that nothing in the log was changed, removed or reordered.")
	cmd.Flags().StringVar(&c.Head, "head", "", "A chain's `HEAD` from a posted summary. The log must still reach it.")
	return cmd
}

func filesLine() *cobra.Command {
	c := &filesCommand{}
	cmd := command(c, "files DIR", "Serve a folder as an MCP server on standard input and output.", &c.Dir)
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	cmd.Flags().BoolVar(&c.ReadOnly, "read-only", false, "Offer only read, list and search.")
	return cmd
}

func hookLine() *cobra.Command {
	c := &hookCommand{}
	cmd := command(c, "hook", "Ask the chat about a tool call, as a coding agent's hook.")
	cmd.Flags().StringVar(&c.Agent, "agent", string(hook.Claude), "The `AGENT` that runs it: claude, codex, gemini, opencode or cursor.")
	cmd.Flags().BoolVar(&c.PrintSettings, "print-settings", false, "Print that agent's settings for the hook.")
	cmd.Flags().DurationVar(&c.Wait, "wait", hook.DefaultWait, "The `TIME` that people have to decide, such as 90s. Keep it under the hook's timeout.")
	cmd.Flags().StringVar(&c.Gateway, "gateway", "", "The `NAME` in the agent of the MCP server that is nodbot itself, whose calls the gateway decides.")
	cmd.Flags().BoolVar(&c.FailOnDeny, "fail-on-deny", false, "Exit with 2 on a refusal too, which no other output can hide.")
	return cmd
}

func initLine() *cobra.Command {
	c := &initCommand{}
	cmd := command(c, "init", "Write a starter config, with another client's MCP servers if you like.")
	fileFlag(cmd, &c.Config, "config", defaultConfig, "The `FILE` to write. The .env goes beside it.")
	fileFlag(cmd, &c.From, "from", "",
		"Take over the MCP servers in this `FILE` of Claude Desktop, Claude Code, Cursor, VS Code, Cline, Roo, Windsurf, Gemini CLI, opencode or Codex.")
	return cmd
}

func loginLine() *cobra.Command {
	c := &loginCommand{}
	return command(c, "login SERVER", "Log in to a remote MCP server by OAuth.", &c.Server)
}

func explainLine() *cobra.Command {
	c := &explainCommand{}
	cmd := command(c, "explain TOOL [JSON]", "Say what would happen to a call with these arguments, and which rule decides.", &c.Tool, &c.Arguments)
	cmd.Flags().StringVar(&c.Role, "role", "", "The requester's `ROLE` (default: member, or a client's own).")
	cmd.Flags().StringVar(&c.Chat, "chat", "", "The `ID` of the chat that asks (default: one that no rule names).")
	return cmd
}

func tryLine() *cobra.Command {
	c := &tryCommand{}
	cmd := command(c, "try FILE", "Show what the policy would do with recorded calls, or a Claude Code transcript.", &c.File)
	cmd.ValidArgsFunction = completeFiles
	cmd.Flags().StringVar(&c.Client, "client", "", "The calls are of the own tools of the hook client `NAME`.")
	cmd.Flags().BoolVar(&c.JSON, "json", false, "One JSON object a line, for every call.")
	cmd.Flags().BoolVar(&c.Learn, "learn", false, "Take every Always on offer as tapped.")
	return cmd
}

func replayLine() *cobra.Command {
	c := &replayCommand{}
	cmd := command(c, "replay FILE", "List the logged calls that the config in FILE would decide differently.", &c.File)
	cmd.ValidArgsFunction = completeFiles
	cmd.Flags().StringVar(&c.Since, "since", "", "Only calls from this `TIME`: so long ago (90m, 7d), or a date.")
	cmd.Flags().BoolVar(&c.JSON, "json", false, "One JSON object a line, for every change.")
	return cmd
}

func importLine() *cobra.Command {
	c := &importCommand{}
	cmd := command(c, "import", "Fill an empty store from an export on standard input.")
	cmd.Flags().BoolVar(&c.AnyKey, "any-key", false, "Go on without the export's NODBOT_AUDIT_KEY. Its secrets come back as masks.")
	return cmd
}

func completionLine(root *cobra.Command) *cobra.Command {
	c := &completionCommand{root: root}
	cmd := command(c, "completion SHELL", "Print a completion script for bash, zsh or fish.", &c.Shell)
	cmd.ValidArgs = []string{"bash", "zsh", "fish"}
	return cmd
}
