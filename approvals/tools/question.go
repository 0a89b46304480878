package tools

import "encoding/json"

// Question is what a server asks of people in the middle of a call.
type Question struct {
	Text string
	// Schema describes the answer: an object of plain values, or of none for a yes or no.
	Schema json.RawMessage
}

// Answer is what became of a question, as MCP words it.
type Answer struct {
	Action  Action          `json:"action"`
	Content json.RawMessage `json:"content,omitempty"`
	// ByPerson is false if nobody was asked, or nobody answered.
	ByPerson bool `json:"-"`
}

// Action is the kind of an answer.
type Action string

// The actions.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)
