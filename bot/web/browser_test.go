package web_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
	"nodbot/cmd/nodbot/testkit/browsertest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this folder")

var lead, dev = chat.Sender{ID: "web:lead", Name: "lead"}, chat.Sender{ID: "web:dev", Name: "dev"}

func wantEvent(t *testing.T, got, want chat.Event) {
	t.Helper()
	if want.Kind == chat.Said {
		want.Ref.Message = got.Ref.Message
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(chat.Event{}, "ID", "Time")); diff != "" || chat.PlatformOf(got.ID) != "web" {
		t.Errorf("event %s (-want +got):\n%s", got.ID, diff)
	}
}

// look checks that nothing sticks out at either size.
func look(page *browsertest.Page, name string) {
	for size, viewport := range map[string]browsertest.Viewport{"phone": browsertest.Phone, "desktop": browsertest.Desktop} {
		page.Resize(viewport)
		page.Wait(`[document.documentElement, scroller].every((e) => e.scrollWidth <= e.clientWidth) && document.documentElement.scrollHeight <= innerHeight`)
		if *screenshots != "" {
			page.Dark(true)
			page.Screenshot(filepath.Join(*screenshots, name+"-"+size+"-dark.png"))
			page.Dark(false)
			page.Screenshot(filepath.Join(*screenshots, name+"-"+size+".png"))
		}
	}
	page.Resize(browsertest.Desktop)
}

func TestFromRequestToReceipt(t *testing.T) {
	b := start(t, options())
	page := browsertest.Open(t, b.url)
	page.See(".facts", "rule-based stand-in")
	page.See("#live", "Live")
	look(page, "welcome")

	page.Click("#start", "Change a config")
	asked := b.next(chat.Answer{}, nil)
	wantEvent(t, asked, chat.Event{Kind: chat.Said, Sender: lead, Ref: chat.Ref{Place: group}, Text: "Raise the replicas to 4 in deploy.yaml"})
	working, done := context.WithCancel(t.Context())
	go b.Working(working, asked.Ref)
	page.See("#working span", "working")
	done()
	page.Miss("#working span", "working")
	card := b.post(group, waitingCard())
	page.See("#prompts .next", "Read a file")
	page.See(".card .added", "+replicas: 4")
	look(page, "card")

	t.Log("a member's tap is refused, and a reload keeps the persona, the draft and the card")
	page.Click("#personas label", "dev")
	page.Type("#text", "why?")
	page.Reload()
	page.Click(".card button", "Approve")
	wantEvent(t, b.next(chat.Answer{Text: rich.Sayf("You are a member, so you cannot decide. Ask lead or oncall."), Problem: true}, nil),
		chat.Event{Kind: chat.Tapped, Sender: dev, Ref: card, Data: "approve", Forms: true})
	page.See(".toast[role=alert]", "cannot decide")
	look(page, "refused")

	t.Log("a reply that the bot could not take stays in the box, and comes again under the same id")
	page.Click(".reply", "")
	page.Press(kb.Enter)
	first := b.next(chat.Answer{}, errors.New("the store is down"))
	page.See(".toast", "try again")
	page.Miss(".message", "why?")
	page.Press(kb.Enter)
	second := b.next(chat.Answer{}, nil)
	wantEvent(t, second, chat.Event{Kind: chat.Said, Sender: dev, Ref: chat.Ref{Place: group}, Text: "why?", ReplyTo: card.Message})
	if first.ID != second.ID {
		t.Errorf("ids %s and %s differ", first.ID, second.ID)
	}
	page.Wait(`text.value === "" && replying.hidden`)

	t.Log("a form stays open over a problem")
	page.Click("#personas label", "lead")
	page.Click(".card button", "Edit")
	b.next(chat.Answer{Form: &chat.Form{Title: "Edit the arguments", Label: "Arguments, as JSON", Initial: "{", Submit: "Save", Data: "save"}}, nil)
	page.Click("dialog button", "Save")
	b.next(chat.Answer{Text: rich.Sayf("That is not JSON: a brace is missing."), Problem: true}, nil)
	page.See("dialog [role=alert]", "not JSON")
	look(page, "form")
	page.Press(kb.End + "}" + kb.Tab + kb.Tab + kb.Enter)
	wantEvent(t, b.next(chat.Answer{}, nil), chat.Event{Kind: chat.Submitted, Sender: lead, Ref: card, Data: "save", Text: "{}"})
	page.Miss("dialog", "")

	t.Log("approved by keyboard, the card becomes its receipt and keeps the focus")
	browsertest.Eval[bool](page, `document.querySelector("[data-tap=approve]").focus(), true`)
	page.Press(kb.Enter)
	b.next(chat.Answer{Text: rich.Sayf("Approved.")}, nil)
	must(t, b.Edit(t.Context(), card, receipt()))
	b.post(group, chat.Message{Text: markdown.Parse("Done. `deploy.yaml` now asks for **4 replicas**."), ReplyTo: asked.Ref.Message})
	page.See(".card[data-tone=good]", "approved by lead")
	page.Wait(`document.querySelectorAll(".card").length === 1 && !document.querySelector(".card button") && document.activeElement.matches(".message")`)
	page.See(".message", "4 replicas")
	page.Wait(`log.lastElementChild.getBoundingClientRect().bottom <= scroller.getBoundingClientRect().bottom`)
	look(page, "receipt")

	t.Log("a reader who has scrolled up is left there, and told of news")
	page.Wait(`scroller.onscroll = () => { window.atTop = scroller.scrollTop === 0; }, (window.atTop && !scroller.scrollTop) || (scroller.scrollTop = 0)`)
	b.post(group, chat.Message{Text: rich.Sayf("Anything else?")})
	page.Click("#latest", "New messages")
	page.Miss("#latest", "")

	page.Allow("ERR_CONNECTION_REFUSED")
	b.stop()
	page.See("#offline", "nodbot demo")
}

