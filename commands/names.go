package commands

import (
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

// pick finds the name that was typed, in any letter case unless that is ambiguous.
func pick(typed string, names []string, unknown msg.Entry1[string], advice msg.Message) (string, error) {
	if slices.Contains(names, typed) {
		return typed, nil
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, typed) })
	switch len(alike) {
	case 0:
		return "", msg.Join(unknown.With(echo(typed)), didYouMean(typed, names, advice))
	case 1:
		return alike[0], nil
	}
	return "", msg.AmbiguousName.With(echo(typed), msg.Or(alike))
}

func (in *invocation) toolNames() []string {
	var names []string
	for _, tool := range in.Gate.Servers.Known().Tools {
		names = append(names, tool.Name)
	}
	return names
}

// findTool takes `server_tool` and `server:tool`.
func (in *invocation) findTool(typed string) (tools.Tool, error) {
	if tool, found := in.Gate.Servers.Known().FindFor(in.by.Session.Client, typed); found {
		return tool, nil
	}
	typed = fullName(typed)
	catalog := in.Gate.Servers.Known()
	name, err := pick(typed, in.toolNames(), msg.UnknownTool, msg.ListShowsTools)
	if err == nil {
		tool, _ := catalog.Find(name)
		return tool, nil
	}
	if server, err := in.findServer(typed); err == nil {
		return tools.Tool{}, msg.ServerIsNoTool.With(server)
	}
	if server := catalog.ServerAtFault(typed); server != "" && in.Gate.Policy().Servers[server].Enabled {
		return tools.Tool{}, msg.ServerToolsUnavailable.With(server, catalog.Problems[server])
	}
	for server, settings := range in.Gate.Policy().Servers {
		if strings.HasPrefix(typed, server+"_") && !settings.Enabled {
			return tools.Tool{}, msg.ServerNeedsEnabling.With(server)
		}
	}
	for _, tool := range catalog.Tools {
		if strings.EqualFold(tool.LocalName, typed) || tool.Alias == typed {
			return tools.Tool{}, msg.Join(msg.UnknownTool.With(echo(typed)), msg.DidYouMean.With(tool.Name))
		}
	}
	return tools.Tool{}, err
}

func fullName(typed string) string { return strings.Replace(typed, ":", "_", 1) }

// findTools also takes a glob, which stands for the tools that match it now.
func (in *invocation) findTools(typed string) ([]string, error) {
	if !strings.ContainsAny(typed, "*?{[") {
		tool, err := in.findTool(typed)
		return []string{tool.Name}, err
	}
	pattern, err := match.ParsePattern(typed)
	if err != nil {
		return nil, msg.Sentence.With(msg.Of(err))
	}
	names := slices.DeleteFunc(in.toolNames(), func(name string) bool { return !pattern.Matches(name) })
	if len(names) == 0 {
		return nil, msg.Join(msg.NoToolMatches.With(echo(typed)), msg.ListShowsTools)
	}
	return names, nil
}

func (in *invocation) findServer(typed string) (string, error) {
	return pick(typed, slices.Sorted(maps.Keys(in.Gate.Policy().Servers)), msg.UnknownServer, msg.ServersListsThem)
}

// findPerson takes a name, an id, or a mention.
func (in *invocation) findPerson(typed string) (string, error) {
	p := in.Gate.Policy()
	typed = strings.TrimPrefix(typed, "@")
	if person, listed := p.Person(typed); listed {
		return person.Name, nil
	}
	if strings.EqualFold(typed, "me") {
		return in.by.Name, nil
	}
	return pick(typed, p.AtLeast(policy.Guest), msg.UnknownPerson, msg.UseListedName)
}

// callID is the target as ids are stored.
func (in *invocation) callID() string { return strings.TrimPrefix(keyword(in.target), "#") }
