package approvals

import (
	"cmp"
	"slices"
	"strings"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/store"
)

const rememberedRejections = 100

// MayReject refuses unless the caller can reject the call.
func (g *Gate) MayReject(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.waiting(tx, by, id)
	if err != nil {
		return call, err
	}
	return call, g.mayDecide(tx, by, call)
}

// Reject ends a waiting call. With no note, the no also holds for what follows.
func (g *Gate) Reject(tx *store.Tx, by calls.Caller, id, note string) (calls.Call, error) {
	note = strings.TrimSpace(note)
	call, err := g.MayReject(tx, by, id)
	if err := cmp.Or(err, calls.CheckNote(note)); err != nil {
		return call, err
	}
	entry := call.Entry(audit.Voted)
	entry.By, entry.Result, entry.Detail = by.Name, audit.RejectedByUser, note
	g.audit.Append(tx, entry)

	permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) {
		for _, asked := range call.Asked() {
			like := asked.LooseFingerprint()
			s.RejectedLikes = remember(without(s.RejectedLikes, like), like, rememberedRejections)
		}
		if call.Kind == calls.AccessCall {
			s.Declined = append(without(s.Declined, call.Server), call.Server)
		}
	})
	for _, tool := range call.AskedTools() {
		if note == "" {
			g.holdRejection(tx, by, &call, tool)
		}
	}
	call.DecidedBy = []string{by.Name}
	g.end(tx, &call, calls.Rejected, msg.Text(note))
	return call, nil
}

// holdRejection bars a client's very call. In a chat it turns the tool off, for the session or the turn.
func (g *Gate) holdRejection(tx *store.Tx, by calls.Caller, call *calls.Call, tool string) {
	forTurn := g.Policy().RejectForTurn && call.Session.Client == ""
	changeTurn(tx, call.Turn, func(turn *turnState) {
		if turn.Rejected = tool; forTurn {
			turn.Barred = append(turn.Barred, tool)
		}
	})
	if call.TurnedOff = !forTurn; call.Session.Client == "" {
		permissions.HoldRejection(tx, call.Session, by.Name, tool, call.TurnedOff)
		permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) { s.TurnedOff = remember(s.TurnedOff, call.ID, rememberedRejections) })
		return
	}
	permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) {
		s.Barred = remember(s.Barred, call.Fingerprint(), rememberedRejections)
	})
}

// LetAskAgain undoes what a call's rejection turned off: the tool is manual in its session.
func (g *Gate) LetAskAgain(tx *store.Tx, by calls.Caller, id string) (calls.Call, error) {
	call, err := g.carded(tx, by, id)
	if err != nil {
		return call, err
	}
	if err := g.People.May(tx, by, people.LetAskAgain); err != nil {
		return call, err
	}
	if !call.TurnedOff {
		return call, msg.RejectionLifted
	}
	call.TurnedOff = false
	g.save(tx, call)

	by.Session, by.ChatWide = call.Session, false
	off := stillRejected(permissions.LoadSession(tx, call.Session), call)
	switch {
	case call.Session.Client != "":
		permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) { s.Barred = without(s.Barred, call.Fingerprint()) })
		g.People.Record(tx, by, audit.LevelSet, call.Tool, msg.MayAskForAgain.With(id))
	case len(off) > 0:
		g.Permissions.PutLevels(tx, by, policy.FromSession, policy.Setting{Level: policy.Manual, By: by.Name}, off...)
		g.liftRejections(tx, call.Session)
	default:
		return call, msg.LevelChangedSince.With(call.Tool)
	}
	return call, nil
}

// stillRejected names the tools that a call's rejection keeps off.
func stillRejected(session permissions.Session, call calls.Call) []string {
	return slices.DeleteFunc(call.AskedTools(), func(tool string) bool { return !session.Levels[tool].Rejected })
}

// liftRejections keeps the session's receipts from saying that a tool is off once it is not.
func (g *Gate) liftRejections(tx *store.Tx, s calls.Session) {
	session := permissions.LoadSession(tx, s)
	for _, id := range session.TurnedOff {
		if call, _ := calls.Get(tx, id); call.TurnedOff && s.Client == "" && len(stillRejected(session, call)) == 0 {
			call.TurnedOff = false
			g.save(tx, call)
		}
	}
}
