package approvals

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/tools"
	"nodbot/approvals/undo"
	"nodbot/store"
	"nodbot/store/work"
)

// previewWait is the longest that a card is held back for a slot, and then for an answer.
const previewWait = 20 * time.Second

// prepareCard finds out what a card is held back for: its preview, and the members of the groups that it goes to.
func (g *Gate) prepareCard(ctx context.Context, job *work.Job) error {
	call, err := g.load(ctx, job.ID)
	if err != nil || call.State != calls.Pending {
		return err
	}
	onShift, shown := g.onShift(ctx, call), call.Card.Preview
	keepSteps := func(*store.Tx) {}
	// A preview that failed may work once an earlier call has made its target.
	if call.Kind == calls.PlanCall {
		keepSteps, err = g.previewSteps(ctx, job, call)
	} else if call.Kind == calls.ToolCall && (shown.Hash == "" || !shown.Problem.IsZero() && call.Order.TargetChanged) && preview.Configured(g.serverOf(call), call) {
		shown, err = g.firstPreview(ctx, job, call)
	}
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	return job.Finish(whileIn(call.ID, calls.Pending, func(tx *store.Tx, call *calls.Call) {
		keepSteps(tx)
		expandGroups(tx, g.Policy(), call, onShift)
		call.Card.Preparing, call.Card.Preview = false, shown
		g.save(tx, *call)
	}))
}

func (g *Gate) serverOf(call calls.Call) policy.Server {
	return preview.ServerOf(g.Policy(), g.tools.Known(), call)
}

func (g *Gate) firstPreview(ctx context.Context, job *work.Job, call calls.Call, earlier ...calls.Call) (calls.Preview, error) {
	waiting, cancel := context.WithTimeout(ctx, previewWait)
	defer cancel()
	slot, err := g.tools.Reserve(waiting, call.Server, call.Session.ID(), true, func() {})
	switch {
	case err != nil && waiting.Err() != nil:
		return calls.NoPreview(msg.PreviewTooSlow), nil
	case err != nil:
		return calls.NoPreview(g.brief(msg.Of(err))), nil
	}
	defer slot.Release()
	return g.preview(ctx, job, slot, call, earlier...)
}

// preview makes the dry run or the reads that the config names. earlier are the steps before the call in its plan.
func (g *Gate) preview(ctx context.Context, job *work.Job, slot tools.Slot, call calls.Call, earlier ...calls.Call) (calls.Preview, error) {
	p := g.Policy()
	how := g.serverOf(call).Previews[call.LocalName]
	first, err := g.probe(ctx, job, slot, p, call, how, earlier...)
	if err != nil || first.Problem.IsZero() || !first.SawTarget() || how.OrRead == "" {
		return first, err
	}
	second, err := g.probe(ctx, job, slot, p, call, policy.Preview{Read: how.OrRead, Args: how.Args})
	if err != nil || second.Problem.IsZero() {
		return second, err
	}
	return first, nil
}

// probe makes one harmless call, once that is on record.
func (g *Gate) probe(ctx context.Context, job *work.Job, slot tools.Slot, p *policy.Policy, call calls.Call, how policy.Preview, earlier ...calls.Call) (calls.Preview, error) {
	probe, tool, err := preview.Probe(p, slot, call, how)
	if err != nil {
		return calls.NoPreview(msg.Of(err)), nil
	}
	var problem msg.Message
	readable := false
	err = job.Update(func(tx *store.Tx) error {
		if problem, readable = g.barsProbe(tx, p, call, probe, tool), g.mayReadTarget(tx, p, slot, call); problem.IsZero() {
			entry := probe.Entry(audit.Previewed)
			entry.Args = &probe.Args
			g.audit.Append(tx, entry)
		}
		return nil
	})
	if err != nil || !problem.IsZero() {
		return calls.NoPreview(problem), err
	}
	files := preview.FileOptions(call, earlier)
	result, err := slot.Call(ctx, tool, []byte(probe.Args.JSON()), tools.CallOptions{Timeout: previewWait, Files: files})
	if err != nil {
		return calls.NoPreview(g.brief(msg.Of(err))), context.Cause(ctx)
	}
	if origin := files.Report.Origin; origin != "" {
		// An earlier step moves the file here, so the rules for where it is now hold too.
		there := preview.At(call, origin)
		err = g.store.View(ctx, func(tx *store.Tx) error {
			problem, readable = g.barsProbe(tx, p, there, there, tool), readable && g.mayReadTarget(tx, p, slot, there)
			return nil
		})
		if err != nil || !problem.IsZero() {
			return calls.NoPreview(msg.BarredOrigin), err
		}
	}
	shown := preview.Describe(g.redactor, call, how, p.Servers[call.Server].Builtin, result)
	shown.Irreversible = undo.Obstacle(files.Report.Irreversible)
	if !readable {
		shown = preview.Private(shown)
	}
	return shown, nil
}

