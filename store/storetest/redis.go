package storetest

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"nodbot/store"
	"nodbot/store/redisstore"
)

// RedisServer is a real redis-server on loopback, which ends with its test.
type RedisServer struct {
	t    testing.TB
	dir  string
	port string
	args []string

	mu   sync.Mutex
	cmd  *exec.Cmd
	gone chan struct{}
}

// StartRedis starts a server with appendfsync always and noeviction, and waits
// until it is ready. extraArgs, such as "--maxmemory", "2mb", override those.
// "{port}" in one stands for the server's port.
func StartRedis(t testing.TB, extraArgs ...string) *RedisServer {
	t.Helper()
	config := []string{`save ""`, "appendonly yes", "appendfsync always", "maxmemory-policy noeviction", "repl-diskless-sync-delay 0"}
	return start(t, config, extraArgs)
}

// StartSentinel starts a Sentinel with these lines in its config file.
func StartSentinel(t testing.TB, config ...string) *RedisServer {
	t.Helper()
	return start(t, config, []string{"--sentinel"})
}

func start(t testing.TB, config, args []string) *RedisServer {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Fatal("redis-server is not on PATH; run `make test`")
	}
	s := &RedisServer{t: t, dir: t.TempDir(), args: args}
	file := strings.Join(append([]string{"bind 127.0.0.1", "port {port}"}, config...), "\n")
	t.Cleanup(s.Kill)
	var output string
	for range 5 { // another test may take the port before Redis does
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		_, s.port, _ = net.SplitHostPort(listener.Addr().String())
		listener.Close()
		must(t, os.WriteFile(filepath.Join(s.dir, "redis.conf"), []byte(strings.ReplaceAll(file, "{port}", s.port)), 0o600))
		if output = s.launch(); output == "" {
			return s
		}
	}
	t.Fatal(output)
	return nil
}

// Addr is the server's host and port.
func (s *RedisServer) Addr() string { return "127.0.0.1:" + s.port }

// URL is the server's REDIS_URL.
func (s *RedisServer) URL() string { return "redis://" + s.Addr() }

// Start starts a killed server again, on the same port and data, and waits until it is ready.
func (s *RedisServer) Start() {
	s.t.Helper()
	if output := s.launch(); output != "" {
		s.t.Fatal(output)
	}
}

// Kill ends the server as a crash would.
func (s *RedisServer) Kill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // fails only if it has ended already
		<-s.gone
		s.cmd = nil
	}
}

// Pause makes the server hang, with its connections open, until Resume.
func (s *RedisServer) Pause() { s.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (s *RedisServer) Resume() { s.signal(syscall.SIGCONT) }

func (s *RedisServer) signal(signal syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd != nil {
		must(s.t, s.cmd.Process.Signal(signal))
	}
}

// launch returns why the server did not come up, or nothing.
func (s *RedisServer) launch() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd != nil {
		return ""
	}
	args := []string{filepath.Join(s.dir, "redis.conf")}
	for _, arg := range s.args {
		args = append(args, strings.ReplaceAll(arg, "{port}", s.port))
	}
	cmd := exec.Command("redis-server", args...)
	cmd.Dir = s.dir
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		return "cannot start redis-server: " + err.Error()
	}
	lines, output := bufio.NewScanner(stdout), "redis-server did not start:"
	for lines.Scan() {
		output += "\n" + lines.Text()
		if strings.Contains(lines.Text(), "Ready to accept connections") || strings.Contains(lines.Text(), "Sentinel ID is") {
			gone := make(chan struct{})
			s.cmd, s.gone = cmd, gone
			dismiss := guard(s.t, cmd.Process.Pid)
			go func() {
				defer close(gone)
				_, _ = io.Copy(io.Discard, stdout)
				dismiss()
				_ = cmd.Wait() // it was killed
			}()
			return ""
		}
	}
	_ = cmd.Wait() // its output says why
	return output
}

// guard kills a process if the test binary dies without cleaning up, as it does on a timeout.
func guard(t testing.TB, pid int) (dismiss func()) {
	cmd := exec.Command("sh", "-c", `read -r line; kill -9 "$0"`, strconv.Itoa(pid))
	_, err := cmd.StdinPipe() // stays open for as long as this process lives
	must(t, err)
	must(t, cmd.Start())
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}

// Open opens the store on this server, as one more replica of nodbot would.
// It waits for Redis long enough to hold on a busy machine.
func (s *RedisServer) Open() store.Backend {
	s.t.Helper()
	b, err := redisstore.Open(s.t.Context(), s.URL()+"?timeout=30s")
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, b.Close()) })
	return b
}

// Redis opens an empty store on a server of its own.
func Redis(t testing.TB) store.Backend {
	t.Helper()
	return StartRedis(t).Open()
}

// Each runs test on an empty store of each kind, as the subtests "bolt" and "redis".
func Each(t *testing.T, test func(t *testing.T, b store.Backend)) {
	t.Helper()
	t.Run("bolt", func(t *testing.T) { test(t, Bolt(t)) })
	t.Run("redis", func(t *testing.T) { test(t, Redis(t)) })
}
