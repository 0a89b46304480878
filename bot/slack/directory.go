package slack

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
)

// lookupTimeout is what a look-up may take of the three seconds for an
// acknowledgement, two of which belong to the Sink.
const lookupTimeout = 500 * time.Millisecond

type profile struct{ name, team, organisation string }

// isOutsider reports whether an event's word on someone's workspace, or their profile, puts them in another organisation.
func isOutsider(self *slack.AuthTestResponse, team string, who profile) bool {
	foreign := func(team string) bool { return team != "" && team != self.TeamID && team != self.EnterpriseID }
	colleague := self.EnterpriseID != "" && who.organisation == self.EnterpriseID
	return (foreign(team) || foreign(who.team)) && !colleague
}

// self returns who the bot is.
func (p *Platform) self(ctx context.Context) (*slack.AuthTestResponse, error) {
	if known := p.identity.Load(); known != nil {
		return known, nil
	}
	return p.askSelf(ctx)
}

func (p *Platform) askSelf(ctx context.Context) (*slack.AuthTestResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	self, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return nil, p.explain(err)
	}
	if strings.HasPrefix(p.opts.BotToken, "xoxp-") {
		return nil, &chat.RefusedError{Cause: msg.Text(botToken.variable + " holds a person's token, not a bot's; " + botToken.fix)}
	}
	p.identity.Store(self)
	return self, nil
}

// profile returns what is known of a user by the time ctx ends. The look-up goes on, for next time.
func (p *Platform) profile(ctx context.Context, user string) profile {
	if known, found := p.profiles.get(user); found {
		return known
	}
	done := p.lookups.DoChan(user, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		found, life := profile{}, time.Minute
		chat.Survive(p.opts.Log, func() {
			if info, err := p.api.GetUserInfoContext(ctx, user); err == nil {
				name := cmp.Or(info.Profile.DisplayName, info.RealName, info.Name)
				found, life = profile{name, info.TeamID, info.Enterprise.EnterpriseID}, time.Hour
			}
		})
		p.profiles.put(user, found, life)
		return nil, nil
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
	known, _ := p.profiles.get(user)
	return known
}

// DirectChat returns the place of the bot's direct messages with a user.
func (p *Platform) DirectChat(ctx context.Context, user string) (chat.Place, error) {
	if known, found := p.directs.get(user); found {
		return chat.Place{Chat: known}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	channel, _, _, err := p.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{bare(user)}})
	if err != nil {
		return chat.Place{}, p.explain(err)
	}
	if channel == nil {
		return chat.Place{}, &faultError{text: "Slack opened a direct message but did not name it"}
	}
	p.directs.put(user, qualified(channel.ID), 24*time.Hour)
	return chat.Place{Chat: qualified(channel.ID)}, nil
}

// isDirectWith reports whether a chat is the one between the bot and the user.
func (p *Platform) isDirectWith(ctx context.Context, user, id string) bool {
	if !isDirect(bare(id)) {
		return false
	}
	direct, err := p.DirectChat(ctx, user)
	return err == nil && direct.Chat == id
}

// Members returns the people in a user group as it is now, so that a rotation takes effect at once.
func (p *Platform) Members(ctx context.Context, group string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	users, err := p.api.GetUserGroupMembersContext(ctx, bare(group))
	if err != nil {
		return nil, p.explain(err)
	}
	for i, user := range users {
		users[i] = qualified(user)
	}
	return users, nil
}

// Link returns the message's permalink, or "" if Slack gives none.
func (p *Platform) Link(ctx context.Context, ref chat.Ref) string {
	if ref.Message == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	link, err := p.api.GetPermalinkContext(ctx, &slack.PermalinkParameters{Channel: bare(ref.Chat), Ts: ref.Message})
	if err != nil {
		p.opts.Log.Debug("no link to a Slack message", "chat", ref.Chat, "error", p.explain(err))
		return ""
	}
	return link
}
