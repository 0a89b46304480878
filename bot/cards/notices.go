package cards

import (
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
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
	if call.State != calls.Succeeded && call.State != calls.Failed {
		if call.Turn == "" && call.Card == nil && call.State != calls.Blocked {
			cs.tell(tx, call, rich.Text{rich.Line(rich.Code(call.Tool), rich.Plainf(" did not run: %s.", call.Detail))})
		}
		return
	}
	result, answered := calls.Results.Get(tx, call.ID)
	if call.Turn == "" {
		body := call.Detail.String()
		if answered {
			body = strings.TrimSpace(cs.Redactor.Text(result.Text()))
		}
		text := rich.Text{rich.Line(rich.Code(call.Tool), rich.Plainf(" %s (call %s).", call.State, call.ID))}
		if short := rich.Abridge(body, shownResult); short != body {
			text = append(text, rich.Pre("", short), rich.Line(rich.Plain("For all of it: "), rich.Code("/mcp show "+call.ID)))
		} else if body != "" {
			text = append(text, rich.Pre("", body))
		}
		cs.tell(tx, call, text)
	}

	files := slices.DeleteFunc(slices.Clone(result.Files), func(f tools.File) bool { return len(f.Data) == 0 })
	attached := Attachable(files)
	for _, f := range attached {
		file := chat.File{Name: f.Name, MIME: f.MIME, Data: f.Data, Caption: "From call " + call.ID}
		if utf8.Valid(f.Data) {
			file.Data = []byte(cs.Redactor.Text(string(f.Data)))
		}
		cs.Outbox.EnqueueMessage(tx, outbox.PlaceOf(call.Session), chat.Message{File: &file, ReplyTo: call.Message})
	}
	if left := len(files) - len(attached); left > 0 {
		cs.tell(tx, call, rich.Sayf("I left out %s of call %s: I attach at most %d, of up to %d MiB each.", policy.Count(left, "file"), call.ID, MaxFiles, rich.MaxFileSize>>20))
	}
}

// Remind posts beside each copy of the card that can be decided, or that others can see if none of those is in a chat.
func (cs *Cards) Remind(tx *store.Tx, call calls.Call) {
	line := rich.Line(rich.Plain("⏰ "), rich.Code(call.Tool), rich.Plainf(" (call %s) still waits, and expires at %s. ", call.ID, cs.Gate.Policy().Printer(tx.Now()).Clock(call.Deadline)))
	line.Spans = append(line.Spans, card.Mentions(cs.Gate.Policy(), slices.Concat(call.Card.Escalate, call.Card.Notify))...)
	record, _ := cardRecords.Get(tx, call.ID)
	if len(record.Copies) == 0 {
		record.Copies = plannedCopies(call) // a reminder that overtakes its card is still due
	}
	var told []chat.Place
	for _, c := range record.Copies {
		if (c.Ref.Message == "" || outbox.IsChain(c.To.Thread)) && c.Refused == "" {
			c.Ref.Place = chat.Place{Chat: c.To.Chat, Thread: c.To.Thread}
		}
		if (!c.Onlooker || card.OnlyDirect(call)) && c.Ref.Chat != "" && !slices.Contains(told, c.Ref.Place) {
			told = append(told, c.Ref.Place)
			cs.Outbox.Enqueue(tx, c.Ref.Place, chat.Message{ReplyTo: c.Ref.Message}, cs.Outbox.Clean(rich.Text{line}))
		}
	}
}

func (cs *Cards) tellUnknown(tx *store.Tx, call calls.Call) {
	// An edit notifies nobody, and an auto call has no card.
	cs.tell(tx, call, rich.Text{rich.Line(rich.Plain("❓ "), rich.Code(call.Tool), rich.Plainf(" (call %s). %s", call.ID, card.UnknownAdvice)),
		{Kind: rich.Quoted, Spans: []rich.Span{rich.Bold("Cause: "), rich.Plain(rich.OneLine(call.Detail.String(), 300))}}})
}

// MaxFiles is how many of a result's files the chat gets.
const MaxFiles = 5

// Attachable returns those of a result's files that the chat gets.
func Attachable(files []tools.File) []tools.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f tools.File) bool { return len(f.Data) == 0 || len(f.Data) > rich.MaxFileSize })
	return files[:min(len(files), MaxFiles)]
}
