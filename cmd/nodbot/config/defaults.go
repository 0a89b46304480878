package config

import (
	"cmp"
	"os"
	"path/filepath"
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

// GuessModel lets a key be enough where there is no config file, if its provider's models are known.
func (c *Config) GuessModel() {
	m, env := &c.Model, c.Env
	switch key := env.OpenAIKey; {
	case !c.missing || m.Name != "":
		return
	case strings.HasPrefix(cmp.Or(key, "sk-ant-"), "sk-ant-") && key+env.AnthropicKey != "":
		m.Name = anthropicModel
	case key != "" && !strings.HasPrefix(key, "AIza") && !strings.HasPrefix(key, "sk-or-"):
		m.Name = openAIModel
	default:
		return
	}
	m.BaseURL, m.Key = env.modelAccess(*m)
	c.Warnings = append(c.Warnings, "NODBOT_MODEL is not set, so the model is "+m.Name)
}
