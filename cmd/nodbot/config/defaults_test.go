package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/config"
)

func TestAKeyAloneChoosesAModelOnlyWithoutAFile(t *testing.T) {
	for _, tt := range []struct {
		openAI, anthropic, named string
		file                     bool
		want                     string
	}{
		{openAI: "sk-0123456789", want: "gpt-6-sol"},
		{anthropic: "sk-ant-0123456789", want: "claude-sonnet-5-5"},
		{openAI: "sk-ant-0123456789", want: "claude-sonnet-5-5"},
		{openAI: "sk-0123456789", named: "mine", want: "mine"},
		{openAI: "sk-0123456789", file: true},
		{openAI: "sk-or-0123456789"},
		{},
	} {
		t.Setenv("OPENAI_API_KEY", tt.openAI)
		t.Setenv("ANTHROPIC_API_KEY", tt.anthropic)
		t.Setenv("NODBOT_MODEL", tt.named)
		path := filepath.Join(t.TempDir(), "nodbot.yaml")
		if tt.file {
			if err := os.WriteFile(path, nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cfg, err := config.Load(path, false)
		if err != nil {
			t.Fatal(err)
		}
		if cfg.GuessModel(); cfg.Model.Name != tt.want || cfg.Model.Key != tt.openAI+tt.anthropic || cfg.Policy.Servers["fs"].Enabled == tt.file {
			t.Errorf("%+v gave the model %q and the servers %v", tt, cfg.Model.Name, cfg.Policy.Servers)
		}
		if told := strings.Join(cfg.Warnings, "\n"); strings.Contains(told, `add the line "model: gpt-6-sol" to nodbot.yaml`) != tt.file {
			t.Errorf("%+v warned %q", tt, told)
		}
	}
}
