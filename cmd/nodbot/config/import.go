package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Claude Code keeps its history in the same file as its servers.
const (
	maxImportSize    = 32 << 20
	maxImportServers = 500
)

// Imported is another client's servers, in nodbot's terms. Each loads, is disabled, and holds no secret.
type Imported struct {
	Servers []ImportedServer
	// Variables belong in .env.
	Variables []Variable
	// Notes say what was left out or is left to do. They quote no value.
	Notes []string
}

// ImportedServer is one server's YAML, with no indentation.
type ImportedServer struct {
	Name  string
	Entry []string // the lines under its name
	Rules []string // items of policy.tools; none is auto
}

// Variable is a line of .env. Its Value is empty where the file does not have it.
type Variable struct {
	Name, Value string
	Line        int // in the imported file
}

// ImportOptions say where the servers are going.
type ImportOptions struct {
	Dir, Home string // absolute
	// Taken holds the names of the servers and variables that are there already.
	Taken []string
}

// ImportFile reads the config of Claude Desktop, Claude Code, Cursor, VS Code, Cline, Roo, Windsurf, Gemini CLI, opencode or Codex.
func ImportFile(path string, o ImportOptions) (Imported, error) {
	path = absolute(path, o.Dir, func(string) (string, bool) { return o.Home, true })
	data, err := readFile(path, maxImportSize)
	if err != nil {
		return Imported{}, fmt.Errorf("cannot read the file to import: %w", err)
	}
	return Import(path, data, o)
}

