package turn

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/store"
	"nodbot/store/work"
)

// briefing is what stays fixed for a whole turn, because some providers refuse a change.
type briefing struct {
	System string             `json:"system"`
	Tools  []agent.Definition `json:"tools,omitempty"`
	// History is how many of the session's turns had ended when this one began.
	History int `json:"history"`
}

const (
	briefings store.Table[briefing] = "briefing/"
	// mostFailures is how often a step may fail before it is given up. Each try may cost a request to the model.
	mostFailures = 3
	// mostCalls is far above what may run. A reply with more is a model in a loop, and each call would need a stored result.
	mostCalls = 200
)

// answerIn tells the model of a language that was chosen for the chat.
var answerIn = map[msg.Language]string{
	msg.English: "\n\nThis chat's language is English: write your answer and each _reason in it, unless you are asked for another.",
	msg.Chinese: "\n\nThis chat's language is Chinese (简体中文): write your answer and each _reason in it, unless you are asked for another.",
}

// step is one request to the model, with all that it is made from.
type step struct {
	*Runner
	settings Settings
	turn     Turn
	briefing briefing
	toolbox  agent.Toolbox
	heard    string

	history    []agent.Message
	transcript []agent.Message // the stored part, then what this step adds
	background []background
	untrusted  string
	// calls go with turn.Awaited.
	calls []calls.Call
	// refusal says why the model must not be asked.
	refusal error
	used    agent.Usage
}

// takeStep takes a session's next turn one step on.
func (r *Runner) takeStep(ctx context.Context, job *work.Job) error {
	conv, _, err := view(ctx, r.Store, conversations, job.ID)
	if err != nil || conv.next() == "" {
		return err
	}
	if job.Failures >= mostFailures {
		return job.Finish(func(tx *store.Tx) error { return r.giveUpTurn(tx, job.ID) })
	}
	t, found, err := view(ctx, r.Store, turns, conv.next())
	if err != nil || !found {
		return err
	}
	if t.Halted {
		return job.Finish(func(tx *store.Tx) error {
			r.StopRun(tx, t.Session, t.Run)
			return nil
		})
	}
	r.working.start(r.Outbox, t)
	problems := r.Gate.Servers.Catalog(ctx).Problems

	var s step
	err = job.Update(func(tx *store.Tx) error {
		s = step{Runner: r, settings: r.Settings(), turn: t, heard: conv.Heard, briefing: briefing{History: conv.Ended}}
		// It may have been stopped while the servers started.
		if _, found = turns.Get(tx, t.ID); found {
			s.load(tx, problems)
		}
		return nil
	})
	if err != nil || !found {
		r.working.stop(t.ID)
		return err
	}
	if err := s.addInput(ctx); err != nil {
		return err
	}
	var reply agent.Reply
	failure := s.refusal
	if failure == nil {
		reply, failure = s.askModel(ctx)
	}
	if ctx.Err() != nil && failure != nil {
		r.working.stop(t.ID)
		return context.Cause(ctx)
	}
	if failure != nil && s.refusal == nil {
		r.Log.Warn("the model failed", "session", job.ID, "error", failure)
		failure = msg.ModelFailed.With(msg.Of(failure))
	}
	return job.FinishWithRetry(func(tx *store.Tx) error {
		s.commit(tx, reply, failure)
		return nil
	})
}

