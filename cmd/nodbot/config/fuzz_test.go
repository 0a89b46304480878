package config_test

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"nodbot/cmd/nodbot/config"
)

func FuzzConfig(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/full.yaml")))
	f.Add(clientFile("claude_desktop_config.json"))
	f.Add([]byte("policy: {tools: [&a {match: a, level: auto, args: {p: {not: {glob: x}}}}, *a]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		const value = "a-value-that-no-message-may-repeat"
		cfg, err := config.Parse("nodbot.yaml", data, "/bot", lookup(map[string]string{"WIKI_TOKEN": value, "CI_TOKEN": value}))
		switch {
		case err == nil && cfg.Policy == nil:
			t.Error("it loaded with no policy")
		case err != nil && (!strings.HasPrefix(err.Error(), "nodbot.yaml") || strings.Contains(err.Error(), value)):
			t.Errorf("the error does not name the file, or repeats a variable: %v", err)
		}
	})
}

func FuzzEnvFile(f *testing.F) {
	f.Add("export FUZZED_A='b' # c\nFUZZED_D=\"e\\n\"\n", `a "b" $c #d \n`)
	f.Fuzz(func(t *testing.T, text, value string) {
		if _, err := config.ParseEnv(text); err != nil && !strings.HasPrefix(err.Error(), ".env:") {
			t.Errorf("the error names no line: %v", err)
		}
		if !utf8.ValidString(value) || strings.ContainsRune(value, utf8.RuneError) {
			return
		}
		values, err := config.ParseEnv(config.EnvLines([]config.Variable{{Name: "A", Value: value}, {Name: "B", Value: "b"}}))
		if err != nil || values["A"] != value || len(values) != 2 {
			t.Errorf("%q came back as %q, %v", value, values, err)
		}
	})
}

func FuzzImport(f *testing.F) {
	for _, name := range clientFiles {
		f.Add(clientFile(name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if imported, err := config.Import("/repo/.mcp.json", data, importOptions); err == nil {
			expectSafe(t, imported)
		}
	})
}
