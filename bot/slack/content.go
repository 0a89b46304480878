package slack

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"nodbot/bot/chat"
)

// object is a block, an attachment or a part of one. They are read as plain JSON, since
// apps put any type in any field, and Slack adds kinds of block faster than libraries learn them.
type object = map[string]any

var (
	// textFields hold what people see, in the order in which they see it.
	textFields = []string{
		"pretext", "author_name", "title", "subtitle", "label", "text", "body", "content", "description", "details",
		"output", "fields", "elements", "rows", "blocks", "alt_text", "caption", "accessory", "actions", "footer",
	}
	// linkFields give the address behind a text field.
	linkFields = map[string][]string{"title": {"title_link", "title_url"}, "author_name": {"author_link"}, "text": {"url"}}
	// hiddenFields show only after a click, or are read elsewhere.
	hiddenFields = []string{"confirm", "options", "option_groups", "placeholder", "files", "message_blocks"}
)

// reader turns a message's content into the text that a person sees.
type reader struct{ self *slack.AuthTestResponse }

// all is everything that a message shows.
func (r reader) all(m message) string {
	body := joinLines(unwrap(m.Text, r.self), r.beside(m.Text, m.Blocks))
	if m.BotID != "" {
		// An app's text is only a summary of its blocks.
		body = cmp.Or(r.read(m.Blocks), unwrap(m.Text, r.self))
	}
	parts := []string{body}
	for _, a := range m.Attachments {
		parts = append(parts, r.attachment(a))
	}
	return joinLines(parts...)
}

// beside reads the blocks that a person's text does not stand for.
func (r reader) beside(text string, blocks []any) string {
	if text != "" {
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(block any) bool { return field(block, "type") == "rich_text" })
	}
	return r.read(blocks)
}

// split parts a request's attachments into the tables that its sender pasted, and what others wrote.
func (r reader) split(m message) (pasted string, quote *chat.Quote) {
	for _, a := range m.Attachments {
		blocks, _ := a["blocks"].([]any)
		if !isShared(a) && a["from_url"] == nil && slices.ContainsFunc(blocks, func(block any) bool { return field(block, "type") == "table" }) {
			pasted = joinLines(pasted, r.attachment(a))
			continue
		}
		next := chat.Quote{Author: "a preview", Text: r.attachment(a), Attachments: sharedFiles(a)}
		if isShared(a) {
			next.Author, next.Text, next.FromBot = field(a, "author_name"), r.shared(a), field(a, "author_id") == r.self.UserID
		}
		switch {
		case next.Text == "" && len(next.Attachments) == 0:
		case quote == nil:
			quote = &next
		default:
			quote.Text, quote.FromBot = joinLines(quote.Text, next.Author+": "+next.Text), false
			quote.Attachments = append(quote.Attachments, next.Attachments...)
		}
	}
	return pasted, quote
}

func isShared(a object) bool { return a["is_share"] == true || a["is_msg_unfurl"] == true }

func (r reader) attachment(a object) string {
	if isShared(a) {
		return "Quoting " + cmp.Or(field(a, "author_name"), "someone") + ": " + r.shared(a)
	}
	return cmp.Or(r.read(a), unwrap(field(a, "fallback"), r.self))
}

// shared is a message that was forwarded or linked to.
func (r reader) shared(a object) string {
	blocks, _ := a["blocks"].([]any)
	for _, wrapper := range list(a, "message_blocks") {
		original, _ := wrapper.(object)
		blocks = slices.Concat(blocks, list(original["message"], "blocks"))
	}
	rest := maps.Clone(a)
	for _, name := range []string{"text", "blocks", "author_name", "footer"} {
		delete(rest, name)
	}
	text := field(a, "text")
	return joinLines(unwrap(text, r.self), r.beside(text, blocks), r.read(rest))
}

func sharedFiles(a object) (all []chat.Attachment) {
	for _, f := range list(a, "files") {
		size, _ := strconv.ParseInt(field(f, "size"), 10, 64)
		all = append(all, file{ID: field(f, "id"), Name: field(f, "name"), MIME: field(f, "mimetype"), Size: size}.attachment())
	}
	return all
}

// read returns the text in any part of a message.
func (r reader) read(part any) string {
	switch part := part.(type) {
	case []any:
		return joinLines(r.readEach(part)...)
	case object:
		if text, known := r.readKnown(part); known {
			return text
		}
		return r.readFields(part)
	}
	return unwrap(scalar(part), r.self)
}

func (r reader) readEach(parts []any) []string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = r.read(part)
	}
	return texts
}

// readKnown reads the kinds whose text is no markup, or is not set line by line.
func (r reader) readKnown(o object) (text string, known bool) {
	switch field(o, "type") {
	case "text", "raw_text", "markdown":
		return field(o, "text"), field(o, "text") != ""
	case "raw_number":
		return cmp.Or(field(o, "text"), field(o, "value")), true
	case "link":
		return linkText(field(o, "url"), field(o, "text")), true
	case "user", "usergroup":
		return "@" + qualified(field(o, "user_id")+field(o, "usergroup_id")), true
	case "channel":
		return qualified(field(o, "channel_id")), true
	case "broadcast":
		return "@" + field(o, "range"), true
	case "emoji":
		return ":" + field(o, "name") + ":", true
	case "date":
		return cmp.Or(field(o, "fallback"), timeOf(field(o, "timestamp")).String()), true
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return strings.TrimSuffix(strings.Join(r.readEach(list(o, "elements")), ""), "\n"), true
	case "rich_text_list":
		return "• " + strings.Join(r.readEach(list(o, "elements")), "\n• "), true
	case "":
		if value, isField := o["value"]; isField && o["text"] == nil {
			return strings.TrimPrefix(r.read(o["title"])+": "+r.read(value), ": "), true
		}
	}
	return "", false
}

// readFields reads the fields that are known to hold text, and looks for such in all others.
func (r reader) readFields(o object) string {
	var lines []string
	for _, name := range textFields {
		var text string
		if name == "rows" {
			text = r.table(list(o, name))
		} else {
			text = r.read(o[name])
		}
		for _, link := range linkFields[name] {
			if address := field(o, link); address != "" {
				text = linkText(entities.Replace(address), text)
			}
		}
		lines = append(lines, text)
	}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(textFields, name) && !slices.Contains(hiddenFields, name) {
			lines = append(lines, r.readNested(o[name]))
		}
	}
	return joinLines(lines...)
}

// readNested passes over bare values, which in a field of unknown meaning are ids and settings.
func (r reader) readNested(part any) (text string) {
	switch part := part.(type) {
	case object:
		return r.read(part)
	case []any:
		lines := make([]string, len(part))
		for i, item := range part {
			lines[i] = r.readNested(item)
		}
		return joinLines(lines...)
	}
	return ""
}

var cellText = strings.NewReplacer("\n", " ", "|", `\|`)

func (r reader) table(rows []any) string {
	var lines []string
	for _, row := range rows {
		cells, isRow := row.([]any)
		if !isRow {
			cells = []any{row}
		}
		texts := r.readEach(cells)
		for i, text := range texts {
			texts[i] = cellText.Replace(text)
		}
		lines = append(lines, "| "+strings.Join(texts, " | ")+" |")
	}
	return joinLines(lines...)
}

func field(part any, name string) string {
	o, _ := part.(object)
	return scalar(o[name])
}

func list(part any, name string) []any {
	o, _ := part.(object)
	items, _ := o[name].([]any)
	return items
}

func scalar(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
