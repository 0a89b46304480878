package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/mcp/gateway/internal/remote"
)

const (
	// restartTime is how long a request waits for a bot that is down. With the
	// gateway's usual patience it stays under the minute that most clients wait.
	restartTime = 12 * time.Second
	// silenceTime is four of the gateway's heartbeats.
	silenceTime = time.Minute
	maxAnswer   = 64 << 20
)

// unreached is a failure that came before the bot acted on the request, and may pass.
type unreached struct{ error }

// refused is the bot's own no.
type refused struct{ error }

func pauses(longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 1.5, MaxInterval: longest}
}

// forward sends one message, and passes on what comes back.
func (b *Bridge) forward(ctx context.Context, e *envelope) {
	mayRunTool := e.Method == mcp.MethodToolsCall || e.Method == "" // as a batch may
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		answered := e.ID == nil
		err := b.send(ctx, e, func(reply *envelope) {
			answered = answered || reply.Method == ""
			if e.Method == mcp.MethodInitialize {
				b.mu.Lock()
				b.revision = reply.Result.ProtocolVersion
				b.mu.Unlock()
			}
			b.write(reply.raw)
		})
		_, again := errors.AsType[unreached](err)
		switch _, no := errors.AsType[refused](err); {
		case answered && (err == nil || e.ID != nil):
			return struct{}{}, nil
		case no:
			return struct{}{}, backoff.Permanent(err)
		case err == nil:
			err = io.ErrUnexpectedEOF
		}
		if mayRunTool && !again {
			err = backoff.Permanent(fmt.Errorf("the connection to nodbot broke (%w). If this call was waiting for approval, "+
				"make the very same call again to join it. Otherwise check whether it took effect before you repeat it", err))
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses(time.Second)), backoff.WithMaxElapsedTime(restartTime))
	if err != nil && ctx.Err() == nil {
		b.fail(e, err)
	}
}

// listen keeps a stream of notifications open: a subscription's or, with none, the session's.
func (b *Bridge) listen(ctx context.Context, subscription *envelope) {
	wait, acknowledged, over := pauses(5*time.Second), false, false
	for {
		began := time.Now()
		err := b.exchange(ctx, subscription, func(reply *envelope) {
			switch {
			case reply.Method != mcp.MethodNotificationSubscriptionsAcknowledged:
				over = reply.Method == ""
				b.write(reply.raw)
			case acknowledged:
				// To the client the stream never broke, and a change may have been missed.
				b.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{"_meta":{%q:%s}}}`,
					mcp.MethodNotificationToolsListChanged, mcp.MetaKeySubscriptionID, subscription.ID))
			default:
				acknowledged = true
				b.write(reply.raw)
			}
		})
		if _, no := errors.AsType[refused](err); no && subscription != nil && !acknowledged {
			b.fail(subscription, err)
			return
		}
		if over {
			return
		}
		if time.Since(began) > time.Second {
			wait.Reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.NextBackOff()):
		}
	}
}

// exchange posts a message, or with none opens the session's stream, and hands on each message that comes back.
func (b *Bridge) exchange(ctx context.Context, e *envelope, each func(*envelope)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceTime, func() { cancel(errors.New("nodbot has been silent for a minute")) })
	defer silence.Stop()

	method, body := http.MethodGet, []byte(nil)
	if e != nil {
		method, body = http.MethodPost, e.raw
	}
	response, err := b.bot.Do(ctx, method, "/mcp", b.header(e), body)
	if remote.NotSent(err) {
		return unreached{err}
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if session := response.Header.Get(mcp.HeaderSessionID); session != "" {
		b.mu.Lock()
		b.session = session
		b.mu.Unlock()
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, maxAnswer)
		for lines.Scan() {
			silence.Reset(silenceTime)
			// The gateway writes each message on one line. One that was cut short is not JSON.
			if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); found && json.Valid(data) {
				each(parse(data))
			}
		}
		return lines.Err()
	}

	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	status := response.StatusCode
	switch {
	case err != nil:
		return err
	case status == http.StatusAccepted:
		return nil
	case isRPC(answer):
		each(parse(answer))
		return nil
	case status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		// A proxy's 503 may follow a request that it had passed on; the bot's own never does.
		return unreached{b.bot.Refusal(status, bytes.NewReader(answer))}
	case status >= http.StatusInternalServerError:
		return b.bot.Refusal(status, bytes.NewReader(answer))
	}
	return refused{b.bot.Refusal(status, bytes.NewReader(answer))}
}

func isRPC(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(body, []byte("[")), []byte(`{"jsonrpc"`)) && json.Valid(body)
}

func (b *Bridge) header(e *envelope) http.Header {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if e != nil && mcp.IsModernProtocol(e.Params.Meta.Version) {
		header.Set(mcp.HeaderProtocolVersion, e.Params.Meta.Version)
		header.Set(mcp.HeaderMethod, string(e.Method))
		if name, _ := mcp.EncodeHeaderValue(e.Params.Name); name != "" {
			header.Set(mcp.HeaderName, name)
			b.mirrorArguments(header, e)
		}
		return header
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session != "" {
		header.Set(mcp.HeaderSessionID, b.session)
	}
	if b.revision != "" {
		header.Set(mcp.HeaderProtocolVersion, b.revision)
	}
	return header
}
