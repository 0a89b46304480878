package policy

import (
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
)

// result is what a check makes of a call that it applies to.
type result int

const (
	hardLimit result = iota // refused, whatever anyone taps or grants
	refusal                 // refused until someone changes a level
	alarm                   // a card, whatever the level or grant
	card
	run
)

// check gives a reason if it applies, and else the zero Message.
type check struct {
	result result
	fuse   Fuse
	reason func(*facts) msg.Message
}

// checks is the whole of how a call is decided: the first that applies decides.
// A new call, a second look at a waiting one, a tool's status and a replay all go through it.
var checks = []check{
	{hardLimit, "", serverDisabled},
	{hardLimit, "", paused},
	{hardLimit, "", blockedForRole},
	{hardLimit, "", blockedByRule},
	{hardLimit, "", offEverywhere},
	{hardLimit, "", notForGuests},
	{hardLimit, "", forOtherChats},
	// Before the arguments are checked, so that an error tells nothing of a tool that is off.
	{refusal, "", rejected},
	{refusal, "", off},
	{hardLimit, "", badArguments},
	{hardLimit, "", outsideRoots},
	{hardLimit, "", overBudget},
	{refusal, "", endedSince},

	{alarm, Changed, definitionChanged},
	{alarm, AfterUnknown, lastCallUnknown},
	{alarm, AfterRejection, afterRejection},
	{alarm, MustConfirm, mustConfirm},
	{alarm, UnseenFolder, unseenFolder},

	{card, "", alreadyOnCard},
	{run, "", granted},
	{card, "", notAuto},

	// The fuses, which turn an auto call into a card.
	{card, HighRisk, highRisk},
	{card, DebugServer, debugServer},
	{card, NeedsQuorum, needsQuorum},
	{card, HadIncident, hadIncident},
	{card, OutsideArgs, outsideArgs},
	{card, AfterUntrusted, afterUntrusted},
	{card, LongChain, longChain},
	{card, LimitUsed, limitUsed},

	{run, "", levelSays},
}

// facts is all that the checks look at.
type facts struct {
	policy *Policy
	call   Call
	state  State
	now    time.Time
	// Decision has the call's terms and level so far.
	Decision
	grants []Grant
	// offered are the shapes that would spare it a card.
	offered []string
	// basis is set on a second look, and anyArguments when the question is about the tool alone.
	basis        Basis
	anyArguments bool
}

func (f *facts) secondLook() bool { return !f.basis.Created.IsZero() }

var none msg.Message

func when(applies bool, reason msg.Message) msg.Message {
	if applies {
		return reason
	}
	return none
}

func serverDisabled(f *facts) msg.Message {
	if f.call.Server.Enabled {
		return none
	}
	return msg.ServerDisabled.With(f.call.ServerName)
}

func paused(f *facts) msg.Message { return when(f.state.Paused, msg.Paused) }

func blockedForRole(f *facts) msg.Message {
	if role := f.policy.Roles[f.call.Requester.Role]; matchesAny(role.ForeverBlocked, f.call.Tool) {
		return msg.ListedInRole.With(f.call.Requester.Role, "forever_blocked", role.Source.String())
	}
	return none
}

func blockedByRule(f *facts) msg.Message {
	if f.Rule.Level != Blocked {
		return none
	}
	return f.ruleSays()
}

func offEverywhere(f *facts) msg.Message {
	if f.global.Level != Off {
		return none
	}
	return msg.OffEverywhere.With(f.global.By)
}

func notForGuests(f *facts) msg.Message {
	if f.policy.Rank(f.call.Requester) != Guest {
		return none
	} else if f.Risk == High {
		return msg.HighRiskForGuest
	}
	_, barred := f.policy.RoleHas(f.call.Requester, f.call.Tool, f.Risk)
	return when(barred, msg.NotListedForGuest)
}

func rejected(f *facts) msg.Message { return f.state.Barred }

func off(f *facts) msg.Message {
	return when(f.Level == Off && len(f.grants) == 0 && !f.basis.GrantHolds, f.Reason)
}

