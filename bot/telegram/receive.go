package telegram

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"golang.org/x/sync/semaphore"

	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const (
	maxAnswers     = 1024 // on their way at once, and remembered at the least
	answerTimeout  = 5 * time.Second
	maxToastLength = 200
)

// receiver passes updates to the sink, however they arrive.
type receiver struct {
	*Platform
	reader reader
	sink   chat.Sink
}

// receive hands an update to the sink, to be handled or only postponed, and
// shows the answer. After an error the update must come again.
func (r *receiver) receive(ctx context.Context, raw json.RawMessage, postpone bool) (err error) {
	// An update that hits a bug is confirmed: it would do so again, and hold up all behind it.
	chat.Survive(r.log, func() { err = r.handle(ctx, raw, postpone) })
	return err
}

func (r *receiver) handle(ctx context.Context, raw json.RawMessage, postpone bool) error {
	update, err := decodeUpdate(raw)
	if err != nil {
		// It would be no more readable next time, and would hold up all behind it.
		r.log.Warn("skipped an update that cannot be read", "error", r.scrub(err))
		return nil
	}
	if change := update.MyChatMember; change != nil && !postpone {
		r.log.Info("the bot's membership of a chat changed", "chat", qualified(change.Chat.ID), "status", change.NewChatMember.Type)
	}
	var answer chat.Answer
	event, ours := r.reader.event(update)
	switch {
	case ours && postpone:
		answer = r.sink.Postpone(event)
	case ours:
		answer, err = chat.HandleSafely(ctx, r.log, r.sink, event)
	}
	if update.CallbackQuery != nil {
		r.answerTap(ctx, update.CallbackQuery.ID, answer)
	} else if len(answer.Text) > 0 {
		r.answerMessage(ctx, event, answer)
	}
	return err
}

func (r *receiver) answerTap(ctx context.Context, query string, answer chat.Answer) {
	text := rich.Cut(answer.Text.String(), maxToastLength)
	r.show(ctx, query+" "+text, func(ctx context.Context) error {
		_, err := r.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: query, Text: text, ShowAlert: answer.Problem})
		return err
	})
}

// answerMessage replies in place: a direct message would be missed, or refused.
func (r *receiver) answerMessage(ctx context.Context, e chat.Event, answer chat.Answer) {
	r.show(ctx, e.ID+" "+answer.Text.String(), func(ctx context.Context) error {
		_, err := r.Post(ctx, e.Ref.Place, chat.Message{Text: answer.Text, ReplyTo: e.Ref.Message})
		return err
	})
}

// show sends an answer in the background, once, however often its update comes.
func (r *receiver) show(ctx context.Context, key string, send func(context.Context) error) {
	if !r.answers.first(key) {
		return
	}
	if !r.answers.slots.TryAcquire(1) {
		r.log.Warn("dropped an answer, since too many are on their way", "limit", maxAnswers)
		return
	}
	go chat.Survive(r.log, func() {
		defer r.answers.slots.Release(1)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
		defer cancel()
		if err := send(ctx); err != nil {
			r.log.Debug("an answer was not shown", "error", r.scrub(err))
		}
	})
}

// answers bounds the answers on their way, and remembers the latest.
type answers struct {
	slots *semaphore.Weighted

	mu            sync.Mutex
	recent, older map[string]bool
}

func newAnswers() *answers {
	return &answers{slots: semaphore.NewWeighted(maxAnswers), recent: map[string]bool{}}
}

func (a *answers) first(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.recent[key] || a.older[key]
	if len(a.recent) >= maxAnswers {
		a.older, a.recent = a.recent, map[string]bool{}
	}
	a.recent[key] = true
	return !known
}

// wait returns once no answer is on its way, which takes answerTimeout at most.
func (a *answers) wait() {
	if a.slots.Acquire(context.Background(), maxAnswers) == nil {
		a.slots.Release(maxAnswers)
	}
}
