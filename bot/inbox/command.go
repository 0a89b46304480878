package bot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/args"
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

const slowCommands store.Table[slowCommand] = "command/"

func (in *arrival) command(c commands.Command) {
	if in.commands.Ready(c) {
		in.reply(in.commands.Run(in.tx, in.from, c))
	} else {
		in.deferCommand(in.tx, slowCommand{in.event.Text, in.from, in.event.Attachments})
	}
}

func (b *Bot) deferCommand(tx *store.Tx, c slowCommand) {
	id := store.SortableTime(tx.Now()) + approvals.NewID()
	slowCommands.Put(tx, id, c)
	b.worker.Enqueue(tx, commandTask, id)
}

func (b *Bot) runSlowCommand(ctx context.Context, job *work.Job) error {
	if job.Failures >= mostFailures {
		return job.Finish(func(tx *store.Tx) error { return b.giveUpCommand(tx, job.ID) })
	}
	stored, found, err := view(ctx, b.store, slowCommands, job.ID)
	if err != nil || !found {
		return err
	}
	from := stored.From
	from.Actor = b.gate.Policy().Current(from.Actor)
	from.Attachment = func(ctx context.Context, name string) ([]byte, error) {
		i := slices.IndexFunc(stored.Attachments, func(a chat.Attachment) bool { return strings.EqualFold(a.Name, name) })
		if i < 0 {
			return nil, nil
		}
		data, err := b.download(ctx, from.Session.Chat, stored.Attachments[i], args.MaxSize)
		if errors.Is(err, chat.ErrTooLarge) {
			err = errors.New("it is over 1 MiB, the limit for a call's arguments")
		}
		return append([]byte{}, data...), err
	}

	var finish func(*store.Tx) commands.Reply
	command, err := commands.Parse(stored.Text)
	if err == nil {
		finish = b.commands.Prepare(ctx, from, command)
	} else {
		finish = func(*store.Tx) commands.Reply { return commands.Refusal(err) }
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return job.Finish(func(tx *store.Tx) error {
		slowCommands.Delete(tx, job.ID)
		b.post(tx, from, finish(tx))
		return nil
	})
}

func (b *Bot) giveUpCommand(tx *store.Tx, id string) error {
	if stored, found := slowCommands.Get(tx, id); found {
		slowCommands.Delete(tx, id)
		b.post(tx, stored.From, commands.Refusal(errors.New("the command kept failing, because of a fault of my own that my log describes")))
	}
	return nil
}

func (b *Bot) download(ctx context.Context, chatID string, a chat.Attachment, limit int64) ([]byte, error) {
	platform, err := b.platformOf(chatID)
	if err != nil {
		return nil, err
	}
	return platform.Download(ctx, a, limit)
}

// view reads one value.
func view[T any](ctx context.Context, s *store.Store, table store.Table[T], id string) (value T, found bool, err error) {
	err = s.View(ctx, func(tx *store.Tx) error {
		value, found = table.Get(tx, id)
		return nil
	})
	return value, found, err
}
