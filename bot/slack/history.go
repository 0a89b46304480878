package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
)

const (
	repliesPerPage = 200
	maxReplyPages  = 25
	maxPageSize    = 32 << 20 // bytes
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
	var messages []message
	last := oldest
	err = p.eachMessage(ctx, ref.Place, url.Values{"oldest": {oldest}, "latest": {ref.Message}}, func(m message) {
		// Each page starts with the thread's first message again.
		if m.TS > last && (ref.Message == "" || m.TS < ref.Message) {
			messages, last = append(messages[max(0, len(messages)+1-limit):], m), m.TS
		}
	})
	if err != nil {
		return nil, err
	}
	quotes := make([]chat.Quote, len(messages))
	for i, m := range messages {
		q := chat.Quote{
			Event: messageID(bare(ref.Chat), m.TS), Author: cmp.Or(m.Username, m.BotProfile.Name, m.BotID),
			Text: reader{self}.all(m), FromBot: m.User == self.UserID, Attachments: attachments(m.Files),
		}
		for _, a := range m.Attachments {
			q.Attachments = append(q.Attachments, sharedFiles(a)...)
		}
		var who profile
		if m.User != "" && m.BotProfile.Name == "" {
			who = p.profile(ctx, m.User)
			q.Author = cmp.Or(who.name, qualified(m.User))
		}
		if !q.FromBot && isOutsider(self, m.senderTeam(), who) {
			q.Outsider = qualified(cmp.Or(m.User, m.BotID))
		}
		quotes[i] = q
	}
	return quotes, nil
}

// eachMessage goes through a thread, or through the top of a channel.
func (p *Platform) eachMessage(ctx context.Context, in chat.Place, query url.Values, visit func(message)) error {
	method := "conversations.history"
	if in.Thread != "" {
		method = "conversations.replies"
		query.Set("ts", in.Thread)
	}
	query.Set("channel", bare(in.Chat))
	query.Set("limit", strconv.Itoa(repliesPerPage))
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	for range maxReplyPages {
		page, err := p.fetchPage(ctx, method, query)
		if err != nil {
			return p.explainPost(err)
		}
		for _, m := range page.Messages {
			visit(m)
		}
		if !page.More || page.ResponseMetadata.Cursor == "" {
			return nil
		}
		query.Set("cursor", page.ResponseMetadata.Cursor)
	}
	return &chat.RefusedError{Cause: msg.SlackThreadTooLong.With(maxReplyPages * repliesPerPage)}
}

type messagePage struct {
	slack.SlackResponse
	Messages []message `json:"messages"`
	More     bool      `json:"has_more"`
}

// fetchPage is not the library's, to which one odd field costs the whole page. It fails with the library's errors.
func (p *Platform) fetchPage(ctx context.Context, method string, query url.Values) (page messagePage, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.opts.APIURL+method, strings.NewReader(query.Encode()))
	if err != nil {
		return page, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+p.opts.BotToken)
	response, err := p.http.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
		return page, &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	} else if response.StatusCode != http.StatusOK {
		return page, slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	if err := exceptOddFields(json.NewDecoder(io.LimitReader(response.Body, maxPageSize)).Decode(&page)); err != nil {
		return page, err
	}
	return page, page.Err()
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
		return nil, &chat.RefusedError{Cause: msg.SlackFileElsewhere}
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