// barsProbe says which hard limit, if any, a preview would break.
func (g *Gate) barsProbe(tx *store.Tx, p *policy.Policy, call, probe calls.Call, tool tools.Tool) (why msg.Message) {
	if g.hasChanged(tx, p, tool) {
		return msg.PreviewDefinitionChanged.With(tool.Name)
	}
	for _, c := range []calls.Call{call, probe} {
		c.Judge(p)
		d := p.Recheck(c.Subject(p), stateOf(tx, p, c), policy.Basis{Created: call.Created, GrantHolds: true}, tx.Now())
		if d.Hard {
			return msg.PreviewBlocked.With(c.Tool, d.Reason)
		}
		if c.Tool != call.Tool && d.Risk == policy.High {
			return msg.PreviewHighRisk.With(c.Tool)
		}
	}
	return why
}

// mayReadTarget reports whether the requester could read what a call's preview shows, and nobody who is barred from it would see it.
func (g *Gate) mayReadTarget(tx *store.Tx, p *policy.Policy, slot tools.Slot, call calls.Call) bool {
	// Anyone can be a guest, so asking for a change must not get them what needs a yes.
	guest := p.Rank(call.Requester) == policy.Guest
	reader := preview.Reader(g.serverOf(call), call)
	if reader.Read == "" {
		return !guest && !shownToBarred(tx, p, call, call.Tool, call.Terms.Risk) // a dry run tells no more than the call would
	}
	read, tool, err := preview.Probe(p, slot, call, reader)
	if err != nil {
		return false
	}
	d := g.decide(tx, p, &read, tool)
	if shownToBarred(tx, p, call, read.Tool, d.Risk) {
		return false
	} else if d.Outcome != policy.Ask || guest {
		return d.Outcome == policy.Run
	}
	ownYes := []policy.Vote{{By: call.Requester}}
	return !guarded(p, read, d, call.Terms.Quorum) || p.Reached(d.Quorum, ownYes, call.Requesters())
}

// shownToBarred reports whether a call's card may be seen by a listed person who has no say in it, and whose role may not use the tool.
func shownToBarred(tx *store.Tx, p *policy.Policy, call calls.Call, tool string, risk policy.Risk) bool {
	if call.Plan != "" {
		call, _ = calls.Records.Get(tx, call.Plan)
	}
	places := []calls.Destination{ownPlace(call)}
	if call.Card != nil {
		places = append(places, call.Card.Audience...)
	}
	return slices.ContainsFunc(places, func(to calls.Destination) bool {
		return !isGroup(to) && slices.ContainsFunc(people.ReadersAt(p, call, to), func(reader policy.Actor) bool {
			_, barred := p.RoleHas(reader, tool, risk)
			return barred && !p.MayDecide(call.Terms.Quorum, reader)
		})
	})
}

// guarded reports whether a read needs its card because of its target. Where every read needs one, none is guarded.
func guarded(p *policy.Policy, read calls.Call, d policy.Decision, change policy.Quorum) bool {
	othersRun := slices.ContainsFunc(p.Rules.For(read.Tool), func(rule *policy.Rule) bool { return rule.Level == policy.Auto })
	return read.Effects.Effects.Has(effects.Secret) || d.Fuse == policy.OutsideArgs || d.Level != policy.Auto && othersRun ||
		d.Quorum.Restricted() && !reflect.DeepEqual(d.Quorum, change)
}
