package approvals_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

// claims lists what a reason asserts, less the entries that only wrap others.
func claims(m msg.Message) []msg.Key {
	switch m.Key {
	case msg.CardUnchanged.Key, msg.RuleFitsInPart.Key:
		return claims(m.Args[0])
	case msg.AutoEnded.Key, msg.WillNotRun.Key:
		return claims(m.Args[1])
	case msg.AndNow.Key:
		return append(claims(m.Args[0]), claims(m.Args[1])...)
	}
	return []msg.Key{m.Key}
}

func onlyTrue(reasons map[msg.Key]bool) map[msg.Key]bool {
	maps.DeleteFunc(reasons, func(_ msg.Key, holds bool) bool { return !holds })
	return reasons
}

// truths are the reasons for which a call could be refused or ended now.
func (o *oracle) truths(r *request) map[msg.Key]bool {
	session, chat, global := o.level(r.by.Session.ID(), r.tool), o.level(r.by.Session.Chat, r.tool), o.level(everywhere, r.tool)
	late := o.now().Sub(r.at) >= 10*time.Minute
	lostVoter := slices.ContainsFunc(r.voters, func(name string) bool { return !o.decides(name) })
	lostGrant := slices.ContainsFunc(r.grants, func(g *grant) bool { return !o.lasts(g) || slices.Contains(g.endedIn, everywhere) })
	return onlyTrue(map[msg.Key]bool{
		msg.ServerDisabled.Key:    o.config.disabled,
		msg.Paused.Key:            o.paused,
		msg.PausedMeanwhile.Key:   o.paused,
		msg.RuleSays.Key:          strings.Contains(r.path, "secrets") || o.config.noteBlocked && r.tool == "fs_note",
		msg.PathOutsideRoots.Key:  strings.HasPrefix(r.path, "/"),
		msg.HighRiskForGuest.Key:  o.isGuest(r.by) && r.tool == "fs_write",
		msg.NotListedForGuest.Key: o.isGuest(r.by) && r.tool != "fs_write" && r.tool != "fs_read",
		msg.OverBudget.Key:        r.tool == "fs_note" && o.spent[fmt.Sprint(r.by.Name, o.now().Format(time.DateOnly))] >= 2,

		msg.OffEverywhere.Key:  global.setOff() && (!o.autoLasts(*global) || global.autoLeft < unlimited/2),
		msg.SetByPerson.Key:    session.setOff() || chat.setOff(),
		msg.OffByRejection.Key: session.rejected,
		msg.NoRule.Key:         r.tool == "fs_list",
		msg.TurnedOffBy.Key:    r.turnedOff,
		msg.TurnedOffSince.Key: r.turnedOff,

		msg.NowNeedsCard.Key:      !r.carded && r.disturbed,
		msg.GrantEnded.Key:        !r.carded && lostGrant,
		msg.VotesNotEnough.Key:    lostVoter,
		msg.EditedBy.Key:          r.edited,
		msg.NobodyDecided.Key:     late && r.carded,
		msg.NotStartedInTime.Key:  late,
		msg.EarlierCallFailed.Key: !r.auto && r.changes() && slices.ContainsFunc(r.reply[:r.place], func(e *request) bool { return e.changes() && e.stopped }),
	})
}

// truthsWhenNew is truths, less each level that a grant or the session's own level surely overrides.
func (o *oracle) truthsWhenNew(r *request) map[msg.Key]bool {
	truths, session := o.truths(r), o.level(r.by.Session.ID(), r.tool)
	on := session.set == policy.Manual && o.decides(session.setBy) && o.now().Sub(session.setAt) < time.Hour &&
		!session.setAt.Before(o.level(r.by.Session.Chat, r.tool).setAt)
	for _, g := range o.grants {
		on = on || o.flaw(g, r) == ""
	}
	if on {
		for _, off := range []msg.Key{msg.SetByPerson.Key, msg.OffByRejection.Key, msg.NoRule.Key} {
			delete(truths, off)
		}
	}
	return truths
}

// truthsOfTap are the reasons for which someone's tap on a card could be refused now.
func (o *oracle) truthsOfTap(by calls.Caller, r *request) map[msg.Key]bool {
	truths := onlyTrue(map[msg.Key]bool{
		msg.CallOfAnotherChat.Key: by.Session.Chat != r.by.Session.Chat,
		msg.MayNotDecide.Key:      !o.decides(by.Name),
		msg.MayNotApproveOwn.Key:  r.tool == "fs_ship" && r.isOwn(by.Name),
		msg.AlreadyCounted.Key:    r.tool == "fs_ship" && slices.Contains(r.voters, by.Name),
		msg.PausedNoApproval.Key:  o.paused,
		msg.NoBreakGlass.Key:      r.tool != "fs_ship",
		msg.RankTooLow.Key:        by.Name != "lead",
		msg.NeedsOwnTap.Key:       slices.ContainsFunc(r.reply[:r.place], func(e *request) bool { return e.changes() && !e.rejected && !e.ran || e.path == broken }),
		msg.AlreadyExpired.Key:    o.now().Sub(r.at) >= 10*time.Minute,
		msg.AlreadyRejected.Key:   r.rejected,
		msg.AlreadyReplaced.Key:   r.edited,
		msg.AlreadyApproved.Key:   len(r.voters) > 0 || r.glassBroken,
		msg.NeededNoApproval.Key:  r.auto,
	})
	maps.Copy(truths, r.truths)
	return truths
}
