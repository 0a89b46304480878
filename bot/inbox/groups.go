package bot

import (
	"context"
	"sync"
	"time"

	"nodbot/approvals"
)

const (
	// groupAge is how long after a hand-over the last shift may still decide.
	groupAge = 30 * time.Second
	// groupWait holds up an event, which has to be acknowledged soon, and routeWait only a card.
	groupWait = time.Second
	routeWait = 10 * time.Second
)

// groupCache knows who is in the user groups that rules name as approvers.
type groupCache struct {
	mu      sync.Mutex
	members map[string]groupMembers
}

type groupMembers struct {
	ids   []string
	asked time.Time
}

// of returns the groups that a listed person is in. A group that cannot be read has nobody.
func (c *groupCache) of(ctx context.Context, b *Bot, id string) []string {
	p := b.gate.Policy()
	person, listed := p.Person(id)
	if !listed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, groupWait)
	defer cancel()
	return person.Among(p.ApproverGroups(), func(group string) []string { return c.lookUp(ctx, b, group) })
}

var _ approvals.Directory = observer{}

func (o observer) Members(ctx context.Context, group string) []string {
	ctx, cancel := context.WithTimeout(ctx, routeWait)
	defer cancel()
	return o.groups.lookUp(ctx, o.Bot, group)
}

func (c *groupCache) lookUp(ctx context.Context, b *Bot, group string) []string {
	c.mu.Lock()
	known := c.members[group]
	c.mu.Unlock()
	if time.Since(known.asked) < groupAge {
		return known.ids
	}
	platform, err := b.platformOf(group)
	if err == nil {
		known.ids, err = platform.Members(ctx, group)
	}
	if err != nil {
		b.log.Warn("a user group cannot be read, so nobody counts as its member", "group", group, "error", err)
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members == nil {
		c.members = map[string]groupMembers{}
	}
	c.members[group] = groupMembers{known.ids, time.Now()}
	return known.ids
}
