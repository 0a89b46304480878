package bench

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

const (
	callers   = 16
	rounds    = 3
	roundTime = 2 * time.Second
)

// gatewayConfig lets a client call the echo server on auto, with room for so many calls at once.
func gatewayConfig(room int) string {
	return fmt.Sprintf(`
mcpServers:
  echo: {command: %q, args: [%s], enabled: true, concurrent_calls: %d}
policy:
  tools: [{match: echo_get, level: auto, limit: none}]
clients:
  bench: {token: %s, role: member, chat: "$GROUP", rate: none}
`, must(os.Executable()), echoArgument, room, token)
}

// contender stands between a client and the echo server.
type contender struct {
	name    string
	process process
	client  *client

	rates  []float64
	memory float64 // the most RssAnon seen under load
}

// BenchmarkProxies has nodbot and the npm proxies take turns, so that a busy spell of the machine hits all.
func BenchmarkProxies(b *testing.B) {
	self := must(os.Executable())
	proxies := []*contender{
		startProxy(b, "mcp-proxy", "--host", "127.0.0.1", "--server", "stream", "--", self, echoArgument),
		startProxy(b, "supergateway", "--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none", "--stdio", strconv.Quote(self)+" "+echoArgument),
	}
	var bots []*contender
	for _, store := range stores {
		bot := newTeam(b, store, gatewayConfig(callers)).Start()
		bots = append(bots, &contender{name: store, process: process(bot.PID()), client: connect(b, bot.URL+"/mcp", "echo_get")})
	}
	for round := range 1 + rounds {
		for _, c := range append(proxies, bots...) {
			if _, rate := c.client.flood(b, callers, roundTime); round > 0 { // the first warms Node's compiler up
				c.rates, c.memory = append(c.rates, rate), max(c.memory, c.process.megabytes("RssAnon"))
			}
		}
	}
	for _, bot := range bots {
		for _, proxy := range proxies {
			ours, theirs := median(bot.rates), median(proxy.rates)
			report("calls a second, against "+proxy.name, bot.name, fmt.Sprintf("%.0f (%.2f×)", ours, ours/theirs), fmt.Sprintf("%.0f", theirs), "over 1×", ours > theirs)
			report("RssAnon under load, against "+proxy.name, bot.name, fmt.Sprintf("%.0f MB (%.2f×)", bot.memory, bot.memory/proxy.memory),
				fmt.Sprintf("%.0f MB", proxy.memory), "under 0.25×", bot.memory < proxy.memory/4)
		}
	}
}

func startProxy(b *testing.B, name string, arguments ...string) *contender {
	script := must(filepath.Abs("../../../.tools/bench/node_modules/.bin/" + name))
	if _, err := os.Stat(script); err != nil {
		b.Fatalf("%s is not installed; run `make bench`: %v", name, err)
	}
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().(*net.TCPAddr)
	free.Close()

	cmd := exec.Command("node", append([]string{"--require", "./testdata/loopback.cjs", script, "--port", strconv.Itoa(address.Port)}, arguments...)...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
	must(cmd.StdinPipe()) // supergateway ends with its input
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // it was killed
	})
	rig.Eventually(b, name+" to listen", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return &contender{name: name, process: process(cmd.Process.Pid), client: connect(b, "http://"+address.String()+"/mcp", "get")}
}