func badArguments(f *facts) msg.Message {
	if f.call.Schema != nil {
		if err := args.Validate(f.call.Schema, f.call.Args); err != nil {
			return msg.BadArguments.With(err.Error())
		}
	}
	return none
}

func outsideRoots(f *facts) msg.Message {
	if f.anyArguments {
		return none
	}
	return f.call.OutsideRoots().Or(f.policy.excludedInCommand(f.call.Subject))
}

func overBudget(f *facts) msg.Message {
	if f.anyArguments {
		return none
	}
	return f.policy.OverBudget(f.state.Spent, f.Cost)
}

// endedSince applies to a call whose tool was turned off, or whose grant ended, while it waited.
func endedSince(f *facts) msg.Message {
	if f.secondLook() && f.state.stop(f.call.Tool).Calls.After(f.basis.Created) {
		return msg.TurnedOffSince
	}
	return when(f.basis.Granted && !f.basis.GrantHolds, msg.GrantEnded)
}

func definitionChanged(f *facts) msg.Message { return when(f.state.Changed, msg.DefinitionChanged) }

func lastCallUnknown(f *facts) msg.Message { return when(f.state.LastUnknown, msg.LastCallUnknown) }

func afterRejection(f *facts) msg.Message {
	if f.state.Rejected != "" && f.Risk != Low {
		return msg.AfterRejection.With(f.state.Rejected)
	}
	return when(f.basis.unasked() && f.state.stop(f.call.Tool).Grants.After(f.basis.Created), msg.AnotherRejected)
}

func mustConfirm(f *facts) msg.Message {
	return when(matchesAny(f.call.Server.MustConfirm, f.call.LocalName, f.call.Tool), msg.MustConfirm)
}

func alreadyOnCard(f *facts) msg.Message { return when(f.secondLook() && !f.basis.unasked(), f.Reason) }

func granted(f *facts) msg.Message {
	if len(f.grants) >= f.Quorum.Need {
		return msg.CoveredByGrant.With(f.grants[0].ID, f.grants[0].By.String())
	}
	return when(f.basis.Granted, f.Reason)
}

func notAuto(f *facts) msg.Message { return when(f.Level != Auto, f.Reason) }

func highRisk(f *facts) msg.Message {
	return when(f.Risk == High && f.From != FromAlways, msg.HighRisk)
}

func debugServer(f *facts) msg.Message { return when(f.call.Server.Debug, msg.DebugNeverAuto) }

func needsQuorum(f *facts) msg.Message {
	switch {
	case f.Quorum.Need > 1:
		return msg.NeedsQuorum.With(f.Quorum.Need)
	case f.Quorum.Restricted() && f.Rule.Level != Auto:
		return msg.NamesApprovers.With(f.rules[0].Source.String())
	}
	return none
}

func hadIncident(f *facts) msg.Message {
	if left := f.state.IncidentUntil.Sub(f.now); left > 0 {
		return msg.HadIncident.With(max(left.Round(time.Hour), time.Hour))
	}
	return none
}

func outsideArgs(f *facts) msg.Message {
	for _, rule := range f.rules {
		if rule.Args == nil || f.anyArguments {
			continue
		}
		if why := rule.Args.Outside(f.call.call()); !why.IsZero() {
			return msg.OutsideArgs.With(rule.Source.String(), why)
		}
	}
	return none
}

func afterUntrusted(f *facts) msg.Message {
	if f.state.Untrusted == "" || f.Risk == Low {
		return none
	}
	return msg.AfterUntrusted.With(msg.Word(f.state.Untrusted))
}

func longChain(f *facts) msg.Message {
	if most := f.policy.MaxUnattended; !f.CountsAsUnattended() || most == 0 || f.state.Unattended < most {
		return none
	}
	return msg.LongChain.With(msg.Calls.With(f.state.Unattended))
}

func limitUsed(f *facts) msg.Message {
	for _, rule := range f.rules {
		if f.CountsTowardLimit() && rule.Limit.usedUp(f.state.AutoRuns, f.now) {
			return msg.LimitUsed.With(rule.Limit.Message())
		}
	}
	return none
}

func levelSays(f *facts) msg.Message { return f.Reason }
