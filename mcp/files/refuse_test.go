package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"nodbot/mcp/files"
)

// refusesAll tries every tool on a path.
func (f fixture) refusesAll(path, want string) {
	f.Helper()
	f.refuses("read", args{"path": path}, want)
	f.refuses("list", args{"path": path}, want)
	f.refuses("search", args{"path": path, "query": "x"}, want)
	f.refuses("write", args{"path": path, "content": "x"}, want)
	f.refuses("edit", args{"path": path, "old_text": "secret", "new_text": "x"}, want)
	f.refuses("delete", args{"path": path, "recursive": true}, want)
	f.refuses("move", args{"source": path, "destination": "moved"}, want)
}

func TestBadCalls(t *testing.T) {
	f := serve(t, layout{"a": "aaa", "b": "", "d/x": "", "bin": "\x00", "loop": "-> loop"})
	tests := []struct {
		tool string
		args args
		want string
	}{
		{"write", args{"path": "a"}, "content is missing"},
		{"write", args{"path": "a", "content": nil}, "must be a string"},
		{"write", args{"path": "a", "PATH": "b", "content": ""}, `no argument "PATH"`},
		{"write", args{"path": "a", "content": "", "dry_run": "true"}, "must be true or false"},
		{"write", args{"path": "d", "content": ""}, "is a folder"},
		{"write", args{"path": "new/", "content": ""}, "names a folder"},
		{"write", args{"path": "a/b", "content": ""}, "is a file, not a folder"},
		{"write", args{"path": "loop", "content": ""}, "too many levels"},
		{"write", args{"path": "a\x00", "content": ""}, "NUL"},
		{"write", args{"path": strings.Repeat("a/", 3000), "content": ""}, "the limit is 4096"},
		{"write", args{"path": "new/" + strings.Repeat("a", 300), "content": ""}, "too long"},
		{"read", args{"path": "a", "offset": 0}, "1 or more"},
		{"read", args{"path": "a", "offset": 5}, "ends before line 5"},
		{"edit", args{"path": "a", "old_text": "aa", "new_text": ""}, "occurs 2 times"},
		{"edit", args{"path": "a", "old_text": "z", "new_text": ""}, "not in the file"},
		{"edit", args{"path": "a", "old_text": "", "new_text": "z"}, "is empty"},
		{"edit", args{"path": "bin", "old_text": "z", "new_text": ""}, "binary"},
		{"edit", args{"path": "none", "old_text": "z", "new_text": ""}, "does not exist"},
		{"move", args{"source": "a", "destination": "b"}, "overwrites nothing"},
		{"move", args{"source": "d", "destination": "d/e"}, "into itself"},
		{"delete", args{"path": "d"}, "set recursive"},
		{"delete", args{"path": "", "recursive": true}, "the root itself"},
		{"delete", args{"path": "d/..", "recursive": true}, "the root itself"},
	}
	for _, tt := range tests {
		f.refuses(tt.tool, tt.args, tt.want)
	}
	must(t, syscall.Mkfifo(f.abs("pipe"), 0o644))
	f.refusesAll("pipe", "pipe, socket or device")
}

func TestNothingOutsideTheRoot(t *testing.T) {
	f := serve(t, layout{"../root2/a": "secret", "up": "-> ../root2", "a": ""})
	for _, path := range []string{"../root2/a", "d/../../root2/a", f.abs("../root2/a"), "up/a", "up/new", ".."} {
		f.refusesAll(path, "outside the root")
		f.refuses("move", args{"source": "a", "destination": path}, "outside the root")
	}
	if got := f.ok("search", args{"query": "secret"}); got != "No matches." {
		t.Errorf("the search found %q", got)
	}
}

func TestHiddenByAnySpelling(t *testing.T) {
	f := serve(t, layout{
		"etc/nodbot.yaml": "secret", "data/db": "secret", "v1/.env": "secret", "current": "-> v1",
		"link": "-> etc/nodbot.yaml", "alias": "-> etc", "dangling": "-> later/café", "mine/café": "", "copies/": "",
	}, "etc/nodbot.yaml", "data", "current/.env", "later/café")
	must(t, os.Link(f.abs("data/db"), f.abs("copies/db")))
	const want = "nodbot's own"
	for _, path := range []string{
		"etc/nodbot.yaml", f.abs("etc/nodbot.yaml"), "mine/../etc/./nodbot.yaml", "ETC/Nodbot.YAML", "link", "alias/nodbot.yaml",
		"data", "data/db", "data/new", "copies/db", "v1/.env", "current/.env", "later/café", "later/cafe\u0301", "dangling",
	} {
		f.refusesAll(path, want)
		f.refuses("move", args{"source": "mine/café", "destination": path}, want)
	}
	for _, parent := range []string{"etc", "current", "v1", "copies"} {
		f.refuses("delete", args{"path": parent, "recursive": true}, want)
		f.refuses("move", args{"source": parent, "destination": "moved"}, want)
	}
	f.refuses("move", args{"source": "mine", "destination": "later"}, want)
	f.refuses("move", args{"source": "alias", "destination": "Later"}, want)
	f.refuses("write", args{"path": "later", "content": ""}, want)

	f.ok("write", args{"path": "etc/other", "content": ""})
	if got := f.ok("list", args{"recursive": true}); got != "alias (link)\ncopies/\ncurrent (link)\netc/\netc/other (0 bytes)\nmine/\nmine/café (0 bytes)\nv1/" {
		t.Errorf("listed %q", got)
	}
	if got := f.ok("search", args{"query": "secret"}); got != "No matches." {
		t.Errorf("the search found %q", got)
	}
}

func TestBadOptions(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o644))
	for want, opts := range map[string]files.Options{
		"has no root":       {},
		"not a directory":   {Root: filepath.Join(dir, "file")},
		"make it absolute":  {Root: dir, Hidden: []string{".env"}},
		"nodbot's own data": {Root: filepath.Join(dir, "inner"), Hidden: []string{dir}},
	} {
		if _, err := files.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", opts, err, want)
		}
	}
}
