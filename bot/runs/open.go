package runs

import (
	"cmp"
	"context"
	"errors"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/bot/turn"
	"nodbot/store"
	"nodbot/store/work"
)

// openRun posts the message that a run's thread hangs on, unless its alert has one, and starts its turn there.
func (rs *Runner) openRun(ctx context.Context, job *work.Job) error {
	var run Run
	var t thread
	var to chat.Place
	var heading rich.Text
	err := rs.Store.View(ctx, func(tx *store.Tx) error {
		run, _ = runs.Get(tx, job.ID)
		t, _ = threads.Get(tx, run.Thread)
		to.Chat, heading = outbox.CurrentID(tx, run.Chat), rs.heading(rs.Gate.Printer(tx, run.Chat), run, t)
		return nil
	})
	if err != nil || run.State != Queued {
		return err
	}
	ref, session := chat.Ref{Place: chat.Place{Chat: to.Chat}, Message: t.Heading}, calls.Session{Chat: run.Chat, Thread: t.Session.Thread}
	key := outbox.PostKey(run.ID, run.Created.String())
	if t.Heading == "" {
		err = rs.Outbox.Transmit(ctx, job, to.Chat, outbox.Sender{Party: "runs", Urgent: true}, func(ctx context.Context, platform chat.Platform) (err error) {
			if ref, _, err = rs.Outbox.PostOnce(ctx, job, platform, to, chat.Message{Text: heading, Key: key}); err == nil {
				session.Thread = outbox.ThreadFor(platform, run.ID, ref)
			}
			return err
		})
	}
	if _, refused := errors.AsType[*chat.RefusedError](err); err != nil && !refused {
		return err
	}
	ref.Place = outbox.OnPlatform(chat.Place{Chat: ref.Chat, Thread: session.Thread})

	return job.FinishWithRetry(func(tx *store.Tx) error {
		outbox.ForgetAttempt(tx, key)
		outbox.AddToChain(tx, session.Thread, ref)
		started, failure := run, err
		started.State, started.Session = Working, session
		runs.Put(tx, run.ID, started)
		if failure == nil {
			failure = rs.begin(tx, started, ref)
		}
		if failure != nil {
			rs.End(tx, run.ID, turn.Ending{Failure: msg.Of(failure)}, "")
		}
		return nil
	})
}

func (rs *Runner) heading(say msg.Printer, run Run, t thread) rich.Text {
	whose := say.Line(msg.RunFor.With(run.Requester.String(), run.Requester.Role))
	if run.Thread != "" {
		t.Request.Title = run.Title
		return rs.Outbox.Clean(append(t.heading(say), whose))
	}
	return rs.Outbox.Clean(rich.Text{whose, quoted(rich.OneLine(rs.Redactor.Text(cmp.Or(run.Title, run.Prompt)), maxHeading))})
}

// begin starts a run's turn under its heading. An alert may have changed while that was posted.
func (rs *Runner) begin(tx *store.Tx, run Run, heading chat.Ref) error {
	if t, isAlert := threads.Get(tx, run.Thread); isAlert {
		if t.Heading == "" {
			t.Session, t.Heading = run.Session, heading.Message
			threadOfSession.Put(tx, t.Session.ID(), t.ID)
			rs.record(tx, t, msg.AlertsFiring.With(t.Opening.Count, t.Alert.Name))
			for _, news := range t.Held {
				rs.note(tx, &t, news)
			}
			t.Held = nil
			saveThread(tx, t)
		}
		if run.Input = t.Request.Input; t.Alert.Resolved {
			rs.End(tx, run.ID, turn.Ending{Stopped: true}, "")
			return nil
		}
	}
	return rs.Turns.Start(tx, turn.Turn{
		Session: run.Session, Requester: run.Requester, Run: run.ID, Input: run.Input, Untrusted: run.Untrusted,
		Event: chat.Event{Kind: chat.Said, Ref: heading, Text: run.Prompt},
	})
}
