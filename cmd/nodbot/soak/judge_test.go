package soak

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/cmd/nodbot/testkit/chattest"
)

// story is what the log says of one call.
type story struct {
	id    string
	plan  string   // that it is a step of
	steps []string // such as "decided:auto"
	// end is the result of its last decided or finished entry.
	end    audit.Result
	reason msg.Key
}

func (s story) count(prefix string) (n int) {
	for _, step := range s.steps {
		if strings.HasPrefix(step, prefix) {
			n++
		}
	}
	return n
}

// stories reads the log, by mark. A mark has two if the model was asked again for a call that it had made.
func (w *world) stories() map[string][]*story {
	byID, byMark := map[string]*story{}, map[string][]*story{}
	for _, e := range w.team.Audit() {
		if e.Call == "" || e.Event == audit.Refused {
			continue
		}
		if e.Tool == calls.PlanTool {
			notePlan(byID, e)
			continue
		}
		if byID[e.Call] == nil {
			byID[e.Call] = &story{id: e.Call, plan: e.Plan}
			mark := "no mark"
			if e.Args != nil {
				mark = markPattern.FindString(e.Args.JSON())
			}
			byMark[mark] = append(byMark[mark], byID[e.Call])
		}
		s := byID[e.Call]
		s.steps = append(s.steps, strings.TrimSuffix(string(e.Event)+":"+string(e.Result), ":"))
		if e.Event == audit.Decided || e.Event == audit.Finished {
			s.end, s.reason = e.Result, e.Reason
		}
	}
	return byMark
}

// lawful is every course that a call may take through the log.
var lawful = regexp.MustCompile(`^(decided:blocked` +
	`|requested( voted:\w+)* decided:(rejected_by_user|timeout|cancelled)` +
	`|(decided:(auto|granted)|requested( voted:approved_by_user)+ decided:(approved_by_user|granted))` +
	` (finished:(cancelled|failed)|started( late_result:\w+)? finished:(succeeded|failed|unknown)( late_result:\w+)?))$`)

// receipts is what a card's title says for each end.
var receipts = map[audit.Result]*regexp.Regexp{
	audit.Succeeded: regexp.MustCompile(`^✅ \S+ succeeded`), audit.Failed: regexp.MustCompile(`^❌ \S+ failed`),
	audit.Unknown: regexp.MustCompile(`^❓ \S+ has an unknown outcome`), audit.RejectedByUser: regexp.MustCompile(`^🚫 \S+ was rejected`),
	audit.Timeout: regexp.MustCompile(`^⌛ \S+ expired`), audit.Cancelled: regexp.MustCompile(`^\S+ \S+ (expired|was cancelled)`),
}

// verdict holds the figures of a run.
type verdict struct{ ends, repeats tally }

// judge holds what happened against the promises. The bots have to be running.
func (w *world) judge() verdict {
	v, stories := verdict{tally{}, tally{}}, w.stories()
	var lookers sync.WaitGroup
	for _, s := range w.scenes {
		for _, r := range s.requests {
			lookers.Go(func() { w.judgeChat(r, stories, v) })
		}
	}
	lookers.Wait()
	verified := w.team.Run("", "audit", "verify")

	w.mu.Lock()
	defer w.mu.Unlock()
	if verified.Code != 0 {
		w.breach("the log", "it does not verify: %s%s", verified.Stdout, verified.Stderr)
	}
	for mark := range stories {
		if w.calls[mark] == nil {
			w.breach(mark, "the log has a call that nobody asked for")
		}
	}
	for _, s := range w.scenes {
		unasked := 0
		for _, r := range s.requests {
			inDoubt := slices.ContainsFunc(r.calls(), func(c *call) bool {
				return len(stories[c.mark]) > 0 && stories[c.mark][0].end == audit.Unknown
			})
			for _, reply := range r.steps {
				w.judgeOrder(reply, stories)
				w.judgePlan(s, reply, stories)
			}
			for _, c := range r.calls() {
				if c.unasked {
					unasked++
				}
				v.ends[string(w.judgeCall(s, c, stories[c.mark], inDoubt))]++
			}
		}
		if unasked > s.granted {
			w.breach(s.requests[0].name, "%d calls ran unapproved, and %d were granted", unasked, s.granted)
		}
	}
	return v
}

