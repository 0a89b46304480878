package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"nodbot/cmd/nodbot/config"
)

// save writes a file as if that had been a while ago.
func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
}

func TestAReloadTakesNoFileThatIsEmptyOrBeingWritten(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "nodbot.yaml")
	load := func() (*config.Config, error) { return config.Load(path, false) }
	refused := func(old *config.Config, load func() (*config.Config, error), want string) {
		t.Helper()
		if _, err := old.Reload(load); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := must(load()).Reload(load); err != nil {
		t.Errorf("a bot that started with no file: %v", err)
	}

	old := must(parseIn(dir, team))
	refused(old, load, "missing or has no settings")
	for _, text := range []string{"", " \r\n\t\n", "\uFEFF", "# chats:\n", "---\n", "{}", "x-a: 1"} {
		save(t, path, text)
		refused(old, load, "missing or has no settings")
	}

	written := "chats:\n"
	grow := func() (*config.Config, error) {
		defer func() { written += "- slack:C1\n"; save(t, path, written) }()
		return load()
	}
	save(t, path, written)
	refused(old, grow, "still being written")

	finish := func() (*config.Config, error) {
		if string(must(os.ReadFile(path))) != team {
			defer save(t, path, team)
		}
		return load()
	}
	if got := must(old.Reload(finish)); len(got.Policy.People) != 1 {
		t.Errorf("the first half of the file was taken: %+v", got.Policy)
	}

	save(t, filepath.Join(dir, ".env"), "RELOADED=1")
	t.Cleanup(func() { _ = config.LoadEnv(filepath.Join(dir, "none")) })
	if err := config.LoadEnv(dir); err != nil {
		t.Fatal(err)
	}
	save(t, filepath.Join(dir, ".env"), "")
	refused(old, load, ".env is empty")
}

func parseIn(dir, text string) (*config.Config, error) {
	return config.Parse("nodbot.yaml", []byte(text), dir, lookup(variables))
}
