package console

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store"
)

const actTime = 30 * time.Second

// outcome is the gate's answer to something that a person did.
type outcome struct {
	Text    rich.Text `json:"text,omitempty"`
	Problem bool      `json:"problem,omitempty"`
	// Long marks a text to be read at leisure.
	Long bool       `json:"long,omitempty"`
	Form *chat.Form `json:"form,omitempty"`
}

// act reads a request's body, and commits what do does with it: a refusal too, since that is logged.
func act[Body any](c *Console, r request, do func(*store.Tx, calls.Caller, Body) outcome) (any, error) {
	var body Body
	if err := r.read(&body); err != nil {
		return nil, err
	}
	// A page that is closed meanwhile does not take back its click.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actTime)
	defer cancel()
	var result outcome
	err := c.opts.Store.Update(ctx, func(tx *store.Tx) error {
		by := r.by
		// A body can be slow to come, and rights can end meanwhile.
		if c.opts.Seat == nil {
			var live bool
			if by, live = c.opts.Gate.People.SignedIn(tx, r.token); !live {
				return errSignedOut
			}
			by.Groups = r.by.Groups
		}
		result = do(tx, by, body)
		return nil
	})
	return result, err
}

func (c *Console) announced(news msg.Message, refusal error) outcome {
	if refusal != nil {
		return outcome{Text: rich.Sayf("%s", c.clean(refusal.Error())), Problem: true}
	}
	return outcome{Text: rich.Text{rich.Line(rich.Bold("Done. "), rich.Plainf("Announced: “%s”", c.clean(c.say(news, time.Now()))))}}
}

// clean masks the secrets in a text, and reveals what would be invisible in it.
func (c *Console) clean(s string) string { return rich.Reveal(c.opts.Redactor.Text(s)) }

func (c *Console) setLevel(r request) (any, error) {
	type change struct {
		// Chat has to be given, since an empty one means everywhere.
		Chat    *string      `json:"chat"`
		Tool    string       `json:"tool"`
		Level   policy.Level `json:"level"`
		Minutes uint16       `json:"minutes"`
	}
	return act(c, r, func(tx *store.Tx, by calls.Caller, b change) outcome {
		if b.Chat == nil {
			return outcome{Text: rich.Sayf("Say which chat the level is for."), Problem: true}
		}
		return c.announced(c.opts.Gate.Permissions.SetToolLevel(tx, by, *b.Chat, b.Tool, b.Level, time.Duration(b.Minutes)*time.Minute))
	})
}

func (c *Console) revoke(r request) (any, error) {
	type revocation struct {
		Grant string `json:"grant"`
	}
	return act(c, r, func(tx *store.Tx, by calls.Caller, b revocation) outcome {
		return c.announced(c.opts.Gate.Permissions.EndGrant(tx, by, b.Grant))
	})
}

func (c *Console) press(r request) (any, error) {
	type button struct {
		Data  string  `json:"data"`
		Typed *string `json:"typed"`
	}
	return act(c, r, func(tx *store.Tx, by calls.Caller, b button) outcome {
		reply, form := c.opts.Bot.Press(tx, by, b.Data, b.Typed)
		if reply.File != nil {
			reply.Text = append(reply.Text, rich.Pre("", rich.Reveal(string(reply.File.Data))))
		}
		return outcome{Text: reply.Text, Problem: reply.Problem, Long: reply.Secret, Form: form}
	})
}

const (
	// heartbeat keeps proxies from closing a stream, and has a page see what changes with no log entry.
	heartbeat = 15 * time.Second
	// writeTime drops a page that has stopped reading.
	writeTime = 30 * time.Second
)

// changes tells a page when to ask again. It carries no data, so each answer is checked afresh.
func (c *Console) changes(r request) (any, error) {
	changed, stop := c.opts.Bot.Changes()
	defer stop()
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no")
	out := http.NewResponseController(r.w)
	for {
		_ = out.SetWriteDeadline(time.Now().Add(writeTime)) // not every writer has one
		_, err := fmt.Fprint(r.w, "data: changed\n\n")
		if err != nil || out.Flush() != nil || c.identify(&r) != nil {
			return nil, nil
		}
		select {
		case <-changed:
		case <-time.After(heartbeat):
		case <-c.closed:
			return nil, nil
		case <-r.Context().Done():
			return nil, nil
		}
	}
}
