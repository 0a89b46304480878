package judge

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/shell"
)

// Kind is what a tool does with its argument.
type Kind string

// The kinds of tool.
const (
	Bookkeeping Kind = "bookkeeping" // no effects
	Shell       Kind = "shell"       // runs a command, given as text or as a list of words
	SQL         Kind = "sql"
	Fetch       Kind = "fetch"
	FetchText   Kind = "fetch_text" // fetches the addresses in a text
	WebSearch   Kind = "web_search"
	Look        Kind = "look" // reads, and names no file
	List        Kind = "list"
	Read        Kind = "read"
	Search      Kind = "search"
	Write       Kind = "write"
	Edit        Kind = "edit" // a write that may show what the file holds
	Move        Kind = "move"
	Delete      Kind = "delete"
	Patch       Kind = "patch" // the format of apply_patch
)

// Tool says how to read a tool's arguments. The zero Tool is unknown.
// Each list of names gives the spellings that clients use; all that are present are judged.
type Tool struct {
	Kind Kind
	// Subject names the argument with the command, SQL, address, patch or path.
	Subject []string
	// Dir names the argument with the folder that the call runs in.
	Dir []string
	// To is a move's destination.
	To []string
	// Pattern and Filter are a search's text, and its glob for file names.
	Pattern, Filter []string
	// Hidden says that a search takes in the files that git ignores.
	Hidden bool
}

// ShellTool is a tool whose argument is a shell command.
func ShellTool(argument string) Tool {
	return Tool{Kind: Shell, Subject: []string{argument}, Dir: dirArguments}
}

// SQLTool is a tool whose argument is SQL.
func SQLTool(argument string) Tool { return Tool{Kind: SQL, Subject: []string{argument}} }

// Call returns what a call does.
func (j Judge) Call(tool Tool, input args.Value, place files.Place) (report effects.Report) {
	// Any text reaches the parsers, and one that trips them must not stop the bot.
	defer func() {
		if failure := recover(); failure != nil {
			report = effects.NewReport(effects.Doubt(effects.Syntax, fmt.Sprint(failure)))
		}
	}()
	place.Home = place.HomeDir()
	dirs, ok := texts(input, tool.Dir)
	if !ok || len(dirs) > 1 {
		return badArgument(tool.Dir)
	}
	if len(dirs) == 1 && dirs[0] != "" {
		place.Cwd = place.Abs(expandHome(dirs[0], place))
	}
	switch tool.Kind {
	case "":
		return effects.NewReport(effects.Doubt(effects.UnlistedTool, ""))
	case Bookkeeping:
		return effects.Report{}
	case Look:
		return effects.NewReport(effects.Part{Effects: effects.Read, Action: effects.Look})
	case WebSearch:
		query, _ := texts(input, tool.Subject)
		return effects.NewReport(effects.Part{
			Effects: effects.Fetch, Action: effects.Get, Targets: query, Hosts: []string{effects.AnyHost}, Shape: "search the web",
		})
	case Shell:
		return j.command(tool, input, place)
	}
	subjects, ok := texts(input, tool.Subject)
	if len(subjects) == 0 && (tool.Kind == List || tool.Kind == Search) {
		subjects = []string{"."}
	}
	if !ok || len(subjects) == 0 {
		return badArgument(tool.Subject)
	}
	var parts []effects.Part
	for _, subject := range subjects {
		parts = append(parts, judgeSubject(tool, subject, input, place)...)
	}
	return effects.NewReport(parts...)
}

// Snapshot asks this machine's disk all that Call would, for a Call on another machine to use as its Disk.
func (j Judge) Snapshot(tool Tool, input args.Value, place files.Place) *files.Snapshot {
	snapshot := &files.Snapshot{}
	place.Disk = snapshot.Record(files.Local{})
	j.Call(tool, input, place)
	return snapshot
}

func (j Judge) command(tool Tool, input args.Value, place files.Place) effects.Report {
	var parts []effects.Part
	for _, name := range tool.Subject {
		value, given := input.Get(name)
		words, ok := texts(input, []string{name})
		switch {
		case !given:
		case !ok || len(words) == 0:
			return badArgument(tool.Subject)
		case value.Kind == args.Array:
			parts = append(parts, shell.JudgeWords(words, place, j.tables).Parts...)
		default:
			parts = append(parts, shell.Judge(words[0], place, j.tables).Parts...)
		}
	}
	if parts == nil {
		return badArgument(tool.Subject)
	}
	// These change what the same command does.
	for _, name := range []string{"env", "environment", "shell", "stdin", "args", "dangerouslyDisableSandbox"} {
		if value, given := input.Get(name); given && !isEmpty(value) && (name != "shell" || !isShell(value.Text)) {
			parts = append(parts, effects.Doubt(effects.BadArgument, name))
		}
	}
	return effects.NewReport(parts...)
}

