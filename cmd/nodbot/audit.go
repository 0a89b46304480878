package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
	"nodbot/cmd/nodbot/config"
	"nodbot/store"
)

// withLog runs fn on the audit log, whether or not the bot is running.
func withLog(cfg *config.Config, fn func(context.Context, *audit.Log) error) error {
	ctx, stop := untilStopped()
	defer stop()
	backend, err := reachStore(ctx, cfg.Env)
	if err != nil {
		return err
	}
	defer backend.Close()
	return fn(ctx, keyedLog(store.New(backend), cfg.Env, redact.New(cfg.Secrets...)))
}

type printAuditCommand struct {
	configFlag
	JSON    bool
	CSV     bool
	Since   string
	Until   string
	Tool    string
	By      string
	Session string
	Chat    string
	Call    string
	Result  string
	Event   string
	Last    uint
}

func (c printAuditCommand) Run() error {
	if c.JSON && c.CSV {
		return misuseError{errors.New("--json and --csv cannot be used together; choose one")}
	}
	cfg, err := c.load()
	if err != nil {
		return err
	}
	filter, err := c.filter(cfg.Policy)
	if err != nil {
		return misuseError{err}
	}
	format := audit.Table
	if c.JSON {
		format = audit.JSONLines
	} else if c.CSV {
		format = audit.CSV
	}
	return withLog(cfg, func(ctx context.Context, log *audit.Log) error {
		if c.Last > 0 {
			newest := filter
			newest.NewestFirst, newest.Limit, filter.Limit = true, int(c.Last), int(c.Last)
			for entry, err := range log.Read(ctx, newest) {
				if err != nil {
					return err
				}
				filter.After = entry.Seq - 1
			}
		}
		count := 0
		if err := audit.Write(os.Stdout, format, counted(log.Read(ctx, filter), &count), cfg.Policy.Location); err != nil {
			return err
		}
		if count == 0 && format != audit.Table {
			fmt.Fprintln(os.Stderr, "No entry matches.")
		}
		if count == 0 {
			for _, doubt := range c.doubts(cfg.Policy) {
				fmt.Fprintln(os.Stderr, doubt)
			}
		}
		return nil
	})
}

// doubts names the filters that look mistyped. They are no errors, since the log outlives the config's people and chats.
func (c printAuditCommand) doubts(p *policy.Policy) (doubts []string) {
	doubt := func(flag, value, what string, known []string) {
		if value == "" || len(known) == 0 || slices.Contains(known, value) {
			return
		}
		fix := "write one such as " + known[0]
		if nearest := policy.Nearest(value, known); nearest != "" {
			fix = "did you mean " + nearest + "?"
		}
		doubts = append(doubts, fmt.Sprintf("--%s: the config has no %s %.60q; %s", flag, what, value, fix))
	}
	var people []string
	for _, person := range p.People {
		people = append(people, person.Name)
	}
	name := strings.TrimPrefix(c.By, "@")
	if _, listed := p.Person(name); !listed {
		doubt("by", name, "person", people)
	}
	doubt("chat", c.Chat, "chat", p.Chats)
	if c.Tool != "" && !strings.ContainsAny(c.Tool, "_:*?") {
		doubts = append(doubts, fmt.Sprintf("--tool: a tool's name starts with its server's; write one such as fs_write, or '*%.60s*'", c.Tool))
	}
	return doubts
}

func counted(entries iter.Seq2[audit.Entry, error], count *int) iter.Seq2[audit.Entry, error] {
	return func(yield func(audit.Entry, error) bool) {
		for entry, err := range entries {
			if *count++; !yield(entry, err) {
				return
			}
		}
	}
}

func (c printAuditCommand) filter(p *policy.Policy) (audit.Filter, error) {
	f := audit.Filter{Tool: c.Tool, Person: c.By, Session: c.Session, Chat: c.Chat, Call: c.Call}
	if person, listed := p.Person(c.By); listed {
		f.Person = person.Name
	}
	moment := func(text string) (time.Time, error) { return audit.ParseSince(text, time.Now(), p.Location) }
	var pattern match.Pattern
	err := errors.Join(
		parseFlag("since", c.Since, &f.Since, moment), parseFlag("until", c.Until, &f.Until, moment),
		parseFlag("result", c.Result, &f.Result, audit.ParseResult), parseFlag("event", c.Event, &f.Event, audit.ParseEvent),
		parseFlag("tool", c.Tool, &pattern, match.ParsePattern),
	)
	if err == nil && c.Until != "" && !f.Since.Before(f.Until) {
		err = errors.New("--since must be earlier than --until, as in --since 7d --until 1d")
	}
	return f, err
}

// parseFlag leaves the value as it is if the flag was not given.
func parseFlag[T any](name, text string, value *T, parse func(string) (T, error)) (err error) {
	if text == "" {
		return nil
	}
	if *value, err = parse(text); err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
}

type verifyAuditCommand struct {
	configFlag
	Head string
}

func (c verifyAuditCommand) Run() error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	var head *audit.Head
	if c.Head != "" {
		head = &audit.Head{}
		if err := parseFlag("head", c.Head, head, audit.ParseHead); err != nil {
			return misuseError{err}
		}
	}
	return withLog(cfg, func(ctx context.Context, log *audit.Log) error {
		report, err := log.Verify(ctx, head)
		if err != nil {
			return err
		}
		fmt.Println(report)
		if !report.OK() {
			return errors.New("the audit log did not pass")
		}
		return nil
	})
}
