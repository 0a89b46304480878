package outbox

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/bot/chat"
	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

// searchable is a chat with one message and its repeats.
type searchable struct {
	chat.Platform
	// pause is called on the way to and from each request.
	pause func(step string)

	mu     sync.Mutex
	posted int
	shown  []chat.Ref
}

func (s *searchable) Post(context.Context, chat.Place, chat.Message) (chat.Ref, error) {
	s.pause("before the post")
	defer s.pause("after the post")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posted++
	s.shown = append(s.shown, chat.Ref{Message: strconv.Itoa(s.posted)})
	return s.shown[len(s.shown)-1], nil
}

func (s *searchable) FindPosted(context.Context, chat.Place, string, time.Time) (chat.Ref, bool, error) {
	defer s.pause("after the search")
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.shown) == 0 {
		return chat.Ref{}, false, nil
	}
	s.shown = s.shown[:1]
	return s.shown[0], true, nil
}

type pausedAfterAttempt struct {
	store.Backend
	pause func(step string)
}

func (p pausedAfterAttempt) Commit(ctx context.Context, c store.Commit) error {
	if slices.ContainsFunc(c.Writes, func(w store.Write) bool { return strings.HasPrefix(w.Key, string(attempts)) }) {
		defer p.pause("after the commit")
	}
	return p.Backend.Commit(ctx, c)
}

func TestAPausedHolderLeavesNoRepeat(t *testing.T) {
	const takeOver, resume = 20 * time.Second, 21 * time.Second
	for name, pauses := range map[string]map[string]time.Duration{
		"before it could post": {"after the commit": resume},
		"on its way":           {"before the post": resume},
		"once it had posted":   {"after the post": resume},
		"while the next looks": {"after the commit": resume, "after the search": 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var once sync.Map
				pause := func(step string) {
					if _, again := once.LoadOrStore(step, true); !again {
						<-time.After(pauses[step])
					}
				}
				quiet, place := slog.New(slog.DiscardHandler), &searchable{pause: pause}
				o := &Outbox{Store: store.New(pausedAfterAttempt{storetest.Bolt(t), pause}), Log: quiet}
				o.Worker = work.New(o.Store, quiet)
				refs := make(chan chat.Ref, 2)
				hold := func() {
					var job *work.Job
					if err := o.Store.Update(t.Context(), func(tx *store.Tx) error { job = o.Worker.Take(tx, sendTask, "one"); return nil }); err != nil {
						t.Error(err)
					}
					ref, _, err := o.PostOnce(t.Context(), job, place, chat.Place{}, chat.Message{Key: "key"})
					if refs <- ref; err != nil {
						t.Error(err)
					}
				}
				go hold()
				time.AfterFunc(takeOver, hold)
				if first, second := <-refs, <-refs; len(place.shown) != 1 || first != place.shown[0] || second != first {
					t.Errorf("the chat shows %v, and the holders know of %v and %v", place.shown, first, second)
				}
			})
		})
	}
}
