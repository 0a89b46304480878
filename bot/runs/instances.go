package runs

import (
	"slices"
	"time"

	"nodbot/approvals/alert"
)

const (
	// lateTime is how long after a notification an older one may still come, from a peer or as a retry.
	lateTime = 2 * time.Minute
	// startDrift is how far peers may differ on when an instance began to fire.
	startDrift = time.Minute
)

// instance is what a thread knows of one of its alert's instances.
type instance struct {
	alert.Instance
	Recovered bool      `json:"recovered,omitempty"`
	Changed   time.Time `json:"changed"`
}

// instances are a thread's, by key.
type instances map[string]instance

// change is how a notification differs from what a thread knows.
type change struct {
	began, recovered, unlisted []alert.Instance
}

// isLate reports whether the instance is reported as firing by a copy that its recovery overtook.
func (known instances) isLate(i alert.Instance, now time.Time) bool {
	was := known[i.Key]
	return was.Recovered && !i.Since.After(was.Since) && now.Sub(was.Changed) < lateTime
}

// isOldRecovery reports whether the instance recovered before it last began to fire.
func (known instances) isOldRecovery(i alert.Instance) bool {
	was, found := known[i.Key]
	return found && i.Since.Before(was.Since) && !i.Until.After(was.Since)
}

// outlast reports whether what is known to fire is newer than the recovery of all these.
func (known instances) outlast(recovered []alert.Instance) bool {
	if slices.ContainsFunc(recovered, known.isOldRecovery) {
		return true
	}
	var over time.Time
	for _, i := range recovered {
		if known.fires(i) || i.Until.IsZero() {
			return false
		} else if i.Until.After(over) {
			over = i.Until
		}
	}
	for _, i := range known {
		if !i.Recovered && i.Since.After(over) {
			return true
		}
	}
	return false
}

// fires reports whether the instance is the very one that is known to fire, and not a later spell of it.
func (known instances) fires(i alert.Instance) bool {
	was, found := known[i.Key]
	return found && !was.Recovered && i.Since.Sub(was.Since) < startDrift
}

// continuedBy reports whether a notification has anything in common with what is known to fire.
func (known instances) continuedBy(n alert.Notification) bool {
	return n.Partial || slices.ContainsFunc(slices.Concat(n.Firing, n.Recovered), known.fires)
}

// update takes a notification in. It forgets an instance once no late copy can name it.
func (known instances) update(n alert.Notification, now time.Time) (c change) {
	listed := map[string]bool{}
	for _, i := range n.Firing {
		if listed[i.Key] = true; !known.fires(i) && !known.isLate(i, now) {
			known[i.Key], c.began = instance{Instance: i, Changed: now}, append(c.began, i)
		}
	}
	for _, i := range n.Recovered {
		if was, found := known[i.Key]; found && !was.Recovered && !listed[i.Key] && !known.isOldRecovery(i) {
			known[i.Key], c.recovered = instance{i, true, now}, append(c.recovered, i)
		}
		listed[i.Key] = true
	}
	for key, was := range known {
		if crowded := len(known) > 2*alert.MaxInstances; listed[key] || !crowded && now.Sub(was.Changed) < lateTime {
			continue
		}
		if delete(known, key); !was.Recovered && !n.Partial {
			c.unlisted = append(c.unlisted, was.Instance)
		}
	}
	return c
}
