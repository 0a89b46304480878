package outbox

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"nodbot/bot/chat"
)

// pacer keeps this process's sends within each chat's rate limit, and shares that rate
// out in rounds, of one send for each party. It never blocks: who must wait is told until when.
type pacer struct {
	mu       sync.Mutex
	lanes    map[string]*lane // by chat
	underWay map[string]int   // requests, by platform
}

// Sender is someone in line for a chat.
type Sender struct {
	id string
	// Party is on whose behalf it sends, such as one person in one conversation.
	Party string
	// Urgent goes first in its round.
	Urgent bool
}

type waiter struct {
	Sender
	round int
	due   time.Time
}

type lane struct {
	limiter *rate.Limiter
	// closedUntil is the platform's own word, after it refused a send.
	closedUntil time.Time
	line        []waiter
	round       int            // the latest that has begun
	nextRound   map[string]int // by party, for those that have had their turn in it or wait for one
	used        time.Time
}

const (
	idleLanes = 1024
	// noShow is how late a waiter may be. It may have been served by another replica.
	noShow = 5 * time.Second
	// MaxUnderWay leaves workers for the other platforms while one hangs.
	MaxUnderWay = 64
)

// wait returns the zero time if the sender may send now, or else when to ask again.
func (p *pacer) wait(chatID string, s Sender, pace chat.Pace, now time.Time) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(chatID, now)
	if pace.Every == 0 {
		if now.Before(l.closedUntil) {
			return l.closedUntil
		}
		return time.Time{}
	}
	if l.limiter == nil {
		l.limiter = rate.NewLimiter(rate.Every(pace.Every), max(pace.Burst, 1))
	}
	l.line = slices.DeleteFunc(l.line, func(w waiter) bool { return w.id != s.id && now.Sub(w.due) > noShow })
	ahead := slices.IndexFunc(l.line, func(w waiter) bool { return w.id == s.id })
	if ahead < 0 {
		ahead = l.join(s)
	}

	opens := now
	if now.Before(l.closedUntil) {
		opens = l.closedUntil
	}
	lacking := max(0, float64(ahead+1)-l.limiter.TokensAt(opens))
	if due := opens.Add(time.Duration(lacking * float64(pace.Every)).Round(time.Millisecond)); due.After(now) {
		l.line[ahead].due = due
		return due
	}
	l.limiter.ReserveN(now, 1)
	l.round = max(l.round, l.line[ahead].round)
	l.line = slices.Delete(l.line, ahead, ahead+1)
	maps.DeleteFunc(l.nextRound, func(_ string, round int) bool { return round <= l.round })
	return time.Time{}
}

// join puts the sender in its party's next round, and returns its place in line.
func (l *lane) join(s Sender) int {
	round := max(l.round, l.nextRound[s.Party])
	l.nextRound[s.Party] = round + 1
	place := slices.IndexFunc(l.line, func(w waiter) bool {
		return w.round > round || (w.round == round && s.Urgent && !w.Urgent)
	})
	if place < 0 {
		place = len(l.line)
	}
	l.line = slices.Insert(l.line, place, waiter{Sender: s, round: round})
	return place
}

// busy reports whether the chat has used up a third of its burst, so that a further send may cost someone a wait.
func (p *pacer) busy(chatID string, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lane(chatID, now)
	return l.limiter != nil && 3*l.limiter.TokensAt(now) < 2*float64(l.limiter.Burst())
}

// close sends nothing to the chat until then.
func (p *pacer) close(chatID string, until, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.lane(chatID, now); until.After(l.closedUntil) {
		l.closedUntil = until
	}
}

// begin counts a request to a platform until done is called, unless too many are under way.
func (p *pacer) begin(platform string) (done func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.underWay[platform] >= MaxUnderWay {
		return nil, false
	}
	if p.underWay == nil {
		p.underWay = map[string]int{}
	}
	p.underWay[platform]++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.underWay[platform]--
	}, true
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
		l = &lane{nextRound: map[string]int{}}
		p.lanes[chatID] = l
	}
	l.used = now
	return l
}

func (l *lane) idle(now time.Time) bool {
	return now.Sub(l.used) > time.Minute && now.After(l.closedUntil) &&
		!slices.ContainsFunc(l.line, func(w waiter) bool { return w.due.After(now) })
}
