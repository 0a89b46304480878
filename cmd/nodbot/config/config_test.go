package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"nodbot/approvals/effects/judge"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
)

var variables = map[string]string{
	"HOME": "/home/bot", "WIKI_TOKEN": " wiki-secret\n", "CI_TOKEN": "client-secret-0123", "NODBOT_HTTP_ADDR": ":8080",
	"REDIS_URL": "redis://:redis-secret@db", "HIDDEN": "a-hidden-value", "EMPTY": "",
}

func lookup(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) { value, set := values[name]; return value, set }
}

func parse(text string) (*config.Config, error) {
	return config.Parse("nodbot.yaml", []byte(text), "/bot", lookup(variables))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var byName = cmp.Options{
	cmpopts.IgnoreUnexported(config.Config{}, policy.Rule{}, judge.Judge{}),
	cmp.Transformer("zone", (*time.Location).String), cmp.Transformer("pattern", match.Pattern.String),
	cmp.Transformer("matcher", match.Matcher.String), cmp.Transformer("hours", match.Hours.String),
	cmp.Transformer("rules", (*policy.Rules).All),
}

func TestEveryKeyReachesItsSetting(t *testing.T) {
	c := must(parse(string(must(os.ReadFile("testdata/full.yaml")))))
	p, rules := c.Policy, c.Policy.Rules.All()
	repo, wiki := p.Servers["repo"], c.Servers[2]
	for _, tt := range []struct {
		got  []any
		want string
	}{
		{[]any{c.Path, c.Warnings, c.Console, c.Audit, c.Retention, c.PaceChats}, "/bot/nodbot.yaml [] {true https://bot.example.com} {/bot/audit.jsonl} {1h0m0s 26h0m0s 24h0m0s 0s 1m0s} false"},
		{[]any{p.Chats, p.People}, "[slack:C0OPS telegram:-1001234567890] [{lead owner [slack:U0LEAD telegram:1001] map[]} {oncall sre [slack:U0CALL] map[]} {dev member [web:dev] map[]}]"},
		{[]any{p.IgnoreGuests, p.Timeout, p.RejectForTurn, p.MaxUnattended, p.ApprovalChat, p.ArgsDir, p.Rate, p.Location}, "true 20m0s true 3 telegram:-1001234567890 /bot/args no limit Asia/Shanghai"},
		{[]any{p.PersonBudget, p.ChatBudget}, "{{1000 1.50} {0 0.00}} {{0 0.00} {0 20.00}}"},
		{[]any{p.Roles["sre"], p.Roles["guest"]}, "{approver [] [] [fs_*] nodbot.yaml:56} {guest [wiki:query] [] [] nodbot.yaml:57}"},
		{[]any{p.Clients, c.ClientTokens}, "map[ci:{guest slack:C0OPS 1 call in 1 second}] map[ci:[client-secret-0123]]"},
		{[]any{c.Schedules}, "[{backups 0 9 * * mon UTC slack:C0OPS  Check the backups. sre nodbot.yaml:103}]"},
		{[]any{c.Servers[0].ReadOnly, c.Servers[0].Hidden, p.Servers["fs"].Roots, p.Servers["fs"].Previews["move"].DryRun}, "true [/bot/nodbot.yaml /bot/.env /bot/nodbot-data /bot/audit.jsonl] [/bot/workspace] dry_run"},
		{[]any{c.Servers[1].Command, c.Servers[1].Args, c.Servers[1].Dir, c.Servers[1].Env["DEBUG"], repo.Identity == c.Servers[1].Identity()}, "/bot/bin/server [-y 010 --api-key arg-secret] /bot/run true true"},
		{[]any{repo.Base, repo.Home, repo.Roots, repo.Exclude, repo.PathArgs, repo.MustConfirm, repo.Brief, repo.Label}, "/bot/repo /home/repo [/bot/repo /home/bot/other] [**/.env] [out] [move_file] true PRÖD"},
		{[]any{repo.Previews["write_file"], p.Servers["wiki"].Previews, p.Servers["wiki"].Debug, p.Servers["spare"].Enabled}, "{ read_text_file map[path:path] content } map[put:{ get map[id:page] body }] true false"},
		{[]any{wiki.Transport, wiki.Headers["Authorization"], *wiki.OAuth, wiki.OnAuthError[2], wiki.ProtocolVersion}, "http Bearer wiki-secret {id oauth-secret [read write]} the wiki 2025-06-18"},
		{[]any{wiki.ConnectTimeout, wiki.StartTimeout, wiki.RequestTimeout, wiki.HeartbeatInterval, wiki.IdleTimeout, wiki.ConcurrentCalls, wiki.ReconnectMaxRetries}, "1s 2s 3s 4s 5s 6 0"},
		{[]any{rules[0].Source, rules[0].When, rules[0].Limit, rules[0].Approvals, rules[0].Args == nil, rules[0].Approvers == nil}, `nodbot.yaml:59 {path: {under: ["secrets", "keys"]}} 5 calls in 10 minutes 1 true true`},
		{[]any{rules[1].Args}, `{env: {one_of: ["a", 1]}, id: {equals: "5"}, lines: {max: 9007199254740993}, path: {glob: "docs/**", not: {regex: ".*\\.key"}}, raw: {equals: false}, rest: {any: true}}`},
		{[]any{rules[1].Source, rules[1].Hours, rules[1].Limit, rules[1].Risk, rules[1].Cost, *rules[1].UntrustedOutput}, "nodbot.yaml:60 mon-fri 09:00-18:00; sat UTC 7 calls in 1 hour low 0.25 false"},
		{[]any{rules[3].Match, rules[3].Level, rules[3].Approvals, rules[3].NoSelfApproval, rules[3].Approvers, rules[3].Route}, "wiki:* manual 2 true [lead sre slack:S0123] [approvers slack:C0OPS]"},
		{[]any{rules[2].Notify, rules[2].RemindBefore, rules[2].Escalate, rules[2].BreakGlass, rules[2].Timeout, rules[2].RequestTimeout}, "[oncall] 5m0s [owner] true 1h0m0s 2m0s"},
		{[]any{c.Model.API, c.Model.Name, c.Model.BaseURL, c.Model.Headers, fmt.Sprintf("%s", c.Model.Extra)}, "anthropic large https://models.example.com/v1 map[X-Team:ops] map[stream:null temperature:0.5]"},
		{[]any{c.Model.SystemPrompt, c.Model.MaxSteps, c.Model.MaxTokens, c.Model.Timeout, c.Model.InputPrice, c.Model.OutputPrice, c.Context}, "Help {{speaker}}.\nLeave ${this} and $that. 5 100 1m0s 3 0.5 {1 2 3 true}"},
		{[]any{c.Secrets}, "[client-secret-0123 model-secret oauth-secret query-secret redis-secret wiki-secret arg-secret env-secret p%40ss p@ss]"},
	} {
		if got := strings.TrimSpace(fmt.Sprintln(tt.got...)); got != tt.want {
			t.Errorf("got  %s\nwant %s", got, tt.want)
		}
	}
}

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	clean := string(must(os.ReadFile("testdata/full.yaml")))
	flat := strings.NewReplacer("<<: *careful", "level: manual\n      approvals: 2", " 010,", ` "010",`).Replace(clean)
	json := string(must(yaml.YAMLToJSON([]byte(flat))))
	anyLine := cmp.Comparer(func(_, _ policy.Source) bool { return true })
	for name, text := range map[string]string{
		"BOM and CRLF":        "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":              must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"document markers":    "---\n" + clean + "...\n",
		"trailing spaces":     strings.ReplaceAll(clean, "}\n", "}  \n"),
		"letter case":         strings.NewReplacer("mcpServers", "mcp_servers", "level: auto", "Level: AUTO", "enabled: true", "enabled: Yes").Replace(clean),
		"numbers":             strings.NewReplacer("cost: 0.25", "cost: 25E-02", "tokens: 1000", "tokens: 1_000.0").Replace(clean),
		"ids as typed":        strings.NewReplacer("- slack:C0OPS", "- Slack: c0ops", "telegram:-", "telegram:–").Replace(clean),
		"JSON":                json,
		"JSON from an editor": "// nodbot\n" + strings.Replace(strings.ReplaceAll(json, `, "`, ",\n\t\""), "}]}\n", "},],}", 1),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parse(text)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(must(parse(clean)), got, byName, anyLine); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAColonInAListIsText(t *testing.T) {
	c := must(parse(`{mcpServers: {a: {command: a, args: [db:0x50, a:b:c]}}, policy: {tools: [{match: a:b, level: off, when: {image: [app:1.10, b: 1]}}]}}`))
	if got := fmt.Sprint(c.Servers[0].Args, c.Policy.Rules.All()[0].When); got != `[db:0x50 a:b:c] {image: {one_of: ["app:1.10", {"b":1}]}}` {
		t.Errorf("got %s", got)
	}
}

func TestNoFileMeansTheDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "nodbot.yaml")
	if _, err := config.Load(path, true); err == nil || !strings.Contains(err.Error(), "nodbot init") {
		t.Errorf("a file that must exist: %v", err)
	}
	c := must(config.Load(path, false))
	want := config.Retention{Calls: 24 * time.Hour, Events: 48 * time.Hour, Sessions: 720 * time.Hour, Audit: 8760 * time.Hour, Every: 10 * time.Minute}
	if c.Retention != want || !c.PaceChats || c.Policy.Timeout != policy.DefaultTimeout || c.Policy.Rate != policy.DefaultRate || len(c.Servers) != 1 {
		t.Errorf("got %+v", c)
	}
	for text, want := range map[string]mcp.Transport{"url: https://a.example": mcp.HTTPOrSSE, "httpUrl: https://a.example": mcp.HTTP, "serverUrl: wss://a.example": mcp.WebSocket} {
		if s := must(parse("mcpServers:\n a:\n  " + text)).Servers[0]; s.Transport != want || s.Enabled || s.ConcurrentCalls != 2 {
			t.Errorf("%s: got %+v", text, s)
		}
	}
}

