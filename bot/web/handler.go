package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// writeTimeout drops a page that has stopped reading.
const writeTimeout = 30 * time.Second

//go:embed static
var static embed.FS

//go:embed demo.html
var demoPage []byte

// Static serves, under /static/, the styles and the renderer that every page uses.
func Static() http.Handler { return http.FileServerFS(static) }

// Handler serves the page at "/", with what it needs under /static/ and /chat/.
func (d *Demo) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(demoPage)
	})
	mux.HandleFunc("GET /options.js", d.sendOptions)
	mux.Handle("GET /static/{name}", Static())
	if d.opts.Console != nil {
		mux.Handle("/console", d.opts.Console)
		mux.Handle("/console/", d.opts.Console)
	}
	mux.HandleFunc("GET /chat/events", d.asPersona(d.stream))
	mux.HandleFunc("POST /chat/events", d.asPersona(d.act))
	mux.HandleFunc("GET /chat/files/{id}", d.asPersona(d.download))
	return d.guard(mux)
}

// sendOptions gives the page what it shows, as a module. A template would do too,
// but html/template makes the linker keep every method, which is a third of the binary.
func (d *Demo) sendOptions(w http.ResponseWriter, _ *http.Request) {
	o := d.opts
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	fmt.Fprint(w, "export default ")
	_ = json.NewEncoder(w).Encode(struct {
		Chat, Model, Folder string
		Personas            []Persona `json:",omitempty"`
		Prompts             []Prompt  `json:",omitempty"`
		StandIn, Console    bool
	}{unqualified(o.Chat), o.Model, o.Folder, o.Personas, o.Prompts, o.StandIn, o.Console != nil})
}

// guard keeps other sites out, whether they ask directly or point their name at loopback.
func (d *Demo) guard(next http.Handler) http.Handler {
	const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; frame-src 'self'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback(r.Host):
			http.Error(w, "The demo has no sign-in, so it answers only on this machine. Open it as localhost or 127.0.0.1.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The demo answers only its own page.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || strings.EqualFold(name, "localhost")
}

func (d *Demo) asPersona(next func(http.ResponseWriter, *http.Request, Persona)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if p, ok := d.persona(r.URL.Query().Get("as")); ok {
			next(w, r, p)
		} else {
			http.Error(w, "That person is not in the demo. Reload the page.", http.StatusBadRequest)
		}
	}
}

// stream sends the whole chat, and then each change, as server-sent events.
func (d *Demo) stream(w http.ResponseWriter, r *http.Request, p Persona) {
	w.Header().Set("Content-Type", "text/event-stream")
	out := http.NewResponseController(w)
	for seen := uint64(0); ; {
		u, changed := d.room.since(seen, p.ID)
		seen = u.version
		for i, e := range u.Changed {
			u.Changed[i].Clock = e.Time.In(d.opts.Zone()).Format("15:04 MST")
		}
		data, err := json.Marshal(u)
		if err != nil {
			return
		}
		_ = out.SetWriteDeadline(time.Now().Add(writeTimeout)) // not every writer has one
		if _, err := fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", data); err != nil || out.Flush() != nil {
			return
		}
		_ = out.SetWriteDeadline(time.Time{})
		select {
		case <-changed:
		case <-d.stopped:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func (d *Demo) download(w http.ResponseWriter, r *http.Request, p Persona) {
	e, _ := d.room.find(r.PathValue("id"), p.ID)
	if e.File == nil {
		http.Error(w, "That file is no longer in the chat.", http.StatusNotFound)
		return
	}
	contentType, disposition := "application/octet-stream", "attachment"
	if e.File.Image != "" {
		contentType, disposition = e.File.Image, "inline"
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": e.File.Name}))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, _ = w.Write(e.File.data)
}
