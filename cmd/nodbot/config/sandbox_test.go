package config_test

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/config"
)

func TestSandboxSettings(t *testing.T) {
	for keys, want := range map[string]string{
		"command: a":                 "{false false [] [] false} [/bot/nodbot.yaml /bot/.env /bot/nodbot-data]",
		"command: a, sandbox: False": "{true false [] [] false}",
		"command: a, sandbox: {read: docs, write: []}":    "{false true [/bot/docs] [] true}",
		"command: a, sandbox: {network: false}":           "{false false [] [] true}",
		"command: a, sandbox: {write: w, network: true}":  "{false true [] [/bot/w] false}",
		"command: a, cwd: nodbot-data/x":                  "/bot/nodbot-data/control /bot/nodbot-data/nodbot.db /bot/nodbot-data/audit.key]",
		"command: a, sandbox: {reed: docs}":               `unknown key "reed"`,
		"command: a, sandbox: {read: /srv/*}":             "no wildcards",
		"command: a, sandbox: [docs]":                     "keys and values",
		"url: 'https://a.example', sandbox: {read: docs}": "only for a server with a command",
		"builtin: shell, root: ., per_session: true":      "keeps nothing between calls",
		"builtin: shell, root: ., read_only: true":        "only for builtin: files",
	} {
		c, err := config.Parse("/bot/nodbot.yaml", []byte("mcpServers: {s: {"+keys+"}}"), "/bot", lookup(nil))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(c.Servers[0].Sandbox, c.Servers[0].Hidden)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", keys, got, want)
		}
	}
}
