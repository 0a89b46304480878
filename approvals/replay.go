package approvals

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
)

// Replay runs a proposed policy over the logged calls. What people did stays as logged: requests,
// grants, levels, rejections and incidents. What the policy counts is counted anew: limits, chains and budgets.
type Replay struct {
	// Calls is how many the last Changes went through.
	Calls int

	log    *audit.Log
	policy *policy.Policy
}

// NewReplay writes nothing, and needs no tools.
func NewReplay(log *audit.Log, proposed *policy.Policy) *Replay {
	return &Replay{log: log, policy: proposed}
}

// Changes yields the calls since a time that would be decided differently, or may. Earlier calls
// still count against limits. An error is the last thing it yields.
func (r *Replay) Changes(ctx context.Context, since time.Time) iter.Seq2[audit.Change, error] {
	return func(yield func(audit.Change, error) bool) {
		sim := &simulation{
			policy: r.policy, open: map[string]verdict{}, autoRuns: map[string][]time.Time{}, turns: map[string]turnState{},
			spent: map[string]policy.Spend{}, levels: map[string]policy.Setting{}, incidents: map[string]time.Time{},
		}
		r.Calls = 0
		for e, err := range r.log.Read(ctx, audit.Filter{}) {
			if err != nil {
				yield(audit.Change{}, err)
				return
			}
			v := sim.follow(e)
			if e.Event != audit.Decided || e.Time.Before(since) {
				continue
			}
			r.Calls++
			change := audit.Change{
				Entry: e, Was: e.Outcome(), Now: v.outcome, Reason: v.reason,
				RejectedWouldRun: e.Result == audit.RejectedByUser && v.outcome == audit.Run,
			}
			if change.Now != change.Was && !yield(change, nil) {
				return
			}
		}
	}
}

// verdict is what the proposed policy makes of one call.
type verdict struct {
	outcome   audit.Outcome
	reason    string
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

	open      map[string]verdict        // by call
	autoRuns  map[string][]time.Time    // by session and tool
	turns     map[string]turnState      // by id
	spent     map[string]policy.Spend   // by account and day or month
	levels    map[string]policy.Setting // by scope and tool
	incidents map[string]time.Time      // until when, by tool
}

// follow takes in the next entry. For a Decided one, it returns the call's verdict.
func (s *simulation) follow(e audit.Entry) verdict {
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
		} else if e.Result == audit.ByGrant && v.outcome == audit.Ask {
			v.outcome = audit.Run // the grant answered its card, and still would
		}
		s.settle(e, v)
	case audit.Started:
		if v.outcome != audit.Refuse {
			s.spend(e, v.cost)
		}
	case audit.Finished:
		if v.untrusted && v.outcome != audit.Refuse && e.Result == audit.Succeeded {
			s.changeTurn(v.turn, func(turn *turnState) { turn.Untrusted = e.Tool })
		}
		delete(s.open, e.Call)
	case audit.ModelUsed:
		cost, _ := policy.ParseCost(strconv.FormatFloat(e.Cost, 'f', 6, 64))
		s.spend(e, cost)
	case audit.LevelSet:
		s.levels[levelKey(e, policy.Origin(e.LevelFrom))] = policy.Setting{Level: e.Level, By: e.By}
	case audit.Incident:
		s.incidents[e.Tool] = e.Time.Add(incidentTime)
	case audit.Cleared:
		delete(s.incidents, e.Tool)
	default:
	}
	return v
}

// settle follows a call's decision. A card that it would newly need is taken to be approved.
func (s *simulation) settle(e audit.Entry, v verdict) {
	if e.Result == audit.ApprovedByUser && v.outcome != audit.Run && v.outcome != audit.Refuse || e.Result == audit.Auto && v.outcome == audit.Ask {
		s.changeTurn(e.Turn, func(turn *turnState) { turn.Unattended = 0 })
	}
	if e.Result == audit.Auto || e.Result == audit.ByGrant || e.Result == audit.ApprovedByUser {
		s.open[e.Call] = v
		return
	}
	if delete(s.open, e.Call); v.outcome == audit.Run {
		s.spend(e, v.cost) // no Started entry will
	}
}

func (s *simulation) changeTurn(id string, change func(*turnState)) {
	if turn := s.turns[id]; id != "" {
		change(&turn)
		s.turns[id] = turn
	}
}

// accountsOf names the person's and then the chat's accounts, each for the entry's day and month.
func (s *simulation) accountsOf(e audit.Entry) [4]string {
	day := e.Time.In(cmp.Or(s.policy.Location, time.UTC)).Format(time.DateOnly)
	person, chat, month := "person|"+e.Requester+"|", "chat|"+e.Chat+"|", day[:len("2006-01")]
	return [4]string{person + day, person + month, chat + day, chat + month}
}

func (s *simulation) spend(e audit.Entry, cost policy.Cost) {
	if cost == 0 {
		return
	}
	for _, account := range s.accountsOf(e) {
		s.spent[account] = policy.Spend{Cost: s.spent[account].Cost + cost}
	}
}

func (s *simulation) ledger(e audit.Entry) policy.Ledger {
	a := s.accountsOf(e)
	return policy.Ledger{
		Person: policy.Budget{Daily: s.spent[a[0]], Monthly: s.spent[a[1]]},
		Chat:   policy.Budget{Daily: s.spent[a[2]], Monthly: s.spent[a[3]]},
	}
}

func levelKey(e audit.Entry, where policy.Origin) string {
	scope := map[policy.Origin]string{policy.FromSession: e.Session, policy.FromChat: e.Chat}[where]
	return strings.Join([]string{string(where), scope, e.Tool}, "|")
}