func TestEveryConfigInTheDocsLoads(t *testing.T) {
	blocks := regexp.MustCompile("(?ms)^( *)```ya?ml *\n(.*?)^ *```")
	pages := append(must(filepath.Glob("../../../docs/*.md")), must(filepath.Glob("../../../README.md"))...)
	found := 0
	for _, page := range pages {
		text := string(must(os.ReadFile(page)))
		for _, at := range blocks.FindAllStringSubmatchIndex(text, -1) {
			block := text[at[4]:at[5]]
			if strings.HasPrefix(strings.TrimSpace(block), "# not nodbot.yaml") {
				continue
			}
			found++
			getenv := func(name string) (string, bool) {
				switch {
				case !strings.Contains(block, "${"+name+"}"):
					return "", false
				case strings.HasSuffix(name, "_URL"):
					return "https://example.com", true
				}
				return "a-long-enough-value-of-" + name, true
			}
			// Padded, so that a fault names the page's own line.
			padded := strings.Repeat("\n", strings.Count(text[:at[4]], "\n")) + block
			if _, err := config.Parse(filepath.Base(page), []byte(padded), "/bot", getenv); err != nil {
				t.Error(err)
			}
		}
	}
	if found == 0 {
		t.Error("no YAML block was found")
	}
}

func BenchmarkParse(b *testing.B) {
	for _, rules := range []int{10, 1000} {
		var text strings.Builder
		text.WriteString("policy:\n  tools:\n")
		for i := range rules {
			fmt.Fprintf(&text, "    - {match: s%d_*, level: manual, when: {path: {under: docs}}}\n", i)
		}
		b.Run(fmt.Sprint(rules, " rules"), func(b *testing.B) {
			for b.Loop() {
				must(parse(text.String()))
			}
		})
	}
}
