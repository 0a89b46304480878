package mcp

import (
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

var legalName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)

func TestOddNamesReachTheirOwnTools(t *testing.T) {
	t.Parallel()
	server, locals := mcptest.New(t), []string{"a b", "a.b", "a_b", "查询", "tools", strings.Repeat("x", 100)}
	for _, name := range locals {
		server.SetTools(replying(name, mcptest.Text(name)))
	}
	server.SetPageSize(2)
	p := newPoolWith(t, Options{Servers: []Server{scripted("find", HTTP, server)}, Reserved: []string{"find_tools"}})
	aliases := map[string]bool{}
	for _, tool := range p.Catalog(p.context()).Tools {
		aliases[tool.Alias] = true
		equal(t, tool.Alias+" is legal", legalName.MatchString(tool.Alias), true)
		equal(t, tool.Name+" keeps its name", tool.Alias == tool.Name, tool.LocalName == "a_b")
		equal(t, "the tool that ran", p.call(tool.Name, `{}`).Text(), tool.LocalName)
	}
	equal(t, "distinct aliases", len(aliases), len(locals))
}

func TestAnyNameGetsALegalAlias(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if alias := aliasOf(rapid.StringN(1, 100, -1).Draw(t, "name"), nil); !legalName.MatchString(alias) {
			t.Fatalf("%q is not legal", alias)
		}
	})
}

func TestClashNamesBothServers(t *testing.T) {
	t.Parallel()
	p := newPool(t,
		scripted("git", HTTP, mcptest.New(t, mcptest.Tool{Name: "hub_push"}, mcptest.Tool{Name: "log"})),
		scripted("git_hub", HTTP, mcptest.New(t, mcptest.Tool{Name: "push"})))
	equal(t, "tools", p.names(), "git_log")
	for _, server := range []string{"git", "git_hub"} {
		contains(t, p.Known().Problems[server], "server git ", "server git_hub ", "git_hub_push")
	}
}

func TestBadDefinitionCostsOnlyItself(t *testing.T) {
	t.Parallel()
	schemas := mcptest.New(t)
	schemas.Intercept(func(http.ResponseWriter, *http.Request) bool { t.Error("the $ref was fetched"); return true })
	for _, tt := range []struct{ name, definition, problem string }{
		{"remote ref", `{"name":"bad","inputSchema":{"properties":{"a":{"$ref":"` + schemas.URL + `"}}}}`, "never fetched"},
		{"no name", `{"description":"x"}`, "needs a name"},
		{"a name past the limit", `{"name":"` + strings.Repeat("n", 257) + `"}`, "1 to 256 bytes"},
		{"not an object", `7`, "needs a name"},
		{"schema is a list", `{"name":"bad","inputSchema":[]}`, "not an object"},
		{"mistyped hint", `{"name":"bad","annotations":{"destructiveHint":"yes"}}`, "destructiveHint has the wrong type"},
		{"listed twice", `{"name":"twin"}`, "both are left out"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := newPool(t, scripted("s", HTTP, mcptest.New(t,
				mcptest.Tool{Name: "1", Definition: tt.definition}, mcptest.Tool{Name: "2", Definition: tt.definition},
				mcptest.Tool{Name: "good", Schema: `{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{}}}`})))
			equal(t, "tools", p.names(), "s_good")
			contains(t, p.Known().Problems["s"], tt.problem)
		})
	}
}

func TestHash(t *testing.T) {
	hash := func(definition string) string {
		tool, err := parseTool(definition)
		if err != nil {
			t.Fatal(err)
		}
		return tool.Hash
	}
	base := hash(`{"name":"a","inputSchema":{"type":"object","maximum":9007199254740993}}`)
	for definition, same := range map[string]bool{
		`{"inputSchema":{"maximum": 9007199254740993, "type":"object"},"name":"a","title":"A"}`:                       true,
		`{"name":"a","inputSchema":{"type":"object","maximum":9007199254740992}}`:                                     false,
		`{"name":"a","inputSchema":{"type":"object","maximum":9007199254740993},"description":"x"}`:                   false,
		`{"name":"a","inputSchema":{"type":"object","maximum":9007199254740993},"annotations":{"readOnlyHint":true}}`: false,
	} {
		equal(t, definition, hash(definition) == base, same)
	}
}

