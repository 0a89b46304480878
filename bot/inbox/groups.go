package inbox

import (
	"context"
	"sync"
	"time"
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

// Groups returns the groups that a listed person is in. A group that cannot be read has nobody.
func (box *Inbox) Groups(ctx context.Context, id string) []string {
	p := box.Gate.Policy()
	person, listed := p.Person(id)
	if !listed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, groupWait)
	defer cancel()
	return person.Among(p.ApproverGroups(), func(group string) []string { return box.lookUpGroup(ctx, group) })
}

// Members returns the accounts in a user group.
func (box *Inbox) Members(ctx context.Context, group string) []string {
	ctx, cancel := context.WithTimeout(ctx, routeWait)
	defer cancel()
	return box.lookUpGroup(ctx, group)
}

func (box *Inbox) lookUpGroup(ctx context.Context, group string) []string {
	c := &box.groups
	c.mu.Lock()
	known := c.members[group]
	c.mu.Unlock()
	if time.Since(known.asked) < groupAge {
		return known.ids
	}
	platform, err := box.Outbox.Platform(group)
	if err == nil {
		known.ids, err = platform.Members(ctx, group)
	}
	if err != nil {
		box.Log.Warn("a user group cannot be read, so nobody counts as its member", "group", group, "error", err)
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
