package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/policy"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
)

var importOptions = config.ImportOptions{Dir: "/bot", Home: "/home/lead", Taken: []string{"fs"}}

// clientFiles mark each of their secrets with the word "hidden".
var clientFiles = []string{
	"claude_desktop_config.json", "claude.json", ".vscode/mcp.json", ".cursor/mcp.json",
	"cline_mcp_settings.json", "mcp_config.json", ".gemini/settings.json", "opencode.json", ".codex/config.toml",
}

func clientFile(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata/clients", name)))
}

func yamlOf(imported config.Imported) string {
	return "mcpServers:\n" + imported.ServerLines() + "policy:\n  tools:\n" + imported.RuleLines()
}

// enable loads an import as it is once every server is enabled, and every variable that it asks for set.
func enable(t *testing.T, imported config.Imported) *config.Config {
	t.Helper()
	values := map[string]string{"WIKI_TOKEN": "given", "SEARCH_KEY": "given", "OPS_DSN": "given", "HOME": "/home/lead"}
	for _, v := range imported.Variables {
		if values[v.Name] = v.Value; v.Value == "" {
			values[v.Name] = "given"
		}
	}
	text := strings.NewReplacer("enabled: false", "enabled: true", "# mode:", "mode:").Replace(yamlOf(imported))
	cfg, err := config.Parse("nodbot.yaml", []byte(text), "/bot", lookup(values))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return cfg
}

func describeServer(s mcp.Server, guard policy.Server) string {
	parts := slices.Concat([]string{s.Name, string(s.Transport), s.Command + s.URL}, s.Args)
	var settings []string
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			settings = append(settings, name+"="+value)
		}
	}
	slices.Sort(settings)
	if parts = append(parts, settings...); s.Dir != "/bot" {
		parts = append(parts, "in "+s.Dir)
	}
	if len(guard.Previews) > 0 {
		parts = append(parts, "previews within "+strings.Join(guard.Roots, ","))
	}
	if s.OAuth != nil {
		parts = append(parts, s.OAuth.ClientID, s.OAuth.ClientSecret, strings.Join(s.OAuth.Scopes, ","))
	}
	return strings.Join(parts, "|")
}

func TestAnImportedServerIsStartedAsItsClientWould(t *testing.T) {
	want := map[string][]string{
		"claude_desktop_config.json": {
			"filesystem|stdio|npx|-y|@modelcontextprotocol/server-filesystem|/srv/docs|/srv/My Notes|previews within /srv/docs,/srv/My Notes",
			"slack|stdio|npx|slack-mcp|PORT=8080|SLACK_BOT_TOKEN=hidden-bot-token|SLACK_TEAM_ID=T0123",
			"db|stdio|db-mcp|postgres://app:hidden%40pw@db/app|--api-key|hidden key #1|--token=hidden-inline",
			"bridge|stdio|npx|-y|mcp-remote|https://example.com/sse|--header|Authorization:${AUTH}|AUTH=Bearer hidden-bearer",
		},
		"claude.json": {
			"wiki|http|https://wiki.example.com/mcp|Authorization=Bearer given",
			"tool|stdio|/src/api/bin/tool|in /src/api",
			"time|stdio|uvx|mcp-server-time|in /src/api",
			"tool-2|stdio|node|tool.js|API_KEY=hidden-default|in /src/web",
		},
		".vscode/mcp.json": {
			"io-github-GitHub-MCP|http|https://api.example.com/mcp/|Authorization=Bearer given",
			"fs-2|stdio|npx|@modelcontextprotocol/server-filesystem@latest|/repo/src|in /repo|previews within /repo/src",
		},
		".cursor/mcp.json": {
			"hooks|http-or-sse|https://example.com/api/s/hidden0123456789abcdef/mcp?api_key=hidden-query&page=1",
			"search|stdio|search-mcp|LICENCE=hidden9876543210fedcba|SEARCH=given|in /repo",
		},
		"opencode.json": {
			"tickets|stdio|/repo/bin/tickets|--token|hidden-ticket|CERT=given|DSN=given|in /repo",
			"wiki|http-or-sse|https://wiki.example.com/mcp|X-Token=Bearer given|id|hidden-oauth|read,write",
		},
		".codex/config.toml": {
			"tickets|stdio|npx|-y|ticket-mcp|OPS_DSN=given|SEARCH_KEY=given|TICKET_TOKEN=hidden-ticket|in /repo",
			"team-wiki|http-or-sse|https://wiki.example.com/mcp|Authorization=Bearer given|X-Api-Key=hidden-header|X-Region=eu|X-Search=given|||read",
		},
		"cline_mcp_settings.json": {"notes|http|https://example.com/mcp", "old|sse|https://example.com/sse"},
		"mcp_config.json":         {"design|http-or-sse|https://example.com/mcp|Accept=text/plain|X-API-Key=hidden-header"},
		".gemini/settings.json": {
			"ops|stdio|python|-m|ops|DSN=given|in /repo/ops",
			"ops_remote|http|https://example.com/mcp|id|hidden-oauth|read,write",
		},
	}
	for _, name := range clientFiles {
		t.Run(name, func(t *testing.T) {
			imported := must(config.Import("/repo/"+name, clientFile(name), importOptions))
			expectSafe(t, imported)
			if shown := yamlOf(imported) + strings.Join(imported.Notes, "\n"); strings.Contains(shown, "hidden") {
				t.Errorf("a secret is outside .env:\n%s", shown)
			}
			cfg := enable(t, imported)
			var got []string
			for _, s := range cfg.Servers {
				got = append(got, describeServer(s, cfg.Policy.Servers[s.Name]))
			}
			if diff := cmp.Diff(want[name], got); diff != "" {
				t.Error(diff)
			}
			for _, v := range imported.Variables {
				if strings.Contains(v.Value, "hidden") && !slices.Contains(cfg.Secrets, v.Value) {
					t.Errorf("%s would not be masked", v.Name)
				}
			}
			saved := "\uFEFF" + strings.ReplaceAll(string(clientFile(name)), "\n", "\r\n")
			if diff := cmp.Diff(imported, must(config.Import("/repo/"+name, []byte(saved), importOptions))); diff != "" {
				t.Errorf("as Windows saves it: %s", diff)
			}
		})
	}
}

