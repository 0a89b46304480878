package mcp

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/browsertest"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/mcp/internal/child"
)

func npm(t *testing.T, name, pkg string, args ...string) Server {
	program, script := mcptest.NPM(t, pkg)
	return command(name, program, append(script, args...)...)
}

func TestRealServersOverStdio(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chromium := browsertest.Executable(t)
	memory := npm(t, "memory", "memory")
	memory.Env = map[string]string{"MEMORY_FILE_PATH": filepath.Join(dir, "memory.jsonl")}
	// The browser may reach loopback only.
	browserConfig := filepath.Join(dir, "browser.json")
	if err := os.WriteFile(browserConfig, []byte(`{"browser":{"launchOptions":{"args":["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1","--no-proxy-server"]}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	browser := npm(t, "browser", "playwright", "--config", browserConfig, "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium)
	browser.Dir, browser.RequestTimeout = dir, patience
	p := newPool(t, npm(t, "repo", "filesystem", dir), npm(t, "all", "everything"), memory, browser)

	catalog := p.Catalog(p.context())
	if len(catalog.Tools) != 62 || len(catalog.Problems) > 0 || !catalog.Complete {
		t.Fatalf("%d tools, problems %v", len(catalog.Tools), catalog.Problems)
	}
	equal(t, "protocol", p.status("repo").Protocol, "2025-11-25")
	if write, _ := catalog.Find("repo_write_file"); !*write.Hints.Destructive || *write.Hints.ReadOnly {
		t.Errorf("hints of write_file: %s", write.Definition)
	}

	note := filepath.Join(dir, "note.txt")
	p.call("repo_write_file", fmt.Sprintf(`{"path":%q,"content":"<héllo>"}`, note))
	written, _ := os.ReadFile(note)
	equal(t, "the file", string(written), "<héllo>")

	p.call("memory_create_entities", `{"entities":[{"name":"db1","entityType":"host","observations":["primary"]}]}`)
	contains(t, p.call("memory_read_graph", `{}`).Text(), "primary")

	exerciseEverything(t, p)

	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>Status</title><h1>All systems go</h1>")
	}))
	defer page.Close()
	p.call("browser_browser_navigate", fmt.Sprintf(`{"url":%q}`, page.URL))
	contains(t, p.call("browser_browser_snapshot", `{}`).Text(), "All systems go")
	p.Close()
}

func exerciseEverything(t *testing.T, p testPool) {
	contains(t, p.call("all_get-sum", `{"a":2,"b":40}`).Text(), "42")
	if files := p.call("all_get-tiny-image", `{}`).Files; len(files) != 1 || !strings.HasPrefix(string(files[0].Data), "\x89PNG") {
		t.Errorf("files = %v, want one PNG", files)
	}
	progress := make(chan string, 10)
	result, err := p.try("all_trigger-long-running-operation", `{"duration":0.1,"steps":2}`,
		tools.CallOptions{Progress: func(text string) { progress <- text }})
	if err != nil || result.IsError {
		t.Fatal(err, result.Text())
	}
	equal(t, "progress", receive(t, progress), "50%")
}

func TestServerEverythingOverHTTP(t *testing.T) {
	onEach(t, []Transport{HTTP, SSE}, func(t *testing.T, kind Transport) {
		mode, path := "streamableHttp", "/mcp"
		if kind == SSE {
			mode, path = "sse", "/sse"
		}
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		address := free.Addr().String()
		_, port, _ := net.SplitHostPort(address)
		free.Close()
		start := func() *child.Process {
			s := npm(t, "all", "everything", mode)
			process, err := child.Start(child.Command{Name: s.Command, Args: s.Args, Env: map[string]string{"PORT": port}, Stderr: io.Discard})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(process.Stop)
			eventually(t, "the server to listen", func() bool {
				conn, err := net.Dial("tcp", address)
				return err == nil && conn.Close() == nil
			})
			return process
		}

		process := start()
		p := newPool(t, at("all", HTTPOrSSE, "http://"+address+path))
		exerciseEverything(t, p)
		equal(t, "transport", p.status("all").Transport, string(kind))
		if kind == SSE {
			return
		}

		// It answers a session from before its restart with 400, not 404.
		slot, echo := p.reserve("all_echo")
		process.Stop()
		start()
		result, err := slot.Call(p.context(), echo, []byte(`{"message":"again"}`), tools.CallOptions{})
		if err != nil {
			t.Fatal(err)
		}
		contains(t, result.Text(), "again")
	})
}

func TestBuiltInServer(t *testing.T) {
	t.Parallel()
	fs, s := settings("fs", BuiltIn), newStore(t)
	fs.Root = t.TempDir()
	p := newPoolWith(t, Options{Servers: []Server{fs}, Store: s})
	equal(t, "known at once", p.Known().Complete, true)
	contains(t, names(p.Known()), "fs_read", "fs_write")
	p.call("fs_write", `{"path":"a.txt","content":"one"}`)
	contains(t, p.call("fs_read", `{"path":"a.txt"}`).Text(), "one")
	record, _ := s.Get(t.Context(), string(rememberedCatalogs)+"fs")
	equal(t, "the stored catalog, which an upgrade would make stale", string(record.Value), "")

	fs.ReadOnly = true
	p.Reload([]Server{fs})
	equal(t, "read-only tools", names(p.Known()), "fs_list,fs_read,fs_search")
}
