package approvals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// previewWait is the longest that a card is held back for a slot, and then for an answer.
const previewWait = 20 * time.Second

// Preview is what a call would do, with secrets masked.
type Preview struct {
	Text string `json:"text,omitempty"`
	// Secrets counts the masks in Text.
	Secrets int `json:"secrets,omitempty"`
	// Diff means that Text is the hunks of a unified diff, and notes that start with a backslash.
	Diff bool `json:"diff,omitempty"`
	// Covers names the arguments whose whole effect the diff shows. Only nodbot's own diffs cover any.
	Covers []string `json:"covers,omitempty"`
	// Problem says why there is no Text.
	Problem string `json:"problem,omitempty"`
	// Hash changes with the call's target. It is empty if the call has no preview.
	Hash string `json:"hash,omitempty"`
	// Lines changes with the lines that a diff adds and removes, and not with where they stand.
	Lines string `json:"lines,omitempty"`
	// Private keeps Text for those who may decide, since the requester could not have read the target.
	Private bool `json:"private,omitempty"`
}

// NewFileNote is a line in the diff of a file that does not exist yet.
const NewFileNote = `\ New file`

const failedPreview = "none"

func noPreview(problem string) Preview { return Preview{Problem: problem, Hash: failedPreview} }

// previewed reports whether people were shown the call's target, so that their yes holds only while it stays so.
func (c Call) previewed() bool {
	return c.Card != nil && c.Card.Preview.Hash != "" && c.Card.Preview.Hash != failedPreview
}

func (c Call) hasPreview(p *policy.Policy) bool {
	_, configured := p.Servers[c.Server].Previews[c.LocalName]
	return configured && c.Runner != ByCaller
}

// prepareCard finds out what a card is held back for: its preview, and the members of the groups that it goes to.
func (g *Gate) prepareCard(ctx context.Context, job *work.Job) error {
	call, err := g.load(ctx, job.ID)
	if err != nil || call.State != Pending {
		return err
	}
	onShift, preview := g.onShift(ctx, call), call.Card.Preview
	// A preview that failed may work once an earlier call has made its target.
	if (preview.Hash == "" || preview.Problem != "" && call.Order.TargetChanged) && call.hasPreview(g.Policy()) {
		preview, err = g.firstPreview(ctx, job, call)
	}
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	return job.Finish(whileIn(call.ID, Pending, func(tx *store.Tx, call *Call) {
		g.expandGroups(tx, call, onShift)
		call.Card.Preparing, call.Card.Preview = false, preview
		g.save(tx, *call)
	}))
}

func (g *Gate) firstPreview(ctx context.Context, job *work.Job, call Call) (Preview, error) {
	waiting, cancel := context.WithTimeout(ctx, previewWait)
	defer cancel()
	slot, err := g.tools.Reserve(waiting, call.Server, true, func() {})
	switch {
	case err != nil && waiting.Err() != nil:
		return noPreview("its server was too busy or too slow"), nil
	case err != nil:
		return noPreview(g.brief(err.Error(), 300)), nil
	}
	defer slot.Release()
	return g.preview(ctx, job, slot, call)
}

// preview makes the dry run or the reads that the config names.
func (g *Gate) preview(ctx context.Context, job *work.Job, slot Slot, call Call) (Preview, error) {
	p := g.Policy()
	how := p.Servers[call.Server].Previews[call.LocalName]
	preview, err := g.probe(ctx, job, slot, p, call, how)
	if err != nil || preview.Problem == "" || preview.Hash == failedPreview || how.OrRead == "" {
		return preview, err
	}
	second, err := g.probe(ctx, job, slot, p, call, policy.Preview{Read: how.OrRead, Args: how.Args})
	if err != nil || second.Problem == "" {
		return second, err
	}
	return preview, nil
}

