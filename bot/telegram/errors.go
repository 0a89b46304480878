package telegram

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const tokenFix = "send /token to @BotFather, put the token that it gives in TELEGRAM_BOT_TOKEN, and restart"

// scrubbedError still matches its cause, but does not unwrap to it, since that may hold the token.
type scrubbedError struct {
	text  string
	cause error
}

func (e *scrubbedError) Error() string        { return e.text }
func (e *scrubbedError) Is(target error) bool { return errors.Is(e.cause, target) }

// scrub makes an error fit to show: no token, and not the whole of a proxy's error page.
func (p *Platform) scrub(err error) error {
	return &scrubbedError{text: rich.Cut(p.mask(err.Error()), 400), cause: err}
}

func (p *Platform) mask(s string) string {
	// What precedes the colon is the bot's public id, and URLs may encode the colon.
	_, secret, _ := strings.Cut(p.token, ":")
	return strings.ReplaceAll(s, secret, "***")
}

// tokenRefused reports whether no request can work with this token at this address.
func tokenRefused(err error) bool {
	return errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound)
}

// explain gives a failed request its cause and fix.
func (p *Platform) explain(err error) error {
	var flood *bot.TooManyRequestsError
	switch {
	case errors.Is(err, bot.ErrorUnauthorized):
		return fmt.Errorf("the token in TELEGRAM_BOT_TOKEN was refused (%w): %s", p.scrub(err), tokenFix)
	case errors.Is(err, bot.ErrorNotFound):
		return fmt.Errorf("the token in TELEGRAM_BOT_TOKEN is not known (%w): check TELEGRAM_API_URL if you set it, or else %s", p.scrub(err), tokenFix)
	case errors.Is(err, bot.ErrorConflict) && errorSays(err, "webhook"):
		return fmt.Errorf("another program set a webhook for this bot (%w): stop it and restart nodbot, or give each its own bot", p.scrub(err))
	case errors.Is(err, bot.ErrorConflict):
		return fmt.Errorf("another program is polling with this TELEGRAM_BOT_TOKEN (%w): stop it, or give each its own bot; replicas must share REDIS_URL", p.scrub(err))
	case errors.As(err, &flood):
		return &chat.RateLimitError{RetryAfter: time.Duration(max(flood.RetryAfter, 1)) * time.Second}
	case errors.Is(err, bot.ErrorBadRequest) && errorSays(err, "webhook"):
		return fmt.Errorf("the address in TELEGRAM_WEBHOOK_URL was refused (%w): it must be public https on port 443, 80, 88 or 8443", p.scrub(err))
	case errors.Is(err, bot.ErrorBadRequest), errors.Is(err, bot.ErrorForbidden):
		return fmt.Errorf("the request was refused by Telegram: %w", p.scrub(err))
	default:
		return fmt.Errorf("cannot reach Telegram (%w): check the network, HTTPS_PROXY and TELEGRAM_API_URL", p.scrub(err))
	}
}

// sendError maps a failed send or edit in a chat to the errors of package chat.
func (p *Platform) sendError(err error, chatID int64) error {
	var moved *bot.MigrateError
	switch {
	case errors.As(err, &moved):
		return &chat.MovedError{To: qualified(int64(moved.MigrateToChatID))}
	case tokenRefused(err):
		return refused(msg.TelegramTokenRefused)
	case !errors.Is(err, bot.ErrorBadRequest) && !errors.Is(err, bot.ErrorForbidden):
		return p.explain(err)
	case errorSays(err, "message to edit not found", "message can't be edited", "message_id_invalid"):
		return chat.ErrGone
	case chatID > 0 && (errors.Is(err, bot.ErrorForbidden) || errorSays(err, "chat not found", "peer_id_invalid")):
		return refused(msg.TelegramNotStarted.With(p.directChatName()))
	case errorSays(err, "chat not found"):
		return refused(msg.TelegramUnknownChat.With(qualified(chatID)))
	case errorSays(err, "thread not found", "topic_deleted"):
		return refused(msg.TelegramTopicGone)
	case errorSays(err, "topic_closed"):
		return refused(msg.TelegramTopicClosed)
	case errorSays(err, "rights", "chat_write_forbidden", "chat_restricted"):
		return refused(msg.TelegramMayNotPost.With(qualified(chatID)))
	case errors.Is(err, bot.ErrorForbidden):
		return refused(msg.TelegramBotRemoved.With(qualified(chatID)))
	default:
		return refused(msg.TelegramRefusedContent.With(p.scrub(err).Error()))
	}
}

func (p *Platform) directChatName() msg.Message {
	if self := p.self.Load(); self != nil {
		return msg.Text("t.me/" + self.Username)
	}
	return msg.TelegramDirectChat
}

func refused(why msg.Message) error { return &chat.RefusedError{Cause: why} }

// errorSays looks for lower-case phrases in an error: Telegram tells its refusals apart by text alone.
func errorSays(err error, phrases ...string) bool {
	text := strings.ToLower(err.Error())
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
