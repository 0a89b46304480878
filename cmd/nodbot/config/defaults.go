package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// withoutFile is what holds where there is no config file.
const withoutFile = `mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: "fs_*", level: manual}
`

// defaults is the config of a folder that has none at that path.
func defaults(path string) (*Config, error) {
	cfg, err := parseAs(path, "defaults", []byte(withoutFile), filepath.Dir(path), os.LookupEnv)
	if err != nil {
		return nil, err
	}
	cfg.empty, cfg.missing = true, true
	return cfg, nil
}

// The models that a key alone stands for.
const (
	anthropicModel = "claude-sonnet-5-5"
	openAIModel    = "gpt-6-sol"
)

// WarnsOfModel reports whether GuessModel has said what to add.
func (c *Config) WarnsOfModel() bool {
	return slices.ContainsFunc(c.Warnings, func(warning string) bool { return strings.HasPrefix(warning, namesNoModel) })
}

const namesNoModel = "the config names no model, so the bot takes only commands"

// GuessModel lets a key be enough where there is no config file, if its provider's models are known.
func (c *Config) GuessModel() {
	m, env := &c.Model, c.Env
	var name string
	switch key := env.OpenAIKey; {
	case m.Name != "":
		return
	case strings.HasPrefix(cmp.Or(key, "sk-ant-"), "sk-ant-") && key+env.AnthropicKey != "":
		name = anthropicModel
	case key != "" && !strings.HasPrefix(key, "AIza") && !strings.HasPrefix(key, "sk-or-"):
		name = openAIModel
	default:
		return
	}
	if !c.missing {
		// The key may be there for a server, and must not send a config's conversations anywhere unasked.
		c.Warnings = append(c.Warnings, fmt.Sprintf(`%s; to use the key that is set, add the line "model: %s" to %s`, namesNoModel, name, filepath.Base(c.Path)))
		return
	}
	m.Name = name
	m.BaseURL, m.Key = env.modelAccess(*m)
	c.Warnings = append(c.Warnings, "NODBOT_MODEL is not set, so the model is "+m.Name)
}
