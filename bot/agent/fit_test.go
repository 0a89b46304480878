package agent_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

// turn has a step for each name, with a result of that many characters.
func turn(text string, resultChars int, names ...string) []agent.Message {
	messages := []agent.Message{user(text)}
	for _, name := range names {
		messages = append(messages, agent.Message{Role: agent.Assistant, Calls: []agent.Call{{ID: name, Name: name, Arguments: "{}"}}},
			agent.Message{Role: agent.Tool, CallID: name, Text: strings.Repeat(".", resultChars)})
	}
	return messages
}

func outline(r agent.Request) string {
	var words []string
	for _, m := range slices.Concat(r.History, r.Turn) {
		switch m.Role {
		case agent.User:
			words = append(words, m.Text)
		case agent.Tool:
			words = append(words, m.CallID)
		}
	}
	return strings.Join(words, " ")
}

func TestFitDropsTheOldestFirst(t *testing.T) {
	request := func() agent.Request {
		return agent.Request{History: slices.Concat(turn("one", 1000, "a"), turn("two", 1000, "b", "c")), Turn: turn("now", 1000, "d", "e", "f")}
	}
	for limit, want := range map[int]string{
		7000: "one a two b c now d e f", 5500: "one two b c now d e f", 4500: "two c now d e f",
		3012: "now d e f", 1500: "now d e f", 800: "now e f", 0: "now f",
	} {
		r := request()
		got := agent.Fit(r, limit)
		if outline(got) != want || got.Size() > max(limit, 450) || got.Shortened != (limit < r.Size()) {
			t.Errorf("limit %d: got %q of size %d, shortened %v; want %q", limit, outline(got), got.Size(), got.Shortened, want)
		}
		if diff := cmp.Diff(request(), r); diff != "" {
			t.Errorf("the request was changed: %s", diff)
		}
	}
	if got := agent.Fit(request(), 0).Turn[2].Text; !strings.Contains(got, "Do not repeat them: d {}; e {}") {
		t.Errorf("the model is not told of the dropped calls: %q", got)
	}
}

func TestAnyTranscriptAtAnySizeIsAccepted(t *testing.T) {
	eachProtocol(t, func(t *testing.T, server *modeltest.Server) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		jumble := func(roles ...string) (messages []agent.Message) {
			for range random.IntN(12) {
				m := agent.Message{Role: agent.Role(pick(roles...)), Text: pick("", " ", "hi", strings.Repeat("界", 500)), CallID: pick("", "a", "b")}
				for m.Role == agent.Assistant && random.IntN(2) == 0 {
					m.Calls = append(m.Calls, agent.Call{ID: pick("", "a", "b", "x:0"), Name: pick("f", "", "a b"), Arguments: pick("", "{}", "[]", "{")})
				}
				messages = append(messages, m)
			}
			return messages
		}
		m := connect(server.Settings())
		for range 150 {
			r := agent.Request{History: jumble("user", "assistant", "tool"), Turn: append([]agent.Message{user("now")}, jumble("assistant", "tool", "tool")...)}
			r = agent.Fit(r, random.IntN(r.Size()+100))
			if _, err := m.Complete(t.Context(), r); err != nil || r.Turn[0].Text != "now" {
				t.Fatalf("%+v: %v", r, err)
			}
		}
	})
}
