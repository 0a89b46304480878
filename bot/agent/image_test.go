package agent_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func png(size int) []byte { return append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, size)...) }

func TestImagesReachTheModelOrBecomeNotes(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		m, r := connect(server.Settings()), ask("call fs_read {}\nsay Seen.")
		r.Turn[0].Images = []agent.Image{{Ref: "asked", Name: "screen.png"}}
		load := func(ref string) []byte { return png(len(ref)) }
		r = r.LoadImages(load)
		step(t, m, &r)
		r.Turn[2].Images = []agent.Image{{Ref: "returned"}}
		r = r.LoadImages(load)
		if stored, _ := json.Marshal(r.Turn[2].Images); string(stored) != `[{"ref":"returned"}]` {
			t.Errorf("stored as %s", stored)
		}
		check := func(want func(m agent.Message, ref string) bool) {
			t.Helper()
			if reply, _, err := agent.Ask(t.Context(), m, r, 0); err != nil || reply.Message.Text != "Seen." {
				t.Fatalf("got %+v, %v", reply, err)
			}
			requests := server.Requests()
			if sent := requests[len(requests)-1].Messages; !want(sent[0], "asked") || !want(sent[2], "returned") {
				t.Errorf("sent %+v", sent)
			}
		}
		check(func(m agent.Message, ref string) bool {
			return len(m.Images) == 1 && bytes.Equal(m.Images[0].Data, load(ref))
		})

		server.Script(func(r modeltest.Request) modeltest.Response {
			if len(r.Messages[0].Images) > 0 {
				return modeltest.Response{Status: 400, Error: "This model takes text only."}
			}
			return modeltest.Default(r)
		})
		check(func(m agent.Message, _ string) bool { return strings.Contains(m.Text, "cannot see the image") })
	})
}

func TestImageLimits(t *testing.T) {
	tests := []struct {
		data        []byte
		given, kept int
		note        string
	}{
		{png(1), agent.MaxImages + 1, agent.MaxImages, "newer images"},
		{png(agent.MaxImageBytes - 8), 4, 3, "newer images"},
		{png(agent.MaxImageBytes - 7), 1, 0, "larger than 3.75 MB"},
		{[]byte("<svg/>"), 1, 0, "not PNG"},
		{nil, 1, 0, "no longer kept"},
	}
	for _, tt := range tests {
		given := slices.Repeat([]agent.Message{{Role: agent.User, Text: "Look.", Images: []agent.Image{{Data: tt.data}}}}, tt.given)
		turn := agent.Fit(agent.Request{Turn: given}, 1<<20).Turn
		oldest := turn[0].Text
		if kept := slices.DeleteFunc(turn, func(m agent.Message) bool { return m.Images == nil }); len(kept) != tt.kept || !strings.Contains(oldest, tt.note) || given[0].Text != "Look." {
			t.Errorf("%s: %d kept, and the oldest says %q", tt.note, len(kept), oldest)
		}
	}
}

func TestANewImageOutlivesTheFaultsOfTheHistory(t *testing.T) {
	broken, fresh := png(1), png(2)
	for name, old := range map[string]agent.Message{
		"a broken image": {Role: agent.User, Text: "Look.", Images: []agent.Image{{Data: broken}}},
		"too long":       {Role: agent.User, Text: strings.Repeat("word ", 10_000)},
	} {
		server := modeltest.New(t, agent.ChatCompletions)
		server.Script(func(r modeltest.Request) modeltest.Response {
			if first := r.Messages[0].Images; len(r.Body) > 40_000 || len(first) > 0 && bytes.Equal(first[0].Data, broken) {
				return modeltest.Response{Status: 400, Error: "No."}
			}
			return modeltest.Response{Text: strings.Repeat("Seen.", len(r.Messages[len(r.Messages)-1].Images))}
		})
		r := ask("And this one?")
		r.History, r.Turn[0].Images = []agent.Message{old, {Role: agent.Assistant, Text: "Noted."}}, []agent.Image{{Data: fresh}}
		if reply, _, err := agent.Ask(t.Context(), connect(server.Settings()), r, 0); err != nil || reply.Message.Text != "Seen." {
			t.Errorf("%s: got %q, %v", name, reply.Message.Text, err)
		}
	}
}
