package outbox

import (
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// A Telegram group gets a new id when it becomes a supergroup. It keeps its
// listed id in the store, so that its sessions, levels and cards go on.
const (
	movedTo   store.Table[string] = "moved-to/"
	movedFrom store.Table[string] = "moved-from/"
)

// ListedID is the id under which the config knows a chat.
func ListedID(tx *store.Tx, p *policy.Policy, id string) string {
	if slices.Contains(p.Chats, id) {
		return id
	}
	if old, moved := movedFrom.Get(tx, id); moved {
		return old
	}
	return id
}

// CurrentID is the id under which the platform knows a chat.
func CurrentID(tx *store.Tx, id string) string {
	if now, moved := movedTo.Get(tx, id); moved {
		return now
	}
	return id
}

// Follow records a move, and tells the chat.
func (o *Outbox) Follow(tx *store.Tx, from, to string) {
	if _, known := movedTo.Get(tx, from); known || to == "" || !slices.Contains(o.Policy().Chats, from) {
		return
	}
	movedTo.Put(tx, from, to)
	movedFrom.Put(tx, to, from)
	session := calls.Session{Chat: from}
	o.Announce(tx, session, msg.OutboxFollowed)
	o.OnMove(tx, from)
	tx.AfterCommit(func() { o.Log.Info("a chat has a new id, and is followed", "listed", from, "now", to) })
}
