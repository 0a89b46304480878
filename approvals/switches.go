package approvals

import (
	"cmp"
	"context"
	"maps"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
	"nodbot/store/work"
)

// How long an incident bars auto, and how long a boost lasts.
const (
	incidentTime = 30 * 24 * time.Hour
)

// Incident bars a tool from auto everywhere, and says until when.
func (g *Gate) Incident(tx *store.Tx, by Caller, tool, note string) (time.Time, error) {
	if err := cmp.Or(g.permit(tx, by, policy.Approver, "report an incident"), checkNote(note)); err != nil {
		return time.Time{}, err
	}
	until := tx.Now().Add(incidentTime)
	changeGlobal(tx, func(state *globalState) {
		incidents := map[string]time.Time{}
		maps.Copy(incidents, state.Incidents)
		maps.DeleteFunc(incidents, func(_ string, until time.Time) bool { return !tx.Now().Before(until) })
		incidents[tool] = until
		state.Incidents = incidents
	})
	g.record(tx, by, audit.Incident, tool, note)
	return until, nil
}

// ClearIncident lets a tool be auto again.
func (g *Gate) ClearIncident(tx *store.Tx, by Caller, tool string) error {
	if err := g.permit(tx, by, policy.Owner, "clear an incident"); err != nil {
		return err
	}
	if state, _ := global.Get(tx, ""); !tx.Now().Before(state.Incidents[tool]) {
		return refusal("%s has no incident to clear.", tool)
	}
	changeGlobal(tx, func(state *globalState) { delete(state.Incidents, tool) })
	g.record(tx, by, audit.Cleared, tool, "")
	return nil
}

// Pause stops every tool call everywhere. Waiting cards stay, and cannot be approved meanwhile.
func (g *Gate) Pause(tx *store.Tx, by Caller) error {
	if err := g.permit(tx, by, policy.Approver, "pause the bot"); err != nil {
		return err
	}
	return g.setPaused(tx, by, true, audit.Paused, "⏸ "+by.String()+" paused the bot: no tool runs anywhere until an owner types /mcp resume.")
}

// Resume ends a pause.
func (g *Gate) Resume(tx *store.Tx, by Caller) error {
	if err := g.permit(tx, by, policy.Owner, "resume the bot"); err != nil {
		return err
	}
	return g.setPaused(tx, by, false, audit.Resumed, "▶️ "+by.String()+" resumed the bot: tools run again as the policy allows.")
}

func (g *Gate) setPaused(tx *store.Tx, by Caller, paused bool, event audit.Event, news string) error {
	if state, _ := global.Get(tx, ""); state.Paused == paused && paused {
		return refusal("The bot is already paused. An owner can type /mcp resume.")
	} else if state.Paused == paused {
		return refusal("The bot is not paused.")
	}
	changeGlobal(tx, func(state *globalState) { state.Paused = paused })
	g.record(tx, by, event, "", "")
	g.recheckEverywhere(tx)
	g.observer.Announce(tx, by.Session, news)
	g.announceEverywhere(tx, news, by.Session.Chat)
	return nil
}

// Boost turns manual tools auto for ten minutes. Off stays off, and fuses apply.
func (g *Gate) Boost(ctx context.Context) error {
	return g.store.Update(ctx, func(tx *store.Tx) error {
		until := tx.Now().Add(policy.BoostTime)
		changeGlobal(tx, func(state *globalState) { state.BoostUntil = until })
		news := "manual tools are auto until " + g.Clock(until, tx.Now())
		g.audit.Append(tx, audit.Entry{Event: audit.LevelSet, By: "SIGUSR1", Level: policy.Auto, LevelFrom: string(policy.FromBoost), Detail: news})
		g.announceEverywhere(tx, "⚡ By the operator's signal, "+news+". Off stays off, and high-risk tools and limits still need a card.", "")
		g.worker.Schedule(tx, endBoostTask, everywhere, until)
		return nil
	})
}

func (g *Gate) endBoost(_ context.Context, job *work.Job) error {
	return job.Finish(func(tx *store.Tx) error {
		if state, _ := global.Get(tx, ""); tx.Now().Before(state.BoostUntil) {
			g.worker.Schedule(tx, endBoostTask, everywhere, state.BoostUntil)
			return nil
		}
		g.audit.Append(tx, audit.Entry{Event: audit.LevelSet, By: "SIGUSR1", Level: policy.Manual, LevelFrom: string(policy.FromBoost), Detail: "manual tools need a card again"})
		g.announceEverywhere(tx, "The operator's ten minutes are over: manual tools need a card again.", "")
		return nil
	})
}

func (g *Gate) announceEverywhere(tx *store.Tx, news, except string) {
	for _, chat := range g.Policy().Chats {
		if chat != except {
			g.observer.Announce(tx, Session{Chat: chat}, news)
		}
	}
}
