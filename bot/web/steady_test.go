package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/browsertest"
)

func cardFor(id string, lines int) chat.Message {
	return chat.Message{Card: &chat.Card{
		ID: id, Title: "Approve " + id + "?", Tone: chat.Waiting,
		Sections: []chat.Section{{Body: rich.Text{rich.Pre("", strings.Repeat("line\n", lines))}}},
		Buttons:  [][]chat.Button{{{Label: "Approve", Data: "approve:" + id, Tone: chat.Good}}},
	}}
}

func TestOnlyADeliberateClickActs(t *testing.T) {
	b := start(t, options())
	page := browsertest.Open(t, b.url)
	aim := func(id string) [2]float64 { return page.Aim(`[data-tap="approve:`+id+`"]`, "") }
	wantUnder := func(at [2]float64, want string) {
		t.Helper()
		page.Miss(".settling", "")
		if got := browsertest.Eval[string](page, fmt.Sprintf(`document.elementFromPoint(%f, %f).dataset.tap ?? ""`, at[0], at[1])); got != want {
			t.Fatalf("the pointer is on %q, want %q", got, want)
		}
	}

	t.Log("a card stays put while another arrives, and while one above it grows and ends")
	first := b.post(group, cardFor("first", 2))
	at := aim("first")
	second := b.post(group, cardFor("second", 2))
	page.See(".card", "Approve second?")
	wantUnder(at, "approve:first")
	at = aim("second")
	browsertest.Run(page, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	must(t, b.Edit(t.Context(), first, cardFor("first", 5)))
	page.Wait(`document.querySelector("pre").children.length === 5`)
	wantUnder(at, "approve:second")
	must(t, b.Edit(t.Context(), first, chat.Message{Card: &chat.Card{Title: "first expired"}}))
	page.See(".card", "first expired")
	wantUnder(at, "approve:second")

	t.Log("a card that someone else replaces leaves its receipt under the pointer")
	must(t, b.Edit(t.Context(), second, chat.Message{Card: &chat.Card{Title: "second was replaced"}}))
	page.See(".card", "second was replaced")
	third := b.post(group, cardFor("third", 1))
	page.See(".card", "Approve third?")
	wantUnder(at, "")

	t.Log("Approve is one key from the message box")
	page.Click("#text", "")
	browsertest.Run(page, chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(8))) // with Shift
	page.Wait(`document.activeElement.dataset.tap === "approve:third"`)
	must(t, b.Edit(t.Context(), third, chat.Message{Card: &chat.Card{Title: "third expired"}}))

	t.Log("a double click counts once, however soon the first is answered")
	at = page.Aim("#prompts button", "Allow one write")
	page.ClickAt(at)
	b.next(chat.Answer{}, nil)
	page.See("#prompts .tried", "Allow one write")
	page.ClickAgainAt(at)
	page.Type("#text", "next"+kb.Enter)
	if got := b.next(chat.Answer{}, nil).Text; got != "next" {
		t.Errorf("the second click sent %q", got)
	}

	t.Log("on a small phone a tall card opens at its title, and times are in the cards' zone")
	page.Resize(browsertest.Viewport{Width: 320, Height: 568, Scale: 1})
	b.post(group, cardFor("tall", 30))
	page.Wait(`Math.abs(document.querySelector("[data-call=tall]")?.getBoundingClientRect().top - scroller.getBoundingClientRect().top) < 2`)
	page.See(".message time", "UTC")
}
