package approvals

import (
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

const rememberedRejections = 100

// MayReject refuses unless the caller can reject the call.
func (g *Gate) MayReject(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.waiting(tx, by, id)
	if err != nil {
		return call, err
	}
	return call, g.mayDecide(tx, by, call)
}

// Reject ends a waiting call. With no note, the no also holds for what follows.
func (g *Gate) Reject(tx *store.Tx, by Caller, id, note string) (Call, error) {
	call, err := g.MayReject(tx, by, id)
	if err != nil {
		return call, err
	}
	note = strings.TrimSpace(note)
	if err := checkNote(note); err != nil {
		return call, err
	}
	entry := call.entry(audit.Voted)
	entry.By, entry.Result, entry.Detail = by.Name, audit.RejectedByUser, note
	g.audit.Append(tx, entry)

	switch call.Kind {
	case AccessCall:
		changeSession(tx, call.Session, func(s *sessionState) { s.Declined = append(without(s.Declined, call.Server), call.Server) })
	case ToolCall:
		like := fingerprint(call.Tool, match.FixedArguments(call.Args))
		changeSession(tx, call.Session, func(s *sessionState) {
			s.RejectedLikes = remember(without(s.RejectedLikes, like), like, rememberedRejections)
		})
		if note == "" {
			g.holdRejection(tx, by, &call)
		}
	case AcceptCall:
	}
	call.DecidedBy = []string{by.Name}
	g.end(tx, &call, Rejected, note)
	return call, nil
}

func (g *Gate) holdRejection(tx *store.Tx, by Caller, call *Call) {
	if call.Session.Client != "" {
		changeTurn(tx, call.Turn, func(turn *turnState) { turn.Rejected = call.Tool })
		call.TurnedOff = true
		changeSession(tx, call.Session, func(s *sessionState) {
			s.Barred = remember(s.Barred, fingerprint(call.Tool, call.Args), rememberedRejections)
		})
		return
	}
	forTurn := g.Policy().RejectForTurn
	changeTurn(tx, call.Turn, func(turn *turnState) {
		turn.Rejected = call.Tool
		if forTurn {
			turn.Barred = append(turn.Barred, call.Tool)
		}
	})
	call.TurnedOff = !forTurn
	changeScope(tx, call.Session, policy.FromSession, func(scope *policy.Scope) {
		stopGrants(scope, call.Tool, tx.Now())
		if forTurn {
			return
		}
		off := policy.Setting{Level: policy.Off, By: by.Name, Rejected: true}
		if before, found := scope.Levels[call.Tool]; found && before.Rejected {
			off.Before = before.Before
		} else if found {
			off.Before = &before
		}
		scope.Levels[call.Tool] = off
	})
}

// LetAskAgain undoes what a call's rejection turned off: the tool is manual in its session.
func (g *Gate) LetAskAgain(tx *store.Tx, by Caller, id string) (Call, error) {
	call, err := g.carded(tx, by, id)
	if err != nil {
		return call, err
	}
	if err := g.permit(tx, by, policy.Approver, "let a tool ask again"); err != nil {
		return call, err
	}
	if !call.TurnedOff {
		return call, refusal("That rejection no longer holds anything back.")
	}
	call.TurnedOff = false
	g.save(tx, call)

	by.Session, by.ChatWide = call.Session, false
	if call.Session.Client != "" {
		changeSession(tx, call.Session, func(s *sessionState) { s.Barred = without(s.Barred, fingerprint(call.Tool, call.Args)) })
		g.record(tx, by, audit.LevelSet, call.Tool, "call "+id+" may be asked for again")
	} else if setting, found := loadSession(tx, call.Session).Levels[call.Tool]; found && setting.Rejected {
		g.putLevels(tx, by, policy.FromSession, policy.Setting{Level: policy.Manual, By: by.Name}, call.Tool)
	} else {
		return call, refusal("The level of %s has been changed since, so I left it. /mcp list shows it.", call.Tool)
	}
	return call, nil
}
