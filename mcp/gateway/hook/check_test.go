package hook_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/mcp/gateway/hook"
)

func TestCheck(t *testing.T) {
	files := map[hook.Agent]string{
		hook.Claude: ".claude/settings.json", hook.Codex: ".codex/hooks.json", hook.Gemini: ".gemini/settings.json",
		hook.Opencode: ".config/opencode/plugins/nodbot.js", hook.Cursor: ".cursor/hooks.json",
	}
	const fine = "[] []"
	tests := []struct {
		agent hook.Agent
		// The printed settings get old replaced, and another file may be added.
		old, replacement, file, content, want string
	}{
		{agent: hook.Claude, want: fine},
		{agent: hook.Codex, want: fine},
		{agent: hook.Gemini, want: fine},
		{agent: hook.Opencode, want: fine},
		{agent: hook.Cursor, want: fine},
		{agent: hook.Gemini, old: "{", replacement: "\ufeff// mine\r\n{", want: fine},
		{agent: hook.Claude, old: "{", replacement: "// mine\n{", want: "cannot be read"},
		{agent: hook.Claude, old: "PreToolUse", replacement: "PostToolUse", want: "under hooks.PreToolUse"},
		{agent: hook.Claude, old: `"*"`, replacement: `"bash"`, want: `only the tools that match "bash"`},
		{agent: hook.Claude, old: " --fail-on-deny", want: "a refusal is missed"},
		{agent: hook.Claude, old: `"type"`, replacement: `"async":true,"type"`, want: "do not wait"},
		{agent: hook.Claude, old: " hook", replacement: " hook --wait 20m", want: "times out after 10m"},
		{agent: hook.Claude, old: "/nodbot hook", replacement: "/moved/nodbot hook", want: "cannot be run"},
		{agent: hook.Claude, file: "app/.claude/settings.local.json", content: `{"disableAllHooks":true}`, want: "disableAllHooks"},
		{agent: hook.Codex, file: ".codex/config.toml", want: "not trusted"},
		{agent: hook.Codex, old: ": 600", replacement: ": 700", want: "not trusted"},
		{agent: hook.Codex, file: ".codex/config.toml", content: "features.hooks = false", want: "turned off"},
		{agent: hook.Gemini, old: ": 600000", replacement: ": 600", want: "times out after 600ms"},
		{agent: hook.Gemini, old: " --agent gemini", want: "--agent gemini"},
		{agent: hook.Gemini, old: "{", replacement: `{"hooksConfig":{"enabled":false},`, want: "hooksConfig.enabled"},
		{agent: hook.Gemini, old: "{", replacement: `{"hooksConfig":{"disabled":["nodbot"]},`, want: "hooksConfig.disabled"},
		{agent: hook.Gemini, file: ".gemini/trustedFolders.json", content: `{"/srv/app":"DO_NOT_TRUST"}`, want: "skipped in /srv/app"},
		{agent: hook.Opencode, old: "export ", want: "no plugin"},
		{agent: hook.Cursor, old: `"failClosed": true`, replacement: `"failClosed": false`, want: "a call runs"},
		{agent: hook.Cursor, old: `"version": 1,`, want: "version"},
	}
	for _, tt := range tests {
		t.Run(string(tt.agent)+" "+tt.want, func(t *testing.T) {
			home := t.TempDir()
			for _, moved := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
				t.Setenv(moved, "")
			}
			t.Setenv("HOME", home)
			write := func(file, content string) {
				file = filepath.Join(home, file)
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o700)); err != nil {
					t.Fatal(err)
				}
			}
			settings, advice, _ := hook.Settings(home+"/nodbot", hook.Options{Agent: tt.agent, Wait: hook.DefaultWait})
			_, trust, _ := strings.Cut(advice, "\n\n")
			write("nodbot", "")
			write(".codex/config.toml", trust)
			write(files[tt.agent], strings.Replace(settings, tt.old, tt.replacement, 1))
			if tt.file != "" {
				write(tt.file, tt.content)
			}
			found := hook.Check(home + "/app")
			if len(found) != 1 || !strings.Contains(fmt.Sprint(found[0].Faults, found[0].Gaps), tt.want) {
				t.Errorf("got %+v", found)
			}
		})
	}
}
