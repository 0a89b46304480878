package agent

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"

	"nodbot/approvals/msg"
)

const (
	maxHalvings  = 5
	maxReminders = 2
	// anyModelTakes is a number of characters that fits the smallest context in use.
	anyModelTakes = 8000

	reminder = "[From nodbot: your last reply held a tool call as text or in a broken form, so nothing ran. " +
		"Make the call through the tool-calling interface. If you meant none, answer without its markup.]"
)

// Ask gets one usable reply, within maxChars of messages unless that is zero. It
// returns the limit for the turn's next step. The reply's Usage counts every try, even with an error.
//
// Providers word their refusals freely, so none is read: a refused request is
// sent again without its images, and then shorter, and the cause is whatever mends it.
func Ask(ctx context.Context, m Model, r Request, maxChars int) (reply Reply, nextMaxChars int, err error) {
	counted := &meter{Model: m}
	for reminders := 0; ; reminders++ {
		reply, maxChars, err = askShorter(ctx, counted, r, maxChars)
		reply.Usage = counted.total
		if err != nil || !failedToCall(reply, r.Tools) {
			return reply, maxChars, err
		}
		if reminders == maxReminders {
			return Reply{Usage: counted.total}, maxChars, msg.ModelNoRealCall
		}
		attempt := Message{Role: Assistant, Text: cmp.Or(reply.Message.Text, "[A broken tool call.]")}
		r.Turn = slices.Concat(r.Turn, []Message{attempt, {Role: User, Text: reminder}})
	}
}

// askShorter reports the first refusal if nothing mends it, since that one is about the real request.
func askShorter(ctx context.Context, m Model, whole Request, maxChars int) (Reply, int, error) {
	sent := Fit(whole, cmp.Or(maxChars, math.MaxInt))
	reply, err := askWithFewerImages(ctx, m, sent)
	first, limit := err, maxChars
	for halvings := 1; mayBeTooLong(err, sent); halvings++ {
		if limit = max(sent.Size()/2, 1); halvings == maxHalvings {
			limit = 1
		}
		shorter := Fit(whole, limit)
		if halvings > maxHalvings || shorter.Size() >= sent.Size() {
			return Reply{}, maxChars, first
		}
		sent = shorter
		reply, err = askWithFewerImages(ctx, m, sent)
	}
	return reply, limit, err
}

// askWithFewerImages starts with all of them, so that a request which was only too long keeps its images.
func askWithFewerImages(ctx context.Context, m Model, r Request) (Reply, error) {
	for ; ; r = r.fewerImages() {
		if reply, err := m.Complete(ctx, r); !mayBeImages(err) || !hasImages(r.History) && !hasImages(r.Turn) {
			return reply, err
		}
	}
}

func statusOf(err error) Status {
	status, _ := errors.AsType[Status](err)
	return status
}

// mayBeTooLong counts a 500 too, which is what some local servers answer.
func mayBeTooLong(err error, sent Request) bool {
	status := statusOf(err)
	return errors.Is(err, ErrContextOverflow) || status == http.StatusBadRequest || status == http.StatusUnprocessableEntity ||
		status == http.StatusInternalServerError && sent.Size() > anyModelTakes
}

// mayBeImages counts a 404 too, which is OpenRouter's answer.
func mayBeImages(err error) bool {
	return errors.Is(err, ErrContextOverflow) || slices.Contains([]Status{http.StatusBadRequest, http.StatusNotFound,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity, http.StatusInternalServerError}, statusOf(err))
}

// meter adds up the tokens of several requests.
type meter struct {
	Model
	total Usage
}

func (m *meter) Complete(ctx context.Context, r Request) (Reply, error) {
	reply, err := m.Model.Complete(ctx, r)
	m.total.Input += reply.Usage.Input
	m.total.Output += reply.Usage.Output
	return reply, err
}
