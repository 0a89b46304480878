package agent

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/rich"
)

const (
	minResultChars = 300 // what is left of a result at the very least
	noResult       = "No result was recorded for this call. It may or may not have run."
)

// group is a message with the results of its calls: what is kept or dropped as one.
type group []Message

// Size is the number of characters in the request's messages, as Fit counts them.
func (r Request) Size() int { return size(r.History) + size(r.Turn) }

func size(messages []Message) int {
	total := 0
	for _, m := range messages {
		total += chars(m.Text)
		for _, call := range m.Calls {
			total += chars(call.Name) + chars(call.Arguments)
		}
	}
	return total
}

// Fit is Trim for a request that is about to be sent: an image that cannot be becomes a note.
func Fit(r Request, maxChars int) Request { return Trim(r.limitImages(), maxChars) }

// Trim shortens a request to about maxChars of messages, and mends a transcript
// that a strict server would refuse. It leaves r's slices as they are.
//
// The oldest history goes first, then the middle of this turn's long results,
// then its oldest steps. Its user message and its last step always stay.
func Trim(r Request, maxChars int) Request {
	history, turn := groups(r.History), groups(r.Turn)
	for len(history) > 0 && history[0][0].Role != User {
		history = history[1:]
	}
	before := size(slices.Concat(history...)) + size(slices.Concat(turn...))
	excess := before - maxChars
	if excess > 0 && slices.ContainsFunc(turn, func(g group) bool { return g[0].Role == Assistant }) {
		r.Shortened = true
	}
	history, excess = dropHistory(history, excess)
	turn = dropSteps(turn, cutResults(turn, excess))
	r.History, r.Turn = slices.Concat(history...), slices.Concat(turn...)
	return r
}

// groups gives each call exactly one result, straight after it, and drops empty messages and stray results.
func groups(messages []Message) []group {
	var out []group
	for i, m := range messages {
		if m.Role == Tool || m.Role == Assistant && len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "" {
			continue
		}
		if m.Role == User && strings.TrimSpace(m.Text) == "" {
			m.Text = "(an empty message)"
		}
		results := map[string][]Message{}
		for _, next := range messages[i+1:] {
			if next.Role != Tool {
				break
			}
			results[next.CallID] = append(results[next.CallID], next)
		}
		g := group{m}
		for _, call := range m.Calls {
			result := Message{Role: Tool, CallID: call.ID, Text: noResult, IsError: true}
			if queue := results[call.ID]; len(queue) > 0 {
				result, results[call.ID] = queue[0], queue[1:]
			}
			g = append(g, result)
		}
		out = append(out, g)
	}
	return out
}

// dropHistory drops whole turns. Where dropping a turn's oldest steps is enough, its question and answer stay.
func dropHistory(history []group, excess int) ([]group, int) {
	for excess > 0 && len(history) > 0 {
		end, saved := 1, 0
		for ; end < len(history) && history[end][0].Role != User; end++ {
			if saved += size(history[end]); saved >= excess && len(history[end]) > 1 {
				return slices.Delete(history, 1, end+1), excess - saved
			}
		}
		history, excess = history[end:], excess-saved-size(history[0])
	}
	return history, excess
}

// cutResults shortens results, the oldest first, and returns the excess that is left.
func cutResults(turn []group, excess int) int {
	for _, g := range turn {
		for i := 1; i < len(g) && excess > 0; i++ {
			length := chars(g[i].Text)
			g[i].Text = cutMiddle(g[i].Text, max(length-excess, minResultChars), leftOut)
			excess -= length - chars(g[i].Text)
		}
	}
	return excess
}

// dropSteps drops the oldest steps, and says so in the next, so that the model does not make their calls again.
func dropSteps(turn []group, excess int) []group {
	last := len(turn) - 1
	for last >= 0 && len(turn[last]) == 1 {
		last--
	}
	var kept []group
	var dropped []string
	for i, g := range turn {
		if excess > 0 && i < last && len(g) > 1 {
			excess -= size(g)
			for _, call := range g[0].Calls {
				dropped = append(dropped, call.Name+" "+rich.Cut(call.Arguments, 60))
			}
			continue
		}
		if len(dropped) > 0 && len(g) > 1 {
			g[1].Text += fmt.Sprintf("\n[Left out for room: %d earlier calls of this turn. Do not repeat them: %s]",
				len(dropped), rich.Cut(strings.Join(dropped, "; "), minResultChars))
			dropped = nil
		}
		kept = append(kept, g)
	}
	return kept
}
