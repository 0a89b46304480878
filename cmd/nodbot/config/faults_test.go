package config_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"nodbot/cmd/nodbot/config"
)

// team takes up lines 1 and 2.
const team = "chats: [slack:C1]\npeople: {lead: {role: owner, ids: [slack:U1]}}\n"

func rule(keys string) string   { return "policy: {tools: [{match: fs_write, " + keys + "}]}" }
func manual(keys string) string { return rule("level: manual, " + keys) }
func server(keys string) string { return "mcpServers: {fs: {enabled: true, " + keys + "}}" }
func remote(keys string) string { return server(`url: "https://a.example", mode: trusted, ` + keys) }

func TestAFaultNamesItsLineCauseAndFix(t *testing.T) {
	bomb := "x-0: [&a0 [x, x]"
	for i := range 30 {
		bomb += fmt.Sprintf(", &a%d [*a%[2]d, *a%[2]d]", i+1, i)
	}
	for text, want := range map[string]string{
		"polcy: {}":                                       "did you mean policy?",
		"chats: []":                                       "twice, first on line 1",
		"Chats: []":                                       "twice, first on line 1",
		"timezone: Mars/Base":                             "Europe/Berlin",
		"timezone: “UTC”":                                 "curly quotes",
		"x-a: caf\xe9":                                    "save the file as UTF-8",
		"guests: ${UNSET}":                                "UNSET is not set",
		"guests: ${EMPTY}":                                "is empty",
		"guests: ${input:id}":                             "${NAME:-default}",
		"guests: ${HIDDEN}":                               `"${HIDDEN}" is not known`,
		"model: {key: ${HIDDEN}}":                         "quote a variable",
		"guests:a-hidden-value: x":                        "space after the colon",
		"model: {base_url: a-hidden-value}":               "not a usable URL",
		"\tguests: ignore":                                "not tabs",
		"x-a: &a [*a]":                                    "anchor",
		"x-a: !!binary aa":                                "tags",
		"--- {guests: ignore}":                            "second YAML document",
		bomb + "]":                                        "8 MiB",
		bomb + "]\nx-y: 1\nx-z: 2":                        "8 MiB",
		"x-a: " + strings.Repeat("[", 100_000):            "32 levels",
		"x-a: {" + strings.Repeat("a: ,", 6000):           "values are empty",
		"x-" + strings.Repeat("a", 300) + ": b":           "longer than 256",
		"guests:\u00a0ignore":                             "non-breaking space",
		"model: {max_steps: 1.000}":                       "whole number",
		"retention: {events: 24h}":                        "25h or more",
		"policy: {timeout: 10}":                           "a number and a unit",
		"policy: {approval_chat: slack:C2}":               "add it to chats",
		"policy: {approval_chat: slack:general}":          "/mcp whoami",
		"policy: {roles: {guest: {like: owner}}}":         "keeps its rank",
		"policy: {budgets: {chat: {daily: {cost: 0}}}}":   "leave it out",
		"policy: {tools: [{match: *_read, level: auto}]}": "put it in quotes",
		rule("level: manaul"):                             "did you mean manual?",
		rule("risk: low"):                                 "needs a match and a level",
		manual("approvers: null"):                         "has no value",
		manual("approvers: [laed]"):                       "did you mean lead?",
		manual("approvals: 2"):                            "can give 1",
		manual("limit: 5"):                                "5/10m",
		manual("hours: 9-5"):                              "mon-fri 09:00-18:00",
		manual("remind: 10m"):                             "lasts only 10 minutes",
		manual("escalate: lead"):                          "remind: 2m",
		manual(`when: {path: {glob: "["}}`):               "not a valid glob",
		manual(`when: {path: {regex: "(?=a)"}}`):          "RE2",
		manual("when: {path: {undr: a}}"):                 "did you mean under?",
		manual("args: {path: {}}"):                        "no matcher",
		manual("args: {n: {max: many}}"):                  "takes a number",
		server("label: a"):                                "exactly one of",
		server("builtin: files"):                          "add root",
		server("command: npx -y a"):                       "under args",
		server("command: a, exlude: [b]"):                 "did you mean exclude?",
		server("command: a, roots: []"):                   "every path would be allowed",
		server("command: a, read_only: true"):             "only for a server with builtin",
		server("command: a, type: sse"):                   "does not fit",
		server("command: a, preview: {b: {read: write}}"): "only reads",
		server(`url: "https://a.example"`):                "add mode: trusted",
		remote("headers: {X-Idempotency-Key: a}"):         "could run twice",
		remote("on_auth_error: a | b"):                    "no shell",
		"clients: {ci: {token: a-hidden-value}}":          "at least 16",
		`clients: {a: {token: "${CI_TOKEN}"}, b: {token: "${CI_TOKEN}"}}`:      "has the same one",
		`clients: {a: {token: "${CI_TOKEN}", role: admin}}`:                    "no role",
		`clients: {FS: {token: "${CI_TOKEN}"}}` + "\n" + server("command: a"):  "named like a server",
		`schedules: [{cron: "0 25 * * *", chat: slack:C1, command: a}]`:        `"0 9 * * 1"`,
		`schedules: [{cron: "0 0 30 2 *", chat: slack:C1, command: a}]`:        "never comes",
		`schedules: [{cron: "TZ=UTC", chat: slack:C1, command: a}]`:            "under timezone",
		`schedules: [{cron: "@daily", chat: slack:C1, command: a, prompt: b}]`: "either command or prompt",
	} {
		_, err := parse(team + text)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "nodbot.yaml:3: ") || !strings.Contains(got, want) || strings.Contains(got, "hidden-value") {
			t.Errorf("%.80s\ngot  %.400s\nwant %s", text, got, want)
		}
	}
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	_, err := parse("timezone: nowhere\r\n\r\n# people\r\npeople:\r\n  a: {ids: [slack:U1]}\r\n  b: {ids: [slack:U1]}\r\n  c:\r\n")
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 3 || !strings.HasPrefix(lines[1], "nodbot.yaml:6: ids: slack:U1 is already a's") || !strings.HasPrefix(lines[2], "nodbot.yaml:7: c has no ids") {
		t.Errorf("got %v", err)
	}
	if _, err := parse("policy:\n  timeout:\u00a01m\n  on_reject: turn\n"); !strings.HasPrefix(fmt.Sprint(err), "nodbot.yaml:2: ") || !strings.Contains(fmt.Sprint(err), "non-breaking") {
		t.Errorf("got %v", err)
	}
	for text, want := range map[string]string{
		"{\n\"guests\": \"a\" \"b\"}":          "a.json:2: not valid JSON",
		"{\n\n\"gests\": 1}":                   "a.json:3: unknown key",
		"```json\n{}\n```":                     "a.json:1: not valid JSON; remove the lines of backticks",
		strings.Repeat(" ", 1<<20+1):           "1 MiB",
		"{\"a\":" + strings.Repeat("[", 1<<19): "32 levels",
	} {
		if _, err := config.Parse("a.json", []byte(text), "/bot", lookup(nil)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		server("command: a, autoApprove: [b]"):                                    "skips no approval",
		server("command: a, disabled: true"):                                      "stays off",
		rule("level: off") + "\n" + server("command: a"):                          "tools are off until",
		rule("level: auto") + "\n" + server("command: a"):                         "high-risk",
		manual("approvers: []"):                                                   "means nobody",
		manual(`when: {path: "a/*"}`):                                             "for a pattern",
		`schedules: [{cron: "@daily", chat: slack:C1, command: mcp audti}]`:       "Did you mean /mcp audit?",
		`schedules: [{cron: "@daily", chat: slack:C1, command: check the disks}]`: "as prompt",
		"policy: {roles: {guests: {}}}":                                           "do not bind the role guest",
		`policy: {tools: [{match: ["*", fs_read], level: manual}]}`:               "never applies",
		"mcpServers: {git: {command: a}, git_prod: {command: a}}":                 "also takes this server's tools",
	} {
		c, err := parse(team + text)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(c.Warnings, "\n"); !strings.Contains(got, want) || !strings.Contains(got, "nodbot.yaml:3: ") {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestADamagedFileLoadsOrNamesItsFault(t *testing.T) {
	whole := string(must(os.ReadFile("testdata/full.yaml")))
	damage := rapid.Custom(func(t *rapid.T) string {
		at := rapid.IntRange(0, 100).Draw(t, "line")
		lines := strings.Split(whole, "\n")
		from := rapid.IntRange(0, len(lines[at])).Draw(t, "from")
		to := rapid.IntRange(from, len(lines[at])).Draw(t, "to")
		slip := rapid.SampledFrom([]string{"", " ", "~", "[]", "{}", "[~]", "- ", ": ", "&", "*", "!", "? ", "|", "\"", "\n", "<<: "}).Draw(t, "slip")
		lines[at] = lines[at][:from] + slip + lines[at][to:]
		return strings.Join(lines, "\n")
	})
	for seed := range 150 {
		if _, err := parse(damage.Example(seed)); err != nil && !strings.HasPrefix(err.Error(), "nodbot.yaml:") {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
