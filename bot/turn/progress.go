package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// ProgressMark starts the one message that shows what a slow turn is doing.
const ProgressMark = "⚙️"

const (
	progressTask work.Kind = "turn-progress"
	// quietTime is how long a turn works before it gets that message, and lookEvery how often it is then looked at.
	quietTime = 4 * time.Second
	lookEvery = 2 * time.Second
	// lastEditTime is how long after a turn's end its message is still worth an edit.
	lastEditTime = time.Hour
)

// progress is stored before the message is first sent.
type progress struct {
	To    chat.Place        `json:"to"`
	Note  outbox.StatusNote `json:"note"`
	Final rich.Text         `json:"final,omitempty"`
	Ended time.Time         `json:"ended,omitzero"`
}

// progresses is by turn.
const progresses store.Table[progress] = "turn-progress/"

// watch has a turn that starts or goes on shown, unless it ends soon.
func (r *Runner) watch(tx *store.Tx, turn string) {
	r.Worker.Schedule(tx, progressTask, turn, tx.Now().Add(quietTime))
}

// unwatch brings the message of a turn that parks or ends up to date, or sees to it that there is none.
func (r *Runner) unwatch(tx *store.Tx, turn string) {
	if _, shown := progresses.Get(tx, turn); shown {
		r.Worker.Enqueue(tx, progressTask, turn)
	} else {
		r.Worker.Cancel(tx, progressTask, turn)
	}
}

func (r *Runner) endProgress(tx *store.Tx, t Turn) {
	if p, shown := progresses.Get(tx, t.ID); shown {
		took := msg.TurnTook.With(tx.Now().Sub(cmp.Or(t.Began, t.Event.Time, tx.Now())))
		p.Final, p.Ended = r.progressText(r.Gate.Printer(tx, t.Session.Chat), took, t.Tally), tx.Now()
		progresses.Put(tx, t.ID, p)
	}
	r.unwatch(tx, t.ID)
}

// showProgress makes a turn's message match it, and looks again for as long as the turn works.
func (r *Runner) showProgress(ctx context.Context, job *work.Job) error {
	var p progress
	var text rich.Text
	working := false
	err := r.Store.View(ctx, func(tx *store.Tx) error {
		t, open := turns.Get(tx, job.ID)
		stored, shown := progresses.Get(tx, job.ID)
		if p, text = stored, stored.Final; !open {
			return nil
		}
		if !shown {
			p = progress{To: outbox.PlaceOf(t.Session), Note: outbox.StatusNote{ReplyTo: t.Event.Ref.Message}}
		}
		conv, _ := conversations.Get(tx, t.Session.ID())
		state := conv.stateOf(t.ID)
		// A turn that waits behind another, or for a person, is not at work.
		if working = state != parked; shown || state == calling || conv.next() == t.ID {
			made := awaitedCalls(tx, t)
			text = r.progressText(r.Gate.Printer(tx, t.Session.Chat), doing(made), t.Tally.with(made, r.Redactor))
		}
		return nil
	})
	if err != nil {
		return err
	}

	ended := !p.Ended.IsZero()
	if len(text) > 0 && (!ended || p.Note.Tried && r.Store.Now().Sub(p.Ended) < lastEditTime) {
		err = r.Outbox.ShowStatus(ctx, job, p.To, p.Note, text, func(tx *store.Tx, note outbox.StatusNote) {
			stored, _ := progresses.Get(tx, job.ID)
			stored.To, stored.Note = p.To, note
			progresses.Put(tx, job.ID, stored)
		})
	}
	_, refused := errors.AsType[*chat.RefusedError](err)
	switch {
	case err != nil && !refused:
		return err
	case ended:
		return job.Finish(func(tx *store.Tx) error {
			progresses.Delete(tx, job.ID)
			outbox.ForgetStatus(tx, job.ID)
			return nil
		})
	case working && !refused:
		return work.Later(r.Store.Now().Add(lookEvery))
	}
	return nil
}

// doing names tools and no arguments, since a call's card may be for other eyes than this chat's.
func doing(made []calls.Call) msg.Message {
	var running []string
	for _, call := range made {
		if call.State.Open() && call.State != calls.Pending && !slices.Contains(running, call.Tool) {
			running = append(running, call.Tool)
		}
	}
	switch {
	case slices.ContainsFunc(made, func(call calls.Call) bool { return call.State == calls.Pending }):
		return msg.NowAsking
	case len(running) > 0:
		return msg.NowRunning.With(msg.And(running))
	}
	return msg.NowThinking
}

func (r *Runner) progressText(printer msg.Printer, now msg.Message, sofar tally) rich.Text {
	text := rich.Text{rich.Line(rich.Plain(ProgressMark + " " + printer.String(now)))}
	if sofar.Earlier {
		text = append(text, printer.Line(msg.UnaskedLater.With(mostListed)))
	} else if len(sofar.Latest) > 0 {
		text = append(text, printer.Line(msg.RanUnasked))
	}
	for _, step := range sofar.Latest {
		item := rich.Bullet(rich.Code(step.Tool))
		if step.Target != "" {
			item.Spans = append(item.Spans, rich.Plain(" "), rich.Code(rich.OneLine(step.Target, 60)))
		}
		text = append(text, item)
	}
	if line := sofar.line(); !line.IsZero() && !now.Is(msg.TurnTook) {
		text = append(text, printer.Line(msg.TallySoFar.With(line)))
	}
	return r.Outbox.Clean(text).Split()[0]
}
