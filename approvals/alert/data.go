package alert

import (
	"fmt"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/rich"
)

// maxData is under what the model is shown whole, in bytes.
const maxData = 11_500

// data is a line of JSON for the group and one for each alert. If they do not fit, long
// texts give way first, and then the last alerts.
func (r reader) data(group args.Value, alerts []args.Value) string {
	var out strings.Builder
	shown := 0
	for _, room := range []int{maxData, 2000, 500} {
		out.Reset()
		out.WriteString(rich.Abridge(r.shorten(group, room).JSON(), maxData/2) + "\n")
		for shown = 0; shown < len(alerts); shown++ {
			line := r.shorten(alerts[shown], room).JSON()
			if out.Len()+len(line) > maxData {
				break
			}
			out.WriteString(line + "\n")
		}
		if shown == len(alerts) {
			return out.String()
		}
	}
	if shown == 0 {
		out.WriteString(rich.Abridge(r.shorten(alerts[0], 500).JSON(), maxData/2) + "\n")
		shown++
	}
	if shown < len(alerts) {
		fmt.Fprintf(&out, "Left out for length: %d of %d alerts.\n", len(alerts)-shown, len(alerts))
	}
	return out.String()
}

// shorten abridges each text to room characters, and drops the fields that say nothing.
func (r reader) shorten(v args.Value, room int) args.Value {
	short := args.Value{Kind: v.Kind, Text: v.Text}
	if v.Kind == args.String && len(v.Text) > room {
		short.Text = rich.Abridge(r.redactor.ForModel(v.Text, ""), room)
	}
	for _, item := range v.Items {
		short.Items = append(short.Items, r.shorten(item, room))
	}
	for _, f := range v.Fields {
		if f.Value = r.shorten(f.Value, room); !isEmpty(f.Value) {
			short.Fields = append(short.Fields, f)
		}
	}
	return short
}

// isEmpty includes the time that both senders write for "not yet".
func isEmpty(v args.Value) bool {
	return v.Kind == args.Null || v.Text == "0001-01-01T00:00:00Z" || v.Text == "" && len(v.Items)+len(v.Fields) == 0
}
