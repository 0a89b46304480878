package approvals

import (
	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
	"nodbot/store"
)

const trailLength = 10

// turnState is what the gate knows of one turn of the agent.
type turnState struct {
	Open       int          `json:"open,omitempty"`
	Unattended int          `json:"unattended,omitempty"`
	Rejected   string       `json:"rejected,omitempty"`
	Barred     []string     `json:"barred,omitempty"` // tools, under on_reject: turn
	Untrusted  string       `json:"untrusted,omitempty"`
	Trail      []calls.Step `json:"trail,omitempty"`
	// Queue holds the open calls of the latest reply, in its order.
	Queue []queued `json:"queue,omitempty"`
}

const turns store.Table[turnState] = "turn-gate/"

func loadTurn(tx *store.Tx, id string) turnState {
	if id == "" {
		return turnState{}
	}
	turn, _ := turns.Get(tx, id)
	return turn
}

// changeTurn does nothing for a call outside a turn, or once the turn has ended.
func changeTurn(tx *store.Tx, id string, change func(*turnState)) {
	if id == "" {
		return
	}
	if turn, found := turns.Get(tx, id); found {
		change(&turn)
		turns.Put(tx, id, turn)
	}
}

// BeginTurn starts to follow a turn. untrusted names the source of any
// untrusted text that its conversation starts with.
func (g *Gate) BeginTurn(tx *store.Tx, id, untrusted string) {
	turns.Put(tx, id, turnState{Untrusted: untrusted})
}

// SawUntrusted notes that a turn's model is shown untrusted content from that source.
func (g *Gate) SawUntrusted(tx *store.Tx, id, source string) {
	changeTurn(tx, id, func(t *turnState) { t.Untrusted = source })
}

// EndTurn forgets a turn, and returns the source of any untrusted text that it has seen.
func (g *Gate) EndTurn(tx *store.Tx, id string) (untrusted string) {
	untrusted = loadTurn(tx, id).Untrusted
	turns.Delete(tx, id)
	return untrusted
}

// Reread returns a result to a later step of the agent: in its own session, to someone who may read it.
func (g *Gate) Reread(tx *store.Tx, by calls.Caller, turn, id string) (tools.Result, bool) {
	call, _ := calls.Get(tx, id)
	if call.Session.ID() != by.Session.ID() || !g.People.MayRead(by.Actor, call.Source()) {
		return tools.Result{}, false
	}
	if call.Terms.UntrustedOutput {
		changeTurn(tx, turn, func(t *turnState) { t.Untrusted = call.Tool })
	}
	return calls.Results.Get(tx, id)
}
