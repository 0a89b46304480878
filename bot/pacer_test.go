package bot

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/bot/chat"
)

// play has each sender ask at once, and again at its appointments. It returns who sent, with the seconds since the start.
func play(p *pacer, pace chat.Pace, start time.Time, senders ...string) (sent []string) {
	type visit struct {
		sender string
		at     time.Time
	}
	var visits []visit
	for _, sender := range senders {
		visits = append(visits, visit{sender, start})
	}
	for len(visits) > 0 {
		v := visits[0]
		visits = visits[1:]
		if again := p.wait("chat", v.sender, pace, strings.HasPrefix(v.sender, "card"), v.at); again.IsZero() {
			sent = append(sent, v.sender+"@"+v.at.Sub(start).String())
		} else {
			visits = append(visits, visit{v.sender, again})
			slices.SortStableFunc(visits, func(a, b visit) int { return a.at.Compare(b.at) })
		}
	}
	return sent
}

func TestPacer(t *testing.T) {
	start, everySecond := time.Unix(1e9, 0), chat.Pace{Every: time.Second, Burst: 2}
	tests := []struct {
		name          string
		pace          chat.Pace
		closedFor     time.Duration
		senders, want string
	}{
		{"a burst, and then one at a time", everySecond, 0, "a b c d", "a@0s b@0s c@1s d@2s"},
		{"cards pass the chatter that waits", everySecond, 0, "a b c d card1 card2", "a@0s b@0s card1@1s card2@2s c@3s d@4s"},
		{"no pace, no wait", chat.Pace{}, 0, "a b c card1", "a@0s b@0s c@0s card1@0s"},
		{"the platform's word holds with no pace too", chat.Pace{}, 7 * time.Second, "card1 a", "card1@7s a@7s"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var p pacer
			p.close("chat", start.Add(tt.closedFor), start)
			if diff := cmp.Diff(strings.Fields(tt.want), play(&p, tt.pace, start, strings.Fields(tt.senders)...)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAskingEarlyKeepsOnesPlace(t *testing.T) {
	var p pacer
	start, pace := time.Unix(1e9, 0), chat.Pace{Every: time.Second, Burst: 1}
	p.wait("chat", "a", pace, true, start)
	first := p.wait("chat", "b", pace, true, start)
	if again := p.wait("chat", "b", pace, true, start.Add(time.Millisecond)); !again.Equal(first) {
		t.Errorf("the appointment moved from %v to %v", first, again)
	}
	if other := p.wait("other chat", "c", pace, false, start); !other.IsZero() {
		t.Errorf("another chat has to wait until %v", other)
	}
}