// judgeCall is told whether a call of the same request ended as unknown.
func (w *world) judgeCall(in *scene, c *call, stories []*story, inDoubt bool) audit.Result {
	if c.ran > 1 {
		w.breach(c.mark, "it ran %d times", c.ran)
	}
	if len(stories) == 0 && c.ran == 0 && c.pastRefusal {
		return audit.Blocked
	}
	if len(stories) != 1 {
		w.breach(c.mark, "the log has %d calls for it", len(stories))
		return "lost"
	}
	s := stories[0]
	course := strings.Join(s.steps, " ")
	switch {
	case !lawful.MatchString(course):
		w.breach(c.mark, "call %s took the course %q", s.id, course)
	case c.ran == 0 && (s.end == audit.Succeeded || s.count("late_result:succeeded") > 0), c.ran > 0 && s.end != audit.Succeeded && s.end != audit.Unknown:
		w.breach(c.mark, "call %s has %d runs, but the log says %q", s.id, c.ran, course)
	case inDoubt && course == "decided:auto finished:cancelled":
		// It was still queued when that happened, and after that its tool needs a card.
	case s.reason == msg.EarlierCallFailed.Key:
		// judgeOrder demands that one did.
	case slices.Contains([]habit{approve, doubleTap, quorum, auto}, in.habit) && !slices.Contains([]audit.Result{audit.Succeeded, audit.Failed, audit.Unknown}, s.end):
		w.breach(c.mark, "call %s was wanted and had time, but the log says %q", s.id, course)
	}
	return s.end
}

// judgeOrder holds the changes of one reply to its order. One that ended as unknown may arrive at any time.
func (w *world) judgeOrder(reply []*call, stories map[string][]*story) {
	var latest *call // to succeed
	broken := false
	for _, c := range reply {
		if len(stories[c.mark]) != 1 {
			return // judgeCall reports it
		}
		s := stories[c.mark][0]
		if latest != nil && c.ran > 0 && c.tool != toolOf[auto] && c.arrived < latest.answered {
			w.breach(c.mark, "call %s reached its server before %s had ended", s.id, latest.mark)
		}
		if s.reason == msg.EarlierCallFailed.Key && !broken {
			w.breach(c.mark, "call %s was cancelled for an earlier one, and none had failed", s.id)
		}
		if s.end == audit.Succeeded {
			latest = c
		} else if s.end != audit.RejectedByUser {
			broken = true
		}
	}
}

// judgeChat waits for the receipts, which may come after the answer, and for the removal of repeats.
func (w *world) judgeChat(r *request, stories map[string][]*story, v verdict) {
	for deadline := time.Now().Add(2 * chattest.Patience); ; {
		repeats, _ := w.spares(r)
		if wrong, stray := w.compare(r, stories); wrong == "" && len(stray) == 0 && (repeats == 0 || r.scene.telegram) || time.Now().After(deadline) {
			break
		}
		select {
		case <-r.room.changed:
		case <-time.After(tapAgain):
		}
	}
	wrong, stray := w.compare(r, stories)
	repeats, void := w.spares(r)
	w.locked(func() {
		if wrong != "" || len(stray) > 0 {
			w.breach(r.name, "%s", cmp.Or(wrong, "a card kept its buttons"))
		}
		// Slack can be asked whether a message arrived, and Telegram cannot.
		if r.scene.telegram {
			v.repeats["answers and receipts repeated on Telegram"] += repeats
			v.repeats["void copies of cards on Telegram"] += void
		} else if repeats > 0 {
			w.breach(r.name, "an answer or a card was posted twice")
		}
	})
}

