package turn

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/agent"
	"nodbot/store"
)

// Busy reports whether a turn of the session has yet to end.
func Busy(tx *store.Tx, session calls.Session) bool {
	conv, _ := conversations.Get(tx, session.ID())
	return len(conv.Line) > 0
}

// StopRun ends a run's turn. If a call of its is running, the turn ends with that call, so that its result is remembered.
func (r *Runner) StopRun(tx *store.Tx, session calls.Session, run string) {
	conv, _ := conversations.Get(tx, session.ID())
	for _, p := range conv.Line {
		t, _ := turns.Get(tx, p.Turn)
		if t.Run != run {
			continue
		}
		running := slices.ContainsFunc(t.Awaited, func(a awaited) bool {
			call, _ := calls.Latest(tx, a.Call)
			return call.State == calls.Running
		})
		if running {
			t.Halted = true
			turns.Put(tx, t.ID, t)
			return
		}
		if conv.next() == t.ID && !t.Halted {
			r.Worker.Interrupt(tx, stepTask, session.ID())
		}
		r.endTurn(tx, t, r.transcriptSoFar(tx, t), Ending{Stopped: true})
	}
}

// background is data that a person's request comes with, because of the thread that it is made in.
type background struct{ source, text string }

// backgroundOf lets whoever takes over from a run go on with what it found. The history has that only once the run has ended.
func (r *Runner) backgroundOf(tx *store.Tx, t Turn) (all []background) {
	if t.Run != "" || t.Session.Thread == "" {
		return nil
	}
	if topic := r.Topic(tx, t.Session); topic != "" {
		all = append(all, background{msg.SourceAlert, topic})
	}
	conv, _ := conversations.Get(tx, t.Session.ID())
	for _, p := range conv.Line {
		if run, _ := turns.Get(tx, p.Turn); run.Run != "" && run.Steps > 0 {
			all = append(all, background{msg.SourceRun, r.retell(tx, run, t)})
		}
	}
	return all
}

// maxRetold is how much of each result a retelling has.
const maxRetold = 2000

// retell is an open run's calls and results, as far as the reader may read them.
func (r *Runner) retell(tx *store.Tx, run, reader Turn) string {
	past := pastTurn{Role: run.Requester.Role, Messages: r.transcriptSoFar(tx, run), RoleChanged: run.RoleChanged}
	latest := past.Messages[len(past.Messages)-len(run.Awaited):]
	for i, a := range run.Awaited {
		if call, _ := calls.Latest(tx, a.Call); call.State.Open() {
			latest[i].Text = fmt.Sprintf("None yet: call %s is %s. Do not ask for it again.", call.ID, call.State)
		}
	}
	r.hideResults(past, reader.Requester, false)
	var out strings.Builder
	for _, m := range past.Messages {
		if text := r.Redactor.ForModel(m.Text, ""); m.Role == agent.Tool {
			fmt.Fprintf(&out, "Result: %s\n", rich.Abridge(text, maxRetold))
		} else if m.Role == agent.Assistant && text != "" {
			fmt.Fprintf(&out, "You noted: %s\n", text)
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&out, "You asked for %s with %s\n", call.Name, call.Arguments)
		}
	}
	return out.String()
}
