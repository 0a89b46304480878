package turn

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/store"
)

// Ending is how a turn ends: with the model's answer, or with a failure.
type Ending struct {
	Answer  string
	Failure msg.Message
	CutOff  bool
	// Stopped means that it was cut short, which people have been told otherwise.
	Stopped bool
}

func (r *Runner) endTurn(tx *store.Tx, t Turn, transcript []agent.Message, end Ending) {
	untrusted := r.Gate.EndTurn(tx, t.ID)
	if untrusted == "" && hasToolImage(transcript) {
		untrusted = msg.SourceToolImage
	}
	turns.Delete(tx, t.ID)
	briefings.Delete(tx, t.ID)
	for position := range t.Messages {
		transcripts.Delete(tx, messageKey(t.ID, position))
	}
	r.changeConversation(tx, t.Session, func(conv *conversation) {
		conv.Line = slices.DeleteFunc(conv.Line, func(p queuedTurn) bool { return p.Turn == t.ID })
		conv.Answered = tx.Now()
		if len(transcript) > 0 {
			r.remember(tx, conv, t, transcript, untrusted)
		}
	})
	t.Tally = t.Tally.with(awaitedCalls(tx, t), r.Redactor)
	if r.endProgress(tx, t); !end.Stopped {
		r.answer(tx, t, end)
	}
	if t.Run != "" {
		r.OnRunEnd(tx, t.Run, end, untrusted)
	}
	tx.AfterCommit(func() { r.working.stop(t.ID) })
}

// briefResult is the most bytes of a result that a stop reads, since it holds all of a reply's at once.
const briefResult = 64 << 10

// Stop ends the turns that the caller may stop. Their calls are the gate's to cancel.
func (r *Runner) Stop(tx *store.Tx, by calls.Caller) (stopped int) {
	conv, _ := conversations.Get(tx, by.Session.ID())
	// The model may be at work for the first new turn, or for any before it: one that a tap woke does not displace it.
	behindNew := false
	for _, p := range conv.Line {
		t, _ := turns.Get(tx, p.Turn)
		mayBeThinking := p.State == ready && !behindNew
		behindNew = behindNew || t.Steps == 0
		if !r.Gate.People.MayStop(by, t.Requester) {
			continue
		}
		if mayBeThinking {
			r.Worker.Interrupt(tx, stepTask, by.Session.ID())
		}
		r.endTurn(tx, t, r.transcriptSoFar(tx, t), Ending{Failure: msg.TurnStoppedBy.With(by.String()), Stopped: true})
		stopped++
	}
	return stopped
}

// transcriptSoFar ends with a result for each of the last calls, however that stands.
func (r *Runner) transcriptSoFar(tx *store.Tx, t Turn) []agent.Message {
	transcript := loadTranscript(tx, t.ID)
	for _, a := range t.Awaited {
		call, _ := calls.Latest(tx, a.Call)
		result := tools.Result{Texts: []string{"Its result is long; read_result has it under the id " + call.ID + "."}}
		if call.ResultSize <= briefResult {
			result = r.resultOf(tx, call)
		}
		transcript = append(transcript, r.resultMessage(a, call, result))
	}
	return transcript
}

// giveUpTurn ends a session's next Turn, whose step keeps failing. It leaves out the transcript, which may be the cause.
func (r *Runner) giveUpTurn(tx *store.Tx, session string) error {
	conv, _ := conversations.Get(tx, session)
	if t, found := turns.Get(tx, conv.next()); found {
		r.endTurn(tx, t, nil, Ending{Failure: msg.TurnGivenUp})
	}
	return nil
}
