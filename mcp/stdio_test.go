package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/goleak"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// The test binary is also the stdio server, and the nodbot that gets killed.
func TestMain(m *testing.M) {
	switch role := os.Getenv("MCP_TEST_ROLE"); role {
	case "":
		os.Setenv("BOT_SECRET", "not for servers")
		goleak.VerifyTestMain(m)
	case "modern":
		_ = server.ServeStdio(modernServer())
	case "nodbot":
		New(Options{Servers: []Server{withFamily(os.Args[1], "")}}).Catalog(context.Background())
		fmt.Println("ready")
		time.Sleep(patience)
	default:
		playServer(role)
	}
}

func playing(role string) Server {
	s := command("s", os.Args[0])
	s.Env = map[string]string{"MCP_TEST_ROLE": role, "GORACE": "atexit_sleep_ms=0"}
	return s
}

func playServer(role string) {
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		_ = json.Unmarshal(input.Bytes(), &request)
		answer := func(result string) { fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\r\n", request.ID, result) }
		say := func(text string) { answer(fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)) }
		switch request.Method + " " + request.Params.Name {
		case "initialize ":
			fmt.Print("Listening on stdio\n{\"level\":\"info\"}\n\ufeff")
			switch role {
			case "future":
				answer(`{"protocolVersion":"2099-01-01"}`)
			case "modern only":
				fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`+"\n", request.ID)
			default:
				answer(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}`)
			}
		case "server/discover ":
			if role != "modern only" {
				os.Exit(1)
			}
			answer(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		case "tools/list ":
			if role == "endless" {
				answer(`{"tools":[{"name":"more"}],"nextCursor":"` + string(request.ID) + `"}`)
			} else {
				answer(`{"tools":[{"name":"pid"},{"name":"env"},{"name":"deaf"},{"name":"exit"}]}`)
			}
		case "tools/call pid":
			if role == "chatty" {
				fmt.Printf("got %s\n", input.Bytes())
				fmt.Printf(`{"log":{"jsonrpc":"2.0","id":%s,"result":{}}}working... {50%%} {"step": `+"\r", request.ID)
			}
			say(strconv.Itoa(os.Getpid()))
		case "tools/call env":
			say(strings.Join(os.Environ(), "\n"))
		case "tools/call deaf":
			say("not reading")
			time.Sleep(patience)
		case "tools/call exit":
			os.Exit(3)
		}
	}
}

func modernServer() *server.MCPServer {
	s := server.NewMCPServer("modern", "1", server.WithToolCapabilities(true))
	s.AddTool(mcpgo.NewToolWithRawSchema("echo", "", []byte(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)),
		func(_ context.Context, r mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
			return mcpgo.NewToolResultText(string(r.Params.RawArguments)), nil
		})
	return s
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(server.NewStreamableHTTPServer(modernServer()))
	t.Cleanup(web.Close)
	pinned := func(s Server, version string) Server { s.ProtocolVersion = version; return s }
	for _, tt := range []struct {
		name     string
		server   Server
		protocol string
		problem  []string
	}{
		{"modern over HTTP", at("s", HTTP, web.URL), "2026-07-28", nil},
		{"pinned to an old one", pinned(at("s", HTTP, web.URL), "2025-03-26"), "2025-03-26", nil},
		{"modern over stdio", pinned(playing("modern"), "2026-07-28"), "2026-07-28", nil},
		{"only modern", playing("modern only"), "2026-07-28", nil},
		{"exits on anything but the handshake", playing("plain"), "2024-11-05", nil},
		{"too new", playing("future"), "", []string{"2099-01-01", "2026-07-28"}},
		{"not the pinned one", pinned(playing("plain"), "2025-06-18"), "", []string{"2024-11-05", "2025-06-18"}},
		{"an unknown pin", pinned(playing("plain"), "1.0"), "", []string{"1.0", "2026-07-28"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := newPool(t, tt.server)
			contains(t, p.Catalog(p.context()).Problems["s"], tt.problem...)
			equal(t, "protocol", p.status("s").Protocol, tt.protocol)
			if arguments := `{"region":"eu","id":9007199254740993}`; p.names() == "s_echo" {
				equal(t, "echo", p.call("s_echo", arguments).Text(), arguments)
			}
		})
	}
}

