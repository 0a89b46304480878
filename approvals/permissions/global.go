package permissions

import (
	"cmp"
	"maps"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// IncidentTime is how long an incident bars auto.
const IncidentTime = 30 * 24 * time.Hour

// Incident bars a tool from auto everywhere, and says until when.
func (m *Manager) Incident(tx *store.Tx, by calls.Caller, tool, note string) (time.Time, error) {
	if err := cmp.Or(m.People.May(tx, by, people.ReportIncidents), calls.CheckNote(note)); err != nil {
		return time.Time{}, err
	}
	until := tx.Now().Add(IncidentTime)
	changeGlobal(tx, func(state *Global) {
		state.Incidents = liveIncidents(state.Incidents, tx.Now())
		state.Incidents[tool] = until
	})
	m.People.Record(tx, by, audit.Incident, tool, msg.Text(note))
	return until, nil
}

func liveIncidents(incidents map[string]time.Time, now time.Time) map[string]time.Time {
	live := maps.Collect(maps.All(incidents))
	maps.DeleteFunc(live, func(_ string, until time.Time) bool { return !now.Before(until) })
	return live
}

// ClearIncident lets a tool be auto again.
func (m *Manager) ClearIncident(tx *store.Tx, by calls.Caller, tool string) error {
	if err := m.People.May(tx, by, people.ClearIncidents); err != nil {
		return err
	}
	if !tx.Now().Before(LoadGlobal(tx).Incidents[tool]) {
		return msg.NoIncident.With(tool)
	}
	changeGlobal(tx, func(state *Global) { delete(state.Incidents, tool) })
	m.People.Record(tx, by, audit.Cleared, tool, msg.Message{})
	return nil
}

// Pause stops every tool call everywhere. Waiting cards stay, and cannot be approved meanwhile.
func (m *Manager) Pause(tx *store.Tx, by calls.Caller) error {
	if err := m.People.May(tx, by, people.Pause); err != nil {
		return err
	} else if LoadGlobal(tx).Paused {
		return msg.AlreadyPaused
	}
	m.setPaused(tx, by, audit.Paused, msg.PausedBy.With(by.String()))
	return nil
}

// Resume ends a pause.
func (m *Manager) Resume(tx *store.Tx, by calls.Caller) error {
	if err := m.People.May(tx, by, people.Resume); err != nil {
		return err
	} else if !LoadGlobal(tx).Paused {
		return msg.NotPaused
	}
	m.setPaused(tx, by, audit.Resumed, msg.ResumedBy.With(by.String()))
	return nil
}

func (m *Manager) setPaused(tx *store.Tx, by calls.Caller, event audit.Event, news msg.Message) {
	changeGlobal(tx, func(state *Global) { state.Paused = event == audit.Paused })
	m.People.Record(tx, by, event, "", msg.Message{})
	m.Gate.RecheckAt(tx, tx.Now())
	m.Gate.Announce(tx, by.Session, news)
	m.announceEverywhere(tx, news, by.Session.Chat)
}

// Boost turns manual tools auto for a while, and says until when. Off stays off, and fuses apply.
func (m *Manager) Boost(tx *store.Tx) time.Time {
	until := tx.Now().Add(policy.BoostTime)
	changeGlobal(tx, func(state *Global) { state.BoostUntil = until })
	m.tellOfBoost(tx, policy.Auto, msg.ManualIsAuto.With(until), msg.BoostBegan)
	return until
}

// EndBoost tells everyone that a boost is over.
func (m *Manager) EndBoost(tx *store.Tx) {
	m.tellOfBoost(tx, policy.Manual, msg.ManualAgain, msg.BoostEnded)
}

func (m *Manager) tellOfBoost(tx *store.Tx, level policy.Level, detail msg.Message, news msg.Entry1[msg.Message]) {
	m.People.Audit.Append(tx, audit.Entry{
		Event: audit.LevelSet, By: "SIGUSR1", Level: level, LevelFrom: string(policy.FromBoost), Detail: m.People.Policy().Printer(tx.Now()).String(detail),
	})
	m.announceEverywhere(tx, news.With(detail), "")
}