func TestWhatThePageShows(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>&amp;`
	opts := options()
	opts.StandIn, opts.Model, opts.Console = false, markup, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'self'")
		_, _ = w.Write([]byte(`<!doctype html><h1>Console</h1>`))
	})
	b := start(t, opts)
	page := browsertest.Open(t, b.url)

	t.Log("text stays text")
	text := rich.Text{rich.Line(rich.Span{Text: markup, URL: "javascript:alert(1)"}), rich.Pre(markup, markup), {Kind: rich.Item, Marker: "1."}}
	b.post(group, chat.Message{Card: &chat.Card{Title: markup, Sections: []chat.Section{{Label: markup, Body: text}}, Buttons: [][]chat.Button{{{Label: markup, Data: "x"}}}}})
	for _, selector := range []string{".facts code", ".card h3", ".card .label", ".card p", ".card pre", ".card button"} {
		page.See(selector, markup)
	}
	page.Miss(".card :is(a, img, b)", "")
	page.Miss(".facts", "stand-in")

	t.Log("a picture is shown, and any other file is a download")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 120, 30))))
	b.post(group, chat.Message{File: &chat.File{Name: "chart.png", Data: picture.Bytes()}})
	b.post(group, chat.Message{File: &chat.File{Name: "fake.png", MIME: "image/png", Data: []byte(markup), Caption: "The exact arguments"}})
	page.See("a[download]", "fake.png")
	page.Wait(`String([...document.querySelectorAll("figure img")].map((img) => img.naturalWidth)) === "120"`)

	t.Log("private messages follow the persona")
	direct, err := b.DirectChat(t.Context(), dev.ID)
	must(t, err)
	b.post(group, chat.Message{OnlyFor: lead.ID, Text: markdown.Parse("## Tools\n- `fs_read` is **auto**\n  - 5 in 10 minutes\n\n| tool | calls |\n|-|-:|\n| fs_write | 12 |")})
	message := b.post(direct, chat.Message{Text: rich.Sayf("Your call is waiting.")})
	page.See(".private", "Only lead sees this")
	page.See("label:has([value='web:dev']) .unread", "")
	page.Miss(".message", "Your call")
	look(page, "mixed")
	page.Click("#personas label", "dev")
	page.See(".private", "Direct message")
	page.Miss(".message", "fs_read")
	page.Miss(".unread", "")
	page.Click(".private .reply", "")
	page.Press("ok" + kb.Enter)
	wantEvent(t, b.next(chat.Answer{}, nil), chat.Event{Kind: chat.Said, Sender: dev, Ref: chat.Ref{Place: direct}, Direct: true, Text: "ok", ReplyTo: message.Message})
	page.Miss("#replying", "")

	t.Log("a prompt opens the reply box")
	b.post(group, chat.Message{Prompt: true, Text: rich.Text{rich.Line(rich.Span{Text: "dev", Mention: []string{dev.ID}}, rich.Plain(", what is your note?"))}})
	page.See("#replying", "what is your note?")

	t.Log("the console is beside the chat, or behind a tab")
	page.See("#console", "")
	page.Resize(browsertest.Phone)
	page.Miss("#console", "")
	page.Click("#views label", "Console")
	page.See("#console", "")
	page.Miss("#composer", "")
}
