package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/tools"
	"nodbot/mcp/files"
	"nodbot/mcp/internal/wire"
	"nodbot/mcp/shell"
)

// call is a request that awaits its answer.
type call struct {
	token string
	life  context.Context
	clock *clock
	ask   func(context.Context, tools.Question) tools.Answer

	// These two are guarded by the connection's mu.
	declined []string
	asking   int

	mu       sync.Mutex
	progress func(string) // nil once the call has returned
}

type callKey struct{}

// timeoutError is a context.DeadlineExceeded that names the setting.
type timeoutError struct{ limit fmt.Stringer }

func (e timeoutError) Error() string {
	return fmt.Sprintf("it did not answer within %s; raise request_timeout if it needs longer", e.limit)
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

func (c *connection) call(ctx context.Context, tool tools.Tool, arguments json.RawMessage, opts tools.CallOptions) (tools.Result, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage(`{}`)
	}
	if !json.Valid(arguments) {
		return tools.Result{}, wire.NotSent(errors.New("the arguments are not valid JSON"))
	}
	if opts.Files != nil && opts.Files.Undo != nil && (c.transport != BuiltIn || c.member.server.Shell) {
		return tools.Result{}, wire.NotSent(errors.New("only the built-in file server can reverse a call"))
	}
	running := &call{progress: opts.Progress, ask: opts.Ask}
	ctx, abort := context.WithCancelCause(context.WithValue(ctx, callKey{}, running))
	defer abort(nil)
	defer context.AfterFunc(c.epoch, func() { abort(context.Cause(c.epoch)) })()
	running.life, running.clock = ctx, startClock(opts.Timeout, func() { abort(timeoutError{opts.Timeout}) })
	defer func() { _ = running.clock.pause() }() // for good
	if err := c.begin(running); err != nil {
		return tools.Result{}, wire.NotSent(err)
	}

	if c.member.server.Shell {
		ctx = shell.WithCall(ctx, shell.Call{Effects: opts.Effects, Progress: func(lines string) { running.report(c.member.secrets.scrub(lines)) }})
	}
	ctx = files.WithOptions(ctx, opts.Files)

	var request mcpgo.CallToolRequest
	request.Params.Name, request.Params.RawArguments = tool.LocalName, arguments
	if opts.Progress != nil {
		request.Params.Meta = &mcpgo.Meta{ProgressToken: running.token}
	}
	response, err := c.exchange(ctx, running, request)
	declined := c.end(running)
	if err != nil {
		return tools.Result{}, c.judge(ctx, c.clarify(err))
	}

	c.served.Store(true)
	var result tools.Result
	if failure := response.Error; failure != nil {
		result = tools.Result{IsError: true, Texts: []string{
			c.member.secrets.scrub(fmt.Sprintf("The server answered with error %d: %s", failure.Code, failure.Message)),
		}}
		if details, err := json.Marshal(failure.Data); err == nil && failure.Data != nil {
			result.Texts = append(result.Texts, c.member.secrets.scrub(string(details)))
		}
	} else {
		result = parseResult(response.Result)
	}
	if result.IsError {
		if why := c.member.explainRefusal(result.Text()); why != "" {
			addAside(&result, why)
		}
	}
	result.Declined = append(result.Declined, declined...)
	slices.Sort(result.Declined)
	result.Declined = slices.Compact(result.Declined)
	return result, nil
}

// exchange sends the request, and then people's answers for as long as the server's result is a question.
func (c *connection) exchange(ctx context.Context, running *call, request mcpgo.CallToolRequest) (*transport.JSONRPCResponse, error) {
	for first := true; ; first = false {
		response, err := capture(ctx, func(ctx context.Context) error {
			_, err := c.client.CallTool(ctx, request)
			return err
		})
		if err != nil && !first {
			return nil, errors.New(c.clarify(err).Error()) // never ErrNotSent: the server has had the call
		} else if err != nil {
			return nil, err
		}
		goesOn := false
		if request.Params.MultiRoundTripParams, goesOn = c.answerResult(ctx, running, response.Result); !goesOn {
			return response, nil
		}
	}
}

// judge decides what a call's failure says of the connection, and names its cause.
func (c *connection) judge(ctx context.Context, err error) error {
	notSent := errors.Is(err, tools.ErrNotSent)
	status, answered := errors.AsType[*wire.StatusError](err)
	switch {
	case ctx.Err() != nil && notSent:
		return wire.NotSent(context.Cause(ctx))
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case answered && status.SessionLost():
		c.served.Store(true) // it is up, so a new session needs no delay
		c.fail(err)
	case notSent && !answered:
		c.fail(err)
	default:
		c.stale.Store(true) // check it before the next call
	}
	return err
}

func (c *connection) begin(running *call) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	c.lastCall++
	running.token = "call-" + strconv.FormatUint(c.lastCall, 10)
	c.calls[running.token] = running
	c.running.Add(1)
	return nil
}

func (c *connection) end(running *call) (declined []string) {
	running.mu.Lock()
	running.progress = nil
	running.mu.Unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, running.token)
	c.running.Done()
	return slices.Clone(running.declined)
}

// noteDeclined tells the call that caused a request. Only HTTP says which; elsewhere all running ones are told.
func (c *connection) noteDeclined(ctx context.Context, kind string) {
	cause, known := ctx.Value(callKey{}).(*call)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, running := range c.calls {
		if kind != "" && (!known || running == cause) && !slices.Contains(running.declined, kind) {
			running.declined = append(running.declined, kind)
		}
	}
}

func (c *connection) reportProgress(fields map[string]any) {
	token, _ := fields["progressToken"].(string)
	c.mu.Lock()
	running := c.calls[token]
	c.mu.Unlock()
	if running == nil {
		return
	}
	done, _ := fields["progress"].(float64)
	text := strconv.FormatFloat(done, 'f', -1, 64)
	if total, _ := fields["total"].(float64); total > 0 {
		text = fmt.Sprintf("%.0f%%", min(max(done/total, 0), 1)*100)
	}
	if message, _ := fields["message"].(string); strings.TrimSpace(message) != "" {
		text = fmt.Sprintf("%s (%s)", c.member.secrets.brief(message), text)
	}
	running.report(text)
}

func (c *call) report(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.progress != nil {
		c.progress(text)
	}
}
