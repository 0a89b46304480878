package approvals

import (
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
	"nodbot/store/work"
)

const progressEvery = 3 * time.Second

// relayProgress shows a server's latest report on the call's receipt, at a pace that a chat can bear.
func (g *Gate) relayProgress(job *work.Job, call calls.Call, also func(string)) (report func(string), stop func()) {
	latest, done := make(chan string, 1), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case text := <-latest:
				g.report(job, call, calls.Running, msg.Text(g.redactor.Brief(text, 200)))
			}
			select {
			case <-done:
				return
			case <-time.After(progressEvery):
			}
		}
	}()
	return func(text string) {
		if also != nil {
			also(text)
		}
		select {
		case <-latest:
		default:
		}
		select {
		case latest <- text:
		default:
		}
	}, func() { close(done) }
}

func (g *Gate) report(job *work.Job, call calls.Call, while calls.State, progress msg.Message) {
	if call.Card == nil {
		return
	}
	err := job.Update(whileIn(call.ID, while, func(tx *store.Tx, call *calls.Call) {
		call.Progress = progress
		g.save(tx, *call)
	}))
	if err != nil {
		g.log.Debug("progress was not recorded", "call", call.ID, "error", err)
	}
}