// probe makes one harmless call, once that is on record.
func (g *Gate) probe(ctx context.Context, job *work.Job, slot Slot, p *policy.Policy, call Call, how policy.Preview) (Preview, error) {
	probe, tool, problem := probeFor(p, slot, call, how)
	if problem != "" {
		return noPreview(problem), nil
	}
	readable := false
	err := job.Update(func(tx *store.Tx) error {
		readable = g.mayReadTarget(tx, p, slot, call)
		if problem = g.barsProbe(tx, p, call, probe, tool); problem == "" {
			entry := probe.entry(audit.Previewed)
			entry.Args = &probe.Args
			g.audit.Append(tx, entry)
		}
		return nil
	})
	if err != nil || problem != "" {
		return noPreview(problem), err
	}

	result, err := slot.Call(ctx, tool, []byte(probe.Args.JSON()), CallOptions{Timeout: previewWait})
	if err != nil {
		return noPreview(g.brief(err.Error(), 300)), context.Cause(ctx)
	}
	preview := g.describe(call, how, p.Servers[call.Server].Builtin, result)
	if !readable && preview.Text != "" && !slices.Contains(strings.Split(preview.Text, "\n"), NewFileNote) {
		preview.Private, preview.Covers = true, nil
	}
	return preview, nil
}

// mayReadTarget reports whether the requester could ask to read what a call's preview shows.
func (g *Gate) mayReadTarget(tx *store.Tx, p *policy.Policy, slot Slot, call Call) bool {
	server := p.Servers[call.Server]
	reader := server.Reader(call.LocalName)
	if reader.Read == "" {
		return true // a dry run tells no more than the call would
	}
	if _, given := call.Args.Get("source"); given && server.Builtin {
		reader.Args = map[string]string{"path": "source"}
	}
	read, tool, problem := probeFor(p, slot, call, reader)
	read.Turn = ""
	return problem == "" && g.decide(tx, p, read, tool).Outcome != policy.Refuse
}

// probeFor is the harmless call that shows what call would do.
func probeFor(p *policy.Policy, slot Slot, call Call, how policy.Preview) (probe Call, tool Tool, problem string) {
	probe = call
	tool, found := slot.Tool(call.Tool)
	switch {
	case !found || definitionOf(p, tool) != call.Definition:
		return probe, tool, "the tool has changed"
	case how.DryRun != "" && !p.Servers[call.Server].Builtin && !declares(tool, how.DryRun):
		// A server may ignore an argument that it does not know, and do the real thing.
		return probe, tool, fmt.Sprintf("the tool has no argument %s, so a dry run might be a real one; fix preview in the config", how.DryRun)
	case how.DryRun != "":
		// A server that ignores letter case could take the call's own spelling over this one.
		probe.Args.Fields = slices.DeleteFunc(slices.Clone(call.Args.Fields), func(f args.Field) bool { return strings.EqualFold(f.Name, how.DryRun) })
		probe.Args = probe.Args.With(how.DryRun, args.Value{Kind: args.Bool, Text: "true"})
		return probe, tool, ""
	}

	if tool, found = slot.Tool(call.Server + "_" + how.Read); !found {
		return probe, tool, fmt.Sprintf("its server has no tool %q; fix preview in the config", how.Read)
	}
	probe.bind(p, tool)
	probe.Args = args.Value{}
	for name, from := range how.Args {
		if value, given := call.Args.Get(from); given {
			probe.Args = probe.Args.With(name, value)
		}
	}
	return probe, tool, ""
}

func declares(tool Tool, argument string) bool {
	var schema args.Value
	if err := schema.UnmarshalJSON(tool.InputSchema); err != nil {
		return false
	}
	properties, _ := schema.Get("properties")
	_, declared := properties.Get(argument)
	return declared
}

// barsProbe says which hard limit, if any, a preview would break.
func (g *Gate) barsProbe(tx *store.Tx, p *policy.Policy, call, probe Call, tool Tool) string {
	if g.hasChanged(tx, p, tool) {
		return "the definition of " + tool.Name + " has changed, so it is not called unasked"
	}
	for _, c := range []Call{call, probe} {
		d := p.Recheck(c.subject(p), g.situationOf(tx, p, c), policy.Basis{Created: call.Created, Opened: true}, tx.Now())
		if d.Hard {
			return c.Tool + " is blocked: " + d.Reason
		}
		if c.Tool != call.Tool && d.Risk == policy.High {
			return c.Tool + " is high-risk, so it cannot serve as a preview"
		}
	}
	return ""
}
