package turn

import (
	"context"
	"sync"
	"time"

	"nodbot/bot/outbox"
)

// workingTime ends the sign for a turn that went on elsewhere. Each step starts it afresh.
const workingTime = 2 * time.Minute

// indicators show people that the bot is busy with their message, across the steps of a turn.
type indicators struct {
	mu    sync.Mutex
	shown map[string]indicator // by turn
}

type indicator struct {
	timer *time.Timer
	end   context.CancelFunc
}

func (s *indicators) start(out *outbox.Outbox, t Turn) {
	platform, err := out.Platform(t.Event.Ref.Chat)
	if err != nil || t.Event.Ref.Message == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if shown, is := s.shown[t.ID]; is {
		shown.timer.Reset(workingTime)
		return
	}
	if s.shown == nil {
		s.shown = map[string]indicator{}
	}
	ctx, end := context.WithCancel(context.Background())
	s.shown[t.ID] = indicator{time.AfterFunc(workingTime, func() { s.stop(t.ID) }), end}
	platform.Working(ctx, t.Event.Ref)
}

func (s *indicators) stop(turn string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shown, is := s.shown[turn]; is {
		shown.timer.Stop()
		shown.end()
		delete(s.shown, turn)
	}
}
