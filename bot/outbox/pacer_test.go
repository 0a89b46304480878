package outbox

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/bot/chat"
)

// play has each sender ask at once, and again when it is told to. It returns who sent, with the time
// since the start. A sender's party is the letters of its name, and it is urgent if they are "card".
func play(p *pacer, pace chat.Pace, start time.Time, senders ...string) (sent []string) {
	type attempt struct {
		sender string
		at     time.Time
	}
	var attempts []attempt
	for _, sender := range senders {
		attempts = append(attempts, attempt{sender, start})
	}
	for len(attempts) > 0 {
		v := attempts[0]
		attempts = attempts[1:]
		party := strings.TrimRight(v.sender, "0123456789")
		if again := p.wait("chat", Sender{v.sender, party, party == "card"}, pace, v.at); again.IsZero() {
			sent = append(sent, v.sender+"@"+v.at.Sub(start).String())
		} else {
			attempts = append(attempts, attempt{v.sender, again})
			slices.SortStableFunc(attempts, func(a, b attempt) int { return a.at.Compare(b.at) })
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
		{"a card passes the chatter of its round", everySecond, 0, "a b c d card1 card2", "a@0s b@0s card1@1s c@2s d@3s card2@4s"},
		{"a run of cards holds up nobody else", everySecond, 0, "card1 card2 card3 card4 card5 a", "card1@0s card2@0s a@1s card3@2s card4@3s card5@4s"},
		{"two parties take turns", everySecond, 0, "x y a1 a2 a3 b1 b2 b3", "x@0s y@0s a1@1s b1@2s a2@3s b2@4s a3@5s b3@6s"},
		{"no pace, no wait", chat.Pace{}, 0, "a b c card1", "a@0s b@0s c@0s card1@0s"},
		{"the platform's word holds", everySecond, 7 * time.Second, "a b c", "a@7s b@7s c@8s"},
		{"it holds with no pace too", chat.Pace{}, 7 * time.Second, "card1 a", "card1@7s a@7s"},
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
	p.wait("chat", Sender{id: "a"}, pace, start)
	first := p.wait("chat", Sender{id: "b"}, pace, start)
	if again := p.wait("chat", Sender{id: "b"}, pace, start.Add(time.Millisecond)); !again.Equal(first) {
		t.Errorf("the appointment moved from %v to %v", first, again)
	}
	if other := p.wait("other chat", Sender{id: "c"}, pace, start); !other.IsZero() {
		t.Errorf("another chat has to wait until %v", other)
	}
}

func TestAPlatformThatHangsLeavesRoomForAnother(t *testing.T) {
	var p pacer
	for range MaxUnderWay {
		p.begin("slack")
	}
	_, slack := p.begin("slack")
	if _, telegram := p.begin("telegram"); slack || !telegram {
		t.Errorf("room on Slack: %t, on Telegram: %t", slack, telegram)
	}
}
