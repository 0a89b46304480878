package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"

	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
	"nodbot/store"
)

const (
	// modelTimeout bounds the model's check, retries included.
	modelTimeout = time.Minute
	// mostStderrLines keeps one server's output from pushing the other findings off the screen.
	mostStderrLines = 20
)

type doctorCommand struct{ configFlag }

type grade string

const (
	passed grade = "ok"
	warned grade = "warn"
	failed grade = "FAIL"
)

// finding is one line of the report. Unless it passed, its text ends with the fix.
type finding struct {
	grade      grade
	part, text string
}

// doctor checks each part as serve would use it. It posts nothing, takes no event and calls no tool.
type doctor struct {
	cfg      *config.Config
	redactor *redact.Redactor
	counts   map[grade]int
}

func (c doctorCommand) Run() error {
	d := doctor{redactor: redact.New(), counts: map[grade]int{}}
	var err error
	if d.cfg, err = c.load(); err != nil {
		d.print(finding{failed, "config", err.Error()})
		return misuseError{errors.New("nothing else can be checked until the config loads")}
	}
	d.redactor.Add(d.cfg.Secrets...)
	ctx, stop := untilStopped()
	defer stop()
	platforms, setUpErr := newPlatforms(d.cfg.Env, slog.New(slog.DiscardHandler))

	chats := meanwhile(func() []finding { return checkChats(ctx, platforms, setUpErr) })
	model := meanwhile(func() []finding { return checkModel(ctx, d.cfg.Model) })
	d.print(d.checkConfig()...)
	backend := d.checkStore(ctx, platforms)
	d.print(checkSandbox(d.cfg.Servers)...)
	in := inspect(d.cfg, slices.Clone(d.cfg.Servers), backend, d.redactor)
	defer in.pool.Close()
	var servers []func() []finding
	for _, server := range d.cfg.Servers {
		servers = append(servers, meanwhile(func() []finding { return checkServer(ctx, in.pool, server) }))
	}
	for _, findings := range slices.Concat([]func() []finding{chats, model}, servers) {
		d.print(findings()...)
	}
	d.print(checkHooks()...)
	d.listTools(ctx, in)

	fmt.Printf("\n%s, %s.\n", msg.Failures.With(d.counts[failed]), msg.Warnings.With(d.counts[warned]))
	if d.counts[failed] > 0 {
		return errors.New("mend what is marked FAIL, and run nodbot doctor again")
	}
	return nil
}

// meanwhile starts a check, and returns a function that waits for it.
func meanwhile(check func() []finding) func() []finding {
	result := sync.OnceValue(check)
	go result()
	return result
}

func (d doctor) print(findings ...finding) {
	for _, f := range findings {
		d.counts[f.grade]++
		text := strings.ReplaceAll(rich.Reveal(d.redactor.Text(strings.TrimSpace(f.text))), "\n", "\n      ")
		fmt.Printf("%-5s %s: %s\n", f.grade, f.part, text)
	}
}

func warningsOf(part string, texts []string) (findings []finding) {
	for _, text := range texts {
		findings = append(findings, finding{warned, part, text})
	}
	return findings
}

func (d doctor) checkConfig() []finding {
	loaded := finding{passed, "config", d.cfg.Path + " loads"}
	if _, err := os.Stat(d.cfg.Path); err != nil {
		loaded = finding{passed, "config", "there is no " + d.cfg.Path + ", so the built-in file server is on manual; nodbot init writes one"}
	}
	findings := append([]finding{loaded, checkPeople(d.cfg)}, warningsOf("config", d.cfg.Warnings)...)
	envFile := filepath.Join(d.cfg.Dir, ".env")
	if info, err := os.Stat(envFile); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o007 != 0 {
		findings = append(findings, finding{warned, "config", "every user of this machine can read the secrets in .env; run chmod 600 " + envFile})
	}
	return findings
}

// checkStore returns the store to read logins and levels from, which is none if it fails.
func (d doctor) checkStore(ctx context.Context, platforms []chat.Platform) (usable store.Backend) {
	env := d.cfg.Env
	usable, verdict := noStore{}, env.StoreName()+" takes writes"
	backend, err := reachStore(ctx, env)
	if errors.Is(err, errNoData) {
		verdict, err = env.StoreName()+" is set up at the first start", creatable(env.DataDir)
	} else if err == nil {
		defer backend.Close()
		if err = backend.Check(ctx); err == nil {
			usable = reopenedStore{env: env}
		}
	}
	if err != nil {
		d.print(finding{failed, "store", err.Error()})
	} else {
		d.print(finding{passed, "store", verdict})
	}
	d.print(warningsOf("set-up", startWarnings(d.cfg, platforms))...)
	return usable
}

// creatable reports why a folder could not be made, without making it.
func creatable(dir string) error {
	for parent := dir; ; parent = filepath.Dir(parent) {
		if err := unix.Access(parent, unix.W_OK|unix.X_OK); err == nil {
			return nil
		} else if !errors.Is(err, unix.ENOENT) || parent == filepath.Dir(parent) {
			return fmt.Errorf("%s cannot be created (%w); choose a folder that nodbot may write to", dir, err)
		}
	}
}

