// Package files is the built-in MCP server for the files in one folder.
//
// Invariants:
//   - Nothing outside the root is read or changed, by any path or link.
//   - A hidden path is never read, listed, searched, created, changed, moved or
//     deleted, however it is spelled.
//   - What the Filter bars is left out of a listing or a search, and a move or a
//     delete that would take it along is refused whole.
//   - A file is replaced whole or not at all, and a move replaces nothing.
//   - A changing tool that is called with the unadvertised argument
//     "dry_run": true makes the same checks and changes nothing. It returns two
//     texts: a preview for a person, and a fingerprint of the target.
//   - An undo brings back the same bytes, modes and links, or changes nothing.
//     Only the gate can ask for one, through WithOptions.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/mark3labs/mcp-go/server"
)

// The limits. Each refusal or cut names the one that it met.
const (
	maxPathBytes   = 4096
	maxNameBytes   = 255
	maxFileBytes   = 16 << 20 // written, edited or searched
	maxReadBytes   = 1 << 20  // of text from one read
	maxImageBytes  = 5 << 20
	maxDiffBytes   = 1 << 20 // on either side of a diff
	maxListed      = 2000    // entries in one listing
	maxMatches     = 200
	maxSearchBytes = 512 << 20 // read by one search
	maxTreeEntries = 200_000   // searched, moved or deleted in one call
)

// Options say what a Server serves.
type Options struct {
	// Root is the folder to serve. It is created if it is missing.
	Root string
	// ReadOnly leaves out the tools that change anything.
	ReadOnly bool
	// Hidden holds the absolute paths of files and folders that are never
	// served. They need not exist.
	Hidden []string
	// Filter, if set, is asked about all that a call finds in a folder.
	Filter Filter
}

// Server is an MCP server with the tools read, list and search and, unless it
// is read-only, write, edit, move and delete.
type Server struct {
	*server.MCPServer

	root   *os.Root
	dir    string // the root's absolute path, with no links in it
	hidden []string
	filter Filter
	// changing keeps one change's checks true until it is made.
	changing *sync.Mutex
	planners map[string]planner
	// supposed is set on the copy that makes the dry run of a plan's step.
	supposed supposed
}

// New opens the root.
func New(opts Options) (*Server, error) {
	if opts.Root == "" {
		return nil, errors.New("the files server has no root; name the folder that it should serve")
	}
	for _, path := range opts.Hidden {
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("the hidden path %q is relative; make it absolute", path)
		}
	}
	dir, err := filepath.Abs(opts.Root)
	if err == nil {
		dir, _, err = resolve(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find the root %s: %w", opts.Root, cause(err))
	}
	s := &Server{dir: dir, hidden: opts.Hidden, filter: opts.Filter, changing: &sync.Mutex{}, planners: map[string]planner{}}
	if s.newGuard().covers(dir) {
		return nil, fmt.Errorf("the root %s lies in nodbot's own data, which is never served; choose a folder outside it", opts.Root)
	}
	if err = os.MkdirAll(dir, 0o755); err == nil {
		s.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as the root: %w; name a folder that nodbot may open", opts.Root, cause(err))
	}

	s.MCPServer = server.NewMCPServer("nodbot-files", "1", server.WithToolCapabilities(false), server.WithRecovery())
	s.addReadingTools()
	if !opts.ReadOnly {
		s.addChangingTools()
	}
	return s, nil
}

// Close releases the root. Calls fail from then on.
func (s *Server) Close() error { return s.root.Close() }

// ServeStdio speaks MCP on in and out until in or ctx ends, and then returns nil.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	stdio := server.NewStdioServer(s.MCPServer)
	stdio.SetErrorLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn))
	if err := stdio.Listen(ctx, in, out); ctx.Err() == nil {
		return err
	}
	return nil
}
