package files_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/mcp/files"
)

func TestChangesAndTheirPreviews(t *testing.T) {
	tests := []struct {
		name, tool    string
		before, after layout
		args          args
		preview       string
	}{
		{"a new file, with its folders", "write", nil, layout{"a/": "", "a/b": "x\ny"},
			args{"path": "a/b", "content": "x\ny"}, "\\ New file\n@@ -0,0 +1,2 @@\n+x\n+y\n\\ No newline at end of file"},
		{"an empty file", "write", nil, layout{"a": ""}, args{"path": "a", "content": ""}, "Creates a (0 bytes)"},
		{"the same text", "write", layout{"a": "x"}, layout{"a": "x"}, args{"path": "a", "content": "x"}, "No change: a holds this text already"},
		{"over a binary file", "write", layout{"a": "\x00\x01"}, layout{"a": "x"}, args{"path": "a", "content": "x"},
			"Replaces a (2 bytes) with 1 byte; no diff for what is binary or over 1 MiB"},
		{"over a huge file", "write", layout{"a": strings.Repeat("x", 2<<20)}, layout{"a": "x"}, args{"path": "a", "content": "x"},
			"Replaces a (2 MiB) with 1 byte; no diff for what is binary or over 1 MiB"},
		{"through a link", "write", layout{"a": "x\n", "l": "-> a"}, layout{"a": "y\n", "l": "-> a"},
			args{"path": "l", "content": "y\n"}, "\\ l leads to a\n@@ -1 +1 @@\n-x\n+y"},
		{"other line endings", "write", layout{"a": "x\r\n"}, layout{"a": "x\n"},
			args{"path": "a", "content": "x\n"}, "\\ Line endings change from CRLF to LF\n@@ -1 +1 @@\n-x\n+x"},
		{"an edit keeps CRLF and BOM", "edit", layout{"a": "\uFEFFa\r\nb\r\nc\r\n"}, layout{"a": "\uFEFFa\r\nB\r\nC\r\n"},
			args{"path": "a", "old_text": "b\nc", "new_text": "B\nC"}, "@@ -1,3 +1,3 @@\n \uFEFFa\n-b\n-c\n+B\n+C"},
		{"an edit leaves mixed endings alone", "edit", layout{"a": "a\r\nb\nc\n"}, layout{"a": "a\r\nb\nd\n"},
			args{"path": "a", "old_text": "c", "new_text": "d"}, "@@ -1,3 +1,3 @@\n a\n b\n-c\n+d"},
		{"a move", "move", layout{"a": "x"}, layout{"d/": "", "d/b": "x"}, args{"source": "a", "destination": "d/b"}, "Moves a (1 byte) to d/b"},
		{"a link is deleted, not its target", "delete", layout{"../out": "x", "l": "-> ../out"}, layout{"../out": "x"}, args{"path": "l"}, "Deletes l (link)"},
		{"an empty folder", "delete", layout{"d/": ""}, layout{}, args{"path": "d"}, "Deletes d/ (empty)"},
		{"a folder", "delete", layout{"d/a": "xx", "d/e/b": "y"}, layout{}, args{"path": "d/", "recursive": true},
			"Deletes d/ (2 files, 1 folder, 3 bytes)\n  d/a (2 bytes)\n  d/e/\n  d/e/b (1 byte)"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := serve(t, tt.before)
			if got, _ := f.preview(tt.tool, tt.args); got != tt.preview {
				t.Errorf("preview %q, want %q", got, tt.preview)
			}
			f.ok(tt.tool, tt.args)
			f.holds(tt.after)
		})
	}
}

func TestFingerprintFollowsTheTarget(t *testing.T) {
	for tool, arguments := range map[string]args{
		"write":  {"path": "d/a", "content": "new"},
		"edit":   {"path": "d/a", "old_text": "x", "new_text": "y"},
		"move":   {"source": "d", "destination": "e"},
		"delete": {"path": "d", "recursive": true},
	} {
		t.Run(tool, func(t *testing.T) {
			f := serve(t, layout{"d/a": "x1"})
			_, first := f.preview(tool, arguments)
			f.put(layout{"other": "z"})
			_, second := f.preview(tool, arguments)
			f.put(layout{"d/a": "x2"})
			if _, third := f.preview(tool, arguments); first != second || second == third {
				t.Errorf("fingerprints %s, %s, %s: want only the last to differ", first, second, third)
			}
		})
	}
}

