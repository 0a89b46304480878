package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const dryRun = "dry_run"

// param is one argument of a tool. Its schema and its check both come from here.
type param struct {
	name, kind, about string
	required          bool
}

func needed(name, about string) param { return param{name, "string", about, true} }

func (s *Server) addReadingTools() {
	s.addReader("read", "Read a file.", s.read,
		needed("path", "The file, relative to the root."),
		param{name: "offset", kind: "integer", about: "The first line to read, from 1."},
		param{name: "limit", kind: "integer", about: "The most lines to read."})
	s.addReader("list", "List the files in a folder.", s.list,
		param{name: "path", kind: "string", about: "The folder. Default: the root."},
		param{name: "recursive", kind: "boolean", about: "List its subfolders too."})
	s.addReader("search", "Find text in the names and contents of files.", s.search,
		needed("query", "Literal text, in any letter case."),
		param{name: "path", kind: "string", about: "The folder or file to search. Default: the root."})
}

func (s *Server) addChangingTools() {
	s.addChanger("write", "Create a file, or replace all that it holds.", (*Server).planWrite,
		needed("path", "The file, relative to the root. Missing folders are created."),
		needed("content", "The file's whole text."))
	s.addChanger("edit", "Replace one piece of text in a file.", (*Server).planEdit,
		needed("path", "The file, relative to the root."),
		needed("old_text", "The text to replace. It must occur exactly once."),
		needed("new_text", "What takes its place."))
	s.addChanger("move", "Move or rename a file or folder, overwriting nothing.", (*Server).planMove,
		needed("source", "What to move, relative to the root."),
		needed("destination", "Its whole new path, which must not exist."))
	s.addChanger("delete", "Delete a file or folder for good.", (*Server).planDelete,
		needed("path", "What to delete, relative to the root."),
		param{name: "recursive", kind: "boolean", about: "Needed for a folder that is not empty."})
}

type handler func(context.Context, *guard, arguments) (*mcp.CallToolResult, error)

func (s *Server) addReader(name, about string, run handler, params ...param) {
	s.add(define(name, about, true, params), params, run)
}

func (s *Server) addChanger(name, about string, plan planner, params ...param) {
	s.planners[name] = plan
	accepted := append(slices.Clone(params), param{name: dryRun, kind: "boolean"})
	s.add(define(name, about, false, params), accepted, func(ctx context.Context, g *guard, args arguments) (*mcp.CallToolResult, error) {
		return s.change(ctx, g, plan, args)
	})
}

func (s *Server) add(tool mcp.Tool, params []param, run handler) {
	s.AddTool(tool, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		args, err := parseArguments(request, params)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		g := s.newGuard()
		g.reaches = s.filter.forCall(tool.Name, args)
		result, err := run(ctx, g, args)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		return result, nil
	})
}

func define(name, about string, readOnly bool, params []param) mcp.Tool {
	tool := mcp.NewTool(name, mcp.WithDescription(about), mcp.WithSchemaAdditionalProperties(false),
		mcp.WithReadOnlyHintAnnotation(readOnly), mcp.WithDestructiveHintAnnotation(!readOnly),
		mcp.WithIdempotentHintAnnotation(readOnly), mcp.WithOpenWorldHintAnnotation(false))
	for _, p := range params {
		property := map[string]any{"type": p.kind, "description": p.about}
		if p.kind == "integer" {
			property["minimum"] = 1
		}
		tool.InputSchema.Properties[p.name] = property
		if p.required {
			tool.InputSchema.Required = append(tool.InputSchema.Required, p.name)
		}
	}
	return tool
}

// arguments is a map because a struct would also take "PATH" for "path".
type arguments map[string]any

func (a arguments) text(name string) string { s, _ := a[name].(string); return s }
func (a arguments) flag(name string) bool   { b, _ := a[name].(bool); return b }

func (a arguments) number(name string, otherwise int) int {
	if n, ok := a[name].(float64); ok {
		return int(min(n, math.MaxInt32))
	}
	return otherwise
}

func parseArguments(request mcp.CallToolRequest, params []param) (arguments, error) {
	var args arguments
	if request.BindArguments(&args) != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	var advertised []string
	for _, p := range params {
		if p.name != dryRun {
			advertised = append(advertised, p.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.ContainsFunc(params, func(p param) bool { return p.name == name }) {
			return nil, fmt.Errorf("there is no argument %.40q; this tool takes %s", name, strings.Join(advertised, ", "))
		}
	}
	for _, p := range params {
		value, given := args[p.name]
		if !given && p.required {
			return nil, fmt.Errorf("the argument %s is missing", p.name)
		}
		if want, ok := p.accepts(value); given && !ok {
			return nil, fmt.Errorf("the argument %s must be %s", p.name, want)
		}
	}
	return args, nil
}

func (p param) accepts(value any) (want string, ok bool) {
	switch p.kind {
	case "boolean":
		_, ok = value.(bool)
		return "true or false", ok
	case "integer":
		n, _ := value.(float64)
		return "a whole number, 1 or more", n >= 1 && n == math.Trunc(n)
	default:
		_, ok = value.(string)
		return "a string", ok
	}
}
