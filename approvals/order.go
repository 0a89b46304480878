package approvals

import (
	"cmp"
	"path"
	"slices"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// The calls of one model reply keep its order. A change starts once the changes before it have
// ended and no allowed read before it is open. A read waits only for changes that are allowed.
// A plan has one place among them, and its steps have a queue of their own, in which all count as changes.

// queued is an open call's place in its reply.
type queued struct {
	calls.Earlier
	Changes bool `json:"changes,omitempty"`
	Allowed bool `json:"allowed,omitempty"`
	Started bool `json:"started,omitempty"`
}

// blocker is the nearest open call that the one at i has to wait for.
func blocker(queue []queued, i int) calls.Earlier {
	for _, before := range slices.Backward(queue[:i]) {
		if before.Changes && queue[i].Changes || before.Allowed && before.Changes != queue[i].Changes {
			return before.Earlier
		}
	}
	return calls.Earlier{}
}

// queueOf is the id of the turn or plan that holds a call's queue.
func queueOf(call calls.Call) string { return cmp.Or(call.Plan, call.Turn) }

func indexOf(queue []queued, id string) int {
	return slices.IndexFunc(queue, func(q queued) bool { return q.ID == id })
}

// enqueue puts a new call at the end of its reply, and a successor in the place of the call that it replaces.
func (t *turnState) enqueue(call *calls.Call) {
	place := queued{Earlier: calls.Earlier{ID: call.ID, Tool: call.Tool}, Changes: call.Changes() || call.Plan != ""}
	i := indexOf(t.Queue, call.Predecessor)
	if i < 0 {
		i, t.Queue = len(t.Queue), append(t.Queue, place)
	}
	t.Queue[i] = place
	call.Order.WaitsFor = blocker(t.Queue, i)
}

// startInOrder has an allowed call run, now or when its turn comes.
func (g *Gate) startInOrder(tx *store.Tx, call *calls.Call) {
	call.Order.WaitsFor = calls.Earlier{}
	changeTurn(tx, queueOf(*call), func(turn *turnState) {
		if indexOf(turn.Queue, call.ID) < 0 {
			// Format 1 kept neither order nor effects, so its calls go one by one as they are approved.
			turn.Queue = append(turn.Queue, queued{Earlier: calls.Earlier{ID: call.ID, Tool: call.Tool}, Changes: true})
		}
		i := indexOf(turn.Queue, call.ID)
		call.Order.WaitsFor = blocker(turn.Queue, i)
		turn.Queue[i].Allowed, turn.Queue[i].Started = true, call.Order.WaitsFor.ID == ""
	})
	if call.Order.WaitsFor.ID == "" {
		g.worker.Enqueue(tx, runTask, call.ID)
	}
}

// advance takes an ended call out of its reply, and moves the later ones on. It ends none
// itself, since its callers may hold copies of them: a call's own task does that.
func (g *Gate) advance(tx *store.Tx, ended calls.Call) {
	queue := loadTurn(tx, queueOf(ended)).Queue
	at, gone := indexOf(queue, ended.ID), queued{}
	if at >= 0 {
		gone = queue[at]
		queue = slices.Delete(queue, at, at+1)
	} else if at = indexOf(queue, ended.Successor) + 1; at == 0 { // else the later ones now wait for its successor
		return
	}
	// A rejection is a decision about that call alone. Anything else is not what the later yes counted on.
	broken := gone.Changes && ended.State != calls.Succeeded && ended.State != calls.Rejected
	for i := at; i < len(queue); i++ {
		place := &queue[i]
		if place.Started {
			continue
		}
		call, _ := calls.Get(tx, place.ID)
		before := call.Order
		if gone.Changes && ended.State == calls.Succeeded && call.Plan == "" && shareTarget(ended, call) {
			call.Order.TargetChanged = true
			if call.State == calls.Pending && !call.Card.Preview.Problem.IsZero() {
				g.worker.Enqueue(tx, previewTask, call.ID)
			}
		}
		if broken && place.Allowed && place.Changes && (call.Decision != audit.Auto || call.Plan != "") {
			call.Order.Stopper = gone.Earlier
		}
		if broken && !place.Allowed && place.Changes && !call.Order.AfterFailure {
			call.Order.AfterFailure = true
			call.Card.Warnings = append(call.Card.Warnings, msg.FollowsFailure.With(gone.Tool, gone.ID))
		}
		call.Order.WaitsFor = blocker(queue, i)
		if place.Allowed && (call.Order.WaitsFor.ID == "" || call.Order.Stopper.ID != "") {
			place.Started, call.Deadline = true, tx.Now().Add(call.Terms.Timeout)
			g.worker.Enqueue(tx, runTask, call.ID)
		}
		if call.Order != before {
			g.save(tx, call)
		}
	}
	changeTurn(tx, queueOf(ended), func(turn *turnState) { turn.Queue = queue })
}

// shareTarget reports whether two calls of one server name the same thing.
func shareTarget(a, b calls.Call) bool {
	if a.Server != b.Server {
		return false
	}
	for _, first := range a.Args.Fields {
		for _, second := range b.Args.Fields {
			if match.Deciding(first.Name) && match.Deciding(second.Name) && path.Clean(first.Value.Text) == path.Clean(second.Value.Text) {
				return true
			}
		}
	}
	return false
}
