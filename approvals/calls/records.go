package calls

import (
	"crypto/rand"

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

// idAlphabet leaves out the letters that are read as others.
const idAlphabet = "23456789abcdefghjkmnpqrstuvwxyz"

// NewID returns a random id that is short enough to type on a phone.
func NewID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	for i, b := range id {
		id[i] = idAlphabet[int(b)%len(idAlphabet)]
	}
	return string(id)
}
