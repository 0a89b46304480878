package metrics

import (
	"io"
	"strings"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"nodbot/approvals/tools"
)

// State is how things stand at a scrape.
type State struct {
	Version string
	// StoreUp is false if the store cannot commit. Then the waiting calls are left out, since they are not known.
	StoreUp     bool
	Waiting     int
	LongestWait time.Duration
	// Platforms says, by name, which can receive events.
	Platforms map[string]bool
	Servers   []tools.ServerStatus
}

func (s State) families() []family {
	var families []family
	gauge := func(name, help string) func(labels string, value float64) {
		series := vm.NewSet()
		families = append(families, family{name, "gauge", help, series})
		return func(labels string, value float64) {
			series.RegisterMetricsWriter(func(w io.Writer) { vm.WriteGaugeFloat64(w, name+labels, value) })
		}
	}
	one := map[bool]float64{true: 1}

	gauge("nodbot_build_info", "The version that runs.")(label("version", s.Version), 1)
	gauge("nodbot_store_up", "Whether the store can commit.")("", one[s.StoreUp])
	if s.StoreUp {
		gauge("nodbot_calls_waiting", "Calls that wait for a decision, on all replicas together.")("", float64(s.Waiting))
		gauge("nodbot_longest_wait_seconds", "How long the oldest waiting call has waited.")("", s.LongestWait.Seconds())
	}
	platformUp := gauge("nodbot_platform_up", "Whether a chat platform can deliver events.")
	for name, up := range s.Platforms {
		platformUp(label("platform", name), one[up])
	}
	serverUp := gauge("nodbot_server_up", "Whether an enabled MCP server is connected, starting or idle, rather than failing.")
	running := gauge("nodbot_server_calls_running", "Calls that an MCP server is working on.")
	queued := gauge("nodbot_server_calls_queued", "Calls that wait for room at an MCP server.")
	for _, server := range s.Servers {
		if server.State == tools.ServerDisabled {
			continue
		}
		name := label("server", server.Name)
		serverUp(name, one[server.State == tools.ServerConnected || server.State == tools.ServerStarting || server.State == tools.ServerIdle])
		running(name, float64(server.Running))
		queued(name, float64(server.Queued))
	}
	return families
}

func label(name, value string) string {
	return "{" + name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"}`
}
