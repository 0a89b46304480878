package approvals

import (
	"context"
	"fmt"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/tools"
	"nodbot/approvals/undo"
	"nodbot/store"
	"nodbot/store/work"
)

// callTool makes a claimed call's one request, and notes on the call how it can be undone.
func (g *Gate) callTool(job *work.Job, slot tools.Slot, tool tools.Tool, call *calls.Call, options tools.CallOptions) (tools.Result, error) {
	ctx, p, until := job.Interrupted(), g.Policy(), g.store.Now().Add(undo.KeepFor)
	reversible, builtin := undo.HasInverse(p, *call), p.Servers[call.Server].Builtin
	switch {
	case call.Undoes.Saved:
		saved, err := g.loadSaved(ctx, call.Undoes)
		if err != nil || saved == nil {
			return tools.Result{}, fmt.Errorf("%w: what was saved for it could not be read", tools.ErrNotSent)
		}
		options.Files = &tools.FileOptions{Undo: saved}
	case reversible && builtin:
		options.Files = &tools.FileOptions{Save: func(inverse []byte) error {
			return job.Update(func(tx *store.Tx) error {
				if !undo.Saved.Put(tx, job.ID, inverse, until) {
					return tools.ErrTooLargeToSave
				}
				tx.Replicate()
				return nil
			})
		}}
	}
	result, err := slot.Call(ctx, tool, []byte(call.Args.JSON()), options)
	if err != nil || result.IsError || !reversible {
		return result, err
	}

	left, checked := "", builtin || g.serverOf(*call).Previews[call.LocalName].Read != ""
	if builtin {
		left, call.Undo.Obstacle = options.Files.Report.Left, undo.Obstacle(options.Files.Report.Irreversible)
	} else if checked {
		if now, err := g.preview(ctx, job, slot, *call); err == nil && now.SawTarget() {
			left = now.Hash
		}
	}
	if checked && left == "" {
		call.Undo.Obstacle = call.Undo.Obstacle.Or(msg.TargetNotSeen)
	} else {
		call.Undo = calls.Undo{Until: until, Saved: builtin, Left: left}
	}
	return result, nil
}

func (g *Gate) loadSaved(ctx context.Context, original calls.Original) (saved *tools.FileUndo, err error) {
	err = g.store.View(ctx, func(tx *store.Tx) error {
		saved = undo.Load(tx, original)
		return nil
	})
	return saved, err
}

// checkUndo says why an undo must not be sent, if so. after holds the file server's undos that
// will have run before it, and this one is added.
func (g *Gate) checkUndo(ctx context.Context, job *work.Job, slot tools.Slot, reverse calls.Call, after *[]tools.FileChange) (obstacle msg.Message, err error) {
	tool, found := slot.Tool(reverse.Tool)
	switch {
	case reverse.Undoes.Left == "":
		return obstacle, nil
	case !found || calls.DefinitionOf(g.Policy(), tool) != reverse.Definition:
		return msg.UndoToolChanged, nil
	case !reverse.Undoes.Saved:
		return g.compareTarget(ctx, job, slot, reverse.Undoes)
	}
	saved, err := g.loadSaved(ctx, reverse.Undoes)
	if err != nil || saved == nil {
		return msg.UndoExpired, err
	}
	options := &tools.FileOptions{Planned: true, After: *after, Undo: saved}
	*after = append(*after, tools.FileChange{LocalName: reverse.LocalName, Args: []byte(reverse.Args.JSON()), Undo: saved})
	dryRun := reverse.Args.With("dry_run", args.Value{Kind: args.Bool, Text: "true"})
	switch result, err := slot.Call(ctx, tool, []byte(dryRun.JSON()), tools.CallOptions{Timeout: previewWait, Files: options}); {
	case err != nil:
		return msg.TargetNotSeen, context.Cause(ctx)
	case options.Report.Changed != "":
		return msg.ChangedSince.With(options.Report.Changed), nil
	case result.IsError:
		return msg.Text(result.Text()), nil
	}
	return obstacle, nil
}

// compareTarget reads a call's target as its preview does, and holds that against what the call left.
func (g *Gate) compareTarget(ctx context.Context, job *work.Job, slot tools.Slot, original calls.Original) (obstacle msg.Message, err error) {
	done, err := g.load(ctx, original.ID)
	if err != nil || g.serverOf(done).Previews[done.LocalName].Read == "" {
		return msg.TargetNotSeen, err
	}
	switch now, err := g.preview(ctx, job, slot, done); {
	case err != nil || !now.SawTarget():
		return msg.TargetNotSeen, err
	case now.Hash != original.Left:
		return msg.TargetMovedOn, nil
	}
	return obstacle, nil
}

// rehearseUndo checks a plan's undo before its first step, so that one which is bound to stop halfway does not start.
// Only the file server can look past an earlier step.
func (g *Gate) rehearseUndo(ctx context.Context, job *work.Job, whole calls.Call) (obstacle msg.Message, err error) {
	after := map[string]*[]tools.FileChange{}
	for _, step := range whole.Steps {
		first := after[step.Server] == nil
		if first {
			after[step.Server] = new([]tools.FileChange)
		}
		if step.Undoes.Left == "" || !first && !step.Undoes.Saved {
			continue
		}
		waiting, cancel := context.WithTimeout(ctx, previewWait)
		slot, err := g.tools.Reserve(waiting, step.Server, step.Session.ID(), true, func() {})
		if cancel(); err != nil {
			return msg.TargetNotSeen, context.Cause(ctx)
		}
		obstacle, err = g.checkUndo(ctx, job, slot, step, after[step.Server])
		if slot.Release(); err != nil || !obstacle.IsZero() {
			return obstacle, err
		}
	}
	return obstacle, nil
}
