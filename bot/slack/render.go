package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const (
	// maxBlocksSize is in characters of JSON. Slack states no limit, and has been seen to refuse from 11,341.
	maxBlocksSize = 10_000
	// maxNotification stays under chat.update's 4,000 even if every character is escaped.
	maxNotification = 750
	maxSmallPrint   = 300
	// maxUnstyledMentions leaves room for the longest text and every button.
	maxUnstyledMentions = 60
)

var (
	toneEmoji = map[chat.Tone]string{
		chat.Waiting: "large_yellow_circle", chat.Busy: "large_blue_circle",
		chat.Good: "large_green_circle", chat.Bad: "red_circle", chat.Muted: "white_circle",
	}
	toneStyle = map[chat.Tone]slack.Style{chat.Good: slack.StylePrimary, chat.Bad: slack.StyleDanger}
)

// rendered is a message in Slack's terms.
type rendered struct {
	notification string // escaped
	blocks       []slack.Block
}

func (r rendered) options(thread string) []slack.MsgOption {
	options := []slack.MsgOption{
		slack.MsgOptionText(r.notification, false), slack.MsgOptionBlocks(r.blocks...),
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if thread != "" {
		options = append(options, slack.MsgOptionTS(thread))
	}
	return options
}

func render(m chat.Message) (rendered, error) {
	switch {
	case m.Card != nil:
		return renderCard(*m.Card), nil
	case len(m.Text) > 0:
		return renderText(m.Text), nil
	}
	return rendered{}, &chat.RefusedError{Cause: msg.Text("the message has neither text nor a card")}
}

func renderText(text rich.Text) rendered {
	return rendered{notification(text.String()), fit(text, "", nil)}
}

func renderCard(card chat.Card) rendered {
	var tail []slack.Block
	if isSmallPrint(card.Footer) {
		tail = append(tail, slack.NewContextBlock("", plainText(card.Footer.String())))
		card.Footer = nil
	}
	for _, row := range card.Buttons {
		var buttons []slack.BlockElement
		for i, button := range row {
			element := slack.NewButtonBlockElement(strconv.Itoa(i), button.Data, plainText(cmp.Or(button.Label, " ")))
			buttons = append(buttons, element.WithStyle(toneStyle[button.Tone]))
		}
		if len(buttons) > 0 {
			tail = append(tail, slack.NewActionBlock("", buttons...))
		}
	}
	emoji := toneEmoji[card.Tone]
	if first, _ := utf8.DecodeRuneInString(card.Title); unicode.Is(unicode.So, first) {
		emoji = "" // the title brings its own
	}
	return rendered{notification(card.Title), fit(card.Text(), emoji, tail)}
}

// isSmallPrint reports whether a context block, which holds one line of plain text, can show the footer.
func isSmallPrint(footer rich.Text) bool {
	if len(footer) != 1 || footer[0].Kind != rich.Paragraph {
		return false
	}
	text := footer.String()
	return strings.TrimSpace(text) != "" && len(text) <= maxSmallPrint && !strings.ContainsAny(text, "\n&<>") &&
		!slices.ContainsFunc(footer[0].Spans, func(s rich.Span) bool { return s.URL != "" || len(s.Mention) > 0 })
}

// fit sets the text above the tail. Each change of style costs some fifty characters
// of JSON, so a text that would be too large loses its styles, and never a word.
func fit(text rich.Text, emoji string, tail []slack.Block) []slack.Block {
	blocks := append([]slack.Block{richText(text, emoji)}, tail...)
	if jsonLength(blocks) > maxBlocksSize {
		blocks[0] = richText(unstyled(text), emoji)
	}
	return blocks
}

// jsonLength counts an escape sequence as the one character that it stands for.
func jsonLength(blocks []slack.Block) int {
	encoded, _ := json.Marshal(blocks) // strings and numbers always encode
	length := utf8.RuneCount(encoded)
	for i := 0; i < len(encoded); i++ {
		if encoded[i] == '\\' {
			i++
			length--
			if encoded[i] == 'u' {
				length -= 4
			}
		}
	}
	return length
}

func unstyled(text rich.Text) rich.Text {
	plain, mentions := make(rich.Text, len(text)), 0
	for i, block := range text {
		plain[i] = rich.Block{Gap: block.Gap || block.Kind == rich.Heading, Spans: []rich.Span{rich.Plain(block.Prefix())}}
		for _, span := range block.Spans {
			if len(span.Mention) > 0 {
				mentions++
			}
			if block.Kind == rich.Verbatim || (len(span.Mention) > 0 && mentions > maxUnstyledMentions) {
				span = rich.Plain(span.Text)
			}
			plain[i].Spans = append(plain[i].Spans, rich.Span{Text: span.Text, URL: span.URL, Mention: span.Mention})
		}
	}
	return plain
}

func notification(text string) string {
	return slackutilsx.EscapeMessage(rich.Cut(text, maxNotification))
}

func plainText(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}
