// Package browsertest drives a page in headless Chromium, for any package's tests.
//
// Invariants:
//   - An uncaught exception, a console error, a failed request or a breach of
//     the page's content security policy fails the test.
//   - The browser reaches nothing but loopback, and ends with the test.
//   - Steps wait for the page, so a test needs no sleeps.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	patience = 60 * time.Second
	lastWord = "browsertest: the test has ended"
)

// Page is the one tab of a fresh browser. Its methods fail the test.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu      sync.Mutex
	allowed []string
}

// Open starts a browser at Desktop size, in light colours, and loads url.
func Open(t testing.TB, url string) *Page {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(Executable(t)), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root with one
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1"),
		chromedp.Flag("force-prefers-reduced-motion", true), // nothing moves under a click or a screenshot
		chromedp.Flag("hide-scrollbars", true))
	// Not t.Context: the console is read to its end after that is cancelled.
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	// The browser lives as long as the context of its first use, so that has no deadline.
	giveUp := time.AfterFunc(2*patience, closeTab)
	defer giveUp.Stop()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("the browser did not start: %v", err)
	}

	p := &Page{t: t, ctx: ctx}
	p.watchConsole()
	p.Resize(Desktop)
	p.Dark(false)
	p.Go(url)
	return p
}

// Executable is the path of Chromium or Chrome.
func Executable(t testing.TB) string {
	t.Helper()
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("neither Chromium nor Chrome is on PATH or in /Applications; install one, or run `make test`")
	return ""
}

// Allow lets console errors that contain text pass from now on.
func (p *Page) Allow(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed = append(p.allowed, text)
}

func (p *Page) allows(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.allowed, func(allowed string) bool { return strings.Contains(text, allowed) })
}

func (p *Page) watchConsole() {
	ctx, stop := context.WithCancel(p.ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil || m.Text == lastWord {
				return
			}
			bad := m.Type == chromedp.ConsoleError || m.IsException() || strings.Contains(m.Text, "Content Security Policy")
			if bad && !p.allows(m.Text) {
				p.t.Errorf("the page reported %s (%s:%d)", m, m.URL, m.Line+1)
			}
		}
	}()
	p.t.Cleanup(func() {
		defer stop()
		defer time.AfterFunc(patience, stop).Stop()
		// Messages keep their order, so after this one none is still on its way.
		if chromedp.Do(ctx, chromedp.Evaluate[chromedp.Void]("console.debug("+quote(lastWord)+")")) != nil {
			stop()
		}
		<-done
	})
}
