package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// Viewport is a window's size in CSS pixels, and the device pixels to each.
type Viewport struct {
	Width, Height int64
	Scale         float64
}

// The sizes that every page is checked at.
var (
	Phone   = Viewport{Width: 390, Height: 844, Scale: 2}
	Desktop = Viewport{Width: 1280, Height: 800, Scale: 1}
)

// Run performs any chromedp action and returns its result.
func Run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatalf("browser: %v", err)
	}
	return result
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return Run(p, chromedp.Evaluate[T](expression))
}

// Go loads a URL.
func (p *Page) Go(url string) { p.t.Helper(); Run(p, chromedp.Navigate(url)) }

// Reload loads the page again.
func (p *Page) Reload() { p.t.Helper(); Run(p, chromedp.Reload()) }

// Press sends keys to whatever has the focus. Package kb names the special ones.
func (p *Page) Press(keys string) {
	p.t.Helper()
	Run(p, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			// The character goes with its key, as on a keyboard, so that preventDefault stops it.
			if len(events) == 3 {
				events[0].Text = events[1].Text
				events = slices.Delete(events, 1, 2)
			}
			for _, event := range events {
				if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}

// Resize sets the window's size.
func (p *Page) Resize(v Viewport) {
	p.t.Helper()
	Run(p, chromedp.EmulateViewport(v.Width, v.Height, chromedp.EmulateScale(v.Scale)))
}

// Dark sets the colour scheme that the user prefers.
func (p *Page) Dark(dark bool) {
	p.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	Run(p, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}})
		return err
	}))
}

// Wait waits until a JavaScript expression is truthy, across page loads too.
func (p *Page) Wait(expression string) {
	p.t.Helper()
	await[bool](p, "Boolean(("+expression+"))", expression)
}

// See waits for a visible element that matches the CSS selector and contains text.
func (p *Page) See(selector, text string) {
	p.t.Helper()
	await[bool](p, "Boolean("+last(selector, text)+")", fmt.Sprintf("%q in %s", text, selector))
}

// Miss waits until See would find nothing.
func (p *Page) Miss(selector, text string) {
	p.t.Helper()
	await[bool](p, "!"+last(selector, text), fmt.Sprintf("no %q in %s", text, selector))
}

// Aim waits as See does, until the last such element is still and takes clicks, and returns its middle.
func (p *Page) Aim(selector, text string) [2]float64 {
	p.t.Helper()
	return await[[2]float64](p, `(async (node) => {
		if (!node) return null;
		const middle = (box = node.getBoundingClientRect()) => [box.x + box.width / 2, box.y + box.height / 2];
		node.scrollIntoView({block: "nearest", inline: "nearest"});
		const at = middle();
		await new Promise(requestAnimationFrame);
		await new Promise(requestAnimationFrame);
		return String(at) === String(middle()) && node.contains(document.elementFromPoint(...at)) ? at : null;
	})(`+last(selector, text)+")", fmt.Sprintf("%q in %s to be clickable", text, selector))
}

// Click aims once and clicks with the mouse, as a person does: if the page shifts just then, it misses.
func (p *Page) Click(selector, text string) { p.t.Helper(); p.ClickAt(p.Aim(selector, text)) }

// ClickAt clicks whatever is at a point.
func (p *Page) ClickAt(at [2]float64) { p.t.Helper(); Run(p, chromedp.MouseClickXY(at[0], at[1])) }

// ClickAgainAt makes the second click of a double click.
func (p *Page) ClickAgainAt(at [2]float64) {
	p.t.Helper()
	Run(p, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

// Type clicks a field and types into it, key by key.
func (p *Page) Type(selector, text string) {
	p.t.Helper()
	p.Click(selector, "")
	p.Press(text)
}

// Screenshot saves the window as a PNG file.
func (p *Page) Screenshot(path string) { p.t.Helper(); p.save(path, chromedp.CaptureScreenshot()) }

// ScreenshotOf saves the first element that matches the CSS selector as a PNG file.
func (p *Page) ScreenshotOf(selector, path string) {
	p.t.Helper()
	p.save(path, chromedp.Screenshot(chromedp.CSS(selector)))
}

func (p *Page) save(path string, capture chromedp.Action[[]byte]) {
	p.t.Helper()
	Run(p, chromedp.Evaluate[chromedp.Void](`new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`, chromedp.EvalAwaitPromise))
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, Run(p, capture), 0o644)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// await returns an expression's first value that is not T's zero.
func await[T comparable](p *Page, expression, what string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	var zero T
	var fault error // a page that is loading fails for a moment
	for {
		value, err := chromedp.Run(ctx, chromedp.Evaluate[*T](expression, chromedp.EvalAwaitPromise))
		if err == nil && value != nil && *value != zero {
			return *value
		}
		select {
		case <-time.After(20 * time.Millisecond):
			fault = err
		case <-ctx.Done():
			p.t.Fatalf("waited in vain for %s (last error: %v); the page shows:\n%s", what, fault, Eval[string](p, "document.body.innerText"))
		}
	}
}

func last(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].findLast((node) => node.checkVisibility() && node.textContent.includes(%s))", quote(selector), quote(text))
}

func quote(s string) string {
	literal, _ := json.Marshal(s) // a string always can be
	return string(literal)
}
