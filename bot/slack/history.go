package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"nodbot/bot/chat"
)

const (
	repliesPerPage = 200
	maxReplyPages  = 25
)

// Earlier returns the last limit messages before ref in its thread, oldest first.
func (p *Platform) Earlier(ctx context.Context, ref chat.Ref, limit int) ([]chat.Quote, error) {
	return p.EarlierSince(ctx, ref, "", limit)
}

// EarlierSince implements chat.Skimmer.
func (p *Platform) EarlierSince(ctx context.Context, ref chat.Ref, event string, limit int) ([]chat.Quote, error) {
	if ref.Thread == "" || ref.Thread == ref.Message || limit <= 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	self, err := p.self(ctx)
	if err != nil {
		return nil, err
	}
	oldest, isMessage := strings.CutPrefix(event, messageID(bare(ref.Chat), ""))
	if !isMessage {
		oldest = ""
	}
	messages, err := p.repliesBetween(ctx, oldest, ref, limit)
	if err != nil {
		return nil, err
	}
	quotes := make([]chat.Quote, len(messages))
	for i, m := range messages {
		quotes[i] = chat.Quote{
			Event:  messageID(bare(ref.Chat), m.Timestamp),
			Author: p.author(ctx, m.Msg), Text: readable(m.Msg, self), FromBot: m.User == self.UserID,
		}
		for _, f := range m.Files {
			quotes[i].Attachments = append(quotes[i].Attachments, file{f.ID, f.Name, f.Mimetype, int64(f.Size)}.attachment())
		}
	}
	return quotes, nil
}

func (p *Platform) repliesBetween(ctx context.Context, oldest string, ref chat.Ref, limit int) ([]slack.Message, error) {
	params := &slack.GetConversationRepliesParameters{
		ChannelID: bare(ref.Chat), Timestamp: ref.Thread, Oldest: oldest, Latest: ref.Message, Limit: repliesPerPage,
	}
	var kept []slack.Message
	last := oldest
	for range maxReplyPages {
		page, more, cursor, err := p.api.GetConversationRepliesContext(ctx, params)
		if err != nil {
			return nil, p.explain(err)
		}
		for _, m := range page {
			// Each page starts with the thread's first message again.
			if m.Timestamp > last && (ref.Message == "" || m.Timestamp < ref.Message) {
				kept, last = append(kept, m), m.Timestamp
			}
		}
		kept = kept[max(0, len(kept)-limit):]
		if !more || cursor == "" {
			return kept, nil
		}
		params.Cursor = cursor
	}
	return nil, &chat.RefusedError{Cause: fmt.Sprintf("the thread has over %d messages; start a new one", maxReplyPages*repliesPerPage)}
}

func (p *Platform) author(ctx context.Context, m slack.Msg) string {
	switch {
	case m.BotProfile != nil:
		return cmp.Or(m.Username, m.BotProfile.Name)
	case m.User == "":
		return cmp.Or(m.Username, m.BotID)
	}
	return cmp.Or(p.profile(ctx, m.User).name, qualified(m.User))
}

// readable returns what a message shows. Apps, such as those that post alerts,
// put that in blocks and attachments, and only a summary in the text.
func readable(m slack.Msg, self *slack.AuthTestResponse) string {
	var lines []string
	if m.BotID != "" {
		lines = blockLines(m.Blocks, self)
	}
	if len(lines) == 0 {
		lines = []string{unwrap(m.Text, self)}
	}
	for _, a := range m.Attachments {
		lines = append(lines, unwrap(a.Pretext, self), unwrap(a.Title, self), unwrap(a.Text, self))
		for _, field := range a.Fields {
			lines = append(lines, unwrap(field.Title+": "+field.Value, self))
		}
		lines = append(lines, blockLines(a.Blocks, self)...)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func blockLines(blocks slack.Blocks, self *slack.AuthTestResponse) (lines []string) {
	add := func(objects ...*slack.TextBlockObject) {
		for _, object := range objects {
			if object != nil {
				lines = append(lines, unwrap(object.Text, self))
			}
		}
	}
	for _, block := range blocks.BlockSet {
		switch block := block.(type) {
		case *slack.HeaderBlock:
			add(block.Text)
		case *slack.SectionBlock:
			add(block.Text)
			add(block.Fields...)
		case *slack.ContextBlock:
			for _, element := range block.ContextElements.Elements {
				object, _ := element.(*slack.TextBlockObject)
				add(object)
			}
		case *slack.RichTextBlock:
			lines = append(lines, richLines(block.Elements)...)
		}
	}
	return lines
}

func richLines(elements []slack.RichTextElement) (lines []string) {
	for _, element := range elements {
		switch element := element.(type) {
		case *slack.RichTextSection:
			lines = append(lines, richLine(element.Elements))
		case *slack.RichTextQuote:
			lines = append(lines, richLine(element.Elements))
		case *slack.RichTextPreformatted:
			lines = append(lines, richLine(element.Elements))
		case *slack.RichTextList:
			for _, item := range richLines(element.Elements) {
				lines = append(lines, "• "+item)
			}
		}
	}
	return lines
}

func richLine(runs []slack.RichTextSectionElement) string {
	var line strings.Builder
	for _, run := range runs {
		switch run := run.(type) {
		case *slack.RichTextSectionTextElement:
			line.WriteString(run.Text)
		case *slack.RichTextSectionLinkElement:
			line.WriteString(linkText(run.URL, run.Text))
		case *slack.RichTextSectionUserElement:
			line.WriteString("@" + qualified(run.UserID))
		case *slack.RichTextSectionUserGroupElement:
			line.WriteString("@" + qualified(run.UsergroupID))
		}
	}
	return strings.TrimSuffix(line.String(), "\n")
}

// Download returns an attached file, or chat.ErrTooLarge past limit bytes.
func (p *Platform) Download(ctx context.Context, a chat.Attachment, limit int64) ([]byte, error) {
	if a.Size > limit {
		return nil, chat.ErrTooLarge
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	info, _, _, err := p.api.GetFileInfoContext(ctx, a.ID, 1, 1)
	if err != nil {
		return nil, p.explain(err)
	}
	if info.IsExternal {
		return nil, &chat.RefusedError{Cause: "the file is kept outside Slack; attach a copy of it"}
	}
	content := cappedBuffer{limit: limit}
	err = p.api.GetFileContext(ctx, cmp.Or(info.URLPrivateDownload, info.URLPrivate), &content)
	switch {
	case errors.Is(err, chat.ErrTooLarge):
		return nil, chat.ErrTooLarge
	case err != nil:
		return nil, p.explain(err)
	}
	return content.data.Bytes(), nil
}

type cappedBuffer struct {
	data  bytes.Buffer
	limit int64
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) > b.limit {
		return 0, chat.ErrTooLarge
	}
	return b.data.Write(p)
}

// ThreadUnder implements chat.Threader.
func (p *Platform) ThreadUnder(ref chat.Ref) chat.Place {
	return chat.Place{Chat: ref.Chat, Thread: ref.Message}
}
