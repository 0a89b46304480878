package cards

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
)

// shownResult is how much of a result goes to the chat when no model is there to tell of it.
const shownResult = 1500

func (cs *Cards) tell(tx *store.Tx, call calls.Call, text rich.Text) {
	cs.Outbox.Enqueue(tx, outbox.PlaceOf(call.Session), chat.Message{ReplyTo: call.Message}, cs.Outbox.Clean(text))
}

// tellResult posts a result's files and, for a call outside a turn, its text.
func (cs *Cards) tellResult(tx *store.Tx, call calls.Call) {
	printer := cs.Gate.Printer(tx, call.Session.Chat)
	if call.State != calls.Succeeded && call.State != calls.Failed {
		if call.Turn == "" && call.Card == nil && call.State != calls.Blocked {
			cs.tell(tx, call, printer.Text(msg.NoticeNotRun.With(call.Tool, call.Detail)))
		}
		return
	}
	result, answered := calls.Results.Get(tx, call.ID)
	if call.Turn == "" {
		body := printer.String(call.Detail)
		if answered {
			body = strings.TrimSpace(cs.Redactor.Result(result.Text()))
		}
		ended := msg.NoticeSucceeded
		if call.State == calls.Failed {
			ended = msg.NoticeFailed
		}
		text := printer.Text(ended.With(call.Tool, call.ID))
		if short := rich.Abridge(body, shownResult); short != body {
			text = append(text, rich.Pre("", short), printer.Line(msg.NoticeShowAll.With(call.ID)))
		} else if body != "" {
			text = append(text, rich.Pre("", body))
		}
		cs.tell(tx, call, text)
	}

	files := slices.DeleteFunc(slices.Clone(result.Files), func(f tools.File) bool { return len(f.Data) == 0 })
	attached := Attachable(files)
	for _, f := range attached {
		file := chat.File{Name: f.Name, MIME: f.MIME, Data: f.Data, Caption: printer.String(msg.NoticeFileCaption.With(call.ID))}
		if utf8.Valid(f.Data) {
			file.Data = []byte(cs.Redactor.Result(string(f.Data)))
		}
		cs.Outbox.EnqueueMessage(tx, outbox.PlaceOf(call.Session), chat.Message{File: &file, ReplyTo: call.Message})
	}
	if left := len(files) - len(attached); left > 0 {
		cs.tell(tx, call, printer.Text(msg.NoticeFilesLeftOut.With(msg.Files.With(left), call.ID, MaxFiles, rich.MaxFileSize>>20)))
	}
}

// Remind posts beside each copy of the card that can be decided, or that others can see if none of those is in a chat.
func (cs *Cards) Remind(tx *store.Tx, call calls.Call) {
	record, _ := cardRecords.Get(tx, call.ID)
	if len(record.Copies) == 0 {
		record.Copies = plannedCopies(call) // a reminder that overtakes its card is still due
	}
	var told []chat.Place
	for _, c := range record.Copies {
		if (c.Ref.Message == "" || outbox.IsChain(c.To.Thread)) && c.Refused == nil {
			c.Ref.Place = chat.Place{Chat: c.To.Chat, Thread: c.To.Thread}
		}
		if (!c.Onlooker || card.OnlyDirect(call)) && c.Ref.Chat != "" && !slices.Contains(told, c.Ref.Place) {
			told = append(told, c.Ref.Place)
			setting := cs.Setting(tx, cmp.Or(c.To.Chat, c.Ref.Chat))
			line := setting.Printer.Line(msg.NoticeReminder.With(call.Tool, call.ID, call.Deadline))
			line.Spans = slices.Concat(line.Spans, []rich.Span{rich.Plain(" ")}, setting.Mentions(people.Called(setting.Policy, call, slices.Concat(call.Card.Escalate, call.Card.Notify))))
			cs.Outbox.Enqueue(tx, c.Ref.Place, chat.Message{ReplyTo: c.Ref.Message}, cs.Outbox.Clean(rich.Text{line}))
		}
	}
}

func (cs *Cards) tellUnknown(tx *store.Tx, call calls.Call) {
	// An edit notifies nobody, and an auto call has no card.
	printer := cs.Gate.Printer(tx, call.Session.Chat)
	cs.tell(tx, call, rich.Text{printer.Line(msg.NoticeUnknown.With(call.Tool, call.ID, msg.ReceiptUnknownAdvice)),
		{Kind: rich.Quoted, Spans: []rich.Span{rich.Bold(printer.String(msg.ReceiptCause) + " "), rich.Plain(rich.OneLine(printer.String(call.Detail), 300))}}})
}

// MaxFiles is how many of a result's files the chat gets.
const MaxFiles = 5

// Attachable returns those of a result's files that the chat gets.
func Attachable(files []tools.File) []tools.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f tools.File) bool { return len(f.Data) == 0 || len(f.Data) > rich.MaxFileSize })
	return files[:min(len(files), MaxFiles)]
}
