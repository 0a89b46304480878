package mcptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var npmScripts = map[string]string{
	"filesystem": "@modelcontextprotocol/server-filesystem/dist/index.js",
	"everything": "@modelcontextprotocol/server-everything/dist/index.js",
	"memory":     "@modelcontextprotocol/server-memory/dist/index.js",
	"playwright": "@playwright/mcp/cli.js",
}

// NPM returns the command line of a pinned server: "filesystem", "everything",
// "memory" or "playwright". Append the server's own arguments to args.
func NPM(t testing.TB, name string) (command string, args []string) {
	t.Helper()
	script, ok := npmScripts[strings.TrimPrefix(name, "server-")]
	if !ok {
		t.Fatalf("no pinned MCP server is called %q; use filesystem, everything, memory or playwright", name)
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatalf("go env GOMOD: %v", err)
	}
	script = filepath.Join(filepath.Dir(string(module)), ".tools", "npm", "node_modules", script)
	if _, err := os.Stat(script); err != nil {
		t.Fatalf("the %s server is not installed; run `make test`: %v", name, err)
	}
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatalf("Node is not installed; install it and run `make test`: %v", err)
	}
	return node, []string{script}
}