func TestOnlyWhatIsKnownHarmlessStaysInTheConfig(t *testing.T) {
	const file = `{"mcpServers": {
		"a": {"command": "npx", "args": ["-y", "@acme/tool@1.2.0", "--transport", "stdio", "--repository", ".", "--pin", "oddone", "--unlock=oddtwo", "-k", "oddthree", "Odd4four", "/srv/data",
			"--header", "X-Who: oddfive", "https://a.example/v1/Odd6six/mcp?who=oddseven&page=2"],
			"env": {"LICENCE": "odd eight", "PIN": "4821", "DSN": "who=oddnine;password=oddten", "HOOK": "https://a.example/oddeleven", "MIX": "${HOME}:oddtwelve",
				"DB_HOST": "app:oddthirteen", "CACHE_HOST": "cache:6379", "PORT": "8080", "DEBUG": "true", "LOG_LEVEL": "trace", "DATA": "${HOME}/data", "BASE": "https://a.example/api/v2", "AWS_REGION": "eu-west-1", "TEAM": "payments"}},
		"b": {"command": "docker", "args": ["run", "-i", "--rm", "-e", "TOKEN", "-e", "WHO=oddthirteen", "-v", "/a:/B", "ghcr.io/acme/tool:latest"]},
		"d": {"command": "sh", "args": ["-c", "run https://d.example --pin oddseventeen", "-poddeighteen"]},
		"c": {"url": "https://oddfourteen@c.example/team/mcp?c=c", "headers": {"X-Who": "oddfifteen", "Accept": "text/plain", "Authorization": "Bearer oddsixteen"}}}}`
	imported := must(config.Import("/x.json", []byte(file), importOptions))
	shown := yamlOf(imported) + strings.Join(imported.Notes, "\n")
	if strings.Contains(strings.ToLower(shown), "odd") || strings.Contains(shown, "4821") {
		t.Errorf("a value is outside .env:\n%s", shown)
	}
	for _, kept := range []string{
		`"-y", "@acme/tool@1.2.0", "--transport", "stdio", "--repository", "."`, `"/srv/data"`, "https://a.example/v1/${", "&page=2", `"8080"`, "cache:6379", `"true"`, `"trace"`, `"${HOME}/data"`, "api/v2", "eu-west-1",
		`"run", "-i", "--rm", "-e", "TOKEN", "-e", "WHO=${`, `"/a:/B", "ghcr.io/acme/tool:latest"`, "@c.example/team/mcp?c=${", "text/plain", "Bearer ${",
	} {
		if !strings.Contains(shown, kept) {
			t.Errorf("%s is missing from\n%s", kept, shown)
		}
	}
	cfg := enable(t, imported)
	if a := cfg.Servers[0]; a.Env["DSN"] != "who=oddnine;password=oddten" || a.Args[len(a.Args)-1] != "https://a.example/v1/Odd6six/mcp?who=oddseven&page=2" {
		t.Errorf("the server gets %v and %v", a.Args, a.Env)
	}
	if !slices.Contains(cfg.Secrets, "oddten") || slices.Contains(cfg.Secrets, "payments") {
		t.Errorf("the masked values are %q", cfg.Secrets)
	}
}

