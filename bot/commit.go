package bot

import (
	"cmp"
	"math"
	"slices"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/agent"
	"nodbot/store"
)

// commit stores the step, unless the turn was stopped meanwhile.
func (s step) commit(tx *store.Tx, reply agent.Reply, failure error) {
	t, prices := s.turn, s.settings.Agent
	// A price is per million tokens, and a Cost is in millionths.
	cost := float64(s.used.Input)*prices.InputPrice + float64(s.used.Output)*prices.OutputPrice
	defer s.gate.Thought(tx, t.Session, t.Requester, policy.Spend{Tokens: s.used.Input + s.used.Output, Cost: policy.Cost(math.Round(cost))})
	if stored, found := turns.Get(tx, t.ID); !found || stored.Steps != t.Steps {
		return
	}
	if t.Steps == 0 {
		s.gate.BeginTurn(tx, t.ID, s.untrusted)
		conv, _ := conversations.Get(tx, t.Session.ID())
		conv.Heard = cmp.Or(t.Event.ID, conv.Heard)
		conversations.Put(tx, t.Session.ID(), conv)
	}
	if failure != nil {
		s.endTurn(tx, t, s.transcript, ending{failure: sentence(failure.Error())})
		return
	}
	transcript := append(slices.Clip(s.transcript), reply.Message)
	if len(reply.Message.Calls) == 0 {
		s.endTurn(tx, t, transcript, ending{answer: reply.Message.Text, cutOff: reply.CutOff})
		return
	}

	if t.Steps == 0 {
		briefings.Put(tx, t.ID, s.briefing)
	}
	for ; t.Messages < len(transcript); t.Messages++ {
		transcripts.Put(tx, messageKey(t.ID, t.Messages), transcript[t.Messages])
	}
	// No other turn may start between this one's calls, until one of them needs a person.
	s.setTurnState(tx, t.Session, t.ID, calling)
	var calls []approvals.Call
	t.Steps, t.Awaited = t.Steps+1, nil
	for i, action := range s.toolbox.Interpret(reply) {
		a, call := s.perform(tx, action)
		a.ModelID = reply.Message.Calls[i].ID
		t.Awaited, calls = append(t.Awaited, a), append(calls, call)
	}
	turns.Put(tx, t.ID, t)
	s.bundle(tx, calls)
	if !slices.ContainsFunc(calls, func(c approvals.Call) bool { return c.State.Open() }) {
		s.setTurnState(tx, t.Session, t.ID, ready)
	}
}

// perform hands one of the model's calls to the gate, or answers it on the spot.
func (s step) perform(tx *store.Tx, action agent.Action) (awaited, approvals.Call) {
	t := s.turn
	request := approvals.Request{
		Session: t.Session, Requester: t.Requester, Turn: t.ID, Message: t.Event.Ref.Message,
		Tool: action.Tool, Args: action.Args, Words: t.Event.Text, Reason: action.Reason,
	}
	var call approvals.Call
	switch action.Kind {
	case agent.Run:
		request.Borrowed = borrowed(action.Args, t.Event.Text, slices.Concat(s.history, s.transcript))
		call = s.gate.Submit(tx, request)
	case agent.RequestServer:
		call = s.gate.RequestAccess(tx, request, action.Server)
	case agent.Read:
		result, kept := s.gate.Reread(tx, t.Session, t.Requester, t.ID, action.ResultID)
		if !kept {
			return awaited{Text: "No result is kept under that id.", IsError: true}, call
		}
		earlier, _ := s.gate.Call(tx, action.ResultID)
		return awaited{Text: agent.ReadResult(s.redactor.ForModel(result.Text(), action.ResultID), action, s.settings.Limits.MaxResultChars), Source: earlier.Source()}, call
	case agent.Answer:
		return awaited{Text: action.Text, IsError: action.IsError}, call
	}
	return awaited{Call: call.ID}, call
}
