package cards

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// CallChanged follows every change to a call, from its first card to its receipt.
func (cs *Cards) CallChanged(tx *store.Tx, call calls.Call) {
	for _, other := range []string{call.Plan, call.Undoes.ID} {
		if other != "" {
			cs.refreshCard(tx, other)
		}
	}
	if call.HasOwnCard() && (call.State != calls.Pending || !call.Card.Preparing) {
		cs.refreshCard(tx, call.ID)
		if call.State == calls.Cancelled {
			cs.refreshBatch(tx, call.ID) // its own card may never be posted
		}
	}
	switch {
	case call.State == calls.Unknown:
		cs.tellUnknown(tx, call)
	case !call.State.Open() && call.Runner == calls.ByWorker && call.Kind == calls.ToolCall:
		cs.tellResult(tx, call)
	}
}

// refreshCard has a card delivered, by one task for each platform, so that one that hangs holds up no other.
func (cs *Cards) refreshCard(tx *store.Tx, id string) {
	s, _ := cs.loadCard(tx, id)
	var platforms []string
	for _, c := range s.record.Copies {
		if !slices.Contains(platforms, c.platform()) {
			platforms = append(platforms, c.platform())
			cs.Worker.Enqueue(tx, cardTask, id+"@"+c.platform())
		}
	}
}

// RefreshChat posts a moved chat's waiting cards again.
func (cs *Cards) RefreshChat(tx *store.Tx, chatID string) {
	for _, call := range calls.Waiting(tx, calls.Caller{Session: calls.Session{Chat: chatID}}, 5*approvals.MaxWaiting) {
		cs.refreshCard(tx, call.ID)
	}
}

// redrawAfter is how long after taking a card over it is drawn once more.
const redrawAfter = time.Minute

// cardState is what a card should show now.
type cardState struct {
	id     string
	record cardRecord
	// call is the card's call or, for a batch, its first.
	call calls.Call
	// members are a batch's calls.
	members []calls.Call
	// open means that it still asks for a decision.
	open bool
	// current gives the present id of each chat that it goes to.
	current map[string]string
	// tried says, by key, since when a copy that is not on record may be in its chat.
	tried map[string]time.Time
}

// loadCard returns false while there is nothing to show.
func (cs *Cards) loadCard(tx *store.Tx, id string) (s cardState, ready bool) {
	s.id = id
	s.record, _ = cardRecords.Get(tx, id)
	if len(s.record.Calls) > 0 {
		ready = cs.loadBatch(tx, id, &s)
	} else if s.call, ready = calls.Get(tx, id); ready {
		s.open = s.call.State == calls.Pending
		ready = s.call.HasOwnCard() && (!s.open || !s.call.Card.Preparing)
		if s.open && s.record.Batch != "" && !s.record.posted() {
			ready = ready && cs.nextToPost(tx, s.record.Batch) == id
		}
	}
	if !ready {
		return s, false
	}
	if len(s.record.Copies) == 0 {
		s.record.Copies = plannedCopies(s.call)
	}
	s.current, s.tried = map[string]string{}, map[string]time.Time{}
	for _, c := range s.record.Copies {
		if c.To.Chat != "" {
			s.current[c.To.Chat] = outbox.CurrentID(tx, c.To.Chat)
		}
		if c.Ref.Message == "" && !s.open {
			s.tried[c.key(id)] = outbox.FirstAttempt(tx, c.key(id))
		}
	}
	return s, true
}

