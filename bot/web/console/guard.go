package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"slices"
	"time"

	"nodbot/approvals/calls"
	"nodbot/store"
)

const (
	maxBody    = 64 << 10
	bodyTime   = 30 * time.Second
	csrfHeader = "X-Nodbot-Csrf"

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'; frame-ancestors "
)

// ServeHTTP answers only under the console's own address, and only to its own page.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy+"'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	own := "http://" + r.Host
	if c.opts.Seat != nil {
		header.Set("Content-Security-Policy", contentPolicy+"'self'")
	} else if home, err := c.home(); err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	} else if own = home.Scheme + "://" + home.Host; plainHost(home.Scheme, r.Host) != home.Host {
		http.Error(w, "The console answers only under the address in console.url. A proxy has to pass the Host header on.", http.StatusMisdirectedRequest)
		return
	}
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch origin, posted := r.Header.Get("Origin"), r.Method == http.MethodPost; {
	case origin != own && (posted || origin != ""):
		http.Error(w, "The console answers only its own page, at the address in console.url.", http.StatusForbidden)
	case posted && kind != "application/json":
		http.Error(w, "Send application/json.", http.StatusUnsupportedMediaType)
	default:
		c.routes.ServeHTTP(w, r)
	}
}

// problem is an answer other than 200, in words for a person.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

var errSignedOut = problem{http.StatusUnauthorized, "You are not signed in."}

// request is one request to the API.
type request struct {
	*http.Request
	w http.ResponseWriter
	// by is who is signed in, and token their cookie.
	by    calls.Caller
	token string
}

// handler returns what to send as JSON, or nil if it has answered itself.
type handler func(request) (any, error)

func (c *Console) endpoint(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := handle(request{Request: r, w: w})
		if p, is := errors.AsType[problem](err); is {
			http.Error(w, p.text, p.status)
		} else if err != nil && r.Context().Err() == nil {
			c.opts.Log.Warn("the console could not use the store", "error", err)
			http.Error(w, "nodbot could not use its store. Check how things stand, then try again.", http.StatusServiceUnavailable)
		} else if err == nil && answer != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer) // fails only if the page has gone
		}
	}
}

func (c *Console) signedIn(handle handler) http.HandlerFunc {
	return c.endpoint(func(r request) (any, error) {
		if err := c.identify(&r); err != nil {
			return nil, err
		}
		if r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(r.Header.Get(csrfHeader)), []byte(r.csrf())) != 1 {
			return nil, problem{http.StatusForbidden, "This page belongs to an earlier sign-in. Reload it."}
		}
		return handle(r)
	})
}

func (c *Console) identify(r *request) error {
	var known bool
	if c.opts.Seat != nil {
		r.by, known = c.opts.Seat(r.Request)
	} else if cookie, err := r.Cookie(c.cookie("").Name); err == nil {
		r.token = cookie.Value
		err := c.opts.Store.View(r.Context(), func(tx *store.Tx) error {
			r.by, known = c.opts.Gate.People.SignedIn(tx, r.token)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !known {
		return errSignedOut
	}
	r.by.Groups = c.opts.Bot.Groups(r.Context(), r.by.ID)
	return nil
}

// csrf is known only to a page that could read an answer given to this sign-in.
func (r request) csrf() string {
	sum := sha256.Sum256([]byte("csrf " + r.token))
	return hex.EncodeToString(sum[:])
}

func (r request) read(body any) error {
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Now().Add(bodyTime)) // not every writer has one
	if json.NewDecoder(http.MaxBytesReader(r.w, r.Body, maxBody)).Decode(body) != nil {
		return problem{http.StatusBadRequest, "Send one JSON object, of at most 64 KiB."}
	}
	return nil
}

// chatOf is the chat that a request asks to see or, if they may not, the person's first.
func (c *Console) chatOf(r request) string {
	chats := c.opts.Gate.People.ChatsOf(r.by)
	return chats[max(0, slices.Index(chats, r.URL.Query().Get("chat")))]
}
