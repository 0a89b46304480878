package turn

import (
	"cmp"
	"fmt"
	"slices"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/bot/agent"
	"nodbot/store"
)

// pastTurn is a turn that has ended, as later ones remember it.
type pastTurn struct {
	Role     string          `json:"role"`
	Messages []agent.Message `json:"messages"`
	// Untrusted names the source of untrusted text that it had seen.
	Untrusted string `json:"untrusted,omitempty"`
	// RoleChanged is as in Turn.
	RoleChanged bool `json:"role_changed,omitempty"`
}

type pastIndex struct {
	Number    int    `json:"number"`
	Size      int    `json:"size"`
	Requester string `json:"requester"`
}

const (
	// history is by session and number, transcripts by turn and position.
	history     store.Table[pastTurn]      = "history/"
	transcripts store.Table[agent.Message] = "message/"

	maxPastTurns = 50
)

func historyKey(session string, number int) string { return fmt.Sprintf("%s|%09d", session, number) }

func messageKey(turn string, position int) string { return fmt.Sprintf("%s|%05d", turn, position) }

func loadTranscript(tx *store.Tx, turn string) []agent.Message {
	var messages []agent.Message
	for _, row := range transcripts.Scan(tx, store.Prefix(turn+"|")) {
		messages = append(messages, row.Value)
	}
	return messages
}

// loadHistory returns the session's first so many turns, as far as they are kept, and the source of any untrusted text in them.
func (r *Runner) loadHistory(tx *store.Tx, t Turn, before int) (messages []agent.Message, untrusted string) {
	session, p := t.Session.ID(), r.Gate.Policy()
	hidden := false
	for _, row := range history.Scan(tx, store.Range{From: historyKey(session, 0), To: historyKey(session, before)}) {
		past := row.Value
		hidden = r.hideResults(past, t.Requester, hidden)
		// Else a guest could leave an order for the model to carry out with the next speaker's rights.
		if p.Rank(policy.Actor{Role: past.Role}) == policy.Guest && p.Rank(t.Requester) > policy.Guest {
			untrusted = msg.SourceGuest
		}
		messages, untrusted = append(messages, past.Messages...), cmp.Or(past.Untrusted, untrusted)
	}
	return messages, untrusted
}

// hideResults takes out of a past turn the results that the reader may not read, and reports whether any
// is hidden so far. The model may have copied from such a result, so after one only what the chat saw stays.
func (r *Runner) hideResults(past pastTurn, reader policy.Actor, hidden bool) bool {
	sameRole := past.Role == reader.Role && !past.RoleChanged
	for i := range past.Messages {
		m := &past.Messages[i]
		known := m.Source.Tool != ""
		switch {
		case m.Role == agent.Tool && (known && !r.Gate.People.MayRead(reader, m.Source) || !known && !sameRole):
			*m = agent.Message{Role: agent.Tool, CallID: m.CallID, Text: "[The result is not for " + reader.String() + " to read.]"}
			hidden = true
		case m.Role == agent.Assistant && hidden:
			*m = agent.Message{Role: m.Role, Text: r.Redactor.ForModel(m.Text, ""), Calls: m.Calls} // Raw may hold its reasoning
			for j, call := range m.Calls {
				m.Text, m.Calls[j] = "", agent.Call{ID: call.ID, Name: call.Name, Arguments: "{}"}
			}
		}
	}
	return hidden
}

// remember adds an ended turn to the history, and drops the oldest turns past its limits.
func (r *Runner) remember(tx *store.Tx, conv *conversation, t Turn, transcript []agent.Message, untrusted string) {
	limit, session := r.Settings().Limits.MaxHistoryChars, t.Session.ID()
	kept := agent.Trim(agent.Request{Turn: transcript}, limit)
	history.Put(tx, historyKey(session, conv.Ended), pastTurn{t.Requester.Role, kept.Turn, untrusted, t.RoleChanged})
	conv.Past = append(conv.Past, pastIndex{conv.Ended, kept.Size(), t.Requester.Name})
	conv.Ended++

	size := 0
	for _, past := range conv.Past {
		size += past.Size
	}
	for len(conv.Past) > 1 && (size > limit || len(conv.Past) > maxPastTurns) {
		history.Delete(tx, historyKey(session, conv.Past[0].Number))
		size, conv.Past = size-conv.Past[0].Size, conv.Past[1:]
	}
}

// ClearHistory forgets the turns that the caller could have stopped.
func (r *Runner) ClearHistory(tx *store.Tx, by calls.Caller) (kept bool) {
	if _, found := conversations.Get(tx, by.Session.ID()); !found {
		return false
	}
	r.changeConversation(tx, by.Session, func(conv *conversation) {
		conv.Past = slices.DeleteFunc(conv.Past, func(past pastIndex) bool {
			forget := r.Gate.People.MayStop(by, policy.Actor{Name: past.Requester})
			if forget {
				history.Delete(tx, historyKey(by.Session.ID(), past.Number))
			}
			return forget
		})
		kept = len(conv.Past) > 0
	})
	return kept
}

// masked is the last check on what goes to the model's provider. Results and the request were
// masked before they were cut; this covers all else, and history that was stored unmasked.
func (r *Runner) masked(messages []agent.Message) []agent.Message {
	messages = slices.Clone(messages)
	for i, m := range messages {
		// The provider wrote the rest, and may refuse it changed.
		if m.Role != agent.Assistant {
			messages[i].Text = r.Redactor.ForModel(m.Text, "")
		}
	}
	return messages
}
