package files_test

import (
	"encoding/json"
	"strings"
	"testing"

	"nodbot/mcp/files"
)

func TestTheFilterHoldsInsideAFolder(t *testing.T) {
	f := serveWith(t, layout{"a/open.txt": "word", "a/deep/key.pem": "word", "b/key.txt": "word"}, files.Options{
		Filter: func(string, json.RawMessage) func(argument, path string) bool {
			return func(argument, path string) bool {
				return !strings.HasSuffix(path, ".pem") && (argument != "destination" || !strings.HasSuffix(path, "/live/key.txt"))
			}
		},
	})
	for tool, arguments := range map[string]args{"search": {"query": "word"}, "list": {"recursive": true}} {
		if got := f.ok(tool, arguments); strings.Contains(got, "key.pem") || !strings.Contains(got, "a/open.txt") || !strings.Contains(got, "[Left out") {
			t.Errorf("%s gave %q", tool, got)
		}
	}
	if got := f.ok("list", args{"path": "b"}); got != "b/key.txt (4 bytes)" {
		t.Errorf("a folder with nothing barred is listed as %q", got)
	}
	f.refuses("delete", args{"path": "a", "recursive": true}, "the policy keeps")
	f.refuses("move", args{"source": "a", "destination": "c"}, "the policy keeps")
	f.refuses("move", args{"source": "b", "destination": "live"}, "that would make live/key.txt")
	f.ok("move", args{"source": "b", "destination": "c"})
}
