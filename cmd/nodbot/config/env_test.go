package config_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/config"
)

func loadEnv(t *testing.T, text string) error {
	t.Helper()
	dir := t.TempDir()
	t.Cleanup(func() { _ = config.LoadEnv(filepath.Join(dir, "none")) })
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.LoadEnv(dir)
}

func TestEnvFileValuesAreLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFexport T_A = a$B${C} \r\n": "a$B${C}",
		`T_A="a $B # \"c\"" # note`:       `a $B # "c"`,
		`T_A='a\n'`:                       `a\n`,
		"T_A=\"a\r\nb\"\nT_B=c":           "a\nb",
		"T_A=a#b== # one # two":           "a#b==",
		"T_A= # fill in\nT_B='b'":         "",
		"T_A=old\n\n  # note\nT_A=new":    "new",
	} {
		if err := loadEnv(t, text); err != nil || os.Getenv("T_A") != want {
			t.Errorf("%q: got %q, %v", text, os.Getenv("T_A"), err)
		}
	}
}

func TestOwnVariablesMayBeInAnyLetterCase(t *testing.T) {
	if err := loadEnv(t, "nodbot_Sample=a"); err != nil || os.Getenv("NODBOT_SAMPLE") != "a" {
		t.Errorf("got %q, %v", os.Getenv("NODBOT_SAMPLE"), err)
	}
}

func TestEnvFileReloads(t *testing.T) {
	t.Setenv("T_REAL", "real")
	for _, step := range []struct{ text, want, fault string }{
		{"T_REAL=file\nT_A=1\nT_B=1", "real 1 1", ""},
		{"T_REAL=again\nT_A=2", "real 2 ", ""},
		{"T_A='3\n'\nhidden", "real 2 ", ".env:3: "},
		{"T_A=\"hidden\nT_B=\"b\"", "real 2 ", ".env:1: the quotes of T_A"},
		{"T_A=“hidden”", "real 2 ", "straight quote"},
		{"", "real  ", ""},
	} {
		err := loadEnv(t, step.text)
		if got := fmt.Sprint(err); (err == nil) != (step.fault == "") || !strings.Contains(got, step.fault) || strings.Contains(got, "hidden") {
			t.Errorf("%q: %v", step.text, err)
		}
		if got := os.ExpandEnv("$T_REAL $T_A $T_B"); got != step.want {
			t.Errorf("%q: got %q, want %q", step.text, got, step.want)
		}
	}
}

func TestTheExampleEnvFileLoads(t *testing.T) {
	example := string(must(os.ReadFile("../../../.env.example")))
	if err := loadEnv(t, example); err != nil {
		t.Fatal(err)
	}
	must(config.ReadEnv("/bot", func(name string) (string, bool) {
		if name != "HOME" && name == strings.ToUpper(name) && !strings.Contains(example, name+"=") {
			t.Errorf(".env.example lacks %s", name)
		}
		return "", false
	}))
}

func TestVariablesAreTrimmedAndChecked(t *testing.T) {
	env := must(config.ReadEnv("/bot", lookup(map[string]string{
		"SLACK_BOT_TOKEN": " xoxb-1\n", "SLACK_API_URL": "http://127.0.0.1/api/", "SLACK_COMMAND": "Nod", "NODBOT_LOG_LEVEL": "WARNING", "NODBOT_DATA_DIR": "data",
	})))
	want := config.Env{SlackBotToken: "xoxb-1", SlackAPIURL: "http://127.0.0.1/api", SlackCommand: "/nod", LogLevel: slog.LevelWarn, DataDir: "/bot/data"}
	if env != want || !strings.Contains(fmt.Sprint(env.CheckPlatforms()), "add SLACK_APP_TOKEN") {
		t.Errorf("got %+v, %v", env, env.CheckPlatforms())
	}
	for name := range strings.FieldsSeq("REDIS_URL OPENAI_BASE_URL NODBOT_HTTP_ADDR NODBOT_LOG_LEVEL SLACK_COMMAND TELEGRAM_BOT_TOKEN TELEGRAM_WEBHOOK_SECRET") {
		_, err := config.Parse("nodbot.yaml", nil, "/bot", lookup(map[string]string{name: "a hidden value"}))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, name+": ") || strings.Contains(got, "hidden") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestEveryFormOfRedisURLIsTakenAndItsPasswordHidden(t *testing.T) {
	for address, want := range map[string]string{
		"redis://:pass,word@host:6379/2":                                "Redis at host:6379/2",
		"redis+sentinel://user:pass,word@one:26379,two:26379/primary/0": "Redis at one:26379/primary/0",
		"rediss+sentinel://one,two/primary?sentinel_password=pass,word": "Redis at one/primary",
	} {
		cfg, err := config.Parse("nodbot.yaml", nil, "/bot", lookup(map[string]string{"REDIS_URL": address}))
		if err != nil || cfg.Env.RedisURL != address || cfg.Env.StoreName() != want || !slices.Contains(cfg.Secrets, "pass,word") {
			t.Errorf("%s: got %+v, %v", address, cfg, err)
		}
	}
}
