package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/errgroup"

	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

// realTools lists the tools of the four pinned npm servers.
func realTools(t testing.TB) []tools.Tool {
	t.Helper()
	dir := t.TempDir()
	servers := [][]string{
		{"browser", "playwright-mcp", "--headless"},
		{"everything", "mcp-server-everything"},
		{"fs", "mcp-server-filesystem", dir},
		{"memory", "mcp-server-memory"},
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	lists := make([][]tools.Tool, len(servers))
	var group errgroup.Group
	for i, server := range servers {
		group.Go(func() (err error) {
			lists[i], err = listTools(ctx, server[0], filepath.Join("../../.tools/npm/node_modules/.bin", server[1]), server[2:])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("the npm servers cannot be listed; run make test: %v", err)
	}
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b tools.Tool) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func listTools(ctx context.Context, server, command string, arguments []string) ([]tools.Tool, error) {
	c, err := client.NewStdioMCPClient(command, nil, arguments...)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if _, err := c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}}); err != nil {
		return nil, err
	}
	list, err := c.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	var all []tools.Tool
	for _, listed := range list.Tools {
		schema, err := json.Marshal(listed.InputSchema)
		if err != nil {
			return nil, err
		}
		all = append(all, tool(server, listed.Name, listed.Description, string(schema)))
		all[len(all)-1].Hints.ReadOnly = listed.Annotations.ReadOnlyHint
	}
	return all, nil
}

// offeredBytes is what the toolbox adds to a first request, on the wire.
func offeredBytes(t testing.TB, box agent.Toolbox, api agent.API, model string) int {
	t.Helper()
	server := modeltest.New(t, api)
	settings := server.Settings()
	settings.Name = model
	definitions, note := box.Offer()
	for _, r := range []agent.Request{{}, {System: note, Tools: definitions}} {
		r.Turn = []agent.Message{user("Hello.")}
		if _, err := connect(settings).Complete(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	return server.Requests()[1].Size - server.Requests()[0].Size
}

// findAll returns how many of a set's requests there are, and those whose tool is not among the five found.
func findAll(t testing.TB, box agent.Toolbox, set string) (total int, missed []string) {
	t.Helper()
	data, err := os.ReadFile("testdata/finder-" + set + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		total++
		request, right, _ := strings.Cut(line, " => ")
		found := interpret(box, "find_tools", fmt.Sprintf(`{"query":%q}`, request)).Text
		if strings.Count(found, "\nArguments: ") > 5 {
			t.Fatalf("more than five tools for %q", request)
		}
		if !slices.ContainsFunc(strings.Fields(right), func(name string) bool { return strings.Contains(found, "\n\n"+name+": ") }) {
			missed = append(missed, request)
		}
	}
	return total, missed
}

func TestFigures(t *testing.T) {
	t.Parallel()
	box := agent.Toolbox{Tools: realTools(t)}
	if len(box.Tools) != 61 {
		t.Fatalf("%d tools, want 61", len(box.Tools))
	}
	t.Run("the first request is small", func(t *testing.T) {
		for _, api := range protocols {
			if size := offeredBytes(t, box, api, modeltest.Name); size > 4000 {
				t.Errorf("%s: %d bytes of definitions and index", api, size)
			}
		}
	})
	t.Run("every provider takes every schema", func(t *testing.T) {
		all := agent.Toolbox{Tools: box.Tools, Limits: agent.Limits{MaxTools: 100}}
		for _, api := range protocols {
			offeredBytes(t, all, api, modeltest.Name)
		}
		offeredBytes(t, all, agent.ChatCompletions, "gemini-3")
	})
	for set, percent := range map[string]int{"tuning": 90, "held-out": 80} {
		t.Run("the finder on the "+set+" set", func(t *testing.T) {
			if total, missed := findAll(t, box, set); total < 50 || 100*(total-len(missed)) < percent*total {
				t.Errorf("missed %d of %d: %q", len(missed), total, missed)
			}
		})
	}
}

func BenchmarkFigures(b *testing.B) {
	box := agent.Toolbox{Tools: realTools(b)}
	for b.Loop() {
		interpret(box, "find_tools", `{"query":"rename a file"}`)
	}
	b.ReportMetric(float64(offeredBytes(b, box, agent.ChatCompletions, modeltest.Name)), "B-offered")
	b.ReportMetric(float64(offeredBytes(b, agent.Toolbox{Tools: box.Tools, Limits: agent.Limits{MaxTools: 100}}, agent.ChatCompletions, modeltest.Name)), "B-unindexed")
	for _, set := range []string{"tuning", "held-out"} {
		total, missed := findAll(b, box, set)
		b.ReportMetric(100*float64(total-len(missed))/float64(total), "%top5-"+set)
	}
}
