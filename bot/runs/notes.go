package runs

import (
	"slices"

	"nodbot/approvals/alert"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
)

// opening is what fired when a thread began.
type opening struct {
	Count int         `json:"count"`
	Where msg.Message `json:"where,omitzero"`
}

// maxHeld is how many notes wait for a heading. The latest are kept.
const maxHeld = 10

// heading names the alert, above the line that says whose run it is.
func (t thread) heading(say msg.Printer) rich.Text {
	text := say.Text(msg.AlertsFiring.With(t.Opening.Count, t.Alert.Name))
	for _, outside := range []string{t.Request.Title, t.Alert.Summary} {
		if outside != "" {
			text = append(text, quoted(outside))
		}
	}
	if t.Alert.Severity != "" {
		text = append(text, say.Line(msg.AlertSeverity.With(t.Alert.Severity)))
	}
	if !t.Opening.Where.IsZero() {
		text = append(text, say.Line(msg.AlertWhere.With(t.Opening.Where)))
	}
	return append(text, card.Runbook(say, t.Alert)...)
}

func quoted(outside string) rich.Block {
	return rich.Block{Kind: rich.Quoted, Spans: []rich.Span{rich.Plain(outside)}}
}

// places lists instances of a heading, which names their alert already.
func places(n alert.Notification) msg.Message {
	firing := n.Firing
	oneRule := !slices.ContainsFunc(firing, func(i alert.Instance) bool { return i.Rule != firing[0].Rule })
	return listOf(firing, n.Count-len(firing), func(i alert.Instance) string {
		if oneRule {
			return i.Name
		}
		return i.String()
	})
}

// listOf names the first few, and counts the rest with those that are not told apart.
func listOf(instances []alert.Instance, untold int, name func(alert.Instance) string) (list msg.Message) {
	var names []string
	for _, i := range instances {
		if name(i) != "" {
			names = append(names, name(i))
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return list
	}
	const most = 5
	var parts []msg.Message
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, msg.AlertInstance.With(name))
	}
	if more := len(names) - len(parts) + untold; more > 0 {
		parts = append(parts, msg.MoreInstances.With(more))
	}
	return msg.AndOf(parts...)
}

// words is the zero Message if nothing changed.
func (c change) words(firing int) (news msg.Message) {
	var sentences []msg.Message
	add := func(entry msg.Entry2[msg.Message, int], instances []alert.Instance) {
		if len(instances) > 0 {
			sentences = append(sentences, entry.With(listOf(instances, 0, alert.Instance.String), firing))
		}
	}
	add(msg.AlertSpread, c.began)
	add(msg.AlertRecovered, c.recovered)
	add(msg.AlertUnlisted, c.unlisted)
	if len(sentences) == 0 {
		return news
	}
	return msg.Join(sentences...)
}

// note tells the thread and the log, and calls those named. Before the heading is posted, it is held in t.
func (rs *Runner) note(tx *store.Tx, t *thread, news msg.Message, calling ...string) {
	switch {
	case news.IsZero():
	case t.Heading == "":
		t.Held = append(t.Held[max(len(t.Held)-maxHeld+1, 0):], news)
	default:
		rs.record(tx, *t, news)
		rs.post(tx, t.Session, t.Heading, news, calling...)
	}
}

func (rs *Runner) post(tx *store.Tx, in calls.Session, replyTo string, news msg.Message, calling ...string) {
	setting := card.Setting{Policy: rs.Gate.Policy(), Printer: rs.Gate.Printer(tx, in.Chat)}
	line := setting.Printer.Line(news)
	if mentions := setting.Mentions(setting.Policy.Named(calling)); len(mentions) > 0 {
		line.Spans = append(append(line.Spans, rich.Plain(" ")), mentions...)
	}
	rs.Outbox.Enqueue(tx, outbox.PlaceOf(in), chat.Message{ReplyTo: replyTo}, rs.Outbox.Clean(rich.Text{line}))
}