func TestBadServersFailClearlyAndAlone(t *testing.T) {
	t.Parallel()
	silent, lost := command("s", "sh", "-c", "cat >/dev/null"), command("s", "sh")
	silent.StartTimeout, lost.Dir = 100*time.Millisecond, filepath.Join(t.TempDir(), "gone")
	healthy := mcptest.New(t, mcptest.Tool{Name: "echo"})
	for name, tt := range map[string]struct {
		server  Server
		problem string
	}{
		"a missing command": {command("s", "no-such-command"), `"no-such-command" was not found`},
		"a missing folder":  {lost, "correct cwd"},
		"exits at once":     {command("s", "sh", "-c", "echo set API_URL >&2; exit 3"), "exit status 3); its last output: set API_URL"},
		"never answers":     {silent, "within 100ms"},
		"endless junk":      {command("s", "yes", strings.Repeat("junk", 50)), "not MCP"},
		"a 100 MB line":     {command("s", "head", "-c", "100000000", "/dev/zero"), "limit of 16 MiB"},
		"an endless list":   {playing("endless"), "1000 pages"},
		"a wrong path":      {at("s", HTTPOrSSE, healthy.URL+"/nope"), "404 Not Found; check url"},
	} {
		t.Run(name, func(t *testing.T) {
			tt.server.ReconnectMaxRetries = 0
			p := newPool(t, tt.server, scripted("ok", HTTP, healthy))
			catalog := p.Catalog(p.context())
			contains(t, catalog.Problems["s"], tt.problem)
			equal(t, "complete", catalog.Complete, true)
			p.call("ok_echo", `{}`)
		})
	}
}

func TestOversizedResult(t *testing.T) {
	huge := replying("huge", mcptest.Text(strings.Repeat("x", 17<<20)))
	onEach(t, remoteTransports, func(t *testing.T, kind Transport) {
		p := newPool(t, scripted("s", kind, mcptest.New(t, huge, mcptest.Tool{Name: "echo"})))
		_, err := p.try("s_huge", `{}`, tools.CallOptions{})
		wantUnknown(t, err)
		contains(t, err.Error(), "16 MiB")
		p.call("s_echo", `{}`)
	})
}

func TestServerThatStopsReading(t *testing.T) {
	t.Parallel()
	s := playing("plain")
	s.ConnectTimeout = 2 * time.Second
	p := newPool(t, s)
	slot, tool := p.reserve("s_pid")
	p.call("s_deaf", `{}`)
	_, err := slot.Call(p.context(), tool, []byte(`{"a":"`+strings.Repeat("x", 1<<20)+`"}`), tools.CallOptions{Timeout: 100 * time.Millisecond})
	contains(t, message(t, err), "within 100ms")
	p.call("s_pid", `{}`)
	contains(t, p.status("s").LastError, "it stopped")
}

func TestServerThatDies(t *testing.T) {
	t.Parallel()
	p := newPool(t, playing("plain"))
	_, err := p.try("s_exit", `{}`, tools.CallOptions{})
	wantUnknown(t, err)
	contains(t, err.Error(), "exit status 3")

	first := p.call("s_pid", `{}`).Text()
	pid, _ := strconv.Atoi(first)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	equal(t, "the same process", p.call("s_pid", `{}`).Text() == first, false)
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	env := newPool(t, playing("plain")).call("s_env", `{}`).Text()
	contains(t, env, "PATH=", "MCP_TEST_ROLE=plain")
	equal(t, "has nodbot's secret", strings.Contains(env, "BOT_SECRET"), false)
}

// withFamily is a server with a child that ignores TERM. All their ids go to the file.
func withFamily(file, extra string) Server {
	s := playing("plain")
	s.Command, s.Args = "bash", []string{"-c", `(trap '' TERM; exec sleep 120) >/dev/null 2>&1 & echo $$ $! >"$1"; ` + extra + ` exec "$0"`, os.Args[0], file}
	return s
}

func awaitGone(t *testing.T, file string) {
	t.Helper()
	pids, err := os.ReadFile(file)
	if err != nil || len(strings.Fields(string(pids))) < 2 {
		t.Fatalf("ids %q: %v", pids, err)
	}
	for pid := range strings.FieldsSeq(string(pids)) {
		eventually(t, "process "+pid+" to end", func() bool {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // nobody may be there to reap it
			id, _ := strconv.Atoi(pid)
			return syscall.Kill(id, 0) != nil || strings.Contains(string(stat), ") Z")
		})
	}
}

func TestNoProcessOutlivesItsServer(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(testPool){
		"close":  func(p testPool) { p.Close() },
		"reload": func(p testPool) { p.Reload(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "pids")
			p := newPool(t, withFamily(file, `set -m; sleep 120 >/dev/null 2>&1 & echo $! >>"$1"; set +m;`)) // in a group of its own
			p.call("s_pid", `{}`)
			stop(p)
			awaitGone(t, file)
		})
	}
	t.Run("kill -9", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "pids")
		nodbot := exec.CommandContext(t.Context(), os.Args[0], file)
		nodbot.Env = append(os.Environ(), "MCP_TEST_ROLE=nodbot")
		out, _ := nodbot.StdoutPipe()
		if err := nodbot.Start(); err != nil {
			t.Fatal(err)
		}
		ready, _ := bufio.NewReader(out).ReadString('\n')
		equal(t, "output", ready, "ready\n")
		_ = nodbot.Process.Kill()
		_ = nodbot.Wait()
		awaitGone(t, file)
	})
}

func TestAnAnswerIsReadBehindOtherOutput(t *testing.T) {
	t.Parallel()
	if _, err := strconv.Atoi(newPool(t, playing("chatty")).call("s_pid", `{}`).Text()); err != nil {
		t.Error(err)
	}
}
