package files

import (
	"context"
	"encoding/json"
	"io/fs"
	"path/filepath"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
)

// change has passed every check and is not made yet.
type change struct {
	preview func() (text, fingerprint string, err error)
	apply   func() error
	done    string

	// path is what it writes, deletes or moves to, and lost is what stands there now.
	path string
	lost tree
	// from is set for a move, and content for a write.
	from    string
	content *string
}

type planner func(*Server, context.Context, *guard, arguments) (change, error)

type optionsKey struct{}

// WithOptions gives the call that is made under ctx its options.
func WithOptions(ctx context.Context, options *tools.FileOptions) context.Context {
	return context.WithValue(ctx, optionsKey{}, options)
}

// change makes a change or its dry run, forward or in reverse.
func (s *Server) change(ctx context.Context, g *guard, plan planner, args arguments) (*mcp.CallToolResult, error) {
	options, _ := ctx.Value(optionsKey{}).(*tools.FileOptions)
	if options == nil {
		options = &tools.FileOptions{}
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if args.flag(dryRun) && options.Planned {
		s = s.after(ctx, options.After)
	}
	if options.Undo != nil {
		return s.undo(ctx, g, options, args.flag(dryRun))
	}
	planned, err := plan(s, ctx, g, args)
	if origin := s.origin(g, args); origin != "" {
		options.Report.Origin = s.abs(origin)
	}
	if err != nil {
		return nil, err
	}
	if args.flag(dryRun) {
		options.Report.Irreversible = s.checkSavable(planned.lost)
		text, fingerprint, err := planned.preview()
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(text), mcp.NewTextContent(fingerprint)}}, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if options.Save == nil {
		return mcp.NewToolResultText(planned.done), planned.apply()
	}
	return mcp.NewToolResultText(planned.done), s.saveAndApply(ctx, g, planned, options)
}

// after is the server as it will be once the changes are made. One that would fail changes nothing.
func (s *Server) after(ctx context.Context, changes []tools.FileChange) *Server {
	s = new(*s)
	s.supposed = supposed{}
	for _, earlier := range changes {
		var args arguments
		plan := s.planners[earlier.LocalName]
		if plan == nil || json.Unmarshal(earlier.Args, &args) != nil {
			continue
		}
		g := s.newGuard()
		g.reaches = s.filter.forCall(earlier.LocalName, args)
		if earlier.Undo != nil {
			s.supposeUndo(earlier.Undo)
		} else if planned, err := plan(s, ctx, g, args); err == nil {
			s.suppose(planned)
		}
	}
	return s
}

func (s *Server) suppose(c change) {
	for _, dir := range s.missingFolders(c.path) {
		s.supposed.put(entry{Path: dir, Mode: fs.ModeDir | 0o755})
	}
	switch {
	case c.from != "":
		s.supposed.move(c.from, c.path)
	case c.content == nil:
		s.supposed.remove(c.path)
	case len(c.lost) > 0:
		s.supposed.put(entry{Path: c.path, Mode: c.lost[0].info.Mode(), Data: []byte(*c.content)})
	default:
		s.supposed.put(entry{Path: c.path, Mode: 0o644, Data: []byte(*c.content)})
	}
}

// missingFolders lists those that have to be made on the way to a path, the deepest first.
func (s *Server) missingFolders(path string) (missing []string) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := s.lstat(dir); err == nil {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// origin is the place on disk that a supposed change really looks at, if its arguments name another.
func (s *Server) origin(g *guard, args arguments) string {
	if len(s.supposed) == 0 {
		return ""
	}
	name := args.text("path") + args.text("source")
	t, _ := s.locate(g, name)
	if at := s.supposed.find(t.path).at; at != filepath.Clean(name) {
		return at
	}
	return ""
}
