package rig

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"nodbot/cmd/nodbot/testkit/chattest"
)

// Process is a nodbot that was started and may still be running.
type Process struct {
	// URL is where it serves HTTP.
	URL string

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}

	mu      sync.Mutex
	output  bytes.Buffer
	written chan struct{}
}

// Launch starts a command of nodbot's, and does not wait for it.
func (team *Team) Launch(arguments ...string) *Process {
	t := team.T
	t.Helper()
	p := &Process{t: t, cmd: team.Command(arguments...), exited: make(chan struct{}), written: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = p, p, time.Second
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // Wait reports the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		log := p.Log()
		if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Error("nodbot raced or panicked")
		}
		if t.Failed() {
			t.Logf("nodbot %s wrote:\n%s", arguments[0], log[max(0, len(log)-8000):])
		}
	})
	return p
}

// Write collects the process's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.written)
	p.written = make(chan struct{})
	return p.output.Write(data)
}

// Log is all that it has written.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// AwaitLog waits until its output matches, and returns the match with its groups.
func (p *Process) AwaitLog(expression string) []string {
	p.t.Helper()
	pattern, deadline := regexp.MustCompile(expression), time.After(chattest.Patience)
	for ended := false; ; {
		p.mu.Lock()
		match, written := pattern.FindStringSubmatch(p.output.String()), p.written
		p.mu.Unlock()
		if match != nil {
			return match
		} else if ended {
			p.t.Fatalf("nodbot never wrote %q", expression)
		}
		select {
		case <-written:
		case <-p.exited:
			ended = true
		case <-deadline:
			ended = true
		}
	}
}

// PID is its process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, if it is still running.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Exited is closed once it has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Kill ends it with no warning.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop ends it with TERM, and fails the test unless it exits cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != 0 {
		p.t.Fatalf("after TERM nodbot exited with %d", code)
	}
}

// Wait returns its exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(chattest.Patience):
		p.t.Fatal("nodbot did not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

const metricsToken = "a-metrics-token-for-tests"

// Get fetches one of its routes, as its monitoring does. The status is 0 if it did not answer.
func (p *Process) Get(path string) (status int, body string) { return p.GetAs(metricsToken, path) }

// GetAs is Get with another bearer token, or none.
func (p *Process) GetAs(token, path string) (status int, body string) {
	ctx, cancel := context.WithTimeout(p.t.Context(), chattest.Patience)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+path, nil) // the URL is the process's own
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	data, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

// AwaitReadiness probes /readyz, as a load balancer does, until it has that status.
func (p *Process) AwaitReadiness(want int) (body string) {
	p.t.Helper()
	Eventually(p.t, "/readyz to change", func() bool {
		var status int
		status, body = p.Get("/readyz")
		return status == want
	})
	return body
}

// Eventually asks again until holds does. It is for what sends no signal of its own.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	probe, deadline := time.NewTicker(20*time.Millisecond), time.After(chattest.Patience)
	defer probe.Stop()
	for !holds() {
		select {
		case <-probe.C:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
