package mcp

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestStormStartsOneAtATimeThenRests(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "starts")
	starts := func() int { data, _ := os.ReadFile(log); return len(data) }
	broken := command("broken", "sh", "-c", `echo >>"$0"; printf 'no \033[1;31mlic\0ence\033[0m' >&2; exit 1`, log)
	broken.ReconnectMaxRetries = 3
	p := newPool(t, broken, scripted("ok", HTTP, mcptest.New(t, mcptest.Tool{Name: "echo"})))
	var chats sync.WaitGroup
	for range 10 {
		chats.Go(func() {
			if catalog := p.Catalog(t.Context()); names(catalog) != "ok_echo" || !strings.Contains(catalog.Problems["broken"], "no licence") {
				t.Errorf("tools %q, problems %v", names(catalog), catalog.Problems)
			}
		})
	}
	contains(t, receive(t, p.notices).Text, "no licence", "/mcp reconnect broken")
	chats.Wait()
	p.awaitState("broken", tools.ServerResting)
	rounds := starts()
	equal(t, "starts beyond whole rounds of four", rounds%4, 0)
	p.call("ok_echo", `{}`)

	_, err := p.Reserve(p.context(), "broken", "", true, nil)
	contains(t, message(t, err), "no licence")
	p.awaitState("broken", tools.ServerResting)
	equal(t, "starts after a later request", starts(), rounds+4)
	p.Close()
	equal(t, "further notices", len(p.notices), 0)
}

func TestRestingServerRecovers(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "echo"})
	s := scripted("s", HTTP, server)
	s.HeartbeatInterval, s.ReconnectMaxRetries = 10*time.Millisecond, 1
	p := newPool(t, s)
	p.call("s_echo", `{}`)
	for _, retry := range []func(){
		func() { p.call("s_echo", `{}`) },
		func() { equal(t, "error", p.Reconnect(p.context(), "s"), nil) },
	} {
		server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true })
		contains(t, receive(t, p.notices).Text, "502") // only the heartbeat can have found out
		equal(t, "tools while it rests", p.names(), "s_echo")
		server.Intercept(nil)
		retry()
		equal(t, "state", p.status("s").State, tools.ServerConnected)
	}
}

func TestIdleAndKeepAlive(t *testing.T) {
	fs := settings("fs", BuiltIn)
	fs.Root = t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, fs)
		after := func(d time.Duration, want tools.ServerState) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			equal(t, "state", p.status("fs").State, want)
		}
		p.KeepAlive("fs", "", "a", time.Now().Add(time.Minute))
		after(0, tools.ServerIdle)
		slot, _ := p.reserve("fs_list")
		after(time.Hour+time.Minute, tools.ServerConnected)
		slot.Release()
		after(9*time.Minute, tools.ServerConnected)
		after(time.Minute, tools.ServerIdle)

		p.call("fs_list", `{}`)
		p.KeepAlive("fs", "", "a", time.Now().Add(time.Hour))
		after(59*time.Minute, tools.ServerConnected)
		after(time.Minute, tools.ServerIdle)

		p.call("fs_list", `{}`)
		p.KeepAlive("fs", "", "a", time.Now().Add(time.Hour))
		p.KeepAlive("fs", "", "b", time.Now().Add(time.Hour))
		p.KeepAlive("fs", "", "a", time.Time{})
		after(20*time.Minute, tools.ServerConnected)
		p.KeepAlive("fs", "", "b", time.Time{})
		after(10*time.Minute, tools.ServerIdle)

		slot, _ = p.reserve("fs_list")
		slot.Release()
		after(9*time.Minute, tools.ServerConnected)
		p.currentMembers()["fs"].conn.fail(errors.New("a proxy hung up"))
		after(0, tools.ServerConnected)
		after(time.Minute, tools.ServerIdle)
	})
}

func TestReload(t *testing.T) {
	t.Parallel()
	kept, changed := mcptest.New(t, mcptest.Tool{Name: "echo"}), mcptest.New(t, mcptest.Tool{Name: "echo"})
	servers := []Server{scripted("kept", HTTP, kept), scripted("s", WebSocket, changed)}
	servers[1].ConcurrentCalls = 1
	p := newPool(t, servers...)
	p.call("kept_echo", `{}`)

	release, outcomes, queued := changed.Block("echo"), make(chan error, 2), make(chan struct{})
	slot, tool := p.reserve("s_echo")
	go func() { _, err := slot.Call(t.Context(), tool, nil, tools.CallOptions{}); outcomes <- err }()
	changed.AwaitCalls(1)
	go func() { _, err := p.Reserve(t.Context(), "s", "", true, func() { close(queued) }); outcomes <- err }()
	receive(t, queued)

	servers[1].RequestTimeout++
	p.Reload(servers)
	equal(t, "the waiting call's error", receive(t, outcomes), nil)
	release()
	equal(t, "the running call's error", receive(t, outcomes), nil)
	p.call("kept_echo", `{}`)
	equal(t, "handshakes of the unchanged server", kept.Handshakes(), 1)

	servers[1].Enabled = false
	p.Reload(servers)
	equal(t, "tools", p.names(), "kept_echo")
	contains(t, message(t, p.Reconnect(t.Context(), "s")), "disabled")
	equal(t, "handshakes of the changed server", changed.Handshakes(), 2)
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Error(w, "bad "+r.Header.Get("X-Api-Key")+" for "+r.URL.Query().Get("token")+" and hush-other", http.StatusInternalServerError)
		return true
	})
	servers := []Server{command("local", "sh", "-c", `echo "$DB_PASSWORD pg://u:hush-url@db hush-other" >&2`)}
	servers[0].Env = map[string]string{"DB_PASSWORD": "hush-env"}
	for _, kind := range remoteTransports {
		s := scripted(string(kind), kind, server)
		s.URL = strings.Replace(s.URL, "://", "://user:hush-password@", 1) + "/hush-path?token=hush-query"
		s.Headers = map[string]string{"X-Api-Key": "hush-header"}
		servers = append(servers, s)
	}
	p := newPoolWith(t, Options{Servers: servers, Scrub: strings.NewReplacer("hush-other", "***").Replace})
	for _, s := range servers {
		_, err := p.Reserve(p.context(), s.Name, "", true, nil)
		shown := message(t, err) + p.status(s.Name).LastError + p.status(s.Name).Stderr + p.Known().Problems[s.Name]
		if strings.Contains(shown, "hush") || !strings.Contains(shown, "***") {
			t.Errorf("%s shows %q", s.Name, shown)
		}
	}
}
