package commands

import (
	"slices"

	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

// tasks are what people most often want. Help starts from the first few that the reader may do.
var tasks = []struct {
	ability people.Ability
	how     msg.Message
}{
	{people.Talk, msg.TaskAsk},
	{people.UseCommands, msg.TaskSeeTools},
	{people.UseCommands, msg.TaskDecide},
	{people.Grant, msg.TaskFewerCards},
	{people.Talk, msg.TaskStop},
	{people.UseCommands, msg.TaskLookBack},
	{people.Talk, msg.TaskJoin},
}

const mostTasks = 5

func (in *invocation) help() (Reply, error) {
	if keyword(in.target) == "all" {
		return Reply{Text: in.allCommands(), Quiet: true}, nil
	} else if in.target != "" {
		return in.helpOn()
	}
	var text rich.Text
	for _, task := range tasks {
		if len(text) < mostTasks && in.Gate.People.Has(in.by.Actor, task.ability) {
			text = append(text, in.bullet(task.how))
		}
	}
	text = append(text, in.footnote(msg.HelpForMore))
	return Reply{Message: msg.HelpIntro, Text: in.withHint(text), Quiet: true}, nil
}

func (in *invocation) allCommands() rich.Text {
	items := map[policy.Rank]rich.Text{}
	for _, v := range verbs() {
		if group := max(v.ability.Rank, policy.Member); in.Gate.People.Has(in.by.Actor, v.ability) {
			items[group] = append(items[group], in.bullet(msg.HelpRow.With(v.synopsis(), v.about)))
		}
	}
	return slices.Concat(in.section(msg.HelpCommands, items[policy.Member]),
		in.section(msg.HelpForApprovers, items[policy.Approver]), in.section(msg.HelpForOwners, items[policy.Owner]))
}

// flagHelp explains each flag. A key that starts with a verb is for that verb alone.
var flagHelp = map[string]msg.Message{
	"once":      msg.HelpFlagOnce,
	"times":     msg.HelpFlagTimes,
	"for":       msg.HelpFlagFor,
	"arg":       msg.HelpFlagArg,
	"args":      msg.HelpFlagArgs,
	"args-file": msg.HelpFlagArgsFile,
	"to":        msg.HelpFlagTo,
	"risk":      msg.HelpFlagRisk,
	"chat":      msg.HelpFlagChat,
	"global":    msg.HelpFlagGlobal,
	"client":    msg.HelpFlagClient,
	"since":     msg.HelpFlagSince,
	"tool":      msg.HelpFlagTool,
	"by":        msg.HelpFlagBy,
	"last":      msg.HelpFlagLast,
	"of":        msg.HelpFlagOf,
	"audit to":  msg.HelpFlagPostTo,
}

func (v *verb) helpOnFlag(flag string) msg.Message {
	return flagHelp[v.name+" "+flag].Or(flagHelp[flag])
}

func (in *invocation) helpOn() (Reply, error) {
	v := findVerb(keyword(in.target))
	if v == nil {
		return Reply{}, msg.Join(msg.UnknownCommand.With(echo(in.target)), didYouMean(in.target, verbNames(), msg.HelpListsCommands))
	}
	text := rich.Text{rich.Line(rich.Code(v.fullUsage())), in.printer.Line(v.about)}
	for _, flag := range v.flags {
		text = append(text, in.bullet(v.helpOnFlag(flag)))
	}
	if v.example != "" {
		text = append(text, in.printer.Line(msg.HelpExample.With(v.example)))
	}
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) withHint(text rich.Text) rich.Text {
	if in.sender.Hint.IsZero() {
		return text
	}
	return append(text, in.footnote(in.sender.Hint))
}