func (s *step) load(tx *store.Tx, problems map[string]string) {
	t, p := &s.turn, s.Gate.Policy()
	current := p.Current(t.Requester)
	t.Requester, t.RoleChanged = current, t.RoleChanged || (t.Steps > 0 && current.Role != t.Requester.Role)
	s.toolbox = agent.Toolbox{Brief: map[string]bool{}, Problems: problems, Limits: s.settings.Limits}
	s.toolbox.Tools, s.toolbox.Closed = s.Gate.Offer(tx, t.caller(), t.ID)
	for name, server := range p.Servers {
		s.toolbox.Brief[name] = server.Brief
	}
	if !s.Gate.People.Has(t.Requester, people.UseCommands) {
		s.toolbox.Problems = nil // they tell of the team's systems
	}

	if t.Steps > 0 {
		s.briefing, _ = briefings.Get(tx, t.ID)
		s.transcript = loadTranscript(tx, t.ID)
	} else {
		s.background = s.backgroundOf(tx, *t)
		var note string
		s.briefing.Tools, note = s.toolbox.Offer()
		now := tx.Now().In(cmp.Or(p.Location, time.UTC))
		s.briefing.System = strings.TrimSpace(agent.SystemPrompt(s.settings.Agent, t.Requester.String(), now) + answerIn[s.Gate.Printer(tx, t.Session.Chat).Language] +
			" " + describePlace(p, t.Session, s.toolbox) + "\n\n" + note)
	}
	s.history, s.untrusted = s.loadHistory(tx, *t, s.briefing.History)
	for _, a := range t.Awaited {
		var call calls.Call
		if a.Call != "" {
			call, _ = calls.Latest(tx, a.Call)
		}
		s.calls = append(s.calls, call)
	}

	switch limit := cmp.Or(s.settings.Agent.MaxSteps, agent.DefaultMaxSteps); {
	case s.settings.Model == nil:
		s.refusal = msg.TurnHasNoModel
	case t.Steps >= limit:
		s.refusal = msg.TurnOutOfSteps.With(limit)
	default:
		s.refusal = s.Gate.Budget.CheckBudget(tx, t.caller())
	}
}

// addInput adds what the model has yet to hear: the request, or the results of its calls.
func (s *step) addInput(ctx context.Context) error {
	if s.turn.Steps == 0 {
		asked := s.turn
		asked.Event.Text = s.Redactor.ForModel(asked.Event.Text, asked.ID)
		message, untrusted := s.request(ctx, asked, s.heard, s.history, s.background)
		s.transcript, s.untrusted = []agent.Message{message}, cmp.Or(untrusted, s.untrusted)
	}
	for i, a := range s.turn.Awaited {
		// One at a time, so that memory does not grow with their number.
		call, result := s.calls[i], tools.Result{}
		err := s.Store.View(ctx, func(tx *store.Tx) error {
			result = s.resultOf(tx, call)
			return nil
		})
		if err != nil {
			return err
		}
		limit := s.settings.Limits.MaxResultChars
		if s.settings.Limits.Summarize && s.refusal == nil && call.Kind == calls.ToolCall && call.State == calls.Succeeded && len([]rune(result.Text())) > limit {
			summary, used, err := agent.Summarize(ctx, s.settings.Model, call.ID, s.Redactor.ForModel(s.turn.Event.Text, ""), s.Redactor.ForModel(result.Text(), call.ID), limit)
			if s.count(used); err == nil {
				result.Texts = []string{summary}
			}
		}
		message := s.resultMessage(a, call, result)
		if call.Kind == calls.AccessCall && call.State == calls.Succeeded {
			message.Text = s.toolbox.Describe(call.Server)
		} else if call.State == calls.Blocked && call.Server == "" {
			message.Text = cmp.Or(s.toolbox.WhyUnknown(call.Tool), message.Text)
		}
		message.Text = strings.Clone(message.Text) // a part would keep the whole alive
		s.transcript = append(s.transcript, message)
	}
	return nil
}

func (s *step) count(used agent.Usage) {
	s.used.Input += used.Input
	s.used.Output += used.Output
}

// askModel sends the request, and refuses a reply with too many calls.
func (s *step) askModel(ctx context.Context) (reply agent.Reply, err error) {
	whole := agent.Request{System: s.briefing.System, Tools: s.briefing.Tools, History: s.masked(s.history), Turn: s.masked(s.transcript)}
	whole = whole.LoadImages(func(ref string) []byte {
		data, err := loadImage(ctx, s.Store, ref)
		if err != nil {
			s.Log.Warn("an image could not be read, so the model gets a note", "error", err)
		}
		return data
	})
	reply, s.turn.MaxChars, err = agent.Ask(ctx, s.settings.Model, whole, s.turn.MaxChars)
	s.count(reply.Usage)
	if calls := len(reply.Message.Calls); err == nil && calls > mostCalls {
		err = msg.ModelTooManyCalls.With(calls, mostCalls)
	}
	return reply, err
}

