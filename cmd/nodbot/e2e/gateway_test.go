package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
)

const (
	ciToken    = "ci-token-0123456789abcdef"
	otherToken = "other-token-0123456789abcdef"
	twoClients = `
clients:
  ci: {token: ` + ciToken + `, role: member, chat: "$GROUP"}
  other: {token: ` + otherToken + `, role: member, chat: "$SIDE_GROUP"}
`
	writeNotes = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fs_write","arguments":{"path":"notes.txt","content":"hello"}}}`
	ranOnce    = "requested previewed voted:approved_by_user decided:approved_by_user previewed started finished:succeeded"
)

// clientChat is where ci's cards go.
func clientChat(team *rig.Team) *rig.Session { return team.At(chat.Place{Chat: team.Chat.Group(0)}) }

// asClient returns a response's status and body, or the error.
func asClient(t *testing.T, token, method, address, body string) string {
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func meanwhile[T any](do func() T) <-chan T {
	done := make(chan T, 1)
	go func() { done <- do() }()
	return done
}

func expectAnswer(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Fatalf("want %q in %s", text, got)
		}
	}
}

func expectMessages(t *testing.T, s *rig.Session, want int, text string) {
	t.Helper()
	if got := len(s.Messages(text)); got != want {
		t.Errorf("%d messages hold %q, want %d", got, text, want)
	}
}

func nodeModules(t *testing.T) string {
	dir, _ := filepath.Abs("../../../.tools/npm/node_modules")
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("run `make test`, which installs the npm packages: %v", err)
	}
	return dir
}

// keepAddress makes the bot come back where it is, and points hook and connect there.
func keepAddress(team *rig.Team, bot *rig.Process) {
	team.Env = append(team.Env, "NODBOT_HTTP_ADDR="+strings.TrimPrefix(bot.URL, "http://"), "NODBOT_URL="+bot.URL, "NODBOT_TOKEN="+ciToken)
}

// The two minutes are real. They pass before t.Parallel returns and while other tests run, so they hold up little.
func TestOfficialClientGetsAResultApprovedAfterTwoMinutes(t *testing.T) {
	team := rig.New(t, rig.Setup{}, manualFiles+twoClients)
	bot := team.Start()
	client := exec.CommandContext(t.Context(), "node", "testdata/sdk-client.cjs")
	client.Env = []string{"NODE_PATH=" + nodeModules(t), "NODBOT_URL=" + bot.URL, "NODBOT_TOKEN=" + ciToken}
	printed := meanwhile(func() string {
		output, err := client.CombinedOutput()
		return fmt.Sprint(string(output), err)
	})
	s := clientChat(team)
	card := s.Card("fs_write", "client:ci", "For the release.")
	twoMinutes := time.After(2 * time.Minute)
	t.Parallel()

	<-twoMinutes
	team.ExpectFile("workspace/notes.txt", rig.Missing)
	card.Tap("lead", "Approve")
	expectAnswer(t, <-printed, "waiting\nwaiting\ndone\n<nil>")
	card.Becomes("succeeded")
	team.ExpectFile("workspace/notes.txt", "hello")
	expectMessages(t, s, 1, "fs_write")
	expectStory(t, team, card.ID, ranOnce)
}

func TestGatewayConforms(t *testing.T) {
	t.Parallel()
	bot := rig.New(t, rig.Setup{}, manualFiles+twoClients).Start()
	// The suite cannot send a token.
	target, _ := url.Parse(bot.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+ciToken)
	}})
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "logging-set-level", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"} {
		t.Run(scenario, func(t *testing.T) {
			suite := exec.CommandContext(t.Context(), filepath.Join(nodeModules(t), ".bin", "conformance"), "server", "--url", proxy.URL+"/mcp", "--scenario", scenario)
			suite.Dir = t.TempDir()
			output, err := suite.CombinedOutput()
			expectAnswer(t, fmt.Sprint(string(output), err), " 0 failed, 0 warnings", "<nil>")
		})
	}
}

func TestGatewayCallIsJoinedAcrossReplicasAndRestarts(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Redis: true}, manualFiles+twoClients)
	call := func(bot *rig.Process) <-chan string {
		return meanwhile(func() string { return asClient(t, ciToken, http.MethodPost, bot.URL+"/mcp", writeNotes) })
	}
	first, s := team.Start(), clientChat(team)
	drained := call(first)
	card := s.Card("fs_write")
	first.Stop()
	expectAnswer(t, <-drained, "still waiting", card.ID)

	second := team.Start()
	card.Tap("lead", "Approve")
	card.Becomes("Approved by lead")
	third := team.Start()
	second.Kill()
	team.ExpectFile("workspace/notes.txt", rig.Missing)
	if answer := <-call(third); strings.Contains(answer, `"isError":true`) {
		t.Fatal(answer)
	}
	team.ExpectFile("workspace/notes.txt", "hello")
	expectMessages(t, s, 1, "fs_write")
	expectStory(t, team, card.ID, ranOnce)
}

func TestGatewayOpensWithAReloadAndTakesCommands(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	team.Env = append(team.Env, "NODBOT_MODEL=")
	bot := team.Start()
	expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/mcp", writeNotes), "404")
	team.Configure(manualFiles + twoClients)
	bot.Signal(syscall.SIGHUP)
	bot.AwaitLog("reloaded the config")
	team.Session().Ask("lead", "/mcp allow fs_write --client ci", "fs_write")
	expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+"/mcp", writeNotes), "200")
	team.ExpectFile("workspace/notes.txt", "hello")
}

func TestConnectOutlivesARestart(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles+twoClients)
	bot := team.Start()
	keepAddress(team, bot)
	ours, theirs := net.Pipe()
	defer ours.Close()
	connect := team.Command("connect")
	connect.Stdout = theirs
	stdin, _ := connect.StdinPipe()
	if err := connect.Start(); err != nil {
		t.Fatal(err)
	}
	defer connect.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
	lines := bufio.NewReader(ours)
	answer := func() string {
		_ = ours.SetReadDeadline(time.Now().Add(time.Minute))
		line, err := lines.ReadString('\n')
		return fmt.Sprint(line, err)
	}

	fmt.Fprintln(stdin, writeNotes)
	card := clientChat(team).Card("fs_write")
	bot.Stop()
	expectAnswer(t, answer(), "still waiting", card.ID)
	team.Start()
	fmt.Fprintln(stdin, writeNotes)
	card.Tap("lead", "Approve")
	expectAnswer(t, answer(), `"id":1,"result"`, "notes.txt")
	expectStory(t, team, card.ID, ranOnce)
	stdin.Close()
	if err := connect.Wait(); err != nil {
		t.Errorf("once its input was closed, connect ended with %v", err)
	}
}
