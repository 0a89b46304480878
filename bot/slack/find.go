package slack

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/slack-go/slack"

	"nodbot/bot/chat"
)

const (
	// keyEvent is the type of the metadata that carries a message's key. Slack drops one with a dot.
	keyEvent = "nodbot_message"
	// clockSlack allows for a host whose clock is ahead of Slack's.
	clockSlack = 5 * time.Minute
)

var _ chat.Finder = (*Platform)(nil)

func withKey(key string) slack.MsgOption {
	if key == "" {
		return slack.MsgOptionCompose()
	}
	return slack.MsgOptionMetadata(slack.SlackMetadata{EventType: keyEvent, EventPayload: object{"key": key}})
}

// hasKey also looks at blocks, since an upload takes no metadata.
func (m message) hasKey(key string) bool {
	return field(m.Metadata.Payload, "key") == key ||
		slices.ContainsFunc(m.Blocks, func(block any) bool { return field(block, "block_id") == key })
}

// FindPosted implements chat.Finder.
func (p *Platform) FindPosted(ctx context.Context, in chat.Place, key string, since time.Time) (chat.Ref, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	self, err := p.self(ctx)
	if err != nil {
		return chat.Ref{}, false, err
	}
	var posted []string
	query := url.Values{"oldest": {strconv.FormatInt(since.Add(-clockSlack).Unix(), 10)}, "include_all_metadata": {"1"}}
	err = p.eachMessage(ctx, in, query, func(m message) {
		if m.User == self.UserID && m.hasKey(key) {
			posted = append(posted, m.TS)
		}
	})
	if err != nil || len(posted) == 0 {
		return chat.Ref{}, false, err
	}
	slices.Sort(posted)
	for _, repeat := range slices.Compact(posted)[1:] {
		if _, _, err := p.api.DeleteMessageContext(ctx, bare(in.Chat), repeat); err != nil {
			p.opts.Log.Warn("a repeat of a Slack message could not be deleted", "chat", in.Chat, "error", p.explain(err))
		}
	}
	return chat.Ref{Place: in, Message: posted[0]}, true, nil
}
