package config_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/config"
)

func TestAReloadSaysWhatChangedAndNoSecret(t *testing.T) {
	const base = team + `mcpServers: {fs: {command: a, args: [--token, hidden-1], env: {KEY: hidden-2}, enabled: false}}
clients: {ci: {token: "${CI_TOKEN}"}}
policy: {timeout: 5m, tools: [{match: fs_read, level: auto}, {match: [fs_a, fs_b], level: manual}]}
`
	old := must(parse(base))
	for _, tt := range []struct{ from, to, want string }{
		{"policy:", "# a note\nx-a: 1\npolicy:", ""},
		{"5m", "1h", "policy.timeout: 5m → 1h"},
		{"enabled: false", "enabled: true", "mcpServers.fs.enabled: false → true"},
		{"level: auto", "level: blocked", "policy.tools[fs_read].level: auto → blocked"},
		{"{match: fs_read, level: auto}", "{match: fs_*, level: auto}", "policy.tools[fs_*] added (level: auto); policy.tools[fs_read] removed (level: auto)"},
		{"{match: fs_read, level: auto}, {match: [fs_a, fs_b], level: manual}", "{match: [fs_a, fs_b], level: manual}, {match: fs_read, level: auto}", "policy.tools reordered"},
		{"[slack:C1]", "[slack:C1, slack:C2]", "chats[slack:C2] added"},
		{"people: {", "people: {dev: {role: approver, ids: [slack:U2]}, ", "people.dev added (role: approver, ids: slack:U2)"},
		{"hidden-", "hidden-new-", "mcpServers.fs.args changed; mcpServers.fs.env.KEY changed"},
		{`"${CI_TOKEN}"`, `["${CI_TOKEN}", hidden-token-0123456789]`, "clients.ci.token changed"},
		{"clients: {", "clients: {cd: {token: hidden-token-0123456789}, ", "clients.cd added"},
	} {
		if got := strings.Join(must(parse(strings.ReplaceAll(base, tt.from, tt.to))).Changes(old), "; "); got != tt.want {
			t.Errorf("got  %s\nwant %s", got, tt.want)
		}
	}

	rotated := maps.Clone(variables)
	rotated["CI_TOKEN"] = "hidden-token-0123456789"
	if got := fmt.Sprint(must(config.Parse("nodbot.yaml", []byte(base), "/bot", lookup(rotated))).Changes(old)); got != "[clients.ci.token changed]" {
		t.Errorf("with another .env: %s", got)
	}
	full := must(parse(string(must(os.ReadFile("testdata/full.yaml")))))
	if got := fmt.Sprint(full.Changes(old), old.Changes(full), full.Changes(must(parse("")))); strings.Contains(got, "secret") || strings.Contains(got, "hidden") {
		t.Errorf("a secret shows: %s", got)
	}
}
