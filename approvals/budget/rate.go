package budget

import (
	"errors"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// window counts one person's requests in the current period of their rate.
type window struct {
	Until time.Time `json:"until"`
	Count int       `json:"count"`
}

const (
	windows      store.Table[window] = "rate/"
	windowExpiry work.ExpiryIndex    = "rates"
)

// ErrTooFast is CheckRate's refusal for someone who has been told already.
var ErrTooFast = errors.New("too many requests")

// CheckRate counts a request against its sender's rate limit.
func (m *Meter) CheckRate(tx *store.Tx, by calls.Caller) error {
	p := m.People.Policy()
	rate := p.Rate
	if name, isClient := strings.CutPrefix(by.Name, policy.ClientPrefix); isClient {
		rate = p.Clients[name].Rate
	}
	if rate.Count == 0 {
		return nil
	}
	w, found := windows.Get(tx, by.Name)
	if !tx.Now().Before(w.Until) {
		w = window{Until: tx.Now().Add(rate.Per)}
	}
	if !found {
		windowExpiry.Put(tx, by.Name, w.Until)
	}
	if w.Count > rate.Count {
		return ErrTooFast
	}
	w.Count++
	windows.Put(tx, by.Name, w)
	if w.Count <= rate.Count {
		return nil
	}
	left := w.Until.Sub(tx.Now()).Truncate(time.Second) + time.Second
	return m.People.Refuse(tx, by, calls.Call{}, msg.TooManyRequests.With(msg.Requests.With(rate.Count), rate.Per, left))
}

func forgetWindow(tx *store.Tx, name string) {
	if w, _ := windows.Get(tx, name); tx.Now().Before(w.Until) {
		windowExpiry.Put(tx, name, w.Until)
	} else {
		windows.Delete(tx, name)
	}
}
