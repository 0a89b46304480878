package slack

import (
	"testing"
	"time"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const pastedTable = `{"id": 1, "fallback": "[no preview available]", "blocks": [{"type": "table", "rows": [
	[{"type": "raw_text", "text": "host"}, null, {"type": "raw_text", "text": "a|b <c>"}],
	[{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [
		{"type": "text", "text": "db1 "}, {"type": "link", "url": "https://a.test", "text": "graph"}]}]}, {"type": "raw_number", "value": 97.25}]]}]}`

const tableText = "| host |  | a\\|b <c> |\n| db1 graph (https://a.test) | 97.25 |"

func TestAllThatAThreadShowsIsRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, tt := range []struct{ name, fields, want string }{
		{"an alert", `"bot_id": "B1", "text": "1 alert", "blocks": [{"type": "header", "text": {"type": "plain_text", "text": "Disk"}}],
			"attachments": [{"color": 439000, "ts": "soon", "title": "Full", "title_link": "https://a.test/1", "text": "use &gt; 90%",
			"fields": [{"title": "host", "value": "db1"}, {"title": "free", "value": 3}], "footer": "Grafana"}]`,
			"Disk\nFull (https://a.test/1)\nuse > 90%\nhost: db1\nfree: 3\nGrafana"},
		{"a pasted table", `"text": "see", "blocks": [{"type": "rich_text", "elements": [{"type": "text", "text": "see"}]}], "attachments": [` + pastedTable + `]`, "see\n" + tableText},
		{"a forwarded table", `"attachments": [{"is_share": true, "author_name": "oncall", "text": "look", "message_blocks": [{"message": {"blocks": [
			{"type": "rich_text", "elements": [{"type": "text", "text": "look"}]}, {"type": "table", "rows": [[{"type": "raw_text", "text": "x"}]]}]}}]}]`,
			"Quoting oncall: look\n| x |"},
		{"a block of a new kind", `"bot_id": "B1", "blocks": [{"type": "gauge", "block_id": "b1", "dials": [{"label": "load", "needle": {"type": "mrkdwn", "text": "9"}}]}]`, "load\n9"},
		{"a button, less its hidden value", `"bot_id": "B1", "blocks": [{"type": "actions", "elements": [
			{"type": "button", "value": "hidden", "url": "https://a.test/2", "text": {"type": "plain_text", "text": "Runbook"}}]}]`, "Runbook (https://a.test/2)"},
		{"only a fallback", `"attachments": [{"fallback": "build failed"}]`, "build failed"},
		{"odd fields", `"text": "still here", "blocks": {}, "files": 7, "edited": "yes", "attachments": ["x", {"text": "and this"}]`, "still here\nand this"},
	} {
		thread := w.NewSession(w.Group(0))
		w.Compose("dev", thread, "{"+tt.fields+"}")
		got, err := w.p.Earlier(t.Context(), w.Say("dev", thread, "why?"), 1)
		if err != nil || got[0].Text != tt.want {
			t.Errorf("%s reads %+v, %v; want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestAllThatARequestShowsIsRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	w.Compose("dev", w.DirectChat("dev"), `{"text": "why?", "attachments": [`+pastedTable+`,
		{"is_share": true, "author_name": "oncall", "text": "disk &gt; 90%", "color": 1, "files": [{"id": "F1", "size": 2000000}]},
		{"from_url": "https://a.test", "title": "A page"}]}`)
	e := w.next()
	if e.Text != "why?\n"+tableText || e.Quote.Author != "oncall" || e.Quote.Text != "disk > 90%\na preview: A page" || e.Quote.Attachments[0].Size != 2000000 {
		t.Errorf("the request is %q, with the quote %+v", e.Text, e.Quote)
	}
	w.Send(`{"type": "app_mention", "user": "U1", "channel": "C1", "ts": "1.000001", "text": "<@UBOT> go", "edited": {"ts": "2.0"}}`)
	if e := w.next(); !e.Edited {
		t.Errorf("a mention that an edit added is %+v", e)
	}
}

func TestWhoIsAnOutsider(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	for i, tt := range []struct {
		fields   string
		shared   bool
		external bool
	}{
		{`"team": "TOTHER"`, false, true},
		{`"team": "THOME", "user_team": "TOTHER"`, true, true},
		{`"files": [{"id": "F1", "user_team": "TOTHER"}]`, true, true},
		{`"subtype": "me_message"`, true, true},
		{`"subtype": "me_message"`, false, false},
		{`"team": "THOME"`, true, false},
	} {
		in := must(decodeMessage([]byte(`{"event": {"type": "message", "channel": "C1", "user": "U1", "ts": "1.5", "text": "<@UBOT> hi", `+tt.fields+`}}`), bot, "/mcp"))
		in.shared = tt.shared
		inbox := newInbox(t.Context(), w.p, w.recorder, bot)
		inbox.describe(in)
		if inbox.close(); in.Sender.External != tt.external {
			t.Errorf("case %d, %s: external is %t", i, tt.fields, in.Sender.External)
		}
	}
}

func TestAPanicCostsOnlyItsEvent(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		w.onEvent(func(e chat.Event) (chat.Answer, error) {
			if e.Text != "next" {
				panic("a bug")
			}
			return chat.Answer{}, nil
		})
		thread := w.NewSession(w.Group(0))
		w.Tap("dev", w.post(thread, card()), "Approve")
		w.Say("dev", thread, "first")
		w.Say("dev", thread, "next")
		if e := w.next(); e.Text != "next" {
			t.Errorf("the Sink got %+v", e)
		}
		w.AwaitAcks()
		w.shown("That ran into a bug of mine, which my log describes.")
	})
}

func TestFindPostedKeepsOnlyTheFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	file := chat.Message{File: &chat.File{Name: "a.txt", Data: []byte("a")}}
	for i, m := range []chat.Message{say("hi"), file} {
		for _, place := range []chat.Place{w.NewSession(w.Group(i)), {Chat: w.Group(i)}} {
			m.Key = "key"
			if _, found, err := w.p.FindPosted(t.Context(), place, m.Key, time.Now()); found || err != nil {
				t.Fatalf("before the post: %t, %v", found, err)
			}
			first, repeat := w.post(place, m), w.post(place, m)
			if ref, _, err := w.p.FindPosted(t.Context(), place, m.Key, time.Now()); ref != first.Ref || err != nil {
				t.Errorf("found %v, %v; want %v", ref, err, first.Ref)
			}
			w.Board().Await(t, "the repeat's deletion", func(s chattest.Seen) bool { return s.Ref == repeat.Ref && s.Text == "" })
		}
	}
}

func TestSixReplicasLeaveASocketForARefresh(t *testing.T) {
	t.Parallel()
	w := newWorld(t).start()
	w.AwaitSockets(2)
	for range 5 {
		join(t, w.Server, newRecorder(t)).start()
	}
	if held := w.Sockets(); held > 9 {
		t.Errorf("they hold %d sockets", held)
	}
}
