package approvals

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// Editable returns a waiting call that the caller may edit, and its arguments with secrets masked.
func (g *Gate) Editable(tx *store.Tx, by Caller, id string) (Call, args.Value, error) {
	call, err := g.carded(tx, by, id)
	own := call.Requester.Name == by.Name && g.Policy().Rank(by.Actor) > policy.Guest
	if err == nil && (!own || call.State != Pending) {
		call, err = g.MayReject(tx, by, id)
	}
	if err == nil && !call.Editable() {
		err = refusal("This card has no arguments to edit. Reject it with a note instead.")
	}
	masked, _ := g.redactor.Args(call.Args)
	return call, masked, err
}

// Editable reports whether the call is of a kind whose arguments people may change.
func (c Call) Editable() bool {
	return c.Kind == ToolCall && c.Runner != ByCaller && len(c.Args.Fields) > 0
}

// Edit replaces a waiting call by one with other arguments, in which masks
// stand for the secrets that they hid. It returns the new call.
func (g *Gate) Edit(tx *store.Tx, by Caller, id string, edited args.Value) (Call, error) {
	old, _, err := g.Editable(tx, by, id)
	if err != nil {
		return old, err
	}
	if g.expireIfDue(tx, &old) {
		return old, refusal("%s", old.standing())
	}
	tool, found := g.tools.Known().Find(old.Tool)
	if !found {
		return old, refusal("%s is not available now, so the edit cannot be checked. /mcp servers says why.", old.Tool)
	}
	if edited, err = g.redactor.Restore(edited, old.Args); err != nil {
		return old, refusal("The card is unchanged: %v.", err)
	}
	changed := changedFields(old.Args, edited)
	if len(changed) == 0 {
		return old, refusal("The card is unchanged: those are the arguments that it has.")
	}

	p := g.Policy()
	next := g.successorOf(tx, old, fmt.Sprintf("%s edited %s of call %s.", by.Actor, clip(strings.Join(changed, ", "), 100), old.ID))
	next.Args = edited
	next.Editors = append(without(slices.Clone(old.Editors), by.Name), by.Name)
	next.Borrowed = slices.DeleteFunc(slices.Clone(old.Borrowed), func(name string) bool { return slices.Contains(changed, name) })
	asEditor := next
	asEditor.Requester = by.Actor
	if d := g.vet(tx, p, old, &asEditor, tool); d.Hard {
		return old, g.Refuse(tx, by, old, "The card is unchanged: %s.", d.Reason)
	}
	d := g.vet(tx, p, old, &next, tool)
	if d.Outcome == policy.Refuse {
		return old, g.Refuse(tx, by, old, "The card is unchanged: %s.", d.Reason)
	}

	entry := old.entry(audit.Edited)
	entry.By, entry.Args, entry.Successor, entry.Detail = by.Name, &next.Args, next.ID, "changed "+strings.Join(changed, ", ")
	g.audit.Append(tx, entry)
	old.DecidedBy = []string{by.Name}
	g.replace(tx, p, &old, &next, d, tool, by.String()+" edited it")
	return next, nil
}

func changedFields(before, after args.Value) []string {
	var names []string
	for _, field := range slices.Concat(after.Fields, before.Fields) {
		a, inBefore := before.Get(field.Name)
		b, inAfter := after.Get(field.Name)
		if (inBefore != inAfter || !a.Equal(b)) && !slices.Contains(names, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}
