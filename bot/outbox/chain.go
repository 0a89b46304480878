package bot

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
	// schedulePrefix starts the thread of a scheduled command, in which nobody can speak.
	schedulePrefix = "schedule-"
)

const (
	// chains gives the thread of each message in a chain.
	chains     store.Table[string] = "chain/"
	chainShelf work.Shelf          = "chains"
)

// threadFor is the thread under a run's heading.
func threadFor(platform chat.Platform, run string, heading chat.Ref) string {
	if threads, can := platform.(chat.Threader); can {
		return threads.ThreadUnder(heading).Thread
	}
	// A run's id comes again once its key is forgotten.
	return chainPrefix + run[:8] + "-" + heading.Message
}

func isChain(thread string) bool { return strings.HasPrefix(thread, chainPrefix) }

// onPlatform is a place as its platform knows it.
func onPlatform(p chat.Place) chat.Place {
	if isChain(p.Thread) || strings.HasPrefix(p.Thread, schedulePrefix) {
		p.Thread = ""
	}
	return p
}

// addToChain notes a message that was posted for a thread, if that is a chain.
func addToChain(tx *store.Tx, thread string, posted chat.Ref) {
	if !isChain(thread) || posted.Message == "" {
		return
	}
	if _, known := chains.Get(tx, refKey(posted)); !known {
		chains.Put(tx, refKey(posted), thread)
		chainShelf.Put(tx, refKey(posted), tx.Now())
	}
}

// threadOf is the chain of the message that the event answers or taps, or else the platform's thread.
func threadOf(tx *store.Tx, e chat.Event) string {
	about := e.Ref
	if e.Kind == chat.Said {
		about.Message = e.ReplyTo
	}
	if about.Message != "" && e.Ref.Thread == "" && !e.Direct {
		thread, _ := chains.Get(tx, refKey(about))
		return thread
	}
	return e.Ref.Thread
}
