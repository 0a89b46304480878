// Package telegram connects the bot to Telegram, by long polling or by webhook.
//
// Invariants:
//   - An update is confirmed only after Sink.Handle returned nil for it.
//   - Every tap is answered, and showing an answer never delays another update.
//   - Text is shown literally. Only a Span.Mention pings, no bare @name or
//     /command is live, and no link is previewed.
//   - The token appears in no error and no log line.
package telegram

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"golang.org/x/net/http/httpproxy"

	"nodbot/approvals/platform"
	"nodbot/bot/chat"
)

// WebhookPath is where Handler is to be mounted.
const WebhookPath = platform.TelegramWebhookPath

const (
	platformName   = platform.Telegram
	publicAPI      = "https://api.telegram.org"
	requestTimeout = 15 * time.Second
	fileTimeout    = time.Minute
)

// Options configures a Platform. Only Token is required.
type Options struct {
	Token string
	// APIURL is the address of another Bot API server than Telegram's.
	APIURL string
	// WebhookURL is the public address of Handler; one with no path gets
	// WebhookPath. If it is empty, the platform polls.
	WebhookURL string
	// WebhookSecret defaults to one derived from Token, so that replicas agree.
	WebhookSecret string
	Log           *slog.Logger
}

// Platform is Telegram as a chat.Platform. It can post whether or not Run is running.
type Platform struct {
	token, apiURL             string
	webhookURL, webhookSecret string

	log       *slog.Logger
	transport *http.Transport
	client    *http.Client
	api       *bot.Bot
	answers   *answers

	self      atomic.Pointer[models.User] // nil until Telegram has said who the bot is
	listening atomic.Pointer[receiver]    // nil unless Run is taking webhook calls
}

var _ chat.Platform = (*Platform)(nil)

// New checks the options and reads the proxy settings from the environment. It does no I/O.
func New(o Options) (*Platform, error) {
	p := &Platform{
		token:         strings.TrimSpace(o.Token),
		apiURL:        cmp.Or(strings.TrimRight(strings.TrimSpace(o.APIURL), "/"), publicAPI),
		webhookURL:    strings.TrimSpace(o.WebhookURL),
		webhookSecret: strings.TrimSpace(o.WebhookSecret),
		log:           cmp.Or(o.Log, slog.Default()).With("platform", platformName),
		transport:     newTransport(),
		answers:       newAnswers(),
	}
	if !regexp.MustCompile(`^\d+:[\w-]+$`).MatchString(p.token) {
		return nil, errors.New("TELEGRAM_BOT_TOKEN is not a bot token: copy the whole token from @BotFather, which is digits, a colon and letters")
	}
	if webAddress(p.apiURL) == nil {
		return nil, errors.New("TELEGRAM_API_URL is not a web address: write it like https://bots.example.com, or unset it to use Telegram's")
	}
	if err := p.settleWebhook(); err != nil {
		return nil, err
	}
	p.client = &http.Client{Transport: p.transport}
	var err error
	p.api, err = bot.New(p.token,
		bot.WithSkipGetMe(),
		bot.WithServerURL(p.apiURL),
		bot.WithHTTPClient(requestTimeout, p.client),
		bot.WithErrorsHandler(func(err error) { p.log.Debug("client error", "error", p.scrub(err)) }))
	if err != nil {
		return nil, p.scrub(err)
	}
	return p, nil
}

func (p *Platform) settleWebhook() error {
	if p.webhookURL == "" {
		return nil
	}
	address := webAddress(p.webhookURL)
	// Only a self-hosted server calls a webhook without TLS.
	if address == nil || (address.Scheme != "https" && p.apiURL == publicAPI) {
		return fmt.Errorf("TELEGRAM_WEBHOOK_URL is not an https address: write it like https://bot.example.com%s, or unset it to poll", WebhookPath)
	}
	if strings.Trim(address.Path, "/") == "" {
		address.Path = WebhookPath
		p.webhookURL = address.String()
	}
	if p.webhookSecret == "" {
		mac := hmac.New(sha256.New, []byte(p.token))
		mac.Write([]byte("nodbot webhook secret"))
		p.webhookSecret = hex.EncodeToString(mac.Sum(nil))
	}
	if !regexp.MustCompile(`^[\w-]{1,256}$`).MatchString(p.webhookSecret) {
		return errors.New("the Telegram webhook secret must be 1 to 256 letters, digits, _ or -: change it, or leave it out to derive one from the token")
	}
	return nil
}

// webAddress parses an http or https address, and returns nil for anything else.
func webAddress(s string) *url.URL {
	address, err := url.Parse(s)
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil
	}
	return address
}

func newTransport() *http.Transport {
	// http.ProxyFromEnvironment keeps its first reading, which may predate .env.
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	return &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: requestTimeout,
		ForceAttemptHTTP2:   true,
		// Without pings, one silently dead connection would swallow every request.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 20 * time.Second},
	}
}

// Name is "telegram".
func (p *Platform) Name() string { return platformName }

// Pace is 20 messages a minute in a group and one a second in a direct chat,
// after a burst that holds two approvals from card to answer.
func (p *Platform) Pace(chatID string) chat.Pace {
	const burst = 12
	if id, ok := parseID(chatID); ok && id > 0 {
		return chat.Pace{Every: time.Second, Burst: burst}
	}
	return chat.Pace{Every: 3 * time.Second, Burst: burst}
}

// qualified is nodbot's id for a Telegram chat or user.
func qualified(id int64) string { return platformName + ":" + strconv.FormatInt(id, 10) }

// parseID undoes qualified. Users and their direct chats are positive, groups negative.
func parseID(id string) (int64, bool) {
	digits, ours := strings.CutPrefix(id, platformName+":")
	n, err := strconv.ParseInt(digits, 10, 64)
	return n, ours && err == nil && n != 0
}
