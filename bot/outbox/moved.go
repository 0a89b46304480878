package bot

import (
	"slices"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// A Telegram group gets a new id when it becomes a supergroup. It keeps its
// listed id in the store, so that its sessions, levels and cards go on.
const (
	movedTo   store.Table[string] = "moved-to/"
	movedFrom store.Table[string] = "moved-from/"
)

// listedID is the id under which the config knows a chat.
func listedID(tx *store.Tx, p *policy.Policy, id string) string {
	if slices.Contains(p.Chats, id) {
		return id
	}
	if old, moved := movedFrom.Get(tx, id); moved {
		return old
	}
	return id
}

// currentID is the id under which the platform knows a chat.
func currentID(tx *store.Tx, id string) string {
	if now, moved := movedTo.Get(tx, id); moved {
		return now
	}
	return id
}

// follow records a move, and posts the chat's waiting cards again, since their messages stay behind.
func (b *Bot) follow(tx *store.Tx, from, to string) {
	if _, known := movedTo.Get(tx, from); known || to == "" || !slices.Contains(b.gate.Policy().Chats, from) {
		return
	}
	movedTo.Put(tx, from, to)
	movedFrom.Put(tx, to, from)
	session := approvals.Session{Chat: from}
	b.announce(tx, session, "This group has become a supergroup, with a new id. I have followed it, and my config needs no change.")
	for _, call := range b.gate.Waiting(tx, approvals.Caller{Session: session}, 5*approvals.MaxWaiting) {
		b.refreshCard(tx, call.ID)
	}
	tx.AfterCommit(func() { b.log.Info("a chat has a new id, and is followed", "listed", from, "now", to) })
}
