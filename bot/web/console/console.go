// Package console serves the web console, under /console/.
//
// Invariants:
//   - It decides nothing. The gate says who someone is, what they see and what
//     they may do, at every request and by the config then in force.
//   - It keeps nothing in memory about a person, so any replica can answer.
//   - No GET changes anything, and a POST counts only from the console's own page.
//   - Text stays text, and the page may load only its own files.
//   - It does no work while no page is open and in view.
package console

import (
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/redact"
	"nodbot/bot"
	"nodbot/bot/web"
	"nodbot/store"
)

//go:embed static
var static embed.FS

// Options are what a Console is made of. All but Seat are required.
type Options struct {
	Store    *store.Store
	Gate     *approvals.Gate
	Audit    *audit.Log
	Bot      *bot.Bot
	Redactor *redact.Redactor
	Log      *slog.Logger
	// Address says where browsers reach the bot now. Its error tells a person why there is no console.
	Address func() (string, error)
	// Seat is for the demo, which has no sign-in: it says who a request is from, and the
	// page may be framed by its own site. Whoever sets it has to check the Host.
	Seat func(*http.Request) (calls.Caller, bool)
}

// Console is the console's http.Handler.
type Console struct {
	opts    Options
	routes  *http.ServeMux
	closed  chan struct{}
	closing sync.Once
}

// New returns a console, which is on whenever o.Address gives one.
func New(o Options) *Console {
	c := &Console{opts: o, routes: http.NewServeMux(), closed: make(chan struct{})}
	files, _ := fs.Sub(static, "static") // a valid path
	c.routes.HandleFunc("GET /console", func(w http.ResponseWriter, _ *http.Request) {
		// Relative, since a proxy may serve the bot under a path.
		w.Header().Set("Location", "console/")
		w.WriteHeader(http.StatusFound)
	})
	own := http.StripPrefix("/console", http.FileServerFS(files))
	c.routes.Handle("GET /console/{$}", own)
	c.routes.Handle("GET /console/{name}", own)
	c.routes.Handle("GET /console/static/{name}", http.StripPrefix("/console", web.Static()))

	c.routes.Handle("POST /console/api/link", c.endpoint(c.showLink))
	c.routes.Handle("POST /console/api/sign-in", c.endpoint(c.signIn))
	c.routes.Handle("POST /console/api/sign-out", c.signedIn(c.signOut))
	c.routes.Handle("GET /console/api/state", c.signedIn(c.state))
	c.routes.Handle("GET /console/api/log", c.signedIn(c.log))
	c.routes.Handle("GET /console/api/export", c.signedIn(c.export))
	c.routes.Handle("GET /console/api/activity", c.signedIn(c.activity))
	c.routes.Handle("GET /console/api/changes", c.signedIn(c.changes))
	c.routes.Handle("POST /console/api/level", c.signedIn(c.setLevel))
	c.routes.Handle("POST /console/api/press", c.signedIn(c.press))
	c.routes.Handle("POST /console/api/revoke", c.signedIn(c.revoke))
	return c
}

// Close ends the pages' streams, so that the HTTP server can shut down.
func (c *Console) Close() { c.closing.Do(func() { close(c.closed) }) }

// Link returns an address that signs the caller in, once. Its error is for them to read.
func (c *Console) Link(tx *store.Tx, by calls.Caller) (string, error) {
	home, err := c.home()
	if err != nil {
		return "", err
	}
	token, err := c.opts.Gate.People.IssueLink(tx, by)
	if err != nil {
		return "", err
	}
	// A fragment reaches no proxy's log and no link previewer.
	return home.String() + "#" + token, nil
}

// home is the page's address, with the host spelled as a browser sends it.
func (c *Console) home() (*url.URL, error) {
	address, err := c.opts.Address()
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("console.url is not an address; write one such as https://bot.example.com")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/console") + "/console/"
	return &url.URL{Scheme: u.Scheme, Host: plainHost(u.Scheme, u.Host), Path: path}, nil
}

func plainHost(scheme, host string) string {
	return strings.TrimSuffix(strings.ToLower(host), map[string]string{"http": ":80", "https": ":443"}[scheme])
}
