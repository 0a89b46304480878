package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

var newFixtures = flag.String("new-fixtures", "", "write a store and an export of this release's format to that folder")

// The fixtures' card waits as long as a config allows.
const fixtureConfig = manualFiles + `  timeout: 3650d
retention: {calls: 3650d, sessions: 3650d, audit: forever}
`

const fixtureRequest = `call fs_write {"path":"kept.txt","content":"from an earlier release"}`

func TestEarlierFormatsOpenWhole(t *testing.T) {
	t.Parallel()
	if *newFixtures != "" {
		writeFixtures(t, *newFixtures)
	}
	for name, setup := range map[string]rig.Setup{"nodbot.db": {Telegram: true}, "export.jsonl": {Telegram: true, Redis: true}} {
		t.Run("format-1/"+name, func(t *testing.T) {
			t.Parallel()
			team := rig.New(t, setup, fixtureConfig)
			data := unzipped(t, filepath.Join("testdata", "format-1", name+".gz"))
			if !setup.Redis {
				team.WriteFile("nodbot-data/nodbot.db", data)
			} else if outcome := team.Run(data, "store", "import"); outcome.Code != 0 {
				t.Fatalf("the import failed: %s", outcome.Stderr)
			}
			if outcome := team.Run("", "audit", "verify"); outcome.Code != 0 {
				t.Errorf("the log does not verify: %s", outcome.Stdout)
			}
			requests := team.Audit("--event", "requested")
			if len(requests) != 1 {
				t.Fatalf("the log holds %d requests, want 1", len(requests))
			}

			// This chat must not reuse the ids of the fixture's messages, which the bot has seen.
			s := team.Session()
			for range 20 {
				team.Telegram.Type("dev", s.Place, "chatter")
			}
			team.Start()
			s.Ask("lead", "/mcp why fs_delete", "lead set it to off in this chat")
			s.Say("lead", "/mcp approve "+requests[0].Call)
			// Its folder is not the one that it was asked for in, so it asks afresh.
			s.Card("fs_write", "kept.txt", requests[0].Call+" did not run").Tap("lead", "Approve")
			s.Expect("Done:", "kept.txt")
			team.ExpectFile("workspace/kept.txt", "from an earlier release")
			if history := lastRequest(team).Messages[0].Text; !strings.Contains(history, "quince") {
				t.Errorf("the history starts with %q", history)
			}
		})
	}
}

func writeFixtures(t *testing.T, dir string) {
	team := rig.New(t, rig.Setup{Telegram: true}, fixtureConfig)
	bot := team.Start()
	s := team.Session()
	s.Ask("dev", "my word is quince", "You said")
	s.Ask("lead", "/mcp off fs_delete --chat", "off")
	s.Say("dev", fixtureRequest)
	s.Card("kept.txt")
	bot.Stop()

	file, err := os.ReadFile(filepath.Join(team.Dir, "nodbot-data", "nodbot.db"))
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"nodbot.db": file, "export.jsonl": []byte(team.Run("", "store", "export").Stdout)} {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, writeErr := zipper.Write(data)
		if err := errors.Join(writeErr, zipper.Close(), os.MkdirAll(dir, 0o750), os.WriteFile(filepath.Join(dir, name+".gz"), zipped.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func unzipped(t *testing.T, path string) string {
	zipped, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
