package bot

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/bot/internal/card"
	"nodbot/store"
)

// shownResult is how much of a result goes to the chat when no model is there to tell of it.
const shownResult = 1500

// observer turns the gate's changes into what people and turns need to hear.
type observer struct{ *Bot }

func (o observer) CallChanged(tx *store.Tx, call approvals.Call) {
	if call.Card != nil && (call.State != approvals.Pending || !call.Card.Preparing) {
		o.refreshCard(tx, call.ID)
		if call.State == approvals.Cancelled {
			o.refreshBatch(tx, call.ID) // its own card may never be posted
		}
	}
	switch {
	case call.State == approvals.Pending && call.Turn != "":
		o.setTurnState(tx, call.Session, call.Turn, parked)
	case call.State == approvals.Unknown:
		// An edit notifies nobody, and an auto call has no card.
		o.tell(tx, call, chat.Text{chat.Line(chat.Plain("❓ "), chat.Code(call.Tool), chat.Plainf(" (call %s). %s", call.ID, card.UnknownAdvice)),
			{Kind: chat.Quoted, Spans: []chat.Span{chat.Bold("Cause: "), chat.Plain(oneLine(call.Detail, 300))}}})
	case !call.State.Open() && call.Runner == approvals.ByWorker && call.Kind == approvals.ToolCall:
		o.tellResult(tx, call)
	}
}

func (o observer) tell(tx *store.Tx, call approvals.Call, text chat.Text) {
	o.enqueue(tx, placeOf(call.Session), chat.Message{ReplyTo: call.Message}, o.clean(text))
}

// tellResult posts a result's files and, for a call outside a turn, its text.
func (o observer) tellResult(tx *store.Tx, call approvals.Call) {
	if call.State != approvals.Succeeded && call.State != approvals.Failed {
		if call.Turn == "" && call.Card == nil && call.State != approvals.Blocked {
			o.tell(tx, call, chat.Text{chat.Line(chat.Code(call.Tool), chat.Plainf(" did not run: %s.", call.Detail))})
		}
		return
	}
	result, answered := o.gate.Result(tx, call.ID)
	if call.Turn == "" {
		body := call.Detail
		if answered {
			body = strings.TrimSpace(o.redactor.Text(result.Text()))
		}
		text := chat.Text{chat.Line(chat.Code(call.Tool), chat.Plainf(" %s (call %s).", call.State, call.ID))}
		if short := chat.Abridge(body, shownResult); short != body {
			text = append(text, chat.Pre("", short), chat.Line(chat.Plain("For all of it: "), chat.Code("/mcp show "+call.ID)))
		} else if body != "" {
			text = append(text, chat.Pre("", body))
		}
		o.tell(tx, call, text)
	}

	files := slices.DeleteFunc(slices.Clone(result.Files), func(f approvals.File) bool { return len(f.Data) == 0 })
	attached := attachable(files)
	for _, f := range attached {
		file := chat.File{Name: f.Name, MIME: f.MIME, Data: f.Data, Caption: "From call " + call.ID}
		if utf8.Valid(f.Data) {
			file.Data = []byte(o.redactor.Text(string(f.Data)))
		}
		o.enqueueMessages(tx, placeOf(call.Session), letter{Message: chat.Message{File: &file, ReplyTo: call.Message}})
	}
	if left := len(files) - len(attached); left > 0 {
		o.tell(tx, call, chat.Sayf("I left out %s of call %s: I attach at most %d, of up to %d MiB each.", policy.Count(left, "file"), call.ID, mostFiles, chat.MaxFileSize>>20))
	}
}

func (o observer) TurnSettled(tx *store.Tx, session approvals.Session, turn string) {
	o.setTurnState(tx, session, turn, ready)
}

// Remind posts beside each copy of the card that can be decided, or that others can see if none of those is in a chat.
func (o observer) Remind(tx *store.Tx, call approvals.Call) {
	line := chat.Line(chat.Plain("⏰ "), chat.Code(call.Tool), chat.Plainf(" (call %s) still waits, and expires at %s. ", call.ID, o.gate.Clock(call.Deadline, tx.Now())))
	line.Spans = append(line.Spans, o.mentions(slices.Concat(call.Card.Escalate, call.Card.Notify))...)
	record, _ := cardRecords.Get(tx, call.ID)
	if len(record.Copies) == 0 {
		record.Copies = plannedCopies(call) // a reminder that overtakes its card is still due
	}
	var told []chat.Place
	for _, c := range record.Copies {
		if (c.Ref.Message == "" || isChain(c.To.Thread)) && c.Refused == "" {
			c.Ref.Place = chat.Place{Chat: c.To.Chat, Thread: c.To.Thread}
		}
		if (!c.Onlooker || card.OnlyDirect(call)) && c.Ref.Chat != "" && !slices.Contains(told, c.Ref.Place) {
			told = append(told, c.Ref.Place)
			o.enqueue(tx, c.Ref.Place, chat.Message{ReplyTo: c.Ref.Message}, o.clean(chat.Text{line}))
		}
	}
}

func (o observer) Announce(tx *store.Tx, session approvals.Session, text string) {
	o.announce(tx, session, text)
}

// Notify posts news of the bot itself in the approval chat, and calls the owners if only they can help.
func (b *Bot) Notify(ctx context.Context, news string, forOwners bool) error {
	p := b.gate.Policy()
	if p.ApprovalChat == "" {
		return nil
	}
	line := chat.Line(chat.Plain("⚠️ " + chat.Abridge(news, 2000) + " "))
	if forOwners {
		line.Spans = append(line.Spans, b.mentions([]string{policy.Owner.String()})...)
	}
	return b.store.Update(ctx, func(tx *store.Tx) error {
		b.enqueue(tx, chat.Place{Chat: p.ApprovalChat}, chat.Message{}, b.clean(chat.Text{line}))
		return nil
	})
}
