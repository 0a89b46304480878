package approvals

import (
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/store"
)

// Editable returns a waiting call that the caller may edit, and its arguments with secrets masked.
func (g *Gate) Editable(tx *store.Tx, by calls.Caller, id string) (calls.Call, args.Value, error) {
	call, err := g.carded(tx, by, id)
	own := call.Kind == calls.ToolCall && call.Requester.Name == by.Name && g.People.Has(by.Actor, people.UseCommands)
	if err == nil && (!own || call.State != calls.Pending) {
		call, err = g.MayReject(tx, by, id)
	}
	if err == nil && !call.Editable() {
		err = msg.NothingToEdit
	}
	masked, _ := g.redactor.Args(call.Args)
	return call, masked, err
}

// Edit replaces a waiting call by one with other arguments, in which masks
// stand for the secrets that they hid. It returns the new call.
func (g *Gate) Edit(tx *store.Tx, by calls.Caller, id string, edited args.Value) (calls.Call, error) {
	old, _, err := g.Editable(tx, by, id)
	if err != nil {
		return old, err
	}
	if g.expireIfDue(tx, &old) {
		return old, old.Outcome()
	}
	if old.Kind == calls.QuestionCall {
		return g.editAnswer(tx, by, old, edited)
	}
	tool, found := g.tools.Known().Find(old.Tool)
	if !found {
		return old, msg.ToolUnavailable.With(old.Tool)
	}
	if edited, err = g.redactor.Restore(edited, old.Args); err != nil {
		return old, msg.CardUnchanged.With(msg.Of(err))
	}
	changed := changedFields(old.Args, edited)
	if len(changed) == 0 {
		return old, msg.CardUnchanged.With(msg.SameArguments)
	}

	p, names := g.Policy(), strings.Join(changed, ", ")
	next := g.successorOf(tx, old, msg.EditOf.With(by.String(), rich.Cut(names, 100), old.ID))
	next.Args = edited
	next.Editors = append(without(slices.Clone(old.Editors), by.Name), by.Name)
	next.Borrowed = slices.DeleteFunc(slices.Clone(old.Borrowed), func(name string) bool { return slices.Contains(changed, name) })

	asEditor := next
	asEditor.Requester = by.Actor
	d := g.checkReplacement(tx, p, old, &asEditor, tool)
	if !d.Hard {
		d = g.checkReplacement(tx, p, old, &next, tool)
	}
	if d.Outcome == policy.Refuse {
		return old, g.People.Refuse(tx, by, old, msg.CardUnchanged.With(d.Reason))
	}

	entry := old.Entry(audit.Edited)
	entry.By, entry.Args, entry.Successor, entry.Detail = by.Name, &next.Args, next.ID, "changed "+names
	g.audit.Append(tx, entry)
	old.DecidedBy = []string{by.Name}
	g.replace(tx, p, &old, &next, d, tool, msg.EditedBy.With(by.String()))
	return next, nil
}

func changedFields(before, after args.Value) (names []string) {
	for _, field := range slices.Concat(after.Fields, before.Fields) {
		a, inBefore := before.Get(field.Name)
		b, inAfter := after.Get(field.Name)
		if (inBefore != inAfter || !a.Equal(b)) && !slices.Contains(names, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}
