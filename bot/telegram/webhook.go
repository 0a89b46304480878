package telegram

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"nodbot/store/waits"
)

const (
	secretHeader      = "X-Telegram-Bot-Api-Secret-Token"
	maxUpdateSize     = 1 << 20
	webhookCheckEvery = time.Minute
)

// Handler takes Telegram's webhook calls at WebhookPath. It answers 200 only
// once the update is stored, 503 unless Run is running, and 404 if the platform polls.
func (p *Platform) Handler() http.Handler { return http.HandlerFunc(p.takeUpdate) }

func (p *Platform) takeUpdate(w http.ResponseWriter, request *http.Request) {
	r := p.listening.Load()
	switch {
	case p.webhookURL == "":
		http.Error(w, "TELEGRAM_WEBHOOK_URL is not set", http.StatusNotFound)
		return
	case request.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "updates come by POST", http.StatusMethodNotAllowed)
		return
	case subtle.ConstantTimeCompare([]byte(request.Header.Get(secretHeader)), []byte(p.webhookSecret)) != 1:
		http.Error(w, "wrong or missing "+secretHeader, http.StatusUnauthorized)
		return
	case r == nil:
		http.Error(w, "not running", http.StatusServiceUnavailable)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxUpdateSize))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		http.Error(w, "an update is at most 1 MiB", http.StatusRequestEntityTooLarge)
	} else if err != nil || !json.Valid(body) {
		http.Error(w, "the body is not JSON", http.StatusBadRequest)
	} else if err := r.receive(request.Context(), body, false); err != nil {
		p.log.Warn("cannot store an event, which will come again", "error", err)
		http.Error(w, "not stored; send it again", http.StatusServiceUnavailable)
	}
}

// serveWebhook sets the webhook and watches it. It leaves it set, for other
// replicas and so that Telegram keeps what comes during a restart.
func (r *receiver) serveWebhook(ctx context.Context) error {
	r.listening.Store(r)
	defer r.listening.Store(nil)
	if err := r.retry(ctx, r.sink, r.setWebhook); err != nil || ctx.Err() != nil {
		return err
	}
	r.sink.Report(nil)
	for {
		waits.Sleep(ctx, webhookCheckEvery)
		info, err := r.webhookInfo(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case tokenRefused(err):
			r.sink.Report(r.explain(err))
			return r.explain(err)
		case err != nil:
			r.log.Warn("cannot check the webhook", "error", r.explain(err))
		case info.URL != r.webhookURL:
			// Setting it again would fight the other program, or a newer replica.
			r.sink.Report(errors.New("another program with this TELEGRAM_BOT_TOKEN changed the webhook: stop it and restart nodbot, or give each its own bot"))
		default:
			r.sink.Report(nil)
			// This is no fault to report: an unready replica gets no calls, so it would never clear.
			if trouble := r.deliveryTrouble(info); trouble != "" {
				r.log.Warn(trouble, "fix", webhookFix)
			}
		}
	}
}

func (p *Platform) setWebhook(ctx context.Context) error {
	_, err := call(ctx, p.api.SetWebhook, &bot.SetWebhookParams{URL: p.webhookURL, SecretToken: p.webhookSecret, AllowedUpdates: wantedUpdates()})
	return err
}

// dropWebhook removes a webhook left from before, and keeps the updates that
// wait. It runs only at start: one that appears later was set on purpose.
func (p *Platform) dropWebhook(ctx context.Context) error {
	info, err := p.webhookInfo(ctx)
	if err != nil || info.URL == "" {
		return err
	}
	if _, err := call(ctx, p.api.DeleteWebhook, &bot.DeleteWebhookParams{}); err != nil {
		return err
	}
	p.log.Warn("removed the bot's webhook in order to poll; set TELEGRAM_WEBHOOK_URL to use one", "host", hostOf(info.URL))
	return nil
}

func (p *Platform) webhookInfo(ctx context.Context) (*models.WebhookInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return p.api.GetWebhookInfo(ctx)
}

const webhookFix = "make TELEGRAM_WEBHOOK_URL reach " + WebhookPath + " on NODBOT_HTTP_ADDR, with a valid certificate"

// deliveryTrouble says why updates are piling up, or returns "".
func (p *Platform) deliveryTrouble(info *models.WebhookInfo) string {
	if info.PendingUpdateCount == 0 || info.LastErrorMessage == "" {
		return ""
	}
	return fmt.Sprintf("Telegram cannot deliver to the webhook (%s); updates waiting: %d", p.mask(info.LastErrorMessage), info.PendingUpdateCount)
}

// hostOf is all that is shown of a webhook's address, since its path is often a secret.
func hostOf(link string) string {
	if address := webAddress(link); address != nil {
		return address.Host
	}
	return "an unknown host"
}
