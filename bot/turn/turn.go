// Package turn runs the model loop: a request goes to the model, its calls to the gate, and its answer to the chat.
// Start at step.go.
//
// Invariants:
//   - A model's reply, its calls and the turn's position are one commit. A turn
//     that is taken over never asks the model again for calls that were made.
//   - A turn that waits for a person holds no goroutine and blocks nobody.
//   - Every turn ends: with an answer, a failure or a stop.
//   - History shows a result, its images too, only to those who may read it.
//   - A turn has at most one message that shows its progress.
package turn

import (
	"context"
	"log/slog"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/bot/agent"
	"nodbot/bot/cards"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/store"
	"nodbot/store/work"
)

// Settings can change while turns run.
type Settings struct {
	// Model is nil if there is none.
	Model  agent.Model
	Agent  agent.Settings
	Limits agent.Limits
}

// Runner takes each session's turns forward, one step at a time.
type Runner struct {
	Store    *store.Store
	Worker   *work.Worker
	Gate     *approvals.Gate
	Redactor *redact.Redactor
	Log      *slog.Logger
	Cards    *cards.Cards
	Outbox   *outbox.Outbox
	Settings func() Settings
	// Handled reports whether the bot has acted on an event, which then needs no quoting.
	Handled func(tx *store.Tx, event string) bool
	// Topic is outside text on what a session is about, or "".
	Topic func(*store.Tx, calls.Session) string
	// OnRunEnd is called in the commit that ends a turn with a Run.
	OnRunEnd func(tx *store.Tx, run string, end Ending, untrusted string)

	working indicators
}

const stepTask work.Kind = "converse"

// Register gives the worker the task that takes a step.
func (r *Runner) Register() {
	r.Worker.Handle(stepTask, 128, r.takeStep)
	r.Worker.Handle(progressTask, outbox.MaxUnderWay/4, r.showProgress)
	r.Worker.OnGiveUp(stepTask, r.giveUpTurn)
}

// HasModel reports whether turns can be answered.
func (r *Runner) HasModel() bool { return r.Settings().Model != nil }

// Turn is one request to the agent, from its message to its answer.
type Turn struct {
	ID        string        `json:"id"`
	Session   calls.Session `json:"session"`
	Requester policy.Actor  `json:"requester"`
	// Event is what was said. Its Ref has no Message if nobody said it.
	Event chat.Event `json:"event"`
	// Run is set if no person started it, and Input is then outside data that came with it.
	Run   string `json:"run,omitempty"`
	Input string `json:"input,omitempty"`
	// Untrusted names where a run's prompt may have untrusted text from.
	Untrusted string `json:"untrusted,omitempty"`

	// Steps counts the model's replies, and Messages all that the transcript holds.
	Steps    int `json:"steps,omitempty"`
	Messages int `json:"messages,omitempty"`
	// Awaited stands for the results that the last reply's calls still need.
	Awaited []awaited `json:"awaited,omitempty"`
	// Tally counts the calls before those.
	Tally tally     `json:"tally,omitzero"`
	Began time.Time `json:"began,omitzero"`
	// MaxChars is set once the model has found the conversation too long.
	MaxChars int `json:"max_chars,omitempty"`
	// Halted means that it ends, in place of its next step.
	Halted bool `json:"halted,omitempty"`
	// RoleChanged means that its transcript was made under more than one role.
	RoleChanged bool `json:"role_changed,omitempty"`
}

// awaited is one call of the model's: either the gate has it, or its result is ready.
type awaited struct {
	ModelID string `json:"model_id"`
	Call    string `json:"call,omitempty"`
	Text    string `json:"text,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	// Source is set if Text is from an earlier call's result.
	Source calls.Source `json:"source,omitzero"`
}

const (
	turns store.Table[Turn] = "turn/"
	// maxTurns is how many requests may be unanswered in one session.
	maxTurns = approvals.MaxWaiting
)

// Start puts a turn at the end of its session's line.
func (r *Runner) Start(tx *store.Tx, t Turn) error {
	if conv, _ := conversations.Get(tx, t.Session.ID()); len(conv.Line) >= maxTurns {
		return msg.TooManyUnanswered.With(maxTurns)
	}
	t.ID, t.Began = calls.NewID()+calls.NewID(), tx.Now()
	r.watch(tx, t.ID)
	turns.Put(tx, t.ID, t)
	r.changeConversation(tx, t.Session, func(conv *conversation) { conv.Line = append(conv.Line, queuedTurn{t.ID, ready}) })
	return nil
}

// view reads one value.
func view[T any](ctx context.Context, s *store.Store, table store.Table[T], id string) (value T, found bool, err error) {
	err = s.View(ctx, func(tx *store.Tx) error {
		value, found = table.Get(tx, id)
		return nil
	})
	return value, found, err
}

func (t Turn) caller() calls.Caller { return calls.Caller{Actor: t.Requester, Session: t.Session} }
