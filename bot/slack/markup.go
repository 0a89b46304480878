package slack

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/slack-go/slack"
)

var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")

// unwrap turns Slack's message markup into what the person typed.
func unwrap(text string, self *slack.AuthTestResponse) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "<")
		inside, after, closed := strings.Cut(rest, ">")
		if !opened || !closed {
			out.WriteString(text)
			return entities.Replace(out.String())
		}
		out.WriteString(before)
		out.WriteString(unwrapOne(inside, self))
		text = after
	}
}

func unwrapOne(inside string, self *slack.AuthTestResponse) string {
	target, label, _ := strings.Cut(inside, "|")
	switch {
	case target == "@"+self.UserID:
		return "@" + self.User
	case strings.HasPrefix(target, "@"):
		return "@" + qualified(target[1:])
	case strings.HasPrefix(target, "#"):
		return qualified(target[1:])
	case strings.HasPrefix(target, "!subteam^"):
		return "@" + qualified(strings.TrimPrefix(target, "!subteam^"))
	case strings.HasPrefix(target, "!date^"):
		return label
	case strings.HasPrefix(target, "!"):
		return "@" + target[1:]
	}
	return linkText(target, label)
}

// linkText gives back a typed address as it was typed, and both halves of a labelled link.
func linkText(target, label string) string {
	if label == "" || label == target || strings.HasPrefix(target, "tel:") ||
		target == "http://"+label || target == "https://"+label || target == "mailto:"+label {
		return cmp.Or(label, target)
	}
	return label + " (" + target + ")"
}

func mentions(markup, user string) bool {
	return strings.Contains(markup, "<@"+user+">") || strings.Contains(markup, "<@"+user+"|")
}

func mentionsAnyone(markup string) bool {
	for _, start := range []string{"<@", "<!subteam^", "<!here", "<!channel", "<!everyone"} {
		if strings.Contains(markup, start) {
			return true
		}
	}
	return false
}

// request returns a message's plain text, without the words that only address the bot.
func request(markup string, self *slack.AuthTestResponse, command string) string {
	markup = strings.TrimSpace(markup)
	if first, rest, _ := strings.Cut(markup, ">"); strings.HasPrefix(first, "<") && mentions(first+">", self.UserID) {
		markup = strings.TrimSpace(strings.TrimLeft(rest, ":,：，"))
	}
	text := unwrap(markup, self)
	word, rest := text, ""
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word, rest = text[:end], text[end:]
	}
	switch {
	case strings.EqualFold(word, command):
		return defaultCommand + rest
	case strings.EqualFold(word, "/ask"):
		return strings.TrimSpace(rest)
	}
	return text
}
