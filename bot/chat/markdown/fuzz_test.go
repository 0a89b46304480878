package markdown_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"nodbot/bot/chat/markdown"
)

var allowedLink = regexp.MustCompile(`^(?i:https?://|mailto:|$)`)

func FuzzParseAndSplit(f *testing.F) {
	f.Add("# T\n1. **a** [b](https://x.example) ~~c~~\n   - [x] `d`\n> q\n```go\nx\n```\n| a |\n|-:|\n| <b> www.x.example |\n\n", uint8(40))
	f.Fuzz(func(t *testing.T, source string, times uint8) {
		text := markdown.Parse(strings.Repeat(source, min(int(times)+1, 1+20_000/(len(source)+1))))
		for _, part := range text.Split() {
			if shown := part.String(); !part.Fits() || !utf8.ValidString(shown) || strings.TrimSpace(shown) == "" {
				t.Fatalf("a part cannot be sent: %q", shown)
			}
			for _, block := range part {
				for _, span := range block.Spans {
					if span.Mention != nil || !allowedLink.MatchString(span.URL) {
						t.Fatalf("the span %+v", span)
					}
				}
			}
		}
	})
}
