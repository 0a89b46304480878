package mcp

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAToolListPastItsLimit(t *testing.T) {
	t.Parallel()
	tools := make([]mcptest.Tool, 5001)
	for i := range tools {
		tools[i].Name = fmt.Sprint("t", i)
	}
	server := mcptest.New(t, tools...)
	server.SetPageSize(2500)
	s := scripted("s", HTTP, server)
	s.ReconnectMaxRetries = 0
	p := newPool(t, s)
	contains(t, p.Catalog(p.context()).Problems["s"], "limit of 5000 tools")
}

func TestPartsPastTheLimitAreLeftOut(t *testing.T) {
	const part = `{"type":"text","text":"x"}`
	result := parseResult([]byte(`{"content":[` + strings.Repeat(part+",", 10_000) + part + `]}`))
	equal(t, "parts", len(result.Texts), 10_001)
	contains(t, result.Texts[10_000], "after the first 10000")
}

func TestATokenPastTheLimitIsNotUsed(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "echo"})
	token := strings.Repeat("t", 16<<10+1)
	server.RequireToken(token)
	s := scripted("s", HTTP, server)
	s.OnAuthError = []string{"printf", token}
	p := newPool(t, s)
	contains(t, p.Catalog(p.context()).Problems["s"], "over 16 KiB")
}

func TestOnlyTheEndOfStderrIsShown(t *testing.T) {
	t.Parallel()
	s := command("s", "sh", "-c", "echo first"+strings.Repeat(" x", 1000)+" last >&2")
	s.ReconnectMaxRetries = 0
	p := newPool(t, s)
	p.Catalog(p.context())
	if shown := p.status("s").Stderr; len([]rune(shown)) > 2001 || strings.Contains(shown, "first") || !strings.HasSuffix(shown, "last") {
		t.Errorf("%d characters: %s", len([]rune(shown)), shown)
	}
}
