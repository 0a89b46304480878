// Package replay runs a proposed policy over the logged calls.
package replay

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/budget"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
)

// Replay keeps what people did as it was logged: requests,
// grants, levels, rejections and incidents. What the policy counts is counted anew: limits, chains and budgets.
type Replay struct {
	// Calls is how many the last Changes went through.
	Calls int

	log    *audit.Log
	policy *policy.Policy
}

// New writes nothing, and needs no tools.
func New(log *audit.Log, proposed *policy.Policy) *Replay {
	return &Replay{log: log, policy: proposed}
}

// Changes yields the calls since a time that would be decided differently, or may. Earlier calls
// still count against limits. An error is the last thing it yields.
func (r *Replay) Changes(ctx context.Context, since time.Time) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		sim := &simulation{
			policy: r.policy, open: map[string]outcome{}, autoRuns: map[string][]time.Time{}, turns: map[string]turn{},
			spent: map[string]budget.Account{}, levels: map[string]policy.Setting{}, incidents: map[string]time.Time{},
		}
		r.Calls = 0
		for e, err := range r.log.Read(ctx, audit.Filter{}) {
			if err != nil {
				yield(Change{}, err)
				return
			}
			v := sim.follow(withReason(e))
			if e.Event != audit.Decided || e.Time.Before(since) {
				continue
			}
			r.Calls++
			change := Change{
				Entry: e, Was: outcomeOf(e), Now: v.Outcome, Reason: v.reason,
				RejectedWouldRun: e.Result == audit.RejectedByUser && v.Outcome == policy.Run,
			}
			if change.Now != change.Was && !yield(change, nil) {
				return
			}
		}
	}
}

// outcome is what the proposed policy makes of one call.
type outcome struct {
	policy.Outcome
	reason    msg.Message
	cost      policy.Cost
	untrusted bool // is its output
	turn      string
}

// simulation follows the whole log, since a call is put to the policy when it is made and its Decided entry may come much later.
type simulation struct {
	policy *policy.Policy
	begun  bool
	// trimmedAt is where the log starts, if retention has removed what came before.
	trimmedAt time.Time

	open      map[string]outcome     // by call
	autoRuns  map[string][]time.Time // by session and tool
	turns     map[string]turn        // by id
	spent     map[string]budget.Account
	levels    map[string]policy.Setting // by scope and tool
	incidents map[string]time.Time      // until when, by tool
}

// follow takes in the next entry. For a Decided one, it returns the call's outcome.
func (s *simulation) follow(e audit.Entry) outcome {
	if !s.begun && e.Seq > 1 {
		s.trimmedAt = e.Time
	}
	s.begun = true

	v, open := s.open[e.Call]
	switch e.Event {
	case audit.Requested:
		s.open[e.Call] = s.decide(e, e.Time)
	case audit.Decided:
		if !open {
			made := e.Time
			if e.WaitedMS != nil {
				made = made.Add(-time.Duration(*e.WaitedMS) * time.Millisecond)
			}
			v = s.decide(e, made)
		} else if e.Result == audit.ByGrant && v.Outcome == policy.Ask {
			v.Outcome = policy.Run // the grant answered its card, and still would
		}
		s.settle(e, v)
	case audit.Started:
		if v.Outcome != policy.Refuse {
			s.spend(e, v.cost)
		}
	case audit.Finished:
		if v.untrusted && v.Outcome != policy.Refuse && e.Result == audit.Succeeded {
			s.changeTurn(v.turn, func(t *turn) { t.Untrusted = e.Tool })
		}
		delete(s.open, e.Call)
	case audit.ModelUsed:
		cost, _ := policy.ParseCost(strconv.FormatFloat(e.Cost, 'f', 6, 64))
		s.spend(e, cost)
	case audit.LevelSet:
		s.levels[levelKey(e, policy.Origin(e.LevelFrom))] = policy.Setting{Level: e.Level, By: e.By}
	case audit.Incident:
		s.incidents[e.Tool] = e.Time.Add(permissions.IncidentTime)
	case audit.Cleared:
		delete(s.incidents, e.Tool)
	default:
	}
	return v
}

// settle follows a call's decision. A card that it would newly need is taken to be approved.
func (s *simulation) settle(e audit.Entry, v outcome) {
	if e.Result == audit.ApprovedByUser && v.Outcome != policy.Run && v.Outcome != policy.Refuse || e.Result == audit.Auto && v.Outcome == policy.Ask {
		s.changeTurn(e.Turn, func(t *turn) { t.Unattended = 0 })
	}
	if e.Result == audit.Auto || e.Result == audit.ByGrant || e.Result == audit.ApprovedByUser {
		s.open[e.Call] = v
		return
	}
	if delete(s.open, e.Call); v.Outcome == policy.Run {
		s.spend(e, v.cost) // no Started entry will
	}
}

// turn is what the policy counts of one turn of the agent.
type turn struct {
	Unattended int
	Untrusted  string
}

func (s *simulation) changeTurn(id string, change func(*turn)) {
	if t := s.turns[id]; id != "" {
		change(&t)
		s.turns[id] = t
	}
}

func (s *simulation) accounts() budget.Accounts {
	return budget.Accounts{Get: func(key string) budget.Account { return s.spent[key] }, Put: func(key string, a budget.Account) { s.spent[key] = a }}
}

func (s *simulation) spend(e audit.Entry, cost policy.Cost) {
	s.accounts().Add(s.policy, loggedCall(e).Caller(), policy.Spend{Cost: cost}, e.Time)
}

func levelKey(e audit.Entry, where policy.Origin) string {
	scope := map[policy.Origin]string{policy.FromSession: e.Session, policy.FromChat: e.Chat}[where]
	return strings.Join([]string{string(where), scope, e.Tool}, "|")
}