func TestIdentity(t *testing.T) {
	remote := func(url, header, value string) string {
		return Server{Transport: HTTP, URL: url, Headers: map[string]string{header: value}}.Identity()
	}
	local := func(name, value string) string {
		return Server{Transport: Stdio, Command: "db", Env: map[string]string{name: value}}.Identity()
	}
	for name, tt := range map[string]struct {
		a, b string
		same bool
	}{
		"bearer token":   {remote("http://a", "Authorization", "Bearer 1"), remote("http://a", "Authorization", "Bearer 2"), true},
		"token in a URL": {remote("http://u:1@a?api_key=1", "", ""), remote("http://u:2@a?api_key=2", "", ""), true},
		"token in env":   {local("GITHUB_TOKEN", "1"), local("GITHUB_TOKEN", "2"), true},
		"tenant":         {remote("http://a", "X-Tenant", "1"), remote("http://a", "X-Tenant", "2"), false},
		"project":        {remote("http://a?project=1", "", ""), remote("http://a?project=2", "", ""), false},
		"project key":    {local("JIRA_PROJECT_KEY", "OPS"), local("JIRA_PROJECT_KEY", "PROD"), false},
		"database":       {local("DB", "pg://u:p@test/x"), local("DB", "pg://u:p@prod/x"), false},
	} {
		equal(t, name, tt.a == tt.b, tt.same)
	}
}

func TestChangingList(t *testing.T) {
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		server := mcptest.New(t, mcptest.Tool{Name: "a"})
		p := newPool(t, scripted("s", kind, server))
		before := p.Catalog(p.context())
		server.SetTools(mcptest.Tool{Name: "b"})
		p.await("s", "the announced tool", func() bool { return names(p.Known()) == "s_a,s_b" })
		equal(t, "version changed", p.Known().Version != before.Version, true)

		server.SetTools(mcptest.Tool{Name: "a", Description: "changed"})
		_, tool := p.reserve("s_a")
		equal(t, "what an approved call sees", tool.Description, "changed")
	})
}

func TestRememberedCatalogStartsNothing(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "a", Description: "<b>"})
	options := Options{Servers: []Server{scripted("s", HTTP, server)}, Store: newStore(t)}
	first, replica := newPoolWith(t, options), newPoolWith(t, options)
	equal(t, "complete before anyone asked", first.Known().Complete, false)
	equal(t, "handshakes before anyone asked", server.Handshakes(), 0)
	listed := first.Catalog(first.context())
	replica.await("s", "the other replica's list", func() bool { return replica.Known().Complete })
	first.Close()

	restarted := newPoolWith(t, options)
	equal(t, "complete", restarted.Known().Complete, true)
	equal(t, "the same tool", sameTool(restarted.Catalog(t.Context()).Tools[0], listed.Tools[0]), true)
	equal(t, "handshakes", server.Handshakes(), 1)

	options.Servers[0].URL += "?project=other"
	equal(t, "tools of another place", names(newPoolWith(t, options).Known()), "")
}

func TestAnEmptyListIsNotRemembered(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	options := Options{Servers: []Server{scripted("s", HTTP, server)}, Store: newStore(t)}
	first := newPoolWith(t, options)
	equal(t, "tools", first.names(), "")
	first.Close()
	server.SetTools(mcptest.Tool{Name: "a"})
	equal(t, "tools after a restart", newPoolWith(t, options).names(), "s_a")
}

func TestCatalogWaitsOnceForASlowServer(t *testing.T) {
	t.Parallel()
	p := newTimed(Options{Servers: []Server{command("slow", "sh", "-c", "cat >/dev/null")}, Log: slog.New(slog.DiscardHandler)},
		timing{catalogWait: 50 * time.Millisecond})
	defer p.Close()
	for range 2 {
		catalog := p.Catalog(t.Context())
		contains(t, catalog.Problems["slow"], "still starting")
		equal(t, "complete", catalog.Complete, false)
	}
	equal(t, "state", p.Status()[0].State, tools.ServerStarting)
}

func TestDelays(t *testing.T) {
	var delays []time.Duration
	for _, failures := range []int{1, 2, 3, 4, 5, 6, 1000} {
		delays = append(delays, defaultTiming.delay(failures))
	}
	equal(t, "delays", fmt.Sprint(delays), "[1s 2s 4s 8s 16s 30s 30s]")
}
