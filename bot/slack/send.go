package slack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/slack-go/slack"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

const workingReaction = "eyes"

// Post sends a message. A file or an ephemeral message cannot be edited, so its Ref names only its place.
func (p *Platform) Post(ctx context.Context, to chat.Place, m chat.Message) (chat.Ref, error) {
	if m.File != nil {
		return p.upload(ctx, to, m)
	}
	shown, err := render(m)
	if err != nil {
		return chat.Ref{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if m.OnlyFor != "" && !p.isDirectWith(ctx, m.OnlyFor, to.Chat) {
		if to.Thread != "" && !p.hasReplies(ctx, to) {
			to.Thread = ""
		}
		return chat.Ref{Place: to}, p.postEphemeral(ctx, to, m.OnlyFor, shown)
	}
	_, ts, err := p.api.PostMessageContext(ctx, bare(to.Chat), append(shown.options(to.Thread), withKey(m.Key))...)
	if err != nil {
		return chat.Ref{}, p.explainPost(err)
	}
	return chat.Ref{Place: to, Message: ts}, nil
}

// hasReplies reports whether a thread has begun. Until then, Slack shows no ephemeral message in it.
func (p *Platform) hasReplies(ctx context.Context, thread chat.Place) bool {
	messages, _, _, err := p.api.GetConversationRepliesContext(ctx,
		&slack.GetConversationRepliesParameters{ChannelID: bare(thread.Chat), Timestamp: thread.Thread, Limit: 1})
	return err == nil && len(messages) > 0 && messages[0].ReplyCount > 0
}

func (p *Platform) postEphemeral(ctx context.Context, to chat.Place, user string, shown rendered) error {
	_, err := p.api.PostEphemeralContext(ctx, bare(to.Chat), bare(user), shown.options(to.Thread)...)
	return p.explainPost(err)
}

func (p *Platform) upload(ctx context.Context, to chat.Place, m chat.Message) (chat.Ref, error) {
	if size := len(m.File.Data); size == 0 || size > rich.MaxFileSize {
		return chat.Ref{}, &chat.RefusedError{Cause: msg.Text(fmt.Sprintf("the file has %d bytes; send 1 to %d", size, rich.MaxFileSize))}
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if m.OnlyFor != "" {
		direct, err := p.DirectChat(ctx, m.OnlyFor)
		if err != nil {
			return chat.Ref{}, err
		}
		if direct.Chat != to.Chat {
			to = direct
		}
	}
	params := slack.UploadFileParameters{
		Channel: bare(to.Chat), ThreadTimestamp: to.Thread,
		Filename: cmp.Or(m.File.Name, "file"), FileSize: len(m.File.Data), Reader: bytes.NewReader(m.File.Data),
	}
	if m.File.Caption != "" || m.Key != "" {
		// An initial comment would be read as markup.
		caption := richText(rich.Text{rich.Line(rich.Plain(cmp.Or(m.File.Caption, params.Filename)))}, "")
		caption.BlockID = m.Key
		params.Blocks.BlockSet = []slack.Block{caption}
	}
	_, err := p.api.UploadFileContext(ctx, params)
	return chat.Ref{Place: to}, p.explainPost(err)
}

// Edit replaces a message that the bot posted, buttons included.
func (p *Platform) Edit(ctx context.Context, ref chat.Ref, m chat.Message) error {
	if ref.Message == "" {
		return chat.ErrGone
	}
	shown, err := render(m)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, _, _, err = p.api.UpdateMessageContext(ctx, bare(ref.Chat), ref.Message, shown.options("")...)
	return p.explain(err)
}

// Working returns at once, and keeps a reaction on the message until ctx ends.
func (p *Platform) Working(ctx context.Context, on chat.Ref) {
	if on.Message == "" || ctx.Err() != nil {
		return
	}
	react := func(call func(context.Context, string, slack.ItemRef) error) {
		// A call cut short could land after the removal, and leave the reaction for good.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		if err := call(ctx, workingReaction, slack.NewRefToMessage(bare(on.Chat), on.Message)); err != nil {
			p.opts.Log.Debug("could not change a Slack reaction", "chat", on.Chat, "error", p.explain(err))
		}
	}
	go chat.Survive(p.opts.Log, func() {
		react(p.api.AddReactionContext)
		<-ctx.Done()
		react(p.api.RemoveReactionContext)
	})
}
