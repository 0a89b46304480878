package bot

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

const (
	mostArguments = 12
	// inlineLength is the longest value that shares a line with its name.
	inlineLength = 80
)

// arguments shows the deciding ones first, and counts whatever it leaves out or masks.
func (d *drawing) arguments() (text chat.Text) {
	masked, altered := d.redactor.Args(d.call.Args)
	if len(masked.Fields) == 0 {
		text = chat.Sayf("None.")
	}
	fields := slices.Concat(
		slices.DeleteFunc(slices.Clone(masked.Fields), func(f args.Field) bool { return !policy.Deciding(f.Name) }),
		slices.DeleteFunc(slices.Clone(masked.Fields), func(f args.Field) bool { return policy.Deciding(f.Name) }),
	)
	shown := min(len(fields), max(2*mostArguments/(d.squeeze+1), 1))
	for _, field := range fields[:shown] {
		text = append(text, d.argument(field)...)
	}
	if d.call.Folder != "" {
		text = append(text, chat.Line(chat.Plain("In the folder "), chat.Code(d.block(d.call.Folder, 100))))
	}

	var notes []string
	if left := len(fields) - shown; left > 0 {
		notes = append(notes, policy.Count(left, "more argument")+" not shown")
	}
	if len(altered) > 0 {
		notes = append(notes, policy.Count(len(altered), "secret")+" masked")
	}
	if len(notes) > 0 {
		d.incomplete = true
		text = append(text, chat.Line(chat.Italic(strings.Join(notes, ", ")+".")))
	}
	return text
}

func (d *drawing) argument(field args.Field) chat.Text {
	name := field.Name
	if name == "" || strings.ContainsAny(name, " :\n\t") {
		name = args.Text(name).JSON()
	}
	label, value := chat.Bold(d.block(name, 40)+": "), spell(field.Value)

	room, lines := 240, 6
	if policy.Deciding(field.Name) {
		room, lines = 700, 12
	} else if d.call.Card.Preview.Text != "" {
		room, lines = 90, 3 // the preview shows it better
	}
	if !strings.Contains(value, "\n") && len([]rune(value)) <= inlineLength {
		return chat.Text{chat.Line(label, chat.Code(d.block(value, room)))}
	}
	return chat.Text{chat.Line(label), chat.Pre("", d.block(value, roomFor(value, room, lines)))}
}

// spell shows a string bare, unless that could be misread: as another type, or without its outer blanks.
func spell(v args.Value) string {
	body := strings.TrimSuffix(v.Text, "\n")
	if v.Kind != args.String || body == "" || body != strings.TrimSpace(body) || (json.Valid([]byte(v.Text)) && !strings.Contains(body, "\n")) {
		return v.JSON()
	}
	return body
}

// roomFor lowers room, in characters, to what shows about that many lines of s.
func roomFor(s string, room, lines int) int {
	all := strings.SplitAfter(s, "\n")
	if len(all) <= lines+1 {
		return room
	}
	// Two thirds of the room go to the start of a text, and one third to its end.
	head, tail := strings.Join(all[:lines-lines/3], ""), strings.Join(all[len(all)-lines/3:], "")
	return min(room, utf8.RuneCountInString(head)*3/2, utf8.RuneCountInString(tail)*3+inlineLength)
}
