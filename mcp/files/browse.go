package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// walk visits what a folder holds, in name order, hidden things too, and follows
// no link. visit may return fs.SkipDir. unreadable hears of a folder that cannot be read.
func (s *Server) walk(ctx context.Context, dir string, visit func(target) error, unreadable func(error) error) error {
	names, err := s.names(dir)
	if err != nil {
		return unreadable(failure(dir, err))
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		info, err := s.lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return unreadable(failure(path, err))
		}
		if err = visit(target{name: printable(path), path: path, info: info}); err == nil && info.IsDir() {
			err = s.walk(ctx, path, visit, unreadable)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// browse is walk without what is hidden or barred. It returns notes on what it left out.
func (s *Server) browse(ctx context.Context, g *guard, dir string, visit func(target) error) (notes []string, err error) {
	unread, anyBarred := 0, false
	err = s.walk(ctx, dir, func(t target) error {
		if g.hides(s.abs(t.path), t.info) {
			return fs.SkipDir
		}
		if !g.reaches("path", s.abs(t.path)) {
			anyBarred = true
			return fs.SkipDir
		}
		return visit(t)
	}, func(error) error { unread++; return nil })
	if anyBarred {
		notes = append(notes, "[Left out: what the policy keeps from this call.]")
	}
	if unread > 0 {
		notes = append(notes, fmt.Sprintf("[%s could not be read.]", count(unread, "folder")))
	}
	if limit, ok := errors.AsType[limitError](err); ok {
		return append(notes, limit.Error()), nil
	}
	return notes, err
}

// limitError ends a listing or a search early, which keeps what it has.
type limitError string

func (e limitError) Error() string {
	return fmt.Sprintf("[Stopped at the limit of %s. Ask for less to see the rest.]", string(e))
}

func (s *Server) list(ctx context.Context, g *guard, args arguments) (*mcp.CallToolResult, error) {
	dir, err := s.locate(g, args.text("path"))
	if err == nil {
		err = dir.checkExists()
	}
	if err != nil {
		return nil, err
	}
	if !dir.info.IsDir() {
		return mcp.NewToolResultText(dir.String()), nil
	}
	var lines []string
	notes, err := s.browse(ctx, g, dir.path, func(t target) error {
		if len(lines) == maxListed {
			return limitError(fmt.Sprint(maxListed, " entries"))
		}
		lines = append(lines, t.String())
		if !args.flag("recursive") {
			return fs.SkipDir
		}
		return nil
	})
	if len(lines)+len(notes) == 0 {
		lines = []string{"The folder is empty."}
	}
	return mcp.NewToolResultText(strings.Join(append(lines, notes...), "\n")), err
}

func (s *Server) search(ctx context.Context, g *guard, args arguments) (*mcp.CallToolResult, error) {
	query := strings.ToLower(args.text("query"))
	if query == "" || strings.Contains(query, "\n") {
		return nil, errors.New("the query must be one line of text")
	}
	start, err := s.locate(g, args.text("path"))
	if err == nil {
		err = start.checkExists()
	}
	if err != nil {
		return nil, err
	}
	found := &finder{server: s, query: query}
	var notes []string
	if start.info.IsDir() {
		notes, err = s.browse(ctx, g, start.path, found.visit)
	} else if limit := found.visit(start); limit != nil {
		notes = []string{limit.Error()}
	}
	if len(found.matches) == 0 {
		found.matches = []string{"No matches."}
	}
	if found.skipped > 0 {
		notes = append(notes, fmt.Sprintf("[Skipped %s: unreadable, or over the limit of %s.]", count(found.skipped, "file"), size(maxFileBytes)))
	}
	return mcp.NewToolResultText(strings.Join(append(found.matches, notes...), "\n")), err
}

type finder struct {
	server                  *Server
	query                   string // in lower case
	matches                 []string
	entries, bytes, skipped int
}

func (f *finder) visit(t target) error {
	if f.entries++; f.entries > maxTreeEntries || f.bytes > maxSearchBytes {
		return limitError(fmt.Sprintf("%d entries or %s", maxTreeEntries, size(maxSearchBytes)))
	}
	if strings.Contains(strings.ToLower(t.info.Name()), f.query) {
		if err := f.add(t.String()); err != nil {
			return err
		}
	}
	if !t.info.Mode().IsRegular() {
		return nil
	}
	data, err := f.server.load(t)
	if err != nil {
		f.skipped++
	}
	if f.bytes += len(data); isBinary(data) {
		return nil
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if before, _, ok := strings.Cut(strings.ToLower(line), f.query); ok {
			if err := f.add(fmt.Sprintf("%s:%d: %s", t.name, number, excerpt(line, len([]rune(before))))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finder) add(match string) error {
	if len(f.matches) == maxMatches {
		return limitError(fmt.Sprint(maxMatches, " matches"))
	}
	f.matches = append(f.matches, match)
	return nil
}

// excerpt is the part of a line around its character number at.
func excerpt(line string, at int) string {
	runes := []rune(line)
	from, to := max(at-80, 0), min(at+160, len(runes))
	text := strings.TrimSpace(string(runes[from:to]))
	if from > 0 {
		text = "…" + text
	}
	if to < len(runes) {
		text += "…"
	}
	return text
}
