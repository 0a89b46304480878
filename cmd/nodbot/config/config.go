// Package config turns nodbot.yaml, .env and the environment into each package's settings.
//
// Invariants:
//   - A config loads whole or not at all. The error lists every fault, each
//     with its file, line, cause and fix.
//   - A slip never widens what is allowed: a misspelt key, an unset variable
//     and a restriction left empty are faults.
//   - No error or warning repeats the value of a variable or of a credential.
//   - Parse reads no file and starts nothing.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // containers have no zone files

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/mcp"
)

const maxFileSize = 1 << 20

// Config is everything that nodbot was told. Its paths are absolute.
type Config struct {
	Path, Dir string
	Policy    *policy.Policy
	Servers   []mcp.Server // in the file's order, disabled ones too
	// ProgramsDir holds the user's own tables, if there are any.
	ProgramsDir string
	Model       agent.Settings
	Context     agent.Limits
	Env         Env
	// ClientTokens are by the client's name. It has several while one takes over from another.
	ClientTokens map[string][]string
	Schedules    []Schedule
	Console      Console
	Audit        Audit
	Retention    Retention
	// PaceChats keeps to the platforms' limits on sending.
	PaceChats bool
	// Secrets are the values to mask, longest first.
	Secrets  []string
	Warnings []string

	root    *node // as it was written
	empty   bool  // the file is missing, or sets nothing
	missing bool
}

// Schedule posts a command's reply, or starts a turn with a prompt.
type Schedule struct {
	Name                        string // may be empty
	Cron                        string // as cron.ParseStandard reads it
	Zone                        *time.Location
	Chat, Command, Prompt, Role string
	Source                      policy.Source
}

// Console is the web console.
type Console struct {
	Enabled bool
	URL     string // where browsers reach the bot, with no slash at its end; may be empty
}

// Audit says where the log is copied to, if anywhere.
type Audit struct{ File string }

// Retention is how long records are kept, and how often old ones are removed.
type Retention struct {
	Calls, Events, Sessions time.Duration
	Audit                   time.Duration // zero is for ever
	Every                   time.Duration
}

// Load reads a config file, with the process's variables: call LoadEnv first.
// Unless mustExist, a missing file stands for the built-in file server on manual.
func Load(path string, mustExist bool) (*Config, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("cannot find the config: %w", err)
	}
	data, err := readFile(path, maxFileSize)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && mustExist:
		return nil, fmt.Errorf("%s does not exist; check the path, or run `nodbot init` to write a config", path)
	case missing:
		return defaults(path)
	case err != nil:
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return Parse(filepath.Base(path), data, filepath.Dir(path), os.LookupEnv)
}

// LoadIn reads a proposed config as if it lay in dir.
func LoadIn(path, dir string) (*Config, error) {
	data, err := readFile(path, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the proposed config: %w", err)
	}
	return Parse(filepath.Base(path), data, dir, os.LookupEnv)
}

// Unmatched warns of each rule that names no tool, or tests an argument that its tools lack. It passes over those that may be
// for tools which the catalog cannot have: the others named, a client's own, or a disabled or failing server's.
func (c *Config) Unmatched(catalog tools.Catalog, others []string) []string {
	names := slices.Clone(others)
	var unseen []string
	for _, tool := range catalog.Tools {
		names = append(names, tool.Name)
	}
	for _, server := range c.Servers {
		if !server.Enabled || catalog.Problems[server.Name] != "" {
			unseen = append(unseen, server.Name)
		}
	}
	unseen = slices.AppendSeq(unseen, maps.Keys(c.Policy.Clients))
	var rules []policy.Rule
	for _, rule := range c.Policy.Rules.All() {
		start := strings.Replace(rule.Match.String(), ":", "_", 1)
		end := strings.IndexAny(start, "*?[{")
		mayName := func(owner string) bool {
			return strings.HasPrefix(start, owner+"_") || end >= 0 && strings.HasPrefix(owner, start[:end])
		}
		if !slices.ContainsFunc(unseen, mayName) {
			rules = append(rules, *rule)
		}
	}
	return append(policy.NewRules(rules).Unmatched(names), unknownArguments(rules, catalog)...)
}

// Parse reads YAML or JSON as if it were the file of that name in dir.
func Parse(name string, data []byte, dir string, getenv func(string) (string, bool)) (*Config, error) {
	return parseAs(name, filepath.Base(name), data, dir, getenv)
}

// parseAs is Parse for a text that messages know as label.
func parseAs(name, label string, data []byte, dir string, getenv func(string) (string, bool)) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot find the config's folder: %w", err)
	}
	text, err := decode(name, data, maxFileSize)
	if err != nil {
		return nil, err
	}
	l := &loader{Config: &Config{Path: filepath.Join(dir, name), Dir: dir}, file: label, text: text, getenv: getenv}
	if filepath.IsAbs(name) {
		l.Path = name
	}
	var envErr error
	l.Env, envErr = ReadEnv(dir, getenv)
	if l.root = l.tree(text); !l.broken {
		l.root.checkCharacters()
		l.read(l.root)
	}
	if len(l.faults) > 0 || envErr != nil {
		return nil, errors.Join(l.failure(), envErr)
	}
	l.Warnings = append(l.render(l.cautions), l.Policy.Rules.Hidden()...)
	l.Secrets = allSecrets(&l.secrets, l.Env, getenv)
	return l.Config, nil
}

// readFile reads just enough of an oversize file for decode to refuse it.
func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func decode(name string, data []byte, limit int) (string, error) {
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB; check that it is the right file", name, limit>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if err != nil || strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
