package slack

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const (
	maxListIndent = 8
	maxURL        = 3000
)

var highlighted = []string{"bash", "css", "diff", "go", "html", "java", "javascript", "json", "python", "sql", "typescript", "xml", "yaml"}

type (
	run   = slack.RichTextSectionElement
	style = slack.RichTextSectionTextStyle
)

// richText sets text as rich text, in which Slack reads no markup.
// Paragraphs that follow one another share a section.
func richText(text rich.Text, emoji string) *slack.RichTextBlock {
	var (
		elements []slack.RichTextElement
		section  []rich.Span // each of its lines ends in a line break
	)
	endSection := func() {
		if runs := inline(section); len(runs) > 0 {
			if len(elements) == 0 && emoji != "" {
				runs = slices.Insert(inline(slices.Insert(section, 0, rich.Plain(" "))), 0,
					run(slack.NewRichTextSectionEmojiElement(emoji, 0, nil)))
			}
			elements = append(elements, slack.NewRichTextSection(runs...))
		}
		section = nil
	}
	for i, block := range text {
		if i > 0 && (block.Gap || block.Kind == rich.Heading) {
			section = append(section, rich.Plain("\n"))
		}
		if element := container(block); element != nil {
			endSection()
			elements = appendElement(elements, element)
			continue
		}
		section = append(section, rich.Plain(block.Prefix()))
		for _, span := range block.Spans {
			span.Bold = span.Bold || block.Kind == rich.Heading
			section = append(section, span)
		}
		if i < len(text)-1 {
			section = append(section, rich.Plain("\n"))
		}
	}
	endSection()
	if len(elements) == 0 {
		elements = append(elements, slack.NewRichTextSection(inline([]rich.Span{rich.Plain(" ")})...))
	}
	return slack.NewRichTextBlock("", elements...)
}

// container returns the element for a block that Slack sets apart, or nil for
// one that goes in a section. Slack refuses an empty element.
func container(block rich.Block) slack.RichTextElement {
	if block.Kind == rich.Paragraph || block.Kind == rich.Heading {
		return nil
	}
	runs := inline(block.Spans)
	if len(runs) == 0 {
		return nil
	}
	switch block.Kind {
	case rich.Quoted:
		return &slack.RichTextQuote{Type: slack.RTEQuote, Elements: runs}
	case rich.Verbatim:
		code := &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: inline([]rich.Span{rich.Plain(rich.Text{block}.String())})}
		if slices.Contains(highlighted, block.Language) {
			code.Language = block.Language
		}
		if len(code.Elements) > 0 {
			return code
		}
	case rich.Item:
		list := slack.NewRichTextList(slack.RTEListBullet, block.Depth, slack.NewRichTextSection(runs...))
		if n, _ := strconv.Atoi(strings.TrimSuffix(block.Marker, ".")); n > 0 && block.Marker == strconv.Itoa(n)+"." && block.Depth == 0 {
			// Deeper down, Slack would count in letters.
			list.Style, list.Offset = slack.RTEListOrdered, n-1
			return list
		}
		if block.Marker == "•" && block.Depth <= maxListIndent {
			return list
		}
	}
	return nil
}

// appendElement joins an item to the list that it continues.
func appendElement(elements []slack.RichTextElement, element slack.RichTextElement) []slack.RichTextElement {
	if item, ok := element.(*slack.RichTextList); ok && len(elements) > 0 {
		list, ok := elements[len(elements)-1].(*slack.RichTextList)
		if ok && list.Style == item.Style && list.Indent == item.Indent &&
			(list.Style == slack.RTEListBullet || item.Offset == list.Offset+len(list.Elements)) {
			list.Elements = append(list.Elements, item.Elements...)
			return elements
		}
	}
	return append(elements, element)
}

// inline sets spans, and joins neighbours of one style.
func inline(spans []rich.Span) (runs []run) {
	var (
		text    strings.Builder
		current style
	)
	flush := func() {
		if text.Len() > 0 {
			runs = append(runs, slack.NewRichTextSectionTextElement(text.String(), optional(current)))
			text.Reset()
		}
	}
	for _, span := range spans {
		wanted := style{Bold: span.Bold, Italic: span.Italic, Strike: span.Strike, Code: span.Code}
		if special := pingOrLink(span, wanted); special != nil {
			flush()
			runs = append(runs, special)
		} else if span.Text != "" {
			if wanted != current {
				flush()
			}
			current = wanted
			text.WriteString(span.Text)
		}
	}
	flush()
	return runs
}

func pingOrLink(span rich.Span, s style) run {
	for _, id := range span.Mention {
		switch {
		case chat.PlatformOf(id) != platformName || !isID(bare(id)):
		case bare(id)[0] == 'S':
			return slack.NewRichTextSectionUserGroupElement(bare(id))
		case bare(id)[0] == 'U', bare(id)[0] == 'W':
			return slack.NewRichTextSectionUserElement(bare(id), nil)
		}
	}
	if span.Text != "" && isLink(span.URL) {
		return slack.NewRichTextSectionLinkElement(span.URL, span.Text, optional(s))
	}
	return nil
}

// isID and isLink keep one malformed value from making Slack refuse the whole message.
func isID(id string) bool {
	return len(id) > 1 && strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

func isLink(target string) bool {
	if target == "" || len(target) > maxURL || strings.Contains(target, " ") {
		return false
	}
	u, err := url.Parse(target)
	return err == nil && ((u.Scheme == "mailto" && u.Opaque != "") || ((u.Scheme == "http" || u.Scheme == "https") && u.Host != ""))
}

func optional(s style) *style {
	if s == (style{}) {
		return nil
	}
	return &s
}