// commit stores the step, unless the turn was stopped meanwhile.
func (s step) commit(tx *store.Tx, reply agent.Reply, failure error) {
	t, prices := s.turn, s.settings.Agent
	// A price is per million tokens, and a Cost is in millionths.
	cost := float64(s.used.Input)*prices.InputPrice + float64(s.used.Output)*prices.OutputPrice
	defer s.Gate.Budget.RecordUsage(tx, t.caller(), policy.Spend{Tokens: s.used.Input + s.used.Output, Cost: policy.Cost(math.Round(cost))})
	if stored, found := turns.Get(tx, t.ID); !found || stored.Steps != t.Steps {
		return
	}
	if t.Steps == 0 {
		s.Gate.BeginTurn(tx, t.ID, s.untrusted)
		conv, _ := conversations.Get(tx, t.Session.ID())
		conv.Heard = cmp.Or(t.Event.ID, conv.Heard)
		conversations.Put(tx, t.Session.ID(), conv)
		keepImages(tx, s.transcript[0].Images)
	} else if hasToolImage(s.transcript[t.Messages:]) {
		s.Gate.SawUntrusted(tx, t.ID, msg.SourceToolImage) // it can hold words that no person would notice
	}
	if failure != nil {
		s.endTurn(tx, t, s.transcript, Ending{Failure: msg.Of(failure)})
		return
	}
	transcript := append(slices.Clip(s.transcript), reply.Message)
	if len(reply.Message.Calls) == 0 {
		s.endTurn(tx, t, transcript, Ending{Answer: reply.Message.Text, CutOff: reply.CutOff})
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
	var made []calls.Call
	t.Steps, t.Tally, t.Awaited = t.Steps+1, t.Tally.with(awaitedCalls(tx, t), s.Redactor), nil
	for i, action := range s.toolbox.Interpret(reply) {
		a, call := s.perform(tx, action)
		a.ModelID = reply.Message.Calls[i].ID
		t.Awaited, made = append(t.Awaited, a), append(made, call)
	}
	turns.Put(tx, t.ID, t)
	s.Cards.Batch(tx, made)
	if !slices.ContainsFunc(made, func(c calls.Call) bool { return c.State.Open() }) {
		s.setTurnState(tx, t.Session, t.ID, ready)
	}
}

// perform hands one of the model's calls to the gate, or answers it on the spot.
func (s step) perform(tx *store.Tx, action agent.Action) (awaited, calls.Call) {
	t := s.turn
	request := calls.Request{
		Session: t.Session, Requester: t.Requester, Turn: t.ID, Message: t.Event.Ref.Message,
		Tool: action.Tool, Args: action.Args, Words: t.Event.Text, Reason: action.Reason,
	}
	var call calls.Call
	switch action.Kind {
	case agent.Run:
		request.Borrowed = borrowed(action.Args, t.Event.Text, slices.Concat(s.history, s.transcript))
		call = s.Gate.Submit(tx, request)
	case agent.Plan:
		call = s.submitPlan(tx, request, action)
	case agent.RequestServer:
		call = s.Gate.RequestAccess(tx, request, action.Server)
	case agent.Read:
		result, kept := s.Gate.Reread(tx, t.caller(), t.ID, action.ResultID)
		if !kept {
			return awaited{Text: "No result is kept under that id.", IsError: true}, call
		}
		earlier, _ := calls.Get(tx, action.ResultID)
		return awaited{Text: agent.ReadResult(s.Redactor.ForModel(result.Text(), action.ResultID), action, s.settings.Limits.MaxResultChars), Source: earlier.Source()}, call
	case agent.Answer:
		return awaited{Text: action.Text, IsError: action.IsError}, call
	}
	return awaited{Call: call.ID}, call
}