// Import is ImportFile for what the file at that absolute path holds.
func Import(path string, data []byte, o ImportOptions) (Imported, error) {
	l := &loader{Config: &Config{}, file: filepath.Base(path)}
	text, err := decode(l.file, data, maxImportSize)
	if err != nil {
		return Imported{}, err
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxFileSize/8 {
		return Imported{}, fmt.Errorf("%s holds more than %d lists and objects; copy its mcpServers to a file of their own", l.file, maxFileSize/8)
	}
	l.text = text
	im := &importer{loader: l, options: o, taken: map[string]bool{}, named: map[string]string{}, seen: map[string]int{}, bareVariables: isGemini(path, text)}
	for _, name := range o.Taken {
		im.taken[strings.ToLower(name)] = true
	}
	found := 0
	for _, section := range im.sections(path) {
		servers := section.servers
		if found += len(servers.pairs()); found > maxImportServers {
			return Imported{}, fmt.Errorf("%s has more than %d servers; import fewer", l.file, maxImportServers)
		}
		if len(l.faults) > 0 {
			return Imported{}, l.failure()
		}
		for _, e := range servers.pairs() {
			im.add(e, section.workspace)
		}
	}
	if l.broken {
		return Imported{}, l.failure()
	}
	if found == 0 {
		return Imported{}, fmt.Errorf(`%s lists no MCP server; give a client's own file, such as claude_desktop_config.json, .mcp.json, ~/.claude.json, opencode.json or ~/.codex/config.toml`, l.file)
	}
	im.Notes = l.render(l.cautions)
	if len(im.Servers) == 0 {
		return Imported{}, fmt.Errorf("no server of %s could be imported:\n%s", l.file, strings.Join(im.Notes, "\n"))
	}
	return im.Imported, nil
}

// importer builds one Imported. Its loader gathers the notes.
type importer struct {
	*loader
	Imported
	options       ImportOptions
	bareVariables bool
	turnedOff     []string          // patterns of tools, for all servers
	taken         map[string]bool   // names of servers and variables, in lower case
	named         map[string]string // variables that several servers may share, by their reference
	seen          map[string]int    // lines, by the server as it was written
}

func (im *importer) add(e entry, workspace string) {
	if workspace == im.options.Home || !filepath.IsAbs(workspace) {
		workspace = ""
	}
	// Claude Code repeats a server in each project that uses it.
	spelled := e.key + e.value.spelled()
	if strings.Contains(spelled, `".`) || strings.Contains(spelled, "${") {
		spelled += workspace
	}
	if first, repeated := im.seen[spelled]; repeated {
		im.cautions = append(im.cautions, remark{e.line, fmt.Sprintf("%.60q repeats the server on line %d, so it was imported once, with that one's folder", e.key, first)})
		return
	}
	im.seen[spelled] = e.line

	variables, notes := len(im.Variables), len(im.cautions)
	t := translation{importer: im, workspace: workspace}
	t.Name = im.freeName(serverName(e.key), "-")
	t.translate(e.value.inCommonTerms(), hiddenTools(e.key, im.turnedOff))
	if fault := t.fault(im.Variables[variables:]); fault != "" {
		im.Variables, im.cautions, im.faults = im.Variables[:variables], im.cautions[:notes], nil
		clear(im.named)
		im.cautions = append(im.cautions, remark{e.line, fmt.Sprintf("%s was left out: %s", t.Name, fault)})
		return
	}
	if t.Name != e.key {
		im.cautions = append(im.cautions, remark{e.line, fmt.Sprintf("%.60q is called %s here", e.key, t.Name)})
	}
	im.Servers = append(im.Servers, t.ImportedServer)
}

// serverName keeps what can be typed in a chat and matched by a rule.
func serverName(key string) string {
	words := strings.FieldsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	name := []rune(strings.Join(words, "-"))
	return cmp.Or(strings.Trim(string(name[max(0, len(name)-40):]), "-"), "server")
}

func (im *importer) freeName(wanted, separator string) string {
	name := wanted
	for n := 2; im.taken[strings.ToLower(name)]; n++ {
		name = wanted + separator + strconv.Itoa(n)
	}
	im.taken[strings.ToLower(name)] = true
	return name
}

// fault says why the server would not load, or its variables not come back from .env as they are.
func (t translation) fault(variables []Variable) string {
	if len(t.faults) > 0 {
		return t.faults[0].text
	}
	values, err := parseEnv(EnvLines(variables))
	if err != nil || slices.ContainsFunc(variables, func(v Variable) bool { return values[v.Name] != v.Value || strings.ContainsAny(v.Value, "\r\x00") }) {
		return "one of its secrets holds a character that .env cannot; add this server by hand"
	}
	yaml := Imported{Servers: []ImportedServer{t.ImportedServer}}
	text := "mcpServers:\n" + yaml.ServerLines() + "policy:\n  tools:\n" + yaml.RuleLines()
	if _, err := Parse("x", []byte(text), t.options.Dir, func(name string) (string, bool) { return values[name], true }); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		_, cause, _ := strings.Cut(first, ": ")
		return cmp.Or(cause, first)
	}
	return ""
}

// ServerLines go under mcpServers.
func (im Imported) ServerLines() string {
	var out strings.Builder
	for _, server := range im.Servers {
		fmt.Fprintf(&out, "  %s:\n    %s\n", yamlWord(server.Name), strings.Join(server.Entry, "\n    "))
	}
	return out.String()
}

// RuleLines go under policy.tools. Longer names come first, since a_* also takes the tools of a_b.
func (im Imported) RuleLines() string {
	var out strings.Builder
	for _, server := range slices.SortedStableFunc(slices.Values(im.Servers), func(a, b ImportedServer) int {
		return strings.Count(b.Name, "_") - strings.Count(a.Name, "_")
	}) {
		for _, rule := range server.Rules {
			fmt.Fprintf(&out, "    - %s\n", rule)
		}
	}
	return out.String()
}

// EnvLines spells variables as .env does.
func EnvLines(variables []Variable) string {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "$", `\$`)
	for _, v := range variables {
		value := v.Value
		if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'#$\&;|<>()`+"`", r) }) {
			value = `"` + escape.Replace(value) + `"`
		}
		fmt.Fprintf(&out, "%s=%s\n", v.Name, value)
	}
	return out.String()
}
