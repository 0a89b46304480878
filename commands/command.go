// Package commands turns /mcp text into a typed command, and a command into a reply.
//
// Invariants:
//   - A mistyped word gets the nearest right one, and changes nothing.
//   - What a phone does to dashes, quotes, spaces and letter case makes no difference.
//   - It knows no platform and holds no rule: the gate says who may do what.
package commands

import (
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// Command is one parsed /mcp line.
type Command struct {
	verb *verb
	// target is the tool, call, server or topic that it is about.
	target string
	note   string
	pairs  []pair

	uses      int
	duration  time.Duration
	to        string
	globs     map[string]string
	arguments *args.Value
	argsFile  string
	where     policy.Origin
	client    string
	lowRisk   bool

	since, tool, person, of string
	last                    int
}

type pair struct {
	key, value string
	quoted     bool
}

// Anywhere reports whether the command is answered even where the bot does not work.
func (c Command) Anywhere() bool { return c.verb.name == "whoami" }

// didYouMean is the sentence that offers the nearest choice, or else fallback.
func didYouMean(word string, choices []string, fallback msg.Message) msg.Message {
	if nearest := policy.Nearest(word, choices); nearest != "" {
		return msg.DidYouMean.With(nearest)
	}
	return fallback
}

// echo is what someone typed, short enough to be said back to them.
func echo(typed string) string { return rich.OneLine(typed, 60) }
