package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/calls"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// runPoll is the safety net for a lost notification.
const runPoll = 3 * time.Second

// agentTool is ask_agent, unless there is no model or a server has a tool of that name.
func (g *Gateway) agentTool(session calls.Session) (tool tools.Tool, own bool) {
	tool, _ = g.gate.Servers.Known().FindFor(session.Client, tools.AskAgent)
	return tool, tool.Server == session.Client && g.runs.Available()
}

// askAgent has the gate decide the task, and waits for the run that this begins.
func (g *Gateway) askAgent(ctx context.Context, r *request, asked approvals.ClientRequest) json.RawMessage {
	asked.Runner = calls.ByCaller
	asked.Begin = func(tx *store.Tx, call calls.Call) (string, error) {
		task, _ := call.Args.Get("task")
		run, err := g.runs.Start(tx, RunRequest{
			Client: r.caller, Key: "call:" + call.ID, Prompt: task.Text, Untrusted: approvals.UntrustedIn(tx, call.Session),
		})
		return run.ID, err
	}
	leaveBy := time.Now().Add(asked.MaxWait)
	for {
		asked.MaxWait = time.Until(leaveBy)
		call, _, err := g.gate.CallAndWait(ctx, asked)
		if err != nil || call.Run == "" {
			return textResult(g.explain(r, call, err), true)
		}
		run, stale, err := g.awaitRun(ctx, r, call, leaveBy, asked.Progress)
		switch {
		case err != nil:
			return textResult(fmt.Sprintf("Run %s could not be followed: %s. %s", call.Run, g.storeFault(r, err), rejoinRun), true)
		case stale:
			continue
		case run.Ended.IsZero():
			return textResult(fmt.Sprintf("nodbot is still waiting for the agent's answer: run %s is %s. %s", run.ID, run.State, rejoinRun), true)
		case run.Error != "":
			return textResult(fmt.Sprintf("Run %s ended with no answer: %s", run.ID, g.redactor.Text(run.Error)), true)
		}
		return textResult(g.redactor.Text(cmp.Or(run.Answer, "The agent ended without a word.")), false)
	}
}

const rejoinRun = "Make the very same call again to go on waiting: that joins this run, and starts no other."

// awaitRun delivers a run once it has ended. One that ended long before this request is stale: the task is new.
func (g *Gateway) awaitRun(ctx context.Context, r *request, call calls.Call, leaveBy time.Time, progress func(string)) (run Run, stale bool, err error) {
	ended, stop := g.runs.Listen(call.Run)
	defer stop()
	patience, cancel := context.WithDeadline(ctx, leaveBy)
	defer cancel()
	for {
		err = g.store.Update(ctx, func(tx *store.Tx) error {
			var found bool
			run, found = g.runs.Find(tx, r.from.client, call.Run)
			stale = !found || !run.Ended.IsZero() && tx.Now().Sub(run.Ended) > call.Terms.Timeout+g.patience
			if stale {
				approvals.Delivered(tx, call, "")
			} else if !run.Ended.IsZero() {
				approvals.Delivered(tx, call, run.Untrusted)
			}
			return nil
		})
		if err != nil || stale || !run.Ended.IsZero() {
			return run, stale, err
		}
		progress(fmt.Sprintf("The agent's run %s is %s", run.ID, run.State))
		select {
		case <-ended:
		case <-time.After(runPoll):
		case <-patience.Done():
			return run, false, nil
		case <-g.draining:
			return run, false, nil
		}
	}
}
