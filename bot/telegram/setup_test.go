package telegram_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"nodbot/bot/chat"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

func TestBadOptions(t *testing.T) {
	const token = telegramtest.Token
	tests := []struct {
		name    string
		options telegram.Options
		says    string
	}{
		{"no token", telegram.Options{}, "TELEGRAM_BOT_TOKEN"},
		{"a token with more around it", telegram.Options{Token: "bot" + token + "/getMe"}, "TELEGRAM_BOT_TOKEN"},
		{"an API address with no scheme", telegram.Options{Token: token, APIURL: "localhost:8081/bot" + token}, "TELEGRAM_API_URL"},
		{"a webhook without TLS", telegram.Options{Token: token, WebhookURL: "http://bot.invalid/" + token}, "TELEGRAM_WEBHOOK_URL"},
		{"an illegal secret", telegram.Options{Token: token, WebhookURL: "https://bot.invalid", WebhookSecret: "a b"}, "webhook secret"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := telegram.New(tt.options)
			says(t, fmt.Sprint(err), tt.says)
		})
	}
}

func TestPrivacyModeIsExplained(t *testing.T) {
	r := newRig(t)
	r.SetPrivacy(true)
	if r.bot.Hint().String() != "" || r.Calls("getMe") != 0 {
		t.Error("New or Hint asked Telegram")
	}
	r.run()
	r.Type("dev", r.topic, atBot+" unheard")
	r.Type("dev", r.topic, "/ask"+atBot+" heard")
	r.expect("heard")
	says(t, r.bot.Hint().String(), "/setprivacy", "add it again", "/ask"+atBot)
	says(t, r.log.String(), r.bot.Hint().String())
	r.AwaitCalls("setMyCommands", 1)
	if menu := r.Menu(); !slices.Equal(menu, []string{"ask", "mcp", "help"}) {
		t.Errorf("the menu is %q", menu)
	}

	r.SetPrivacy(false)
	r.bot.Diagnose(t.Context())
	if hint := r.bot.Hint().String(); hint != "" {
		t.Errorf("with privacy mode off the hint is %q", hint)
	}
}

func TestDiagnose(t *testing.T) {
	tests := []struct {
		name         string
		arrange      func(*rig)
		subject, fix string
		fatal        bool
	}{
		{"all is well", func(*rig) {}, "", "", false},
		{"privacy mode", func(r *rig) { r.SetPrivacy(true) }, "privacy mode", "/setprivacy", false},
		{"a foreign webhook", func(r *rig) { r.SetWebhook("https://old.invalid/" + telegramtest.Token) }, "webhook", "separate", false},
		{"a revoked token", func(r *rig) { r.RevokeToken() }, "bot token", "TELEGRAM_BOT_TOKEN", true},
		{"no network", func(r *rig) { r.SetDown(true) }, "bot token", "HTTPS_PROXY", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(t)
			tt.arrange(r)
			findings := r.bot.Diagnose(t.Context())
			says(t, fmt.Sprint(findings), "bot token", tt.fix)
			for _, f := range findings {
				if faulty := f.Subject == tt.subject; (f.Fix != "") != faulty || f.Fatal != (faulty && tt.fatal) {
					t.Errorf("found %+v", f)
				}
			}
			if r.Calls("getUpdates")+r.Calls("setWebhook")+r.Calls("deleteWebhook") != 0 {
				t.Error("it would disturb a running bot")
			}
		})
	}
}

// Go never proxies loopback, so the API gets a reserved name that only the proxy can reach.
func TestProxyFromTheEnvironment(t *testing.T) {
	const api = "https://telegram.invalid"
	server := telegramtest.New(t)
	secure := httptest.NewTLSServer(forwardTo(t, server))
	t.Cleanup(secure.Close)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != "telegram.invalid:443" {
			t.Errorf("the proxy got %s %s", r.Method, r.Host)
			return
		}
		tunnels.Add(1)
		tunnel(t, w, secure.Listener.Addr().String())
	}))
	t.Cleanup(proxy.Close)

	// proxyOf sends nothing, so a wrong setting is caught before any request is made.
	proxyOf := func(r *rig) string {
		address, _ := r.bot.Transport().Proxy(httptest.NewRequest(http.MethodGet, api, nil))
		return fmt.Sprint(address)
	}
	setenv := func(name, value string) {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	setenv("HTTPS_PROXY", proxy.URL)
	setenv("NO_PROXY", ".invalid")
	if got := proxyOf(replica(t, server, telegram.Options{APIURL: api})); got != "<nil>" {
		t.Fatalf("despite NO_PROXY the proxy is %s", got)
	}
	setenv("NO_PROXY", "")
	r := replica(t, server, telegram.Options{APIURL: api})
	if got := proxyOf(r); got != proxy.URL {
		t.Fatalf("the proxy is %s", got)
	}
	trust := secure.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trust.ServerName = "127.0.0.1"
	r.bot.Transport().TLSClientConfig = trust

	r.run()
	r.Say("dev", r.topic, "hello", chat.File{Name: "a.txt", Data: []byte("a")})
	data, err := r.bot.Download(t.Context(), r.expect("hello").Attachments[0], 1)
	r.post(r.topic, card())
	if err != nil || string(data) != "a" || tunnels.Load() == 0 {
		t.Errorf("downloaded %q, %v, through %d tunnels", data, err, tunnels.Load())
	}
}

func forwardTo(t *testing.T, server *telegramtest.Server) http.Handler {
	origin, err := url.Parse(server.URL())
	if err != nil {
		t.Fatal(err)
	}
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(origin) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

func tunnel(t *testing.T, w http.ResponseWriter, to string) {
	upstream, err := net.Dial("tcp", to)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer upstream.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		t.Error(err)
		return
	}
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, upstream)
	}()
	_, _ = io.Copy(upstream, client)
}
