package gateway

import (
	"errors"
	"net/http"
	"time"

	"nodbot/approvals/alert"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/store"
)

// Runs is nodbot's own agent, as clients may use it.
type Runs interface {
	// Available reports whether there is a model to run.
	Available() bool
	// Start begins a run, or returns the one that the client began under the same key.
	// For an alert that is its thread's latest run, and has no ID if nothing fires and there is no thread.
	// Its error is a refusal in words for the client.
	Start(*store.Tx, RunRequest) (Run, error)
	// Find returns a run if it is that client's.
	Find(tx *store.Tx, client, id string) (Run, bool)
	// Listen signals whenever the run may have ended, until stop is called.
	Listen(id string) (signals <-chan struct{}, stop func())
}

// RunRequest asks for a turn under the client's role, in a thread of its own in the client's chat.
type RunRequest struct {
	Client calls.Caller
	Key    string
	// Digest is equal for requests that may share a key.
	Digest string
	// Title heads the thread.
	Title  string
	Prompt string
	// Data came with the prompt, and holds no instructions.
	Data string
	// Untrusted, if set, names where the prompt's untrusted text is from.
	Untrusted string
	// Alert is set if the request is a notification. Its Key and Prompt may then be empty.
	Alert *alert.Notification
}

// Run is a turn that nobody typed, as its client sees it.
type Run struct {
	ID string `json:"id"`
	// State is "queued", "running" or "waiting" until it has Ended, and then "done" or "failed".
	State   string    `json:"state"`
	Answer  string    `json:"answer,omitempty"`
	Error   string    `json:"error,omitempty"`
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
	// Repeat means that Start found it, and began nothing.
	Repeat bool `json:"repeat,omitempty"`
	// Untrusted names where any untrusted text that it has read is from.
	Untrusted string `json:"-"`
}

func (g *Gateway) startRun(w http.ResponseWriter, r *request) {
	asked, err := g.readRunRequest(r)
	switch {
	case errors.Is(err, errLongPrompt):
		refuse(w, http.StatusRequestEntityTooLarge, err.Error())
		return
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	var run Run
	var tooFast, refused error
	err = g.store.Update(r.Context(), func(tx *store.Tx) error {
		// An alert's end starts nothing, and must not leave its cards waiting.
		if asked.Alert == nil || !asked.Alert.Resolved {
			tooFast = g.gate.Budget.CheckRate(tx, r.caller)
		}
		if tooFast == nil {
			run, refused = g.runs.Start(tx, asked)
		}
		return nil
	})
	switch {
	case err != nil:
		refuse(w, http.StatusInternalServerError, g.storeFault(r, err))
	case tooFast != nil:
		w.Header().Set("Retry-After", "30")
		refuse(w, http.StatusTooManyRequests, "this client is over its rate of requests; try again later")
	case errors.Is(refused, msg.TooManyRuns):
		w.Header().Set("Retry-After", "30")
		refuse(w, http.StatusTooManyRequests, refused.Error())
	case errors.Is(refused, msg.RunKeyReused):
		refuse(w, http.StatusUnprocessableEntity, refused.Error())
	case refused != nil:
		refuse(w, http.StatusConflict, refused.Error())
	case run.ID == "":
		writeJSON(w, http.StatusOK, object{{"state", encode("ignored")}}.json())
	case run.Repeat:
		g.writeRun(w, http.StatusOK, run)
	default:
		w.Header().Set("Location", "runs/"+run.ID) // relative, since a proxy may have added to the path
		g.writeRun(w, http.StatusAccepted, run)
	}
}

func (g *Gateway) showRun(w http.ResponseWriter, r *request) {
	var run Run
	var found bool
	err := g.store.View(r.Context(), func(tx *store.Tx) error {
		run, found = g.runs.Find(tx, r.from.client, r.PathValue("id"))
		return nil
	})
	switch {
	case err != nil:
		refuse(w, http.StatusInternalServerError, g.storeFault(r, err))
	case !found:
		refuse(w, http.StatusNotFound, "this client has no such run: the id is mistyped, or the run is too old")
	default:
		g.writeRun(w, http.StatusOK, run)
	}
}

func (g *Gateway) writeRun(w http.ResponseWriter, status int, run Run) {
	run.Answer, run.Error = g.redactor.Text(run.Answer), g.redactor.Text(run.Error)
	writeJSON(w, status, encode(run))
}
