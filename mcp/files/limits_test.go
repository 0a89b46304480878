package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestJustPastEachLimit(t *testing.T) {
	content := layout{"image": "\x89PNG\r\n\x1a\n\x00", "big/huge": "x", "link0": "x"}
	for n := range 2001 {
		content[fmt.Sprint("many/", n)] = ""
	}
	for n := range 41 {
		content[fmt.Sprint("link", n+1)] = fmt.Sprint("-> link", n)
	}
	content["large"], content["full"] = strings.Repeat("x", 1<<20+1), "a"+strings.Repeat("x", 16<<20-1)
	f := serve(t, content)
	must(t, os.Truncate(f.abs("image"), 5<<20+1))
	must(t, os.Truncate(f.abs("big/huge"), 16<<20+1))
	for _, tt := range []struct {
		tool string
		args args
		want string
	}{
		{"edit", args{"path": "full", "old_text": "a", "new_text": "ab"}, "would be over the limit of 16 MiB"},
		{"edit", args{"path": "big/huge", "old_text": "x", "new_text": "y"}, "limit of 16 MiB"},
		{"search", args{"path": "big", "query": "y"}, "limit of 16 MiB"},
		{"write", dry(args{"path": "large", "content": "x"}), "no diff"},
		{"read", args{"path": "image"}, "the limit for showing one is 5 MiB"},
		{"list", args{"path": "many"}, "limit of 2000 entries"},
		{"read", args{"path": strings.Repeat("a/", 2048) + "a"}, "the limit is 4096"},
		{"read", args{"path": strings.Repeat("a", 256)}, "the limit is 255"},
		{"read", args{"path": "link41"}, "too many levels"},
	} {
		if _, texts := f.call(tt.tool, tt.args); !strings.Contains(texts[0], tt.want) {
			t.Errorf("%s %.100v gave %.200q, want %q", tt.tool, tt.args, texts, tt.want)
		}
	}
	f.ok("read", args{"path": "link40"})
}
