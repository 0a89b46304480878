package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
	"nodbot/mcp/internal/wire"
)

const (
	maxOpenQuestions = 32 // on one connection
	// attributionWait is how long a question waits for the other calls to end, so that it is plain whose it is.
	attributionWait = 10 * time.Second
)

var unanswered = tools.Answer{Action: tools.Decline}

// clock is a call's time limit. It stands still while people are being asked.
type clock struct {
	mu     sync.Mutex
	timer  *time.Timer
	left   time.Duration
	since  time.Time
	paused int
}

func startClock(limit time.Duration, expire func()) *clock {
	return &clock{timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paused++; c.paused == 1 && c.timer.Stop() {
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.paused--; c.paused == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

// parseQuestion takes only a form. A link to follow is not among the capabilities that nodbot declares.
func parseQuestion(params json.RawMessage) (q tools.Question, ok bool) {
	var p struct {
		Mode, Message   string
		RequestedSchema json.RawMessage
	}
	err := json.Unmarshal(params, &p)
	return tools.Question{Text: p.Message, Schema: p.RequestedSchema}, err == nil && p.Message != "" && (p.Mode == "" || p.Mode == "form")
}

func (c *connection) ask(ctx context.Context, running *call, q tools.Question) tools.Answer {
	if running.ask == nil {
		return unanswered
	}
	defer running.clock.pause()()
	q.Text = c.member.secrets.scrub(q.Text)
	return running.ask(ctx, q)
}

// takeQuestion has a request of the revisions with sessions answered later. It reports false if it cannot be put to anyone.
func (c *connection) takeQuestion(ctx context.Context, request transport.JSONRPCRequest) bool {
	params, _ := json.Marshal(request.Params) // it came from JSON
	q, ok := parseQuestion(params)
	responder, responds := c.wire.(wire.Responder)
	id := request.ID.String()

	c.mu.Lock()
	defer c.mu.Unlock()
	suspects := c.suspects(ctx)
	if !ok || !responds || len(suspects) == 0 || len(c.questions) >= maxOpenQuestions || c.questions[id] != nil {
		return false
	}
	asking, withdraw := context.WithCancel(c.epoch)
	c.questions[id] = withdraw
	if len(suspects) == 1 {
		suspects[0].asking++
	}
	c.member.pool.work.Go(func() {
		answer := unanswered
		if running := c.attribute(asking, suspects); running != nil {
			stop := context.AfterFunc(running.life, withdraw)
			answer = c.ask(asking, running, q)
			stop()
			c.mu.Lock()
			running.asking--
			c.mu.Unlock()
			suspects = []*call{running}
		}
		c.mu.Lock()
		delete(c.questions, id)
		for _, running := range suspects {
			if !answer.ByPerson {
				running.declined = append(running.declined, "input")
			}
		}
		c.mu.Unlock()
		if result, err := json.Marshal(answer); err == nil && asking.Err() == nil {
			responder.Respond(asking, transport.NewJSONRPCResultResponse(request.ID, result))
		}
		withdraw()
	})
	return true
}

// suspects are the calls that may have caused a request. Only HTTP says which. It needs mu.
func (c *connection) suspects(ctx context.Context) []*call {
	if cause, known := ctx.Value(callKey{}).(*call); known {
		return []*call{cause}
	}
	all := slices.Collect(maps.Values(c.calls))
	if len(all) == 1 {
		return all
	}
	return slices.DeleteFunc(all, func(running *call) bool { return running.asking > 0 })
}

// attribute waits until one suspect is left, since a call that asks cannot end.
// A guess could put the question to people who have no say in that call.
func (c *connection) attribute(ctx context.Context, suspects []*call) *call {
	if len(suspects) == 1 {
		return suspects[0]
	}
	ctx, cancel := context.WithTimeout(ctx, attributionWait)
	defer cancel()
	ended := make(chan *call, len(suspects))
	for _, running := range suspects {
		defer context.AfterFunc(running.life, func() { ended <- running })()
	}
	for suspects = slices.Clone(suspects); len(suspects) > 1; {
		select {
		case gone := <-ended:
			suspects = slices.DeleteFunc(suspects, func(running *call) bool { return running == gone })
		case <-ctx.Done():
			return nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	suspects[0].asking++
	return suspects[0]
}

// withdrawQuestion follows the server's word that it has stopped waiting.
func (c *connection) withdrawQuestion(requestID any) {
	var id mcpgo.RequestId
	if data, err := json.Marshal(requestID); err != nil || json.Unmarshal(data, &id) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if withdraw := c.questions[id.String()]; withdraw != nil {
		withdraw()
	}
}

// answerResult deals with the sessionless revision, where a question comes as the result and the
// call goes on by being sent again with the answers. That is done only on a person's word.
func (c *connection) answerResult(ctx context.Context, running *call, result json.RawMessage) (next mcpgo.MultiRoundTripParams, goesOn bool) {
	var r struct {
		ResultType, RequestState string
		InputRequests            map[string]struct {
			Method mcpgo.MCPMethod
			Params json.RawMessage
		}
	}
	if !c.modern() || json.Unmarshal(result, &r) != nil || r.ResultType != string(mcpgo.ResultTypeInputRequired) || len(r.InputRequests) == 0 {
		return next, false
	}
	questions := map[string]tools.Question{}
	for key, request := range r.InputRequests {
		q, ok := parseQuestion(request.Params)
		if questions[key] = q; !ok || request.Method != mcpgo.MethodElicitationCreate {
			return next, false
		}
	}
	next = mcpgo.MultiRoundTripParams{RequestState: r.RequestState, InputResponses: mcpgo.InputResponses{}}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		answer, response := c.ask(ctx, running, questions[key]), mcpgo.InputResponse{}
		if data, err := json.Marshal(answer); err != nil || !answer.ByPerson || response.UnmarshalJSON(data) != nil {
			return next, false
		}
		next.InputResponses[key] = response
	}
	return next, true
}
