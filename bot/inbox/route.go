package inbox

import (
	"errors"
	"slices"

	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/bot/outbox"
	"nodbot/bot/turn"
	"nodbot/commands"
	"nodbot/store"
)

// incoming is one attempt to store an event with its effect.
type incoming struct {
	*Inbox
	tx    *store.Tx
	event chat.Event
	from  commands.Sender
	// readIn is the chat whose language the sender is answered in.
	readIn string

	answer chat.Answer
}

func (in *incoming) printer() msg.Printer { return in.Gate.Printer(in.tx, in.readIn) }

func (s receiver) newIncoming(tx *store.Tx, e chat.Event, groups []string) *incoming {
	p := s.Gate.Policy()
	actor := p.Identify(e.Sender.ID, rich.OneLine(e.Sender.Name, 40))
	actor.Groups = groups
	session := calls.Session{Chat: outbox.ListedID(tx, p, e.Ref.Chat), Thread: outbox.ThreadOf(tx, e), Direct: e.Direct}
	_, known := p.Person(e.Sender.ID)

	from := commands.Sender{
		Caller:   calls.Caller{Actor: actor, Session: session, ChatWide: e.Slash && !e.Direct},
		Message:  e.Ref.Message,
		Handle:   e.Sender.Handle,
		About:    accountOf(e.About),
		Unlisted: !slices.Contains(p.Chats, session.Chat) && (!e.Direct || !known),
	}
	if from.Typed = e.Time; e.Time.IsZero() {
		from.Typed = tx.Now()
	}
	if advisor, ok := s.platform.(interface{ Hint() msg.Message }); ok && !e.Direct {
		from.Hint = advisor.Hint()
	}
	return &incoming{Inbox: s.Inbox, tx: tx, event: e, from: from, readIn: session.Chat}
}

// route acts on the event, and reports whether it had an effect that must not be repeated.
func (in *incoming) route() bool {
	switch in.event.Kind {
	case chat.Moved:
		in.Outbox.Follow(in.tx, in.event.Ref.Chat, in.event.MovedTo)
		return true
	case chat.Said:
		return in.routeMessage()
	case chat.Tapped, chat.Submitted:
		if in.from.Unlisted {
			in.reply(commands.Refusal(msg.InboxUnlistedChat))
			return false
		}
		switch {
		case !in.admitGuest():
		case in.isOutsider():
			in.refuse(msg.InboxOutsider)
		default:
			in.routeButton(in.event.Data, in.event.Text, in.event.Kind == chat.Submitted)
		}
		return true
	}
	return false
}

func (in *incoming) routeMessage() bool {
	e, p := in.event, in.Gate.Policy()
	command, err := commands.Parse(e.Text)
	isCommand := !errors.Is(err, commands.ErrNotCommand)
	guest := p.Rank(in.from.Actor) == policy.Guest

	switch {
	case err == nil && command.Anywhere() && !e.Sender.Anonymous && !e.Aside && (in.from.Unlisted || guest):
		// Answered with nothing stored, since anyone at all can ask.
		in.answer.Text = in.Commands.Run(in.tx, in.from, command).Text.Map(rich.Reveal)
		return false
	case err == nil && command.Pairs() && !e.Aside:
		return in.pair(command)
	case in.from.Unlisted && (err != nil || !command.AboutChats() || !in.mayAddChat()):
		in.passOver()
		return false
	case e.Aside && !in.partOfThread(), guest && p.IgnoreGuests, e.Aside && in.isOutsider():
		return false
	case !in.admitGuest():
	case e.Sender.Anonymous:
		in.refuse(msg.InboxAnonymous)
	case in.isOutsider():
		in.refuse(msg.InboxOutsider)
	case e.Edited:
		in.reply(commands.Refusal(msg.InboxEdited))
	case err == nil:
		in.command(command)
	case isCommand:
		in.reply(commands.Refusal(err))
	case !in.answersPrompt() && !in.answersCard():
		in.startTurn(!guest)
	}
	return true
}

func (in *incoming) isOutsider() bool {
	_, listed := in.Gate.Policy().Person(in.event.Sender.ID)
	return in.event.Sender.External && !listed
}

// admitGuest holds all that a guest does to the rate limit, since each refusal is logged.
func (in *incoming) admitGuest() bool {
	return in.Gate.People.Has(in.from.Actor, people.UseCommands) || in.admit()
}

func (in *incoming) admit() bool {
	err := in.Gate.Budget.CheckRate(in.tx, in.from.Caller)
	if err != nil && !errors.Is(err, budget.ErrTooFast) {
		in.reply(commands.Refusal(err))
	}
	return err == nil
}

func (in *incoming) refuse(why msg.Message) {
	in.reply(commands.Refusal(in.Gate.People.Refuse(in.tx, in.from.Caller, calls.Call{}, why)))
}

// partOfThread reports whether the bot has been asked something, or has a card, in the event's thread.
func (in *incoming) partOfThread() bool {
	if turn.Asked(in.tx, in.from.Session) {
		return true
	}
	_, isYesNo := parseYesNo(in.event.Text)
	return isYesNo && len(in.cardsRepliedTo()) > 0
}

// startTurn makes a turn of a message. metered says that it has yet to count against its sender's rate.
func (in *incoming) startTurn(metered bool) {
	e := in.event
	switch {
	case e.Text == "" && e.Quote == nil && len(e.Attachments) == 0:
		help, _ := commands.Parse("/mcp help")
		in.command(help)
	case !in.Turns.HasModel():
		in.reply(commands.Reply{Message: msg.InboxNoModel})
	case metered && !in.admit():
	default:
		if err := in.Turns.Start(in.tx, turn.Turn{Session: in.from.Session, Requester: in.from.Actor, Event: e}); err != nil {
			in.reply(commands.Reply{Message: msg.Of(err)})
		}
	}
}