// expectSafe holds for every import: it loads, starts nothing, lets nothing run unasked, and sets none of the bot's own variables.
func expectSafe(t *testing.T, imported config.Imported) {
	t.Helper()
	values := map[string]string{}
	for _, v := range imported.Variables {
		if values[v.Name] = v.Value; !strings.HasPrefix(v.Name, "MCP_") {
			t.Errorf("it sets %s", v.Name)
		}
	}
	cfg, err := config.Parse("nodbot.yaml", []byte(yamlOf(imported)), "/bot", lookup(values))
	if err != nil {
		t.Fatalf("%v\n%s", err, yamlOf(imported))
	}
	if len(cfg.Servers) != len(imported.Servers) || slices.ContainsFunc(cfg.Servers, func(s mcp.Server) bool { return s.Enabled }) ||
		slices.ContainsFunc(cfg.Policy.Rules.All(), func(r *policy.Rule) bool { return r.Level == policy.Auto }) {
		t.Errorf("a server is missing or enabled, or a rule is auto:\n%s", yamlOf(imported))
	}
}

func TestWhatAClientHidStaysOff(t *testing.T) {
	rules := enable(t, must(config.Import("/repo/.gemini/settings.json", clientFile(".gemini/settings.json"), importOptions))).Policy.Rules
	for tool, want := range map[string]policy.Level{"ops_status": policy.Manual, "ops_restart": policy.Off, "ops_other": policy.Off, "ops_remote_get": policy.Manual} {
		if got := rules.For(tool)[0].Level; got != want {
			t.Errorf("%s is %s, want %s", tool, got, want)
		}
	}
}

func TestAnImportSaysWhatIsLeftToDo(t *testing.T) {
	for name, tt := range map[string]struct{ server, want string }{
		"auto approval":      {`{"command": "a", "autoApprove": ["x"]}`, `x.json:1: s: "autoApprove" was left out; it skips no approval`},
		"a timeout":          {`{"command": "a", "timeout": 60}`, "write request_timeout, with a unit"},
		"an editor's prompt": {`{"command": "a", "args": ["${input:db}"]}`, "give it as MCP_S_DB_SECRET in .env"},
		"the bot's variable": {`{"command": "a", "env": {"T": "${SLACK_BOT_TOKEN}"}}`, "must not be handed the bot's own; give it as MCP_S_SLACK_BOT_TOKEN"},
		"an unknown type":    {`{"url": "https://a.example", "type": "grpc"}`, "its type is not http, sse or ws"},
		"a Windows program":  {`{"command": "C:\\Program Files\\a.exe"}`, "s was left out: command"},
		"neither kind":       {`{}`, "s was left out: it needs exactly one of command and url"},
		"a bad address":      {`{"url": "example.com"}`, "s was left out: url: this is not a usable URL"},
		"a wrong shape":      {`{"command": "a", "env": ["A=1"]}`, "s was left out: env: this takes keys and values"},
	} {
		t.Run(name, func(t *testing.T) {
			imported := must(config.Import("/x.json", []byte(`{"mcpServers": {"s": `+tt.server+`, "good": {"command": "b"}}}`), importOptions))
			if notes := strings.Join(imported.Notes, "\n"); !strings.Contains(notes, tt.want) {
				t.Errorf("got %q, want %q", notes, tt.want)
			}
			expectSafe(t, imported)
		})
	}
}

func TestAFileThatCannotBeImportedSaysWhy(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"a missing comma": {"{\"mcpServers\": {\n\"a\": {} \"b\": {}}}", "x.json:2: not valid JSON"},
		"empty":           {"", "x.json:1: the file is empty"},
		"from a page":     {"```json\n{}\n```", "remove the lines of backticks"},
		"a fragment":      {`"mcpServers": {}`, "put { before"},
		"no servers":      {`{"theme": "dark"}`, "lists no MCP server"},
		"only bad ones":   {`{"servers": {"a": {}}}`, "no server of x.json could be imported"},
		"a name twice":    {`{"servers": {"a": {"command": "a"}, "a": {"command": "b"}}}`, "given twice"},
		"deep":            {strings.Repeat("[", 200_000), "more than 131072 lists and objects"},
		"large":           {strings.Repeat(" ", 33<<20), "limit of 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := config.Import("/x.json", []byte(tt.text), importOptions); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestWhatOpencodeAndCodexHideStaysOff(t *testing.T) {
	for name, want := range map[string]string{
		"opencode.json":      "tickets_close off, tickets_* manual, wiki_* off",
		".codex/config.toml": "tickets_close off, tickets_find manual, tickets_* off, team-wiki_* manual",
	} {
		var got []string
		for _, rule := range enable(t, must(config.Import("/repo/"+name, clientFile(name), importOptions))).Policy.Rules.All() {
			got = append(got, rule.Match.String()+" "+string(rule.Level))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	for text, want := range map[string]string{
		"[mcp_servers.a]\ncommand = hidden\n":            "config.toml:2: not valid TOML",
		"[mcp_servers.a]\ncommand =\u00a0'a'\n":          "U+00A0",
		"```toml\n[mcp_servers.a]\n```":                  "backticks",
		"model = 'large'\n":                              "lists no MCP server",
		"[mcp_servers" + strings.Repeat(".a", 100) + "]": "32 levels",
	} {
		if _, err := config.Import("/repo/config.toml", []byte(text), importOptions); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
