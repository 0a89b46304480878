package bot

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/bot/chat"
)

// history makes a room searchable, as Slack is.
type history struct {
	*room
	shown []shownMessage
	// lateBy holds the next card back for so long, and its sender gives up meanwhile.
	lateBy time.Duration
	count  int
}

type shownMessage struct {
	chat.Message
	ref chat.Ref
}

func withHistory(r *room) *history {
	h := &history{room: r}
	r.bot.outbox.Platforms["room"] = h
	return h
}

func (h *history) show(in chat.Place, m chat.Message) (ref chat.Ref) {
	h.locked(func() {
		h.count++
		ref = chat.Ref{Place: in, Message: strconv.Itoa(h.count)}
		h.shown = append(h.shown, shownMessage{m, ref})
	})
	return ref
}

func (h *history) Post(_ context.Context, to chat.Place, m chat.Message) (chat.Ref, error) {
	var late time.Duration
	if m.Card != nil {
		h.locked(func() { late, h.lateBy = h.lateBy, 0 })
	}
	if late == 0 {
		return h.show(to, m), nil
	}
	time.AfterFunc(late, func() { h.show(to, m) })
	<-time.After(15 * time.Second)
	return chat.Ref{}, errors.New("no answer in time")
}

func (h *history) Edit(_ context.Context, ref chat.Ref, m chat.Message) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.shown, func(s shownMessage) bool { return s.ref == ref })
	if i < 0 {
		return chat.ErrGone
	}
	h.shown[i].Card = m.Card
	return nil
}

func (h *history) FindPosted(_ context.Context, _ chat.Place, key string, _ time.Time) (first chat.Ref, found bool, _ error) {
	h.locked(func() {
		h.shown = slices.DeleteFunc(h.shown, func(s shownMessage) bool {
			repeat := found && s.Key == key
			if !found && s.Key == key {
				first, found = s.ref, true
			}
			return repeat
		})
	})
	return first, found, nil
}

// cardsAfter lets time pass, and returns the cards that are then in the chat.
func (h *history) cardsAfter(d time.Duration) (cards []shownMessage) {
	<-time.After(d)
	synctest.Wait()
	h.locked(func() {
		cards = slices.DeleteFunc(slices.Clone(h.shown), func(s shownMessage) bool { return s.Card == nil })
	})
	return cards
}

func TestOneCardWhereTheChatCanBeSearched(t *testing.T) {
	endsAsOneReceipt := func(h *history, id string) {
		h.t.Helper()
		h.say("lead", "/mcp approve "+id)
		if cards := h.cardsAfter(2 * time.Minute); len(cards) != 1 || !strings.Contains(cards[0].Card.Text().String(), "succeeded") {
			h.t.Errorf("the chat shows %+v", cards)
		}
	}
	inRoom(t, "a post that lands after the next attempt has looked is removed", func(t *testing.T, r *room) {
		h := withHistory(r)
		h.lateBy = 30 * time.Second
		r.say("dev", "call ops_write {}")
		cards := h.cardsAfter(31 * time.Second)
		if len(cards) != 2 {
			t.Fatalf("the late post has not landed beside the other: %+v", cards)
		}
		endsAsOneReceipt(h, cards[0].Card.ID)
	})
	inRoom(t, "a card that was deleted as a repeat goes on in the one that was kept", func(_ *testing.T, r *room) {
		h := withHistory(r)
		r.say("dev", "call ops_write {}")
		recorded := h.cardsAfter(0)[0]
		h.locked(func() { h.shown = nil })
		h.show(recorded.ref.Place, recorded.Message)
		endsAsOneReceipt(h, recorded.Card.ID)
	})
}
