package calls

import (
	"slices"
	"time"

	"nodbot/approvals/msg"
)

// Undo is how a call that has succeeded stands to being undone.
type Undo struct {
	// Until is when the offer ends. If there is none, Obstacle may say why.
	Until    time.Time   `json:"until,omitzero"`
	Obstacle msg.Message `json:"obstacle,omitzero"`
	// Saved means that the file server's inverse is kept. Else the config names one.
	Saved bool `json:"saved,omitempty"`
	// Left is a fingerprint of the target as the call left it, if that could be had.
	Left string `json:"left,omitempty"`
	// By is the undo that is under way or was sent, and Done means that it succeeded.
	By   string `json:"by,omitempty"`
	Done bool   `json:"done,omitempty"`
}

// Original is the call that an undo reverses.
type Original struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Saved and Left are its Undo's.
	Saved bool   `json:"saved,omitempty"`
	Left  string `json:"left,omitempty"`
}

// IsUndo reports whether the call reverses another call, or another plan.
func (c Call) IsUndo() bool { return c.Undoes.ID != "" }

// OffersUndo reports whether the call, or some step of an ended plan, has an inverse that nobody has used.
func (c Call) OffersUndo() bool {
	if c.Kind == PlanCall {
		return !c.State.Open() && c.Successor == "" && slices.ContainsFunc(c.Steps, Call.OffersUndo)
	}
	return !c.Undo.Until.IsZero() && c.Undo.By == ""
}
