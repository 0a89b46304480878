package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/agent/standin"
	"nodbot/bot/chat"
	"nodbot/bot/web"
	"nodbot/cmd/nodbot/config"
	"nodbot/store"
)

//go:embed demo
var demoFiles embed.FS

// demoChat is the one chat in the demo's config.
const demoChat = "web:demo"

var demoPrompts = []web.Prompt{
	{Label: "Write a file", Text: `Write "Checkout is back to normal." to notes.txt`, Hint: "Needs a card"},
	{Label: "Fix an outage", Text: "Checkout is slow. Find out why, and fix it.", Hint: "Fifteen reads, one tap"},
	{Label: "Change a setting", Text: "Replace \"replicas: 2\" with \"replicas: 4\" in service.yaml", Hint: "A card with a diff"},
	{Label: "Repair three files", Hint: "One card, then Undo", Text: `In one plan, replace "timeout: 30s" with "timeout: 60s" in service.yaml, ` +
		`replace "the dashboard" with "the dashboard and the timeout" in docs/runbook.md and move logs/checkout.txt to archive/checkout.txt`},
	{Label: "Read the runbook", Text: "Read docs/runbook.md", Hint: "Auto: no card"},
	{Label: "Delete the logs", Text: "Delete the folder logs", Hint: "Two must approve: swap seats"},
	{Label: "Read a secret", Text: "Read secrets/keys.txt", Hint: "Blocked by a rule"},
	{Label: "Allow one write", Text: "/mcp allow fs_write --once", Hint: "A yes, given in advance"},
	{Label: "Write again", Text: `Write "All clear." to status.txt`, Hint: "Uses it up: no card"},
	{Label: "See what happened", Text: "/mcp audit", Hint: "The log, in the chat"},
}

type demoCommand struct {
	configFlag
	Port uint16
	Dir  string
}

// Run takes only the model from the user's config. All else lives in a scratch folder.
func (c demoCommand) Run() error {
	ctx, stop := untilStopped()
	defer stop()
	own, err := c.loadFile()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(c.Dir)
	until := "where they stay"
	if c.Dir == "" {
		dir, err = os.MkdirTemp("", "nodbot-demo-")
		until = "until you press Ctrl-C"
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}
	if err := seedDemo(dir); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return fmt.Errorf("that port cannot be used; leave --port out to take any free one: %w", err)
	}

	a := &app{redactor: redact.New(own.Secrets...), signals: catchSignals()}
	a.log = newLogger(slog.LevelWarn, a.redactor)
	a.load = func() (*config.Config, error) { return loadDemoConfig(dir, own) }
	a.model = func(s agent.Settings) agent.Model { return cmp.Or(newModel(s), standin.New()) }
	cfg, err := a.load()
	if err != nil {
		return err
	}
	backend, err := openStore(ctx, cfg.Env)
	if err != nil {
		return err
	}
	defer backend.Close()

	options := web.DemoOptions{
		Chat: demoChat, Prompts: demoPrompts, Folder: filepath.Join(dir, "workspace"),
		Model: own.Model.Name, StandIn: own.Model.Name == "",
		Zone:    func() *time.Location { return cmp.Or(a.gate.Policy().Location, time.UTC) },
		Console: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.console.ServeHTTP(w, r) }),
	}
	for _, person := range cfg.Policy.People {
		options.Personas = append(options.Personas, web.Persona{ID: person.IDs[0], Name: person.Name, Role: person.Role})
	}
	page := web.NewDemo(options)
	a.store, a.platforms = store.New(withFaults(backend)), []chat.Platform{page}
	a.wire(cfg)
	a.seatInConsole()

	fmt.Printf("The demo is at http://%s\n", listener.Addr())
	fmt.Printf("Its files and its nodbot.yaml are in %s, %s.\n", dir, until)
	return a.run(ctx, listener, page.Handler())
}

// copyDemo fills a new or empty folder. Of any other it takes only a demo's, since the demo's page lets anyone approve.
func copyDemo(dir string) error {
	const mark = ".nodbot-demo"
	if _, err := os.Stat(filepath.Join(dir, mark)); err == nil {
		return nil
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return misuseError{fmt.Errorf("%s holds other files; give --dir a new or empty folder", dir)}
	}
	seed, _ := fs.Sub(demoFiles, "demo") // a valid path
	if err := os.CopyFS(dir, seed); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, mark), nil, 0o600)
}

// seedDemo puts the demo's own `service` first on the PATH, so that a restart reaches no real one.
func seedDemo(dir string) error {
	if err := copyDemo(dir); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	return errors.Join(os.Chmod(filepath.Join(bin, "service"), 0o700), os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")))
}

func loadDemoConfig(dir string, own *config.Config) (*config.Config, error) {
	data, err := os.ReadFile(filepath.Join(dir, defaultConfig))
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse(defaultConfig, data, dir, func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, err
	}
	cfg.Model, cfg.Context = own.Model, own.Context
	return cfg, nil
}
