package web_test

import (
	"context"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/web"
)

var group = chat.Place{Chat: "web:ops"}

func options() web.DemoOptions {
	return web.DemoOptions{
		Chat: group.Chat, StandIn: true, Folder: "/tmp/nodbot-demo-2417/files",
		Personas: []web.Persona{{ID: "web:lead", Name: "lead", Role: "owner"}, {ID: "web:oncall", Name: "oncall", Role: "approver"}, {ID: "dev", Name: "dev", Role: "member"}},
		Prompts: []web.Prompt{
			{Label: "Change a config", Text: "Raise the replicas to 4 in deploy.yaml", Hint: "A write waits on a card, with its diff."},
			{Label: "Read a file", Text: "Read deploy.yaml", Hint: "Reading is on auto, so it needs no card."},
			{Label: "Delete a folder", Text: "Delete logs", Hint: "Reject it, and see the no hold."},
			{Label: "Allow one write", Text: "/mcp allow fs_write --once", Hint: "The next write runs; the one after asks."},
			{Label: "See the log", Text: "/mcp audit", Hint: "Who asked, who decided, and what ran."},
		},
	}
}

func waitingCard() chat.Message {
	return chat.Message{Card: &chat.Card{
		ID: "k3x9m2ab", Title: "Approve fs_write? · high risk", Tone: chat.Waiting,
		Sections: []chat.Section{
			{Body: rich.Sayf("Create a file, or replace all that it holds.")},
			{Label: "Arguments", Body: rich.Text{rich.Line(rich.Bold("path"), rich.Plain(" "), rich.Code("deploy.yaml"))}},
			{Label: "Preview", Body: rich.Text{rich.Pre("diff", "@@ -1,3 +1,3 @@\n service: api\n-replicas: 2\n+replicas: 4\n region: eu-west-1")}},
			{Label: "Why", Body: rich.Text{
				rich.Line(rich.Bold("lead"), rich.Plain(" asked:")),
				{Kind: rich.Quoted, Spans: []rich.Span{rich.Plain("Raise the replicas to 4 in deploy.yaml")}},
				rich.Line(rich.Plain("The model says: "), rich.Italic("The file sets the replica count.")),
			}},
		},
		Footer: rich.Sayf("Call k3x9m2ab · expires 21:52 UTC"),
		Buttons: [][]chat.Button{
			{{Label: "Approve", Data: "approve", Tone: chat.Good}, {Label: "Reject", Data: "reject", Tone: chat.Bad}},
			{{Label: "Reject with note", Data: "note"}, {Label: "Edit", Data: "edit"}, {Label: "Show all", Data: "show"}},
			{{Label: "Allow 5 more like this", Data: "allow"}},
		},
	}}
}

func receipt() chat.Message {
	m := waitingCard()
	m.Card.Title, m.Card.Tone, m.Card.Buttons = "fs_write ran · approved by lead", chat.Good, nil
	m.Card.Sections, m.Card.Footer = m.Card.Sections[1:3], rich.Sayf("Call k3x9m2ab · 21:43 UTC")
	return m
}

// bot is a Sink that the test scripts: it hands over each event and waits for the answer.
type bot struct {
	chat.Sink
	*web.Demo
	t      *testing.T
	url    string
	stop   func()
	events chan pending
}

type pending struct {
	chat.Event
	answer func(chat.Answer, error)
}

func start(t *testing.T, opts web.DemoOptions) *bot {
	b := &bot{Demo: web.NewDemo(opts), t: t, events: make(chan pending)}
	server := httptest.NewServer(b.Handler())
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { must(t, b.Run(ctx, b)) })
	b.url, b.stop = server.URL, func() { cancel(); running.Wait(); server.Close() }
	t.Cleanup(b.stop)
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func (b *bot) Report(error) {}

func (b *bot) Printer(context.Context, string) msg.Printer { return msg.Printer{} }

func (b *bot) Handle(_ context.Context, e chat.Event) (chat.Answer, error) {
	type result struct {
		answer chat.Answer
		err    error
	}
	done := make(chan result, 1)
	select {
	case b.events <- pending{e, func(a chat.Answer, err error) { done <- result{a, err} }}:
		r := <-done
		return r.answer, r.err
	case <-b.t.Context().Done():
		b.t.Errorf("an event that the test did not expect: %+v", e)
		return chat.Answer{}, nil
	}
}

// next returns the next event, having answered it.
func (b *bot) next(answer chat.Answer, err error) chat.Event {
	b.t.Helper()
	select {
	case p := <-b.events:
		p.answer(answer, err)
		return p.Event
	case <-time.After(time.Minute):
		b.t.Fatal("no event came")
		return chat.Event{}
	}
}

func (b *bot) post(to chat.Place, m chat.Message) chat.Ref {
	b.t.Helper()
	ref, err := b.Post(b.t.Context(), to, m)
	must(b.t, err)
	return ref
}
