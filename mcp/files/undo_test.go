package files_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
	"nodbot/mcp/files"
)

func (f fixture) with(options *tools.FileOptions, tool string, arguments args) (texts []string, ok bool) {
	f.Helper()
	result, err := f.client.CallTool(files.WithOptions(f.Context(), options), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	must(f.T, err)
	for _, part := range result.Content {
		text, _ := mcp.AsTextContent(part)
		texts = append(texts, text.Text)
	}
	return texts, !result.IsError
}

// saving makes a change, and returns its undo if it has one.
func (f fixture) saving(tool string, arguments args) (*tools.FileUndo, tools.FileReport) {
	f.Helper()
	undo := &tools.FileUndo{}
	options := &tools.FileOptions{Save: func(inverse []byte) error { undo.Inverse = inverse; return nil }}
	f.with(options, tool, arguments)
	if undo.Left = options.Report.Left; undo.Left == "" {
		return nil, options.Report
	}
	return undo, options.Report
}

func (f fixture) diskWithModes() layout {
	all := f.disk()
	for path := range all {
		info, err := os.Lstat(f.abs(path))
		must(f.T, err)
		all[path] += " " + info.Mode().String()
	}
	return all
}

func TestRandomPlansAreForeseenAndUndoneExactly(t *testing.T) {
	paths := []string{"a", "b", "d", "d/x", "d/e", "d/e/y", "link", "link/x", "n", "n/m/z", "n/x", "d/up"}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func() string { return paths[random.IntN(len(paths))] }
		f := serve(t, layout{"a": "one\r\n", "b": "\x00\xff", "d/x": "one\n", "d/e/y": "", "d/up": "-> ../a", "d/empty/": "", "link": "-> d"})
		must(t, errors.Join(os.Chmod(f.abs("a"), 0o750), os.Chmod(f.abs("d/x"), 0o600), os.Chmod(f.abs("d/e"), 0o770|fs.ModeSetgid)))
		before := f.diskWithModes()

		var plan, reverse []tools.FileChange
		var foreseen [][]string
		var given []args
		for i := range 10 {
			tool := []string{"write", "edit", "move", "delete"}[random.IntN(4)]
			arguments := map[string]args{
				"write": {"path": pick(), "content": fmt.Sprintln("one", i)}, "edit": {"path": pick(), "old_text": "one", "new_text": "one more"},
				"move": {"source": pick(), "destination": pick()}, "delete": {"path": pick(), "recursive": true},
			}[tool]
			texts, _ := f.with(&tools.FileOptions{Planned: true, After: plan}, tool, dry(arguments))
			encoded, _ := json.Marshal(arguments)
			plan, foreseen, given = append(plan, tools.FileChange{LocalName: tool, Args: encoded}), append(foreseen, texts), append(given, arguments)
		}
		for i, step := range plan {
			if now, _ := f.with(&tools.FileOptions{Planned: true}, step.LocalName, dry(given[i])); !slices.Equal(now, foreseen[i]) {
				t.Fatalf("seed %d: %s %s was foreseen as %q, and is %q", seed, step.LocalName, step.Args, foreseen[i], now)
			}
			if step.Undo, _ = f.saving(step.LocalName, given[i]); step.Undo != nil {
				reverse = slices.Insert(reverse, 0, step)
			}
		}
		for _, rehearsal := range []bool{true, false} {
			for i, step := range reverse {
				arguments := args{"dry_run": rehearsal}
				must(t, json.Unmarshal(step.Args, &arguments))
				if texts, ok := f.with(&tools.FileOptions{Planned: true, After: reverse[:i], Undo: step.Undo}, step.LocalName, arguments); !ok {
					t.Fatalf("seed %d: the undo of %s %v gave %q", seed, step.LocalName, arguments, texts)
				}
			}
		}
		if diff := cmp.Diff(before, f.diskWithModes()); diff != "" {
			t.Fatalf("seed %d (-before +after):\n%s", seed, diff)
		}
	}
}

func TestUndoRefusesATargetThatHasChanged(t *testing.T) {
	write, move, remove := args{"path": "d/a", "content": "new"}, args{"source": "d/a", "destination": "b"}, args{"path": "d/a"}
	for name, test := range map[string]struct {
		tool      string
		arguments args
		meddle    func(f fixture) error
		changed   string
	}{
		"other bytes":        {"write", write, func(f fixture) error { return os.WriteFile(f.abs("d/a"), []byte("NEW"), 0o644) }, "d/a"},
		"another mode":       {"write", write, func(f fixture) error { return os.Chmod(f.abs("d/a"), 0o604) }, "d/a"},
		"the source is back": {"move", move, func(f fixture) error { return os.WriteFile(f.abs("d/a"), nil, 0o644) }, "d/a"},
		"its folder is gone": {"delete", remove, func(f fixture) error { return os.Remove(f.abs("d")) }, "d"},
		"a link on the way": {"delete", remove, func(f fixture) error {
			return errors.Join(os.Rename(f.abs("d"), f.abs("e")), os.Symlink("e", f.abs("d")))
		}, "d/a"},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, layout{"d/a": "old"})
			undo, _ := f.saving(test.tool, test.arguments)
			must(t, test.meddle(f))
			before, options := f.disk(), &tools.FileOptions{Undo: undo}
			if texts, ok := f.with(options, test.tool, test.arguments); ok || options.Report.Changed != test.changed {
				t.Errorf("the undo gave %q, and named %q", texts, options.Report.Changed)
			}
			f.holds(before)
		})
	}
}

func TestWhatCannotBeSavedIsKnownBeforehand(t *testing.T) {
	f := serve(t, layout{"big": strings.Repeat("x", tools.MaxSavedBytes+1), "d/": "", "a": "old"})
	must(t, syscall.Mkfifo(f.abs("d/pipe"), 0o600))
	for path, want := range map[string]error{"big": tools.ErrTooLargeToSave, "d": tools.ErrCannotBeSaved} {
		arguments, options := args{"path": path, "recursive": true}, &tools.FileOptions{}
		f.with(options, "delete", dry(arguments))
		if undo, report := f.saving("delete", arguments); undo != nil || !errors.Is(options.Report.Irreversible, want) || !errors.Is(report.Irreversible, want) {
			t.Errorf("%s: foreseen %v, then %v", path, options.Report.Irreversible, report.Irreversible)
		}
	}
	f.with(&tools.FileOptions{Save: func([]byte) error { return errors.New("no room") }}, "delete", args{"path": "a"})
	f.holds(layout{"a": "old"})
}
