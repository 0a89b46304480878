// Package agent is the model's side of a turn: what it is shown, and what its replies mean.
//
// Invariants:
//   - Nothing here runs a tool. A reply's calls become requests for the gate.
//   - Every request is valid for a strict provider: each call has exactly one
//     result, straight after it, whatever the model sent and whatever was cut.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"nodbot/approvals/calls"
)

// Model answers one request. It retries what is worth retrying, within Settings.Timeout.
// Its errors name the cause and the fix, in words fit for the chat, and never the key.
type Model interface {
	Complete(ctx context.Context, r Request) (Reply, error)
}

// ErrContextOverflow means that the request was too long for the model.
var ErrContextOverflow = errors.New("the conversation is too long for the model")

// Status is the HTTP status of a refusal. A Model's error wraps it.
type Status int

func (s Status) Error() string { return fmt.Sprint("HTTP status ", int(s)) }

// Request is everything that the model sees.
type Request struct {
	System string
	Tools  []Definition
	// History holds earlier turns, and Turn this one, from its user message on.
	History, Turn []Message
	// Shortened says that what precedes this turn's replies has changed since
	// they were made, so that reasoning which is bound to it must be left out.
	Shortened bool
}

// Definition offers a tool. Each protocol cleans the schema as its providers need.
type Definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Role says who a message is from. Values are stored: never change one.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one message of a transcript, in no provider's terms.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Images belong to a user's message or a tool's result.
	Images []Image `json:"images,omitempty"`

	Calls []Call `json:"calls,omitempty"`
	// Raw is the provider's own form of an assistant message, with the fields
	// that it wants back. It is replayed only to the Origin that made it.
	Raw    json.RawMessage `json:"raw,omitempty"`
	Origin string          `json:"origin,omitempty"`

	// CallID and IsError belong to a tool's result.
	CallID  string `json:"call_id,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	// State is how its call ended, if the gate had it. Edited has the arguments as a person changed them, which Text leads with.
	State  calls.State `json:"state,omitempty"`
	Edited string      `json:"edited,omitempty"`
	// Source says who may read a result in a later turn.
	Source calls.Source `json:"source,omitzero"`
}

// Call is the model's wish to use a tool.
type Call struct {
	// ID is the provider's, or made up if that was blank or repeated in its message.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are as the model sent them, which need not be JSON.
	Arguments string `json:"arguments"`
}

// Reply is the model's answer.
type Reply struct {
	Message Message
	// CutOff means that the model ran out of tokens: none of its calls may run.
	CutOff bool
	// BrokenCall means that the provider announced a call, and sent none that can be read.
	BrokenCall bool
	Usage      Usage
}

// Usage counts tokens. Input includes cached ones.
type Usage struct{ Input, Output int64 }

// API is a wire protocol.
type API string

// The protocols.
const (
	ChatCompletions API = "openai"
	Anthropic       API = "anthropic"
	Responses       API = "responses"
)

// Settings choose and tune the model. With no Name there is none.
type Settings struct {
	API     API // empty leaves the choice to package provider
	Name    string
	BaseURL string // empty means the protocol's maker
	Key     string
	Headers map[string]string
	// Extra fields are added to each request's body; null removes a field.
	Extra map[string]json.RawMessage

	// SystemPrompt may use {{speaker}} and {{time}}. Empty means the built-in one.
	SystemPrompt string
	MaxSteps     int
	MaxTokens    int // zero leaves it to the provider, where it allows that
	Timeout      time.Duration
	// InputPrice and OutputPrice are per million tokens.
	InputPrice, OutputPrice float64
}

// Limits keep the model's context small.
type Limits struct {
	MaxResultChars  int
	MaxTools        int
	MaxHistoryChars int
	// Summarize has the model condense a long result, instead of cutting it.
	Summarize bool
}

// Defaults for what the config leaves out.
const (
	DefaultMaxSteps = 20
	DefaultTimeout  = 5 * time.Minute
)

// DefaultLimits apply where the config states none.
var DefaultLimits = Limits{MaxResultChars: 2000, MaxTools: 20, MaxHistoryChars: 40000}
