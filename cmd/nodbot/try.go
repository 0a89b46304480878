package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/replay"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/config"
)

type tryCommand struct {
	configFlag
	File, Client string
	JSON, Learn  bool
}

// starterRules is the policy that is tried where there is no config yet.
const starterRules = `
policy:
  tools:
    - {match: "*", does: [secret], level: "off"}
    - {match: "*", only: [read, edit, fetch], level: auto}
    - {match: "*", level: manual}
`

func (c tryCommand) Run() error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return misuseError{fmt.Errorf("%w; name a file of recorded calls, or a transcript under ~/.claude/projects", err)}
		}
		defer file.Close()
	}
	ctx, stop := untilStopped()
	defer stop()
	redactor := redact.New(cfg.Secrets...)
	trial, err := c.trial(ctx, cfg, redactor)
	if err != nil {
		return misuseError{err}
	}

	out, summary, now := bufio.NewWriter(os.Stdout), trialSummary{causes: map[string]int{}, outcomes: map[policy.Outcome]int{}}, time.Now()
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for recorded, err := range replay.ReadRecorded(file) {
		if err != nil {
			return errors.Join(out.Flush(), misuseError{fmt.Errorf("%s: %w", c.File, err)})
		}
		tried := trial.Try(recorded, now)
		if summary.add(tried, redactor); !c.JSON {
			continue
		}
		if err := encoder.Encode(struct {
			Decision string      `json:"decision"`
			Effects  effects.Set `json:"effects"`
			Headline string      `json:"headline"`
		}{outcomeNames[tried.Decision.Outcome], tried.Call.Effects.Effects, tried.Call.Headline(redactor).String()}); err != nil {
			return err
		}
	}
	if summary.calls == 0 {
		return misuseError{fmt.Errorf("%s holds no tool call; name a file of recorded calls, or a transcript in which the agent used tools", c.File)}
	} else if !c.JSON {
		summary.write(out, c)
	}
	return out.Flush()
}

var outcomeNames = map[policy.Outcome]string{policy.Run: "run", policy.Ask: "card", policy.Refuse: "refuse"}

func (c tryCommand) trial(ctx context.Context, cfg *config.Config, redactor *redact.Redactor) (*replay.Trial, error) {
	note := func(text string) { fmt.Fprintln(os.Stderr, "Note:", oneLine(redactor.Text(text))) }
	trial := &replay.Trial{Policy: cfg.Policy, Client: strings.TrimSpace(c.Client), Learn: c.Learn}
	if _, err := os.Stat(cfg.Path); err != nil && trial.Client != "" {
		starter, err := config.Parse(defaultConfig, []byte(starterRules), cfg.Dir, os.LookupEnv)
		if err != nil {
			return nil, err
		}
		note("there is no config, so this tries a starter policy: secrets are off; reads, edits and local fetches run; the rest asks.")
		trial.Policy = starter.Policy
		trial.Policy.Clients = map[string]policy.Client{trial.Client: {Role: policy.Member.String()}}
	}
	if clients := slices.Sorted(maps.Keys(trial.Policy.Clients)); trial.Client != "" {
		i := slices.IndexFunc(clients, func(name string) bool { return strings.EqualFold(name, trial.Client) })
		if i < 0 {
			return nil, fmt.Errorf("--client: the config has no client %.40q; add it under clients, or use one that is there (%s)", trial.Client, cmp.Or(strings.Join(clients, ", "), "none"))
		}
		trial.Client = clients[i]
	}

	// Each server is asked for its tools once, when a call first names it.
	listed := map[string]tools.Catalog{}
	trial.Find = func(name string) tools.Tool {
		name = strings.Replace(name, ":", "_", 1)
		server := serverOf(cfg, name)
		if _, asked := listed[server.Name]; !asked && server.Name != "" {
			listed[server.Name] = listTools(ctx, cfg, server, redactor, note)
		}
		if catalog := listed[server.Name]; server.Name != "" && len(catalog.Tools) == 0 {
			return toolByName(server, name)
		}
		tool, _ := listed[server.Name].Find(name)
		return tool
	}
	return trial, nil
}

// trialSummary counts what the policy would do, and why it would ask.
type trialSummary struct {
	calls, always, unknownTools int
	outcomes                    map[policy.Outcome]int
	causes                      map[string]int
}

func (s *trialSummary) add(tried replay.Tried, redactor *redact.Redactor) {
	d := tried.Decision
	s.calls++
	s.outcomes[d.Outcome]++
	if d.Reason.Is(msg.NoSuchTool) {
		s.unknownTools++
	}
	if d.Outcome != policy.Ask {
		return
	}
	if len(d.Shapes) > 0 {
		s.always++
	}
	cause := tried.Call.Tool + ": " + d.Reason.String()
	if len(tried.NeedCard) > 0 && (d.Fuse == "" || d.Fuse == policy.HighRisk) {
		part := tried.NeedCard[0]
		program, _, _ := strings.Cut(part.Source, " ")
		cause = fmt.Sprintf("%s: %s", part.Effects.Gravest(), cmp.Or(part.Shape, program, part.Cause.Subject, tried.Call.Tool))
	}
	s.causes[rich.Reveal(rich.OneLine(redactor.Text(cause), 100))]++
}

const mostCauses = 10

func (s *trialSummary) write(out io.Writer, c tryCommand) {
	fmt.Fprintf(out, "Of %s:\n", msg.Calls.With(s.calls))
	for i, outcome := range []policy.Outcome{policy.Run, policy.Ask, policy.Refuse} {
		words := []string{"would run with no card", "would get a card", "would be refused"}[i]
		fmt.Fprintf(out, "%6d  %5.1f%%  %s\n", s.outcomes[outcome], 100*float64(s.outcomes[outcome])/float64(s.calls), words)
	}
	causes := slices.SortedFunc(maps.Keys(s.causes), func(a, b string) int { return cmp.Or(s.causes[b]-s.causes[a], strings.Compare(a, b)) })
	if len(causes) > 0 {
		fmt.Fprintln(out, "\nThe commonest causes of cards:")
	}
	for _, cause := range causes[:min(len(causes), mostCauses)] {
		fmt.Fprintf(out, "%6d  %s\n", s.causes[cause], cause)
	}
	if s.always > 0 && !c.Learn {
		fmt.Fprintf(out, "\nAlways is on offer for %d of the cards. --learn shows what is left if each is tapped.\n", s.always)
	}
	if s.unknownTools > 0 {
		fmt.Fprintf(out, "\nThe config has no tool for %s. For a coding agent's own tools, add --client NAME.\n", msg.Calls.With(s.unknownTools))
	}
}