func TestLooking(t *testing.T) {
	f := serve(t, layout{"a.txt": "one\r\nTwo\r\nthree", "bin": "two\x00", "d/two.md": "x", "e/": "", "new\nline": ""})
	tests := []struct {
		name, tool string
		args       args
		want       string
	}{
		{"a file", "read", args{"path": "a.txt"}, "one\r\nTwo\r\nthree"},
		{"an absolute path", "read", args{"path": f.abs("d/two.md")}, "x"},
		{"some lines", "read", args{"path": "a.txt", "offset": 2, "limit": 1}, "Two\r\n"},
		{"a binary file", "read", args{"path": "bin"}, "bin is a binary file of 4 bytes."},
		{"the root", "list", nil, "a.txt (15 bytes)\nbin (4 bytes)\nd/\ne/\n\"new\\nline\" (0 bytes)"},
		{"a folder", "list", args{"path": "d", "recursive": true}, "d/two.md (1 byte)"},
		{"an empty folder", "list", args{"path": "e"}, "The folder is empty."},
		{"names and contents", "search", args{"query": "TWO"}, "a.txt:2: Two\nd/two.md (1 byte)"},
		{"nothing", "search", args{"query": "four"}, "No matches."},
	}
	for _, tt := range tests {
		if got := f.ok(tt.tool, tt.args); got != tt.want {
			t.Errorf("%s %s: got %q, want %q", tt.tool, tt.name, got, tt.want)
		}
	}
}

func TestLongResultsSayWhereTheyStop(t *testing.T) {
	f := serve(t, layout{"log": strings.Repeat(strings.Repeat("x", 1023)+"\n", 1025)})
	if got := f.ok("read", args{"path": "log"}); !strings.HasSuffix(got, "x\n[Cut at the limit of 1 MiB. Read on with offset 1025.]") {
		t.Errorf("the read ends in %q", got[len(got)-80:])
	}
	if got := f.ok("search", args{"query": "x"}); !strings.Contains(got, "limit of 200 matches") {
		t.Errorf("the search ends in %q", got[len(got)-80:])
	}
}

func TestAnImageComesBackAsOne(t *testing.T) {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))))
	result, _ := serve(t, layout{"chart": data.String()}).call("read", args{"path": "chart"})
	if got, ok := mcp.AsImageContent(result.Content[1]); !ok || got.MIMEType != "image/png" {
		t.Errorf("got %+v", result.Content)
	}
}

func TestConcurrentEditsAllLandAndKeepTheMode(t *testing.T) {
	f := serve(t, layout{"run.sh": "<0><1><2><3>"})
	must(t, os.Chmod(f.abs("run.sh"), 0o750))
	var edits sync.WaitGroup
	for i := range 4 {
		edits.Go(func() { f.call("edit", args{"path": "run.sh", "old_text": fmt.Sprintf("<%d>", i), "new_text": "x"}) })
	}
	edits.Wait()
	f.holds(layout{"run.sh": "xxxx"})
	if info, _ := os.Stat(f.abs("run.sh")); info.Mode() != 0o750 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestDefinitions(t *testing.T) {
	for readOnly, want := range map[bool]int{false: 7, true: 3} {
		server, err := files.New(files.Options{Root: t.TempDir(), ReadOnly: readOnly})
		must(t, err)
		var out bytes.Buffer
		must(t, server.ServeStdio(t.Context(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`+"\n"), &out))
		must(t, server.Close())
		for text, times := range map[string]int{
			`"additionalProperties":false`: want, `"openWorldHint":false`: want,
			`"readOnlyHint":true`: 3, `"destructiveHint":true`: want - 3, "dry_run": 0,
		} {
			if got := strings.Count(out.String(), text); got != times {
				t.Errorf("read-only %t: %s occurs %d times, want %d", readOnly, text, got, times)
			}
		}
	}
}
