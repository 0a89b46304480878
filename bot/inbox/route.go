package bot

import (
	"errors"
	"slices"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
)

// arrival is one attempt to store an event with its effect.
type arrival struct {
	*Bot
	tx    *store.Tx
	event chat.Event
	from  commands.Sender

	answer chat.Answer
}

func (s sink) arrival(tx *store.Tx, e chat.Event, groups []string) *arrival {
	p := s.gate.Policy()
	actor := p.Identify(e.Sender.ID, oneLine(e.Sender.Name, 40))
	actor.Groups = groups
	session := approvals.Session{Chat: listedID(tx, p, e.Ref.Chat), Thread: threadOf(tx, e), Direct: e.Direct}
	_, known := p.Person(e.Sender.ID)

	from := commands.Sender{
		Caller:   approvals.Caller{Actor: actor, Session: session, ChatWide: e.Slash && !e.Direct},
		Message:  e.Ref.Message,
		Unlisted: !slices.Contains(p.Chats, session.Chat) && (!e.Direct || !known),
	}
	if from.Typed = e.Time; e.Time.IsZero() {
		from.Typed = tx.Now()
	}
	if advisor, ok := s.platform.(interface{ Hint() string }); ok && !e.Direct {
		from.Hint = advisor.Hint()
	}
	return &arrival{Bot: s.Bot, tx: tx, event: e, from: from}
}

// route acts on the event, and reports whether it had an effect that must not be repeated.
func (in *arrival) route() bool {
	switch in.event.Kind {
	case chat.Moved:
		in.follow(in.tx, in.event.Ref.Chat, in.event.MovedTo)
		return true
	case chat.Said:
		return in.said()
	case chat.Tapped, chat.Submitted:
		if in.from.Unlisted {
			in.reply(commands.Refusal(errors.New("this chat is not in my config, so its buttons do nothing; /mcp whoami shows the line to add")))
			return false
		}
		switch {
		case !in.admitGuest():
		case in.isOutsider():
			in.refuse(outsidersRefused)
		default:
			in.pressed(in.event.Data, in.event.Text, in.event.Kind == chat.Submitted)
		}
		return true
	}
	return false
}

func (in *arrival) said() bool {
	e, p := in.event, in.gate.Policy()
	command, err := commands.Parse(e.Text)
	isCommand := !errors.Is(err, commands.ErrNotCommand)
	guest := p.Rank(in.from.Actor) == policy.Guest

	switch {
	case err == nil && command.Anywhere() && !e.Sender.Anonymous && !e.Aside && (in.from.Unlisted || guest):
		// Answered with nothing stored, since anyone at all can ask.
		in.answer.Text = in.commands.Run(in.tx, in.from, command).Text.Map(chat.Reveal)
		return false
	case in.from.Unlisted:
		if !e.Aside {
			in.log.Info("ignored a message from a chat that is not in the config; /mcp whoami there shows the lines to add", "chat", e.Ref.Chat, "sender", e.Sender.ID)
		}
		return false
	case e.Aside && !in.partOfThread(), guest && p.IgnoreGuests, e.Aside && in.isOutsider():
		return false
	case !in.admitGuest():
	case e.Sender.Anonymous:
		in.refuse("I cannot tell who you are while you post as the group or a channel. Turn that off, and send it again.")
	case in.isOutsider():
		in.refuse(outsidersRefused)
	case e.Edited:
		in.reply(commands.Refusal(errors.New("an edit starts nothing and changes nothing that I do; send it as a new message")))
	case err == nil:
		in.command(command)
	case isCommand:
		in.reply(commands.Refusal(err))
	case !in.answersPrompt() && !in.answersCard():
		in.ask(!guest)
	}
	return true
}

const outsidersRefused = "I work only for this workspace's own people, and for those whom my config lists."

func (in *arrival) isOutsider() bool {
	_, listed := in.gate.Policy().Person(in.event.Sender.ID)
	return in.event.Sender.External && !listed
}

// admitGuest holds all that a guest does to the rate limit, since each refusal is logged.
func (in *arrival) admitGuest() bool {
	return in.gate.Has(in.from.Actor, approvals.UseCommands) || in.admit()
}

func (in *arrival) admit() bool {
	err := in.gate.Admit(in.tx, in.from.Caller)
	if err != nil && !errors.Is(err, approvals.ErrTooFast) {
		in.reply(commands.Refusal(err))
	}
	return err == nil
}

func (in *arrival) refuse(why string) {
	in.reply(commands.Refusal(in.gate.Refuse(in.tx, in.from.Caller, approvals.Call{}, "%s", why)))
}

// partOfThread reports whether the bot has been asked something, or has a card, in the event's thread.
func (in *arrival) partOfThread() bool {
	if conv, _ := conversations.Get(in.tx, in.from.Session.ID()); !conv.Active.IsZero() {
		return true
	}
	_, isVerdict := verdictOf(in.event.Text)
	return isVerdict && len(in.cardsRepliedTo()) > 0
}

// reply answers the sender: at once if that is the platform's way, else through the outbox.
func (in *arrival) reply(r commands.Reply) {
	immediate := in.event.Kind != chat.Said || in.event.Slash
	if text := in.clean(r.Text); immediate && r.Quiet && r.File == nil && text.Fits() {
		if in.event.Kind != chat.Said {
			text = chat.Sayf("%s", chat.Cut(text.String(), maxToast))
		}
		in.answer = chat.Answer{Text: text, Problem: r.Problem}
		return
	}
	in.post(in.tx, in.from, r)
	if r.Secret && in.event.Kind == chat.Tapped && !in.event.Forms {
		in.answer.Text = chat.Sayf("I am sending it to you in a direct message.")
	}
}

const maxToast = 200

// post sends a command's reply through the outbox.
func (b *Bot) post(tx *store.Tx, to commands.Sender, r commands.Reply) {
	place, like := placeOf(to.Session), chat.Message{ReplyTo: to.Message}
	if r.Secret || (r.Quiet && to.ChatWide && to.ID != "") {
		like.OnlyFor = to.ID
	}
	if !r.Secret {
		r.Text = b.clean(r.Text)
	}
	if r.To != "" && r.To != place.Chat {
		b.enqueue(tx, place, like, chat.Sayf("Posted to %s.", r.To))
		place, like = chat.Place{Chat: r.To}, chat.Message{}
	}
	b.enqueue(tx, place, like, r.Text)
	if like.File = r.File; r.File != nil {
		b.enqueueMessages(tx, place, letter{Message: like})
	}
}

func placeOf(s approvals.Session) chat.Place { return chat.Place{Chat: s.Chat, Thread: s.Thread} }
