package inbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/bot/chat"
	"nodbot/commands"
	"nodbot/store"
	"nodbot/store/work"
)

// slowCommand is a command that is acknowledged now, and carried out by a task.
type slowCommand struct {
	Text        string            `json:"text"`
	From        commands.Sender   `json:"from"`
	Attachments []chat.Attachment `json:"attachments,omitempty"`
}

const (
	slowCommands store.Table[slowCommand] = "command/"
	// mostFailures is how often a command may fail before it is given up.
	mostFailures = 3
)

func (in *incoming) command(c commands.Command) {
	if in.Commands.Ready(c) {
		in.reply(in.Commands.Run(in.tx, in.from, c))
	} else {
		in.deferCommand(in.tx, slowCommand{in.event.Text, in.from, in.event.Attachments})
	}
}

func (box *Inbox) deferCommand(tx *store.Tx, c slowCommand) {
	id := store.SortableTime(tx.Now()) + calls.NewID()
	slowCommands.Put(tx, id, c)
	box.Worker.Enqueue(tx, commandTask, id)
}

func (box *Inbox) runSlowCommand(ctx context.Context, job *work.Job) error {
	if job.Failures >= mostFailures {
		return job.Finish(func(tx *store.Tx) error { return box.giveUpCommand(tx, job.ID) })
	}
	var stored slowCommand
	found := false
	err := box.Store.View(ctx, func(tx *store.Tx) error {
		stored, found = slowCommands.Get(tx, job.ID)
		return nil
	})
	if err != nil || !found {
		return err
	}
	from := stored.From
	from.Actor = box.Gate.Policy().Current(from.Actor)
	from.Attachment = func(ctx context.Context, name string) ([]byte, error) {
		i := slices.IndexFunc(stored.Attachments, func(a chat.Attachment) bool { return strings.EqualFold(a.Name, name) })
		if i < 0 {
			return nil, nil
		}
		data, err := box.Outbox.Download(ctx, from.Session.Chat, stored.Attachments[i], args.MaxSize)
		if errors.Is(err, chat.ErrTooLarge) {
			err = msg.InboxFileTooLarge
		}
		return append([]byte{}, data...), err
	}

	var finish func(*store.Tx) commands.Reply
	command, err := commands.Parse(stored.Text)
	if err == nil {
		finish = box.Commands.Prepare(ctx, from, command)
	} else {
		finish = func(*store.Tx) commands.Reply { return commands.Refusal(err) }
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return job.Finish(func(tx *store.Tx) error {
		slowCommands.Delete(tx, job.ID)
		box.post(tx, from, finish(tx))
		return nil
	})
}

func (box *Inbox) giveUpCommand(tx *store.Tx, id string) error {
	if stored, found := slowCommands.Get(tx, id); found {
		slowCommands.Delete(tx, id)
		box.post(tx, stored.From, commands.Refusal(msg.InboxCommandFailed))
	}
	return nil
}

// RunCommand has a command carried out that nobody typed.
func (box *Inbox) RunCommand(tx *store.Tx, text string, by calls.Caller) {
	box.deferCommand(tx, slowCommand{Text: text, From: commands.Sender{Caller: by, Typed: tx.Now()}})
}