func isEmpty(v args.Value) bool {
	return v.Kind == args.Null || len(v.Fields)+len(v.Items) == 0 && (v.Text == "" || v.Kind == args.Bool && v.Text == "false")
}

func isShell(program string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(program, "/usr"), "/bin/")
	return name == "sh" || name == "bash" || name == "zsh"
}

func judgeSubject(tool Tool, subject string, input args.Value, place files.Place) []effects.Part {
	switch tool.Kind {
	case SQL:
		return effects.OfSQL(subject)
	case Fetch:
		return []effects.Part{effects.OfURL(subject)}
	case FetchText:
		return fetchText(subject)
	case Patch:
		return patch(subject, place)
	}
	part := judgeFile(tool, expandHome(subject, place), input, place)
	// Some clients trim a path, take off the @ with which people mention one, or decode it as an address.
	trimmed := strings.TrimPrefix(strings.TrimSpace(subject), "@")
	decoded, _ := url.PathUnescape(trimmed)
	for _, spelling := range slices.Compact([]string{subject, trimmed, cmp.Or(decoded, trimmed)})[1:] {
		if other := judgeFile(tool, expandHome(spelling, place), input, place); !other.Effects.Only(part.Effects) {
			other.Effects |= part.Effects &^ (effects.Read | effects.Edit)
			part = other
		}
	}
	part.Effects, part.Source = cmp.Or(part.Effects, effects.Read), subject // a write to /dev/null has none
	return []effects.Part{part}
}

func judgeFile(tool Tool, file string, input args.Value, place files.Place) effects.Part {
	switch tool.Kind {
	case List:
		return place.List(file)
	case Read:
		return place.Read(file)
	case Write:
		return place.Write(file)
	case Edit:
		return place.Update(file)
	case Delete:
		return place.Delete(file)
	case Move:
		if to, ok := texts(input, tool.To); ok && len(to) == 1 {
			return place.Move(file, expandHome(to[0], place))
		}
	case Search:
		patterns, _ := texts(input, tool.Pattern)
		if filters, ok := texts(input, tool.Filter); ok {
			return place.Search(file, files.Search{Hidden: tool.Hidden, Dotfiles: true, Patterns: patterns, Filters: splitFilters(filters)})
		}
	}
	return effects.Doubt(effects.BadArgument, file)
}

// splitFilters parts globs at spaces and commas, as Claude Code does, and drops those that only exclude.
func splitFilters(filters []string) (globs []string) {
	for field := range strings.FieldsSeq(strings.Join(filters, " ")) {
		pieces := []string{field}
		if !strings.Contains(field, "{") {
			pieces = strings.Split(field, ",")
		}
		for _, glob := range pieces {
			if glob != "" && glob[0] != '!' {
				globs = append(globs, glob)
			}
		}
	}
	return globs
}

func fetchText(text string) (parts []effects.Part) {
	for field := range strings.FieldsSeq(text) {
		if strings.Contains(field, "://") {
			parts = append(parts, effects.OfURL(field))
		}
	}
	if parts == nil {
		parts = append(parts, effects.Doubt(effects.BadArgument, "an address"))
	}
	return parts
}

// patch judges the files that an apply_patch text names. A header counts wherever it stands.
func patch(text string, place files.Place) (parts []effects.Part) {
	updated := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		header, ok := strings.CutPrefix(line, "*** ")
		if !ok {
			continue
		}
		verb, file, _ := strings.Cut(header, ":")
		file = expandHome(strings.TrimSpace(file), place)
		var part effects.Part
		switch verb {
		case "Begin Patch", "End Patch", "End of File":
			continue
		case "Add File":
			part = place.Write(file)
		case "Update File":
			part, updated = place.Update(file), file
		case "Move to":
			part = place.Move(updated, file)
		case "Delete File":
			part = place.Delete(file)
		default:
			part = effects.Doubt(effects.Syntax, line)
		}
		part.Source = header
		parts = append(parts, part)
	}
	if parts == nil {
		parts = append(parts, effects.Doubt(effects.Syntax, "a patch that names no file"))
	}
	return parts
}

func expandHome(file string, place files.Place) string {
	if file == "~" || strings.HasPrefix(file, "~/") {
		return path.Clean(place.Home) + file[1:]
	}
	return file
}

// texts collects the named arguments, each a text or a list of texts. It fails on any other type.
func texts(input args.Value, names []string) (found []string, ok bool) {
	for _, name := range names {
		value, given := input.Get(name)
		if !given || value.Kind == args.Null {
			continue
		}
		items := []args.Value{value}
		if value.Kind == args.Array {
			items = value.Items
		}
		for _, item := range items {
			if item.Kind != args.String {
				return nil, false
			}
			found = append(found, item.Text)
		}
	}
	return found, true
}

func badArgument(names []string) effects.Report {
	return effects.NewReport(effects.Doubt(effects.BadArgument, strings.Join(names, " or ")))
}
