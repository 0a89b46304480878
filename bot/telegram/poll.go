package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-telegram/bot"

	"nodbot/store/waits"
)

const (
	pollWait     = 50 * time.Second // the longest that Telegram holds a poll
	maxBatchSize = 64 << 20         // bytes
	// Only the next poll confirms a batch. A small one gets through even if the poller keeps being stopped.
	// While nothing can be stored the largest is best, so that everyone in it is told.
	smallBatch, largestBatch = 10, 100
	// A replica that has waited this long for its turn takes it that another is polling.
	standbyAfter = time.Second
)

// poll takes turns with the other replicas at fetching updates.
func (r *receiver) poll(ctx context.Context) error {
	if err := r.retry(ctx, r.sink, r.dropWebhook); err != nil || ctx.Err() != nil {
		return err
	}
	r.sink.Report(nil)
	delays := newDelays(shortPause)
	for {
		err := r.takeTurn(ctx, delays)
		switch {
		case ctx.Err() != nil:
			return nil
		case tokenRefused(err):
			r.sink.Report(err)
			return err
		case err != nil && !errors.Is(err, context.Canceled):
			r.sink.Report(err)
		}
		waits.Sleep(ctx, delays.NextBackOff())
	}
}

// takeTurn waits until this replica may poll, and polls until it should not.
func (r *receiver) takeTurn(ctx context.Context, delays backoff.BackOff) error {
	var waiting sync.Once // orders the standby's report before any of the turn's own
	standby := time.AfterFunc(standbyAfter, func() { waiting.Do(func() { r.sink.Report(nil) }) })
	stopWaiting := func() {
		standby.Stop()
		waiting.Do(func() {})
	}
	defer stopWaiting()
	return r.sink.RunExclusive(ctx, qualified(r.reader.self.ID), func(ctx context.Context) error {
		stopWaiting()
		return r.fetchUpdates(ctx, delays)
	})
}

// fetchUpdates returns when ctx ends, or on a conflict or a refused token.
// conflictDelays starts afresh only once a full poll has gone undisturbed.
func (r *receiver) fetchUpdates(ctx context.Context, conflictDelays backoff.BackOff) error {
	var (
		offset        int64
		limit         = smallBatch
		wait          time.Duration // zero until a poll has worked, so that health is known at once
		networkDelays = newDelays(longPause)
		storeDelays   = newDelays(shortPause)
	)
	for ctx.Err() == nil {
		batch, err := r.getUpdates(ctx, offset, limit, wait)
		delays := networkDelays
		if err != nil {
			err = r.explain(err)
		} else {
			networkDelays.Reset()
			delays = storeDelays
			limit = smallBatch
			if offset, err = r.deliver(ctx, batch); err != nil {
				limit = largestBatch
			}
		}
		switch {
		case ctx.Err() != nil:
		case tokenRefused(err), errors.Is(err, bot.ErrorConflict):
			return err
		case err != nil:
			r.sink.Report(err)
			wait = 0
			waits.Sleep(ctx, delayAfter(err, delays))
		case wait == 0:
			r.sink.Report(nil)
			storeDelays.Reset()
			wait = pollWait
		default:
			conflictDelays.Reset()
		}
	}
	return nil
}

// deliver returns the offset that confirms what was handled, or 0 if nothing
// was. No offset outlives its batch: update ids may restart below an old one.
func (r *receiver) deliver(ctx context.Context, batch []json.RawMessage) (offset int64, failure error) {
	for _, raw := range batch {
		var head struct {
			ID int64 `json:"update_id"`
		}
		if err := json.Unmarshal(raw, &head); err != nil || head.ID == 0 {
			return offset, errors.New("an update has no id: check that TELEGRAM_API_URL is a Bot API server")
		}
		if ctx.Err() != nil {
			return offset, ctx.Err()
		}
		if err := r.receive(ctx, raw, failure != nil); err != nil {
			failure = fmt.Errorf("cannot store a Telegram event, which will come again: %w", err)
		}
		if failure == nil {
			offset = head.ID + 1
		}
	}
	return offset, failure
}

// getUpdates is not the library's, which confirms updates before they are handled.
// It fails with the library's errors.
func (p *Platform) getUpdates(ctx context.Context, offset int64, limit int, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+requestTimeout)
	defer cancel()
	form := url.Values{
		"offset":          {strconv.FormatInt(offset, 10)},
		"limit":           {strconv.Itoa(limit)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["` + strings.Join(wantedUpdates(), `","`) + `"]`},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.apiURL+"/bot"+p.token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var reply struct {
		OK          bool              `json:"ok"`
		Result      []json.RawMessage `json:"result"`
		Code        int               `json:"error_code"`
		Description string            `json:"description"`
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		} `json:"parameters"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxBatchSize)).Decode(&reply); err != nil {
		return nil, fmt.Errorf("unreadable reply with status %s: %w", response.Status, err)
	}
	switch {
	case reply.OK:
		return reply.Result, nil
	case reply.Code == http.StatusUnauthorized:
		return nil, bot.ErrorUnauthorized
	case reply.Code == http.StatusConflict:
		return nil, fmt.Errorf("%w, %s", bot.ErrorConflict, reply.Description)
	case reply.Code == http.StatusTooManyRequests:
		return nil, &bot.TooManyRequestsError{Message: reply.Description, RetryAfter: reply.Parameters.RetryAfter}
	default:
		return nil, fmt.Errorf("%s: %s", response.Status, reply.Description)
	}
}
