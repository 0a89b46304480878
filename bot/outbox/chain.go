package outbox

import (
	"strings"

	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/work"
)

// Unattended work must not share a session with people: it could spend their grants and
// taint their history. Where the platform gives it no thread, it gets one that only nodbot knows.
const (
	// chainPrefix starts a run's thread that is made of the bot's messages for it, and the replies to those.
	chainPrefix = "run-"
	// SchedulePrefix starts the thread of a scheduled command, in which nobody can speak.
	SchedulePrefix = "schedule-"
)

const (
	// chains gives the thread of each message in a chain.
	chains      store.Table[string] = "chain/"
	chainExpiry work.ExpiryIndex    = "chains"
)

// ThreadFor is the thread under a run's heading.
func ThreadFor(platform chat.Platform, run string, heading chat.Ref) string {
	if threads, can := platform.(chat.Threader); can {
		return threads.ThreadUnder(heading).Thread
	}
	// A run's id comes again once its key is forgotten.
	return chainPrefix + run[:8] + "-" + heading.Message
}

// IsChain reports whether a thread is a chain.
func IsChain(thread string) bool { return strings.HasPrefix(thread, chainPrefix) }

// OnPlatform is a place as its platform knows it.
func OnPlatform(p chat.Place) chat.Place {
	if IsChain(p.Thread) || strings.HasPrefix(p.Thread, SchedulePrefix) {
		p.Thread = ""
	}
	return p
}

// AddToChain notes a message that was posted for a thread, if that is a chain.
func AddToChain(tx *store.Tx, thread string, posted chat.Ref) {
	if !IsChain(thread) || posted.Message == "" {
		return
	}
	if _, known := chains.Get(tx, RefKey(posted)); !known {
		chains.Put(tx, RefKey(posted), thread)
		chainExpiry.Put(tx, RefKey(posted), tx.Now())
	}
}

// ChainUnsent reports whether a message for one of the chat's chains may be in the chat, and not yet on record.
func ChainUnsent(tx *store.Tx, chatID string) bool {
	r := store.Prefix(PlaceKey(chat.Place{Chat: chatID, Thread: chainPrefix}))
	r.Limit = 1
	return len(entries.Scan(tx, r)) > 0
}

// ThreadOf is the chain of the message that the event answers or taps, or else the platform's thread.
func ThreadOf(tx *store.Tx, e chat.Event) string {
	about := e.Ref
	if e.Kind == chat.Said {
		about.Message = e.ReplyTo
	}
	if about.Message != "" && e.Ref.Thread == "" && !e.Direct {
		thread, _ := chains.Get(tx, RefKey(about))
		return thread
	}
	return e.Ref.Thread
}
