package slack

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"nodbot/bot/chat"
	"nodbot/bot/chat/markdown"
)

func FuzzMessage(f *testing.F) {
	f.Add("<@UBOT|bot>: /ask <http://a.io|a.io> <#C1|x> <!subteam^S1> <!date^1|d> &amp;lt; <")
	self := &slack.AuthTestResponse{UserID: "UBOT", User: "bot"}
	f.Fuzz(func(t *testing.T, text string) {
		if got := unwrap(slackutilsx.EscapeMessage(text), self); got != text {
			t.Fatalf("what was typed came back as %q", got)
		}
		payload := must(json.Marshal(map[string]message{"event": {Type: "message", User: "U1", Channel: "C1", TS: "1.0", Text: text}}))
		if in, err := decodeMessage(payload, self, "/mcp"); err != nil || (in != nil) != mentions(text, "UBOT") {
			t.Fatalf("got %+v, %v", in, err)
		}
	})
}

func FuzzAnswer(f *testing.F) {
	f.Add("**<!channel>** [a](https://a.io/?<) `<@U1>`\n> &lt;\n\n3. a\n   - b\n```go\nx\n```")
	f.Fuzz(func(t *testing.T, source string) {
		w := newWorld(t)
		for _, part := range markdown.Parse(source).Split() {
			seen := w.post(chat.Place{Chat: w.Group(0)}, chat.Message{Text: part})
			if len(seen.Pinged) > 0 || strings.TrimSpace(seen.Text) != strings.TrimSpace(part.String()) {
				t.Errorf("%q is shown as %q, and pings %v", part.String(), seen.Text, seen.Pinged)
			}
		}
	})
}
