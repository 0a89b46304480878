package bot

import (
	"fmt"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
)

// turn is one request to the agent, from its message to its answer.
type turn struct {
	ID        string            `json:"id"`
	Session   approvals.Session `json:"session"`
	Requester policy.Actor      `json:"requester"`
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
	// MaxChars is set once the model has found the conversation too long.
	MaxChars int `json:"max_chars,omitempty"`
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
	Source approvals.Source `json:"source,omitzero"`
}

const (
	turns store.Table[turn] = "turn/"
	// maxTurns is how many requests may be unanswered in one session.
	maxTurns = approvals.MaxWaiting
)

// ask makes a turn of a message. metered says that it has yet to count against its sender's rate.
func (in *arrival) ask(metered bool) {
	e := in.event
	switch {
	case e.Text == "" && e.Quote == nil && len(e.Attachments) == 0:
		help, _ := commands.Parse("/mcp help")
		in.command(help)
	case in.settings.Load().Model == nil:
		in.reply(commands.Reply{Text: chat.Sayf("I have no model, so I take only commands: try /mcp help. To give me one, set NODBOT_MODEL and its key in .env.")})
	case metered && !in.admit():
	default:
		if err := in.startTurn(in.tx, turn{Session: in.from.Session, Requester: in.from.Actor, Event: e}); err != nil {
			in.reply(commands.Reply{Text: chat.Sayf("%s", sentence(err.Error()))})
		}
	}
}

// startTurn puts a turn at the end of its session's line.
func (b *Bot) startTurn(tx *store.Tx, t turn) error {
	if conv, _ := conversations.Get(tx, t.Session.ID()); len(conv.Line) >= maxTurns {
		return fmt.Errorf("the limit of %d unanswered requests in one session is reached; decide the waiting cards, or type /mcp stop", maxTurns)
	}
	t.ID = approvals.NewID() + approvals.NewID()
	turns.Put(tx, t.ID, t)
	b.changeConversation(tx, t.Session, func(conv *conversation) { conv.Line = append(conv.Line, place{t.ID, ready}) })
	return nil
}