func checkChats(ctx context.Context, platforms []chat.Platform, setUpErr error) (findings []finding) {
	if setUpErr != nil {
		return []finding{{failed, "chat", setUpErr.Error()}}
	}
	if len(platforms) == 0 {
		return []finding{{failed, "chat", "none is set up; put SLACK_BOT_TOKEN with SLACK_APP_TOKEN, or TELEGRAM_BOT_TOKEN, in .env"}}
	}
	type diagnoser interface {
		Diagnose(context.Context) []chat.Finding
	}
	for _, platform := range platforms {
		for _, f := range platform.(diagnoser).Diagnose(ctx) {
			found := finding{passed, platform.Name() + " " + f.Subject, f.Detail}
			if f.Fix != "" {
				found.grade, found.text = warned, f.Detail+"; "+f.Fix
			}
			if f.Fatal {
				found.grade = failed
			}
			findings = append(findings, found)
		}
	}
	return findings
}

// checkModel offers a made-up tool, since a model that chats may still be unable to call one.
func checkModel(ctx context.Context, settings agent.Settings) []finding {
	settings.Timeout = min(settings.Timeout, modelTimeout)
	model := newModel(settings)
	if model == nil {
		return nil // a warning has said so
	}
	reply, err := model.Complete(ctx, agent.Request{
		System: "This is a connection test. Answer with the tool call that you are asked for.",
		Tools: []agent.Definition{{Name: "ping", Description: "Confirms that tool calls work.",
			Schema: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`)}},
		Turn: []agent.Message{{Role: agent.User, Text: `Please call ping {"word": "hello"}`}},
	})
	switch {
	case err != nil:
		return []finding{{failed, "model", err.Error()}}
	case reply.CutOff:
		return []finding{{failed, "model", settings.Name + " ran out of tokens on a tiny request; raise model.max_tokens"}}
	case len(reply.Message.Calls) == 0:
		return []finding{{failed, "model", settings.Name + " answers, but did not call the tool that it was asked to; choose a model that can, or turn tool calling on in its server"}}
	}
	return []finding{{passed, "model", settings.Name + " answers and calls tools"}}
}

func startsPrograms(servers []mcp.Server) bool {
	return slices.ContainsFunc(servers, func(s mcp.Server) bool { return s.Enabled && s.Starts() })
}

func checkSandbox(servers []mcp.Server) []finding {
	text, whole := mcp.Enforced()
	if !whole && startsPrograms(servers) {
		return nil // a warning has said so
	} else if whole && os.Geteuid() == 0 {
		text += "; they run as root, which has other ways in, so give nodbot a user of its own"
	}
	return []finding{{passed, "sandbox", text}}
}

func checkServer(ctx context.Context, pool *mcp.Pool, server mcp.Server) []finding {
	part := "server " + server.Name
	if !server.Enabled {
		return []finding{{passed, part, "disabled, so it was not started"}}
	}
	err := pool.Reconnect(ctx, server.Name)
	if _, missing := os.Stat(server.Root); server.Transport == mcp.BuiltIn && !server.Shell && os.IsNotExist(missing) {
		err = cmp.Or(err, creatable(server.Root))
	}
	statuses := pool.Status()
	status := statuses[slices.IndexFunc(statuses, func(s tools.ServerStatus) bool { return s.Name == server.Name })]
	if err == nil {
		return []finding{{passed, part, fmt.Sprintf("%s over %s, MCP %s", msg.Tools.With(status.Tools), status.Transport, status.Protocol)}}
	}
	text := err.Error()
	if stderr := strings.TrimSpace(status.Stderr); stderr != "" && !strings.Contains(text, stderr) {
		lines := strings.Split(stderr, "\n")
		text += "\nThe last that it wrote:\n" + strings.Join(lines[max(0, len(lines)-mostStderrLines):], "\n")
	}
	return []finding{{failed, part, text + "\nMend its entry under mcpServers, or give it enabled: false."}}
}

func (d doctor) listTools(ctx context.Context, in inspection) {
	catalog := in.pool.Known()
	for _, status := range in.pool.Status() {
		if problem := catalog.Problems[status.Name]; problem != "" && status.State == tools.ServerConnected {
			d.print(finding{warned, "server " + status.Name, problem})
		}
	}
	d.print(warningsOf("rules", d.cfg.Unmatched(catalog, clientTools(d.cfg.Policy)))...)
	var statuses []permissions.ToolStatus
	err := in.store.View(ctx, func(tx *store.Tx) error {
		statuses = in.statusesByChat(tx)
		return nil
	})
	if err != nil {
		d.print(finding{failed, "store", err.Error()})
	}
	if len(statuses) == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\nTOOL\tRISK\tLEVEL\tFOR A MEMBER, BECAUSE")
	for _, s := range statuses {
		why := s.Reason.String()
		if s.Level == policy.Auto && !s.NeverAuto.IsZero() {
			why += ", but " + s.NeverAuto.String()
		}
		if s.Varies {
			why += "; other arguments fall under other rules"
		}
		if s.Changed {
			why += "; " + msg.DefinitionChanged.String() + ", so review it with /mcp accept " + s.Tool.Server
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", oneLine(s.Tool.Name), s.Risk, s.Level, oneLine(why))
	}
}

// oneLine keeps text from a server or a model from steering the terminal, or passing for a line of ours.
func oneLine(text string) string { return strings.Join(strings.Fields(rich.Reveal(text)), " ") }
