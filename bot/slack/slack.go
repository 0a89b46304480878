// Package slack connects the bot to a Slack workspace, by Socket Mode or over HTTP.
//
// Invariants:
//   - An event is acknowledged only after the Sink has stored it.
//   - A thread's messages reach the Sink one at a time, oldest first. Taps,
//     dialogs and slash commands wait behind nothing.
//   - Every string is shown literally. Only Span.Mention pings, and no link unfurls.
//   - An answer to a tap never replaces the card.
//   - Sending does not depend on Run.
//   - No error or log line holds a token, or a URL that stands in for one.
package slack

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/slack-go/slack"
	"golang.org/x/net/http/httpproxy"
	"golang.org/x/sync/singleflight"

	"nodbot/approvals/platform"
	"nodbot/bot/chat"
)

const (
	platformName   = platform.Slack
	defaultCommand = "/mcp"

	callTimeout     = 15 * time.Second
	transferTimeout = 2 * time.Minute
	maxPayload      = 2 << 20 // bytes in one event
)

// Options says which Slack app to be. Space around a value is ignored.
type Options struct {
	BotToken string
	// AppToken chooses Socket Mode.
	AppToken string
	// SigningSecret chooses HTTP, if there is no AppToken.
	SigningSecret string
	// APIURL replaces https://slack.com/api/. The last slash is optional.
	APIURL string
	// Command is the app's slash command, "/mcp" by default.
	Command string
	Log     *slog.Logger
}

// Platform is a Slack app in one workspace.
type Platform struct {
	opts Options
	api  *slack.Client
	http *http.Client

	inbox    atomic.Pointer[inbox] // nil unless Run is receiving
	identity atomic.Pointer[slack.AuthTestResponse]
	profiles *cache[profile]
	directs  *cache[string] // a user's channel with the bot
	lookups  singleflight.Group
}

var _ chat.Platform = (*Platform)(nil)

// New checks the options and reads the proxy settings from the environment. It does no I/O.
func New(opts Options) (*Platform, error) {
	if err := opts.normalize(); err != nil {
		return nil, err
	}
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	client := &http.Client{Transport: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: callTimeout,
	}}
	return &Platform{
		opts: opts,
		http: client,
		api: slack.New(opts.BotToken, slack.OptionAppLevelToken(opts.AppToken),
			slack.OptionAPIURL(opts.APIURL), slack.OptionHTTPClient(client)),
		profiles: newCache[profile](),
		directs:  newCache[string](),
	}, nil
}

func (o *Options) normalize() error {
	for _, value := range []*string{&o.BotToken, &o.AppToken, &o.SigningSecret, &o.APIURL, &o.Command} {
		*value = strings.TrimSpace(*value)
	}
	o.APIURL = strings.TrimRight(cmp.Or(o.APIURL, slack.APIURL), "/") + "/"
	o.Command = "/" + strings.ToLower(strings.TrimPrefix(cmp.Or(o.Command, defaultCommand), "/"))
	o.Log = cmp.Or(o.Log, slog.Default())

	address, err := url.Parse(o.APIURL)
	unfit := func(r rune) bool { return r <= ' ' || r > '~' }
	switch {
	case o.BotToken == "":
		return fmt.Errorf("%s is not set; %s", botToken.variable, botToken.fix)
	case strings.HasPrefix(o.BotToken, "xapp-"):
		return fmt.Errorf("%s holds an app-level token, which belongs in %s; %s", botToken.variable, appToken.variable, botToken.fix)
	case strings.ContainsFunc(o.BotToken, unfit):
		return fmt.Errorf("%s holds a space or another character that no token has; %s", botToken.variable, botToken.fix)
	case o.AppToken == "" && o.SigningSecret == "":
		return fmt.Errorf("%s is not set; %s, or set SLACK_SIGNING_SECRET to receive over HTTP", appToken.variable, appToken.fix)
	case strings.HasPrefix(o.AppToken, "xox"):
		return fmt.Errorf("%s holds a bot or user token; %s", appToken.variable, appToken.fix)
	case strings.ContainsFunc(o.AppToken, unfit):
		return fmt.Errorf("%s holds a space or another character that no token has; %s", appToken.variable, appToken.fix)
	case err != nil || address.Host == "" || (address.Scheme != "https" && address.Scheme != "http"):
		return errors.New("SLACK_API_URL is not an http or https address; write it like https://slack-gov.com/api/, or unset it")
	case o.Command == "/" || len(o.Command) > 32 || strings.ContainsFunc(o.Command, unicode.IsSpace):
		return fmt.Errorf("SLACK_COMMAND is %q; set it to one word of at most 32 characters, such as /nodbot", o.Command)
	}
	return nil
}

// Name is "slack".
func (*Platform) Name() string { return platformName }

// Pace is Slack's one message a second in a channel, which allows short bursts.
func (*Platform) Pace(string) chat.Pace { return chat.Pace{Every: time.Second, Burst: 10} }

// qualified turns one of Slack's ids into the bot's, and bare turns it back.
func qualified(id string) string { return platformName + ":" + id }
func bare(id string) string      { return strings.TrimPrefix(id, platformName+":") }

func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }
