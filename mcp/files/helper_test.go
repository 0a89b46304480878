package files_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/mcp/files"
)

type args = map[string]any

// layout maps paths to contents. A path that ends in "/" is a folder, and a
// content that starts with "-> " is a link.
type layout = map[string]string

type fixture struct {
	*testing.T
	root   string
	client *client.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, content layout, hidden ...string) fixture {
	t.Helper()
	return serveWith(t, content, files.Options{}, hidden...)
}

func serveWith(t *testing.T, content layout, opts files.Options, hidden ...string) fixture {
	t.Helper()
	f := fixture{T: t, root: filepath.Join(t.TempDir(), "root")}
	f.put(content)
	opts.Root = f.root
	for _, path := range hidden {
		opts.Hidden = append(opts.Hidden, f.abs(path))
	}
	server, err := files.New(opts)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	f.client, err = client.NewInProcessClient(server.MCPServer)
	must(t, err)
	must(t, f.client.Start(t.Context()))
	t.Cleanup(func() { f.client.Close() })
	_, err = f.client.Initialize(t.Context(), mcp.InitializeRequest{})
	must(t, err)
	return f
}

func (f fixture) abs(path string) string { return filepath.Join(f.root, path) }

func (f fixture) put(content layout) {
	for path, text := range content {
		must(f.T, os.MkdirAll(filepath.Dir(f.abs(path)), 0o755))
		if link, ok := strings.CutPrefix(text, "-> "); ok {
			must(f.T, os.Symlink(link, f.abs(path)))
		} else if strings.HasSuffix(path, "/") {
			must(f.T, os.MkdirAll(f.abs(path), 0o755))
		} else {
			must(f.T, os.WriteFile(f.abs(path), []byte(text), 0o644))
		}
	}
}

// disk is everything in the root and beside it.
func (f fixture) disk() layout {
	found := layout{}
	must(f.T, filepath.WalkDir(filepath.Dir(f.root), func(abs string, entry fs.DirEntry, err error) error {
		path, _ := filepath.Rel(f.root, abs)
		switch {
		case err != nil || path == "." || path == "..":
		case entry.IsDir():
			found[path+"/"] = ""
		case entry.Type().IsRegular():
			data, _ := os.ReadFile(abs)
			found[path] = string(data)
		default:
			link, _ := os.Readlink(abs)
			found[path] = "-> " + link
		}
		return err
	}))
	return found
}

func (f fixture) call(tool string, arguments args) (*mcp.CallToolResult, []string) {
	f.Helper()
	result, err := f.client.CallTool(f.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	must(f.T, err)
	var texts []string
	for _, part := range result.Content {
		if text, ok := mcp.AsTextContent(part); ok {
			texts = append(texts, text.Text)
		}
	}
	return result, texts
}

func (f fixture) ok(tool string, arguments args) string {
	f.Helper()
	result, texts := f.call(tool, arguments)
	if result.IsError {
		f.Fatalf("%s %v failed: %s", tool, arguments, texts)
	}
	return texts[0]
}

func dry(arguments args) args {
	arguments = maps.Clone(arguments)
	arguments["dry_run"] = true
	return arguments
}

func (f fixture) preview(tool string, arguments args) (text, fingerprint string) {
	f.Helper()
	before := f.disk()
	result, texts := f.call(tool, dry(arguments))
	if result.IsError || len(texts) != 2 {
		f.Fatalf("the dry run of %s gave %q", tool, texts)
	}
	f.holds(before)
	return texts[0], texts[1]
}

// refuses checks that a call fails and changes nothing, and its dry run likewise.
func (f fixture) refuses(tool string, arguments args, want string) {
	f.Helper()
	before := f.disk()
	result, texts := f.call(tool, arguments)
	if !result.IsError || !strings.Contains(texts[0], want) {
		f.Errorf("%s %.200v gave %.200q, want an error with %q", tool, arguments, texts, want)
	}
	if _, set := arguments["dry_run"]; !set && tool != "read" && tool != "list" && tool != "search" {
		if result, dryTexts := f.call(tool, dry(arguments)); !result.IsError || dryTexts[0] != texts[0] {
			f.Errorf("the dry run of %s gave %.200q, the real one %.200q", tool, dryTexts, texts)
		}
	}
	f.holds(before)
}

func (f fixture) holds(want layout) {
	f.Helper()
	if diff := cmp.Diff(want, f.disk()); diff != "" {
		f.Errorf("on disk (-want +got):\n%s", diff)
	}
}
