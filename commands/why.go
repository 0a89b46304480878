package commands

import (
	"slices"

	"nodbot/approvals/args"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

func (in *invocation) why() (Reply, error) {
	tool, err := in.findTool(in.target)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Quiet: true}
	var arguments *args.Value
	if in.arguments != nil || in.pairs != nil {
		typed, err := in.callArguments(tool, args.Value{})
		if err != nil {
			return Reply{}, err
		}
		arguments = &typed
	} else {
		reply.Message = in.pausedNote()
	}
	reply.Text = Explain(in.printer, in.Gate.Policy(), tool, in.requester(), in.Gate.Explain(in.tx, in.by, tool, arguments))
	return reply, nil
}

// Explain says what would happen to a requester's call of a tool, what decides that, and how to change it.
func Explain(printer msg.Printer, p *policy.Policy, tool tools.Tool, requester policy.Actor, t policy.ToolPolicy) rich.Text {
	outcome, reason := expected(t)
	verdict := map[policy.Outcome]msg.Entry3[string, msg.Message, msg.Message]{
		policy.Run:    msg.WouldRun,
		policy.Ask:    msg.WouldAsk,
		policy.Refuse: msg.WouldBeRefused,
	}[outcome]
	text := printer.Text(verdict.With(tool.Name, msg.Word(requester.Role), reason))

	at, auto := t.RuleAt(), t.Level == policy.Auto
	risk := msg.WhyRiskGuessed.With(msg.Word(t.Risk))
	if t.Rule.Risk != "" {
		risk = msg.WhyRiskStated.With(msg.Word(t.Risk), at)
	}
	saidAlready := reason.Is(msg.RuleSays) && t.Rule.Match.String() == tool.Name && !t.Rule.OnEffects()
	facts := []msg.Message{
		when(t.Hard, msg.WhyHardLimit),
		when(at != "" && !saidAlready, msg.WhyRule.With(at, ruleMatch(t.Rule), string(t.Rule.Level))),
		when(t.Outcome != "" && t.Effects != 0, msg.WhyEffects.With(t.Effects.String())),
		risk,
	}
	if !t.Hard {
		facts = append(facts,
			when(auto && t.NeverAuto.IsZero() && t.Limit.Count > 0, msg.WhyLimit.With(t.Limit.Message())),
			when(auto && t.Rule.Args != nil, msg.WhyAutoArguments.With(t.Rule.Args.String())),
			when(outcome == policy.Ask, whoApproves(p, t.Quorum, requester)),
			when(t.Cost > 0, msg.WhyCost.With(t.Cost.String())),
			when(t.Granted, msg.WhyGranted),
			when(t.Varies, msg.WhyVaries.With(tool.Name)),
		)
	}
	for _, line := range printer.Text(facts...) {
		text = append(text, rich.Bullet(line.Spans...))
	}
	return append(text, printer.Text(howToChange(p, tool, clientFlag(requester), outcome, t))...)
}

// ruleMatch is a rule's pattern and effects, as the config spells them.
func ruleMatch(rule *policy.Rule) string {
	text := rule.Match.String()
	if rule.Only != 0 {
		text += ", only: [" + rule.Only.String() + "]"
	}
	if rule.Does != 0 {
		text += ", does: [" + rule.Does.String() + "]"
	}
	return text
}

// expected is the call's outcome, or with no arguments that of an ordinary call.
func expected(t policy.ToolPolicy) (policy.Outcome, msg.Message) {
	switch {
	case t.Outcome != "":
		return t.Outcome, t.Reason
	case t.Hard, t.Level == policy.Off:
		return policy.Refuse, t.Reason
	case t.Level == policy.Manual:
		return policy.Ask, t.Reason
	case !t.NeverAuto.IsZero():
		return policy.Ask, t.NeverAuto
	}
	return policy.Run, t.Reason
}

func whoApproves(p *policy.Policy, q policy.Quorum, requester policy.Actor) msg.Message {
	names, groups := p.Voters(q, []string{requester.Name})
	if voters := slices.Concat(names, groups); len(voters) > 0 {
		return msg.WhyApprovers.With(q.Need, msg.Or(voters))
	}
	return msg.WhyNoApprovers
}

// howToChange is the next step for someone who wants another outcome, unless the reason says it.
func howToChange(p *policy.Policy, tool tools.Tool, client string, outcome policy.Outcome, t policy.ToolPolicy) msg.Message {
	target, off := tool.Name+client, outcome == policy.Refuse && t.Level == policy.Off
	switch {
	case t.Reason.Is(msg.ServerDisabled):
		return msg.ServerNeedsEnabling.With(tool.Server)
	case t.Reason.Is(msg.OffEverywhere):
		return msg.ToUndoGlobalOff.With(tool.Name)
	case t.Hard:
		return when(t.Reason.Has(msg.RuleSays) || t.Reason.Is(msg.ListedInRole), msg.ToEditRule)
	case t.Reason.Is(msg.RejectedCall):
		return msg.ToUndoRejectedCall
	case off && p.Servers[tool.Server].Debug:
		return msg.ToTurnOnDebug.With(target)
	case off && (t.From == policy.FromSession || t.From == policy.FromChat):
		return msg.ToUndoOff.With(target)
	case off && t.RuleAt() != "":
		return msg.ToTurnOnAgainstRule.With(target)
	case off:
		return msg.ToTurnOn.With(target, tool.Name)
	case t.Fuse == policy.Changed || t.NeverAuto.Is(msg.DefinitionChanged):
		return msg.ToAcceptChange.With(tool.Server)
	case outcome == policy.Ask:
		return when(!t.Alarm && !t.Confirmed && t.Quorum.Need == 1, msg.ToSkipCards.With(target))
	}
	return when(outcome == policy.Run && t.Level == policy.Auto && len(t.Grants) == 0, msg.ToBeAsked.With(target))
}
