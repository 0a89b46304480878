package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// isGemini tells the one client that also expands $NAME.
func isGemini(path, text string) bool {
	return filepath.Base(filepath.Dir(path)) == ".gemini" || strings.Contains(text, `"httpUrl"`) || strings.Contains(text, `"trust"`)
}

// workspaceOf is the folder in which the file's client starts servers, or "" if that depends on where it is run.
func workspaceOf(path string) string {
	switch dir := filepath.Dir(path); {
	case filepath.Base(path) == ".mcp.json":
		return dir
	case strings.HasPrefix(filepath.Base(path), "opencode.json") && !strings.HasSuffix(dir, ".config/opencode") && filepath.Base(dir) != ".opencode":
		return dir
	case slices.Contains([]string{".vscode", ".cursor", ".roo", ".gemini", ".opencode", ".codex"}, filepath.Base(dir)):
		return filepath.Dir(dir)
	}
	return ""
}

// section is a map of servers.
type section struct {
	servers   *node
	workspace string
}

var codexServers = regexp.MustCompile(`(?m)^\s*\[\s*mcp_servers\b`)

// sections finds the maps of servers, in the file's order.
func (im *importer) sections(path string) (found []section) {
	if strings.EqualFold(filepath.Ext(path), ".toml") || codexServers.MatchString(im.text) {
		for _, e := range im.toml().entries {
			if spelling(e.key, []string{"mcpServers"}) != "" {
				found = append(found, section{e.value, workspaceOf(path)})
			}
		}
		return found
	}
	root, err := hujson.Parse([]byte(im.text + "\n"))
	if err != nil {
		im.badJSON(err, im.text)
		return nil
	}
	for _, m := range members(root) {
		for _, tool := range members(m.Value) {
			setting, _ := tool.Value.Value.(hujson.Literal)
			if nameOf(m) == "tools" && string(setting) == "false" || nameOf(m) == "permission" && string(setting) == `"deny"` {
				im.turnedOff = append(im.turnedOff, nameOf(tool))
			}
		}
	}
	return (&jsonTree{loader: im.loader, text: im.text, line: 1}).sections(root, workspaceOf(path), true)
}

func members(v hujson.Value) []hujson.ObjectMember {
	if object, is := v.Value.(*hujson.Object); is {
		return object.Members
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// sections builds only the servers: the rest of the file may be a long history.
func (t *jsonTree) sections(v hujson.Value, workspace string, mayBeBare bool) (found []section) {
	bare := false
	for _, m := range members(v) {
		switch spelling(nameOf(m), []string{"mcpServers", "servers", "mcp.servers", "mcp", "projects"}) {
		case "mcpServers", "servers", "mcp.servers":
			found = append(found, section{t.build(m.Value, "mcpServers"), workspace})
		case "mcp":
			found = append(found, t.sections(m.Value, workspace, true)...)
		case "projects":
			for _, project := range members(m.Value) {
				found = append(found, t.sections(project.Value, nameOf(project), false)...)
			}
		default:
			bare = bare || slices.ContainsFunc(members(m.Value), func(key hujson.ObjectMember) bool { return nameOf(key) == "command" || nameOf(key) == "url" })
		}
	}
	if len(found) == 0 && mayBeBare && bare { // as a plugin's .mcp.json and opencode's mcp have them
		return []section{{t.build(v, "mcpServers"), workspace}}
	}
	return found
}