// deliverCard makes a card's copies on one platform match its call. A change meanwhile runs it again.
func (cs *Cards) deliverCard(ctx context.Context, job *work.Job) error {
	id, platform, named := strings.Cut(job.ID, "@")
	if !named {
		return job.Finish(func(tx *store.Tx) error {
			cs.refreshCard(tx, id)
			return nil
		})
	}
	if job.TakenOver {
		err := job.Update(func(tx *store.Tx) error {
			cs.Worker.Schedule(tx, redrawTask, id, tx.Now().Add(redrawAfter))
			return nil
		})
		if err != nil {
			return err
		}
	}
	var s cardState
	var drawn []drawnCard
	ready := false
	err := cs.Store.View(ctx, func(tx *store.Tx) error {
		s, ready = cs.loadCard(tx, id)
		drawn = make([]drawnCard, len(s.record.Copies))
		for i, c := range s.record.Copies {
			if ready && c.platform() == platform {
				drawn[i] = cs.draw(tx, s, c)
			}
		}
		return nil
	})
	if err != nil || !ready {
		return err
	}

	// One chat's trouble must not keep the card from another.
	var retry error
	copies := slices.Clone(s.record.Copies)
	for i, c := range copies {
		if c.platform() == platform {
			retry = cmp.Or(retry, cs.deliverCopy(ctx, job, s, &copies[i], drawn[i]))
		}
	}
	if slices.Equal(copies, s.record.Copies) {
		return retry
	}
	save := func(tx *store.Tx) error {
		cs.saveCopies(tx, id, s.record, copies)
		for i, c := range copies {
			if c.Shown == "" && c.Ref != s.record.Copies[i].Ref && c.Ref.Message != "" {
				cs.Worker.Enqueue(tx, cardTask, job.ID)
			}
		}
		return nil
	}
	if retry != nil {
		err = job.Update(save)
	} else {
		err = job.FinishWithRetry(save)
	}
	if err != nil {
		admit := func(tx *store.Tx) error {
			cs.admitCopies(tx, id, s.record.Copies, copies)
			return nil
		}
		if err := job.UpdateWithoutLease(admit); err != nil {
			cs.Log.Warn("a card may be out of date until it is tapped", "call", id, "error", err)
		}
	}
	return cmp.Or(err, retry)
}

// redraw has a card delivered again whatever it is thought to show. A paused
// holder's edit can land after its successor's, and the holder die before it says so.
func (cs *Cards) redraw(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		if record, found := cardRecords.Get(tx, job.ID); found {
			for i := range record.Copies {
				record.Copies[i].Shown = ""
			}
			cs.deliverAgain(tx, job.ID, record)
		}
		return nil
	})
}

// deliverCopy leaves Shown empty on a message that still needs an edit.
func (cs *Cards) deliverCopy(ctx context.Context, job *work.Job, s cardState, c *cardCopy, card drawnCard) error {
	shown := hashOf(card.Card)
	if c.Ref.Message != "" && c.To.Chat != "" && c.Ref.Chat != s.current[c.To.Chat] {
		if !s.open {
			return nil
		}
		c.Ref, c.Shown = chat.Ref{}, "" // it stayed behind when the chat moved
	}
	if c.Shown == shown || c.Refused != nil {
		return nil
	}

	var err error
	if c.Ref.Message != "" {
		editor := outbox.Sender{Party: "edits for " + s.party(), Urgent: s.call.Progress.IsZero()}
		err = cs.Outbox.Transmit(ctx, job, c.Ref.Chat, editor, func(ctx context.Context, platform chat.Platform) error {
			c.Shown = "" // an edit that fails may have been made all the same
			return cs.editCopy(ctx, job, platform, s, c, chat.Message{Card: &card.Card})
		})
		if errors.Is(err, chat.ErrGone) && (s.open || s.call.Kind == calls.PlanCall) {
			c.Ref, err = chat.Ref{}, nil
		}
	}
	if c.Ref.Message == "" && (s.worthPosting() || !s.tried[c.key(s.id)].IsZero()) {
		if err = cs.postCopy(ctx, job, s, c, card); c.Ref.Message != "" {
			return nil
		}
	}

	if refused, is := errors.AsType[*chat.RefusedError](err); is {
		cs.Log.Error("a card could not be delivered", "call", s.id, "to", c.To.Chat+c.To.User, "error", err)
		if c.Ref.Message == "" || s.open {
			c.Refused = &refused.Cause
		}
	} else if err != nil && !errors.Is(err, chat.ErrGone) {
		return err
	}
	c.Shown = shown
	return nil
}

// party is whose share of a chat's rate the card uses.
func (s cardState) party() string { return s.call.Requester.Name + " in " + s.call.Session.ID() }

// worthPosting holds for a card that asks, or that is a final receipt. Anything
// in between would stay so for ever, should a crash leave it unrecorded.
func (s cardState) worthPosting() bool {
	return s.open || (!s.call.State.Open() && s.call.Successor == "" && len(s.record.Calls) == 0)
}

func hashOf(card chat.Card) string {
	data, _ := json.Marshal(card) // it holds only strings
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
