package bot

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"nodbot/bot/chat"
)

// pacer keeps this process's sends within each chat's rate limit, with cards
// ahead of chatter. It never blocks: a sender that must wait gets an appointment.
type pacer struct {
	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	limiter *rate.Limiter
	// closedUntil is the platform's own word, after it refused a send.
	closedUntil time.Time
	// lastCard and lastChatter are the latest appointments given to each.
	lastCard, lastChatter time.Time
	appointments          map[string]time.Time // by sender
	used                  time.Time
}

const idleLanes = 1024

// wait returns the zero time if the sender may send now, or else when to ask again.
func (p *pacer) wait(chatID, sender string, pace chat.Pace, card bool, now time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(chatID, now)
	if l.limiter == nil {
		l.limiter = rate.NewLimiter(rate.Every(pace.Every), max(pace.Burst, 1))
	}
	at, booked := l.appointments[sender]
	if booked && now.Before(at) {
		return at
	}
	delete(l.appointments, sender)

	ahead := l.closedUntil
	switch {
	case card && !booked:
		ahead = later(ahead, l.lastCard)
	case !card:
		// The whole of a card's turn is the card's, however late it comes for it.
		ahead = later(ahead, l.lastCard.Add(pace.Every))
		if !booked {
			ahead = later(ahead, l.lastChatter)
		}
	}
	if !now.Before(ahead) && (pace.Every == 0 || l.limiter.AllowN(now, 1)) {
		return time.Time{}
	}

	at = later(now, later(l.closedUntil, l.lastCard))
	if card {
		at = at.Add(pace.Every)
		l.lastCard = at
	} else {
		at = later(at, l.lastChatter).Add(pace.Every)
		l.lastChatter = at
	}
	l.appointments[sender] = at
	return at
}

// close sends nothing to the chat until then.
func (p *pacer) close(chatID string, until, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(chatID, now)
	l.closedUntil = later(l.closedUntil, until)
}

func (p *pacer) lane(chatID string, now time.Time) *lane {
	l := p.lanes[chatID]
	if l == nil {
		if p.lanes == nil {
			p.lanes = map[string]*lane{}
		}
		if len(p.lanes)%idleLanes == idleLanes-1 {
			maps.DeleteFunc(p.lanes, func(_ string, l *lane) bool { return l.idle(now) })
		}
		l = &lane{}
		p.lanes[chatID] = l
	}
	// Appointments that were kept on another replica are dropped here.
	if l.idle(now) || l.appointments == nil {
		l.appointments = map[string]time.Time{}
	}
	l.used = now
	return l
}

func (l *lane) idle(now time.Time) bool {
	return now.Sub(later(later(l.used, l.closedUntil), later(l.lastCard, l.lastChatter))) > time.Minute
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
