package bot

import (
	"fmt"
	"slices"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
	"nodbot/store/work"
)

// turnState is where a turn stands in its session's line. Values are stored: never change one.
type turnState string

const (
	ready   turnState = "ready"   // for the model
	calling turnState = "calling" // its calls run, and those behind it wait
	parked  turnState = "parked"  // it needs a person, and blocks nobody
)

// conversation is a session's line of turns, and the index of its history.
type conversation struct {
	Line []place `json:"line,omitempty"`
	// Past lists the turns in the history, oldest first.
	Past []pastIndex `json:"past,omitempty"`
	// Ended counts the turns that have ended, and so numbers the next.
	Ended int `json:"ended,omitempty"`
	// Heard is the latest event before which the thread has been shown to the model.
	Heard    string    `json:"heard,omitempty"`
	Active   time.Time `json:"active"`
	Answered time.Time `json:"answered,omitzero"`
}

// place is a turn's place in the line.
type place struct {
	Turn  string    `json:"turn"`
	State turnState `json:"state"`
}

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
}

// awaited is one call of the model's: either the gate has it, or its result is ready.
type awaited struct {
	ModelID string `json:"model_id"`
	Call    string `json:"call,omitempty"`
	Text    string `json:"text,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

const (
	conversations     store.Table[conversation] = "conversation/"
	turns             store.Table[turn]         = "turn/"
	conversationShelf work.Shelf                = "conversations"

	// maxTurns is how many requests may be unanswered in one session.
	maxTurns = approvals.MaxWaiting
)

// next is the turn that may go on now, if any.
func (c conversation) next() string {
	if slices.ContainsFunc(c.Line, func(p place) bool { return p.State == calling }) {
		return ""
	}
	if i := slices.IndexFunc(c.Line, func(p place) bool { return p.State == ready }); i >= 0 {
		return c.Line[i].Turn
	}
	return ""
}

// changeConversation also wakes the session if that leaves it with a turn to go on with.
func (b *Bot) changeConversation(tx *store.Tx, session approvals.Session, change func(*conversation)) {
	conv, found := conversations.Get(tx, session.ID())
	if !found {
		conversationShelf.Put(tx, session.ID(), tx.Now())
	}
	change(&conv)
	conv.Active = tx.Now()
	conversations.Put(tx, session.ID(), conv)
	if conv.next() != "" {
		b.worker.Enqueue(tx, converseTask, session.ID())
	}
}

func (b *Bot) setTurnState(tx *store.Tx, session approvals.Session, id string, state turnState) {
	conv, _ := conversations.Get(tx, session.ID())
	i := slices.IndexFunc(conv.Line, func(p place) bool { return p.Turn == id })
	if i < 0 || (conv.Line[i].State == state && state != ready) {
		return
	}
	b.changeConversation(tx, session, func(conv *conversation) { conv.Line[i].State = state })
	if state == parked {
		tx.AfterCommit(func() { b.working.stop(id) })
	}
}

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

// stopTurns ends the turns that the caller may stop. Their calls are the gate's to cancel.
func (b *Bot) stopTurns(tx *store.Tx, by approvals.Caller) (stopped int) {
	conv, _ := conversations.Get(tx, by.Session.ID())
	for _, p := range conv.Line {
		t, _ := turns.Get(tx, p.Turn)
		if !b.gate.MayStop(by, t.Requester) {
			continue
		}
		if p.Turn == conv.next() {
			b.worker.Interrupt(tx, converseTask, by.Session.ID())
		}
		transcript := loadTranscript(tx, t.ID)
		for _, a := range t.Awaited {
			call, _ := b.gate.Latest(tx, a.Call)
			result, _ := b.gate.Result(tx, call.ID)
			transcript = append(transcript, b.resultMessage(a, call, result))
		}
		b.endTurn(tx, t, transcript, ending{failure: by.Actor.String() + " stopped this request.", silent: true})
		stopped++
	}
	return stopped
}
