package slacktest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/chattest"
)

const (
	maxBlocks     = 50
	maxBlocksSize = 13_200 // characters of JSON, an escape counting as one
)

// node is any block, element or text object.
type node struct {
	Type     string  `json:"type"`
	Text     rawJSON `json:"text"` // a string or a node
	Elements []node  `json:"elements"`
	Style    rawJSON `json:"style"` // a string or flags
	BlockID  string  `json:"block_id"`
	ActionID string  `json:"action_id"`
	Value    string  `json:"value"`
	URL      string  `json:"url"`
	Name     string  `json:"name"`
	User     string  `json:"user_id"`
	Group    string  `json:"usergroup_id"`
	Indent   int     `json:"indent"`
	Offset   int     `json:"offset"`
	Verbatim bool    `json:"verbatim"`
	Emoji    *bool   `json:"emoji"`

	Label   *node  `json:"label"`
	Element *node  `json:"element"`
	Initial string `json:"initial_value"`
}

// as decodes a field that has several shapes, and gives the zero value for the others.
func as[T any](raw rawJSON) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

var (
	escapes   = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.`)
	shortcode = regexp.MustCompile(`:[a-z_]+:`)
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
	groupID   = regexp.MustCompile(`^S[A-Z0-9]+$`)
	tones     = map[string]chat.Tone{"": "", "primary": chat.Good, "danger": chat.Bad}
)

// reader works out what a message shows, and whether Slack would take it.
type reader struct {
	s       *Server
	seen    chattest.Seen
	lines   []string
	invalid bool
}

// read returns what people would see, or Slack's error code.
func (s *Server) read(text, blocksJSON string) (chattest.Seen, string) {
	var blocks []node
	switch {
	case blocksJSON != "" && json.Unmarshal([]byte(blocksJSON), &blocks) != nil:
		return chattest.Seen{}, "invalid_blocks_format"
	case len(blocksJSON) > maxBlocksSize && utf8.RuneCountInString(escapes.ReplaceAllString(blocksJSON, "x")) > maxBlocksSize:
		return chattest.Seen{}, "msg_blocks_too_long"
	case len(blocks) == 0 && text == "":
		return chattest.Seen{}, "no_text"
	}
	r := &reader{s: s}
	r.seen.Text = r.markup(text)
	r.require(len(blocks) <= maxBlocks)
	ids := map[string]bool{}
	for _, block := range blocks {
		r.unique(ids, block.BlockID)
		r.block(block)
	}
	if r.invalid {
		return chattest.Seen{}, "invalid_blocks"
	}
	if len(blocks) > 0 {
		r.seen.Text = strings.Join(r.lines, "\n")
	}
	return r.seen, ""
}

func (r *reader) require(valid bool) { r.invalid = r.invalid || !valid }

func (r *reader) unique(ids map[string]bool, id string) {
	r.require(len(id) <= 255 && (id == "" || !ids[id]))
	ids[id] = true
}

// markup reads text in which Slack gives angle brackets a meaning.
func (r *reader) markup(text string) string {
	if strings.Contains(text, "<") {
		r.s.failf("an unescaped < can ping or link: %.200q", text)
	}
	return unescaper.Replace(text)
}

func (r *reader) block(block node) {
	switch block.Type {
	case "divider":
	case "header":
		r.lines = append(r.lines, r.plain(as[node](block.Text), 150))
	case "section":
		r.lines = append(r.lines, r.object(as[node](block.Text), 3000))
	case "context":
		r.require(len(block.Elements) >= 1 && len(block.Elements) <= 10)
		for _, element := range block.Elements {
			r.lines = append(r.lines, r.object(element, 3000))
		}
	case "actions":
		r.require(len(block.Elements) >= 1 && len(block.Elements) <= 25)
		ids := map[string]bool{}
		for _, button := range block.Elements {
			tone, known := tones[as[string](button.Style)]
			r.unique(ids, button.ActionID)
			r.require(button.Type == "button" && known && utf8.RuneCountInString(button.Value) <= 2000)
			r.seen.Buttons = append(r.seen.Buttons, chat.Button{Label: r.plain(as[node](button.Text), 75), Data: button.Value, Tone: tone})
		}
	case "rich_text":
		r.require(len(block.Elements) > 0)
		for i, element := range block.Elements {
			r.richElement(element, i == len(block.Elements)-1)
		}
	default:
		r.invalid = true
	}
}

func (r *reader) plain(object node, limit int) string {
	r.require(object.Type == "plain_text")
	return r.object(object, limit)
}

func (r *reader) object(object node, limit int) string {
	text := as[string](object.Text)
	r.require(text != "" && utf8.RuneCountInString(text) <= limit)
	switch object.Type {
	case "plain_text":
		if (object.Emoji == nil || *object.Emoji) && shortcode.MatchString(text) {
			r.s.failf("without emoji=false, part of this turns into a picture: %.200q", text)
		}
	case "mrkdwn":
		if !object.Verbatim {
			r.s.failf("mrkdwn without verbatim=true lets a bare @here ping: %.200q", text)
		}
		return r.markup(text)
	default:
		r.invalid = true
	}
	return text
}

func (r *reader) richElement(element node, last bool) {
	switch element.Type {
	case "rich_text_section":
		text := r.runs(element.Elements)
		if !last {
			text = strings.TrimSuffix(text, "\n") // the next element starts a line anyway
		}
		r.lines = append(r.lines, text)
	case "rich_text_preformatted":
		r.require(!slices.ContainsFunc(element.Elements, func(run node) bool { return run.Type != "text" && run.Type != "link" }))
		fallthrough
	case "rich_text_quote":
		r.lines = append(r.lines, r.runs(element.Elements))
	case "rich_text_list":
		style := as[string](element.Style)
		r.require((style == "bullet" || style == "ordered") && len(element.Elements) > 0 && element.Indent >= 0 && element.Indent <= 8)
		for i, item := range element.Elements {
			r.require(item.Type == "rich_text_section")
			marker := "• "
			if style == "ordered" {
				marker = strconv.Itoa(element.Offset+i+1) + ". "
			}
			r.lines = append(r.lines, strings.Repeat("   ", min(max(element.Indent, 0), 8))+marker+r.runs(item.Elements))
		}
	default:
		r.invalid = true
	}
}

func (r *reader) runs(runs []node) string {
	r.require(len(runs) > 0)
	var out strings.Builder
	ping := func(id string, form *regexp.Regexp) {
		r.require(form.MatchString(id))
		out.WriteString("@" + cmp.Or(r.s.names[id], id))
		if !slices.Contains(r.seen.Pinged, qualified(id)) {
			r.seen.Pinged = append(r.seen.Pinged, qualified(id))
		}
	}
	for i, run := range runs {
		text := as[string](run.Text)
		switch run.Type {
		case "text":
			r.require(text != "")
			if i > 0 && runs[i-1].Type == "emoji" {
				text = strings.TrimPrefix(text, " ")
			}
			out.WriteString(text)
		case "emoji": // a picture: neither it nor the space after it is text
			r.require(run.Name != "")
		case "link":
			target, err := url.Parse(run.URL)
			r.require(err == nil && target.Scheme != "" && len(run.URL) <= 3000)
			out.WriteString(cmp.Or(text, run.URL))
		case "user":
			ping(run.User, userID)
		case "usergroup":
			ping(run.Group, groupID)
		case "broadcast":
			r.s.failf("a message pings the whole channel")
		default:
			r.invalid = true
		}
	}
	return out.String()
}
