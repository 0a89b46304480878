package calls

import (
	"bytes"

	"nodbot/store"
	"nodbot/store/work"
)

// Records holds the calls, by id. Reading one checks nothing of who asks.
const Records store.Table[Call] = "call/*/record"

// Open is by session and call id.
const Open store.Table[string] = work.Keys + "open/"

// Get returns a call and, for a plan, its steps.
func Get(tx *store.Tx, id string) (Call, bool) {
	call, found := Records.Get(tx, id)
	for _, id := range call.StepIDs {
		if step, kept := Records.Get(tx, id); kept {
			call.Steps = append(call.Steps, step)
		}
	}
	return call, found
}

// Latest follows a call to the successor that took its place in its turn.
func Latest(tx *store.Tx, id string) (Call, bool) {
	call, found := Get(tx, id)
	for found && call.Successor != "" && call.State == Cancelled {
		call, found = Get(tx, call.Successor)
	}
	return call, found
}

// Reload is Get for a caller that holds the call. It spares decoding one that is as Hold left it.
func Reload(tx *store.Tx, call Call) Call {
	if call.held == nil || !bytes.Equal(call.held, Records.Bytes(tx, call.ID)) {
		call, _ = Get(tx, call.ID)
	}
	call.held = nil
	return call
}

// Hold notes that the call is what the transaction has just stored.
func (c *Call) Hold(tx *store.Tx) {
	if c.Card == nil { // copies share a card, so an attempt that failed could have changed it
		c.held = Records.Bytes(tx, c.ID)
	}
}