// spares counts the repeats of a session's answer and cards, and the void copies.
func (w *world) spares(r *request) (repeats, void int) {
	repeats, seen := max(0, len(w.find(r.room, answered))-1), map[string]bool{}
	for _, m := range w.find(r.room, "") {
		switch id := cardPattern.FindString(m.Text); {
		case strings.Contains(m.Text, voidCopy):
			void++
		case seen[id]:
			repeats++
		case id != "":
			seen[id] = true
		}
	}
	return repeats, void
}

// voidCopy is on a card whose buttons have not come.
const voidCopy = "gets no buttons is void"

var cardPattern = regexp.MustCompile(`(?m)^Call (\w{8})\b`)

// compare says how a session differs from the log, and returns the further copies of cards that are out of date.
func (w *world) compare(r *request, stories map[string][]*story) (wrong string, stray []chattest.Seen) {
	answers := w.find(r.room, answered)
	if len(answers) == 0 {
		return "", nil // reported when it was given up
	}
	if slices.ContainsFunc(answers, func(m chattest.Seen) bool { return m.Text != answers[0].Text }) {
		return "it has two different answers", nil
	}
	for _, c := range r.calls() {
		if len(stories[c.mark]) != 1 {
			continue
		}
		s := stories[c.mark][0]
		if strings.Contains(answers[0].Text, "ran "+c.mark+".") != (s.end == audit.Succeeded) {
			return fmt.Sprintf("call %s ended as %s, and the model was told otherwise", s.id, s.end), nil
		}
		if s.end == audit.Unknown && len(w.find(r.room, "(call "+s.id+"). Its outcome is unknown")) == 0 {
			return fmt.Sprintf("nobody was told that the outcome of call %s is unknown", s.id), nil
		}
		if s.plan != "" {
			if wrong := w.compareStep(r, s); wrong != "" {
				return wrong, nil
			}
			continue
		}
		matching := 0
		for _, m := range w.find(r.room, "Call "+s.id) {
			if receipt := receipts[s.end]; receipt != nil && receipt.MatchString(m.Text) && !asks(m) {
				matching++
			} else if !asks(m) && !strings.Contains(m.Text, voidCopy) {
				return fmt.Sprintf("call %s ended as %s, and its card says otherwise", s.id, s.end), nil
			}
		}
		if matching == 0 && s.count("requested") > 0 {
			return fmt.Sprintf("call %s ended as %s, and has no receipt", s.id, s.end), nil
		}
	}
	return "", slices.DeleteFunc(w.find(r.room, ""), func(m chattest.Seen) bool { return !asks(m) })
}

// report fails the test for each breach, and shows the first few with their sessions and what the bots logged about them.
func (w *world) report() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, b := range w.breaches {
		var evidence strings.Builder
		if r := w.requests[regexp.MustCompile(`^r\d+-\d+`).FindString(b.about)]; r != nil && i < 5 {
			fmt.Fprintf(&evidence, "\n%s, in %v", r.scene.habit, r.room.Place)
			ids := []string{regexp.QuoteMeta(r.room.Chat + "/" + r.room.Thread)}
			for _, m := range r.room.messages {
				fmt.Fprintf(&evidence, "\n  #%s, %d edits: %.400q", m.Message, m.Edits, m.Text)
				if id := cardPattern.FindStringSubmatch(m.Text); id != nil {
					ids = append(ids, id[1])
				}
			}
			lines := regexp.MustCompile(`.*(` + strings.Join(ids, "|") + `)\b.*`)
			for _, p := range w.logs {
				for _, line := range lines.FindAllString(p.Log(), 10) {
					fmt.Fprintf(&evidence, "\n  process %d: %s", p.PID(), line)
				}
			}
		}
		w.t.Errorf("%s: %s%s", b.about, b.what, &evidence)
	}
	for _, p := range w.logs {
		if log := p.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			w.t.Errorf("process %d wrote:\n%s", p.PID(), log)
		}
	}
}
