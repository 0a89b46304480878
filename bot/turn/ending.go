package bot

import (
	"slices"

	"nodbot/approvals"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/store"
)

// ending is how a turn ends: with the model's answer, or with a failure.
type ending struct {
	answer, failure string
	cutOff          bool
	// silent means that people have been told otherwise.
	silent bool
}

func (b *Bot) endTurn(tx *store.Tx, t turn, transcript []agent.Message, end ending) {
	untrusted := b.gate.EndTurn(tx, t.ID)
	turns.Delete(tx, t.ID)
	briefings.Delete(tx, t.ID)
	for position := range t.Messages {
		transcripts.Delete(tx, messageKey(t.ID, position))
	}
	b.changeConversation(tx, t.Session, func(conv *conversation) {
		conv.Line = slices.DeleteFunc(conv.Line, func(p place) bool { return p.Turn == t.ID })
		conv.Answered = tx.Now()
		if len(transcript) > 0 {
			b.remember(tx, conv, t, transcript, untrusted)
		}
	})
	if t.Run != "" {
		b.endRun(tx, t.Run, end, untrusted)
	}
	if !end.silent {
		b.answer(tx, placeOf(t.Session), chat.Message{ReplyTo: t.Event.Ref.Message}, end)
	}
	tx.AfterCommit(func() { b.working.stop(t.ID) })
}

// briefResult is the most bytes of a result that a stop reads, since it holds all of a reply's at once.
const briefResult = 64 << 10

// stopTurns ends the turns that the caller may stop. Their calls are the gate's to cancel.
func (b *Bot) stopTurns(tx *store.Tx, by approvals.Caller) (stopped int) {
	conv, _ := conversations.Get(tx, by.Session.ID())
	// The model may be at work for the first new turn, or for any before it: one that a tap woke does not displace it.
	behindNew := false
	for _, p := range conv.Line {
		t, _ := turns.Get(tx, p.Turn)
		mayBeThinking := p.State == ready && !behindNew
		behindNew = behindNew || t.Steps == 0
		if !b.gate.MayStop(by, t.Requester) {
			continue
		}
		if mayBeThinking {
			b.worker.Interrupt(tx, converseTask, by.Session.ID())
		}
		transcript := loadTranscript(tx, t.ID)
		for _, a := range t.Awaited {
			call, _ := b.gate.Latest(tx, a.Call)
			result := approvals.Result{Texts: []string{"Its result is long; read_result has it under the id " + call.ID + "."}}
			if call.ResultSize <= briefResult {
				result, _ = b.gate.Result(tx, call.ID)
			}
			transcript = append(transcript, b.resultMessage(a, call, result))
		}
		b.endTurn(tx, t, transcript, ending{failure: by.String() + " stopped this request.", silent: true})
		stopped++
	}
	return stopped
}

// giveUpTurn ends a session's next turn, whose step keeps failing. It leaves out the transcript, which may be the cause.
func (b *Bot) giveUpTurn(tx *store.Tx, session string) error {
	conv, _ := conversations.Get(tx, session)
	if t, found := turns.Get(tx, conv.next()); found {
		b.endTurn(tx, t, nil, ending{failure: "I gave this request up, because of a fault of my own that my log describes. " +
			"/mcp audit lists the calls that it made. If the next one fails too, try /mcp new."})
	}
	return nil
}
