package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/tools"
)

// pick finds the name that was typed, in any letter case unless that is ambiguous.
func pick(what, typed string, names []string, advice string) (string, error) {
	if slices.Contains(names, typed) {
		return typed, nil
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, typed) })
	switch len(alike) {
	case 0:
		return "", problem("There is no %s %.60q. %s", what, typed, didYouMean(typed, names, advice))
	case 1:
		return alike[0], nil
	}
	return "", problem("%.60q could be %s. Mind the letter case.", typed, msg.Or(alike).String())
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
	name, err := pick("tool", typed, in.toolNames(), "/mcp list shows them.")
	if err == nil {
		tool, _ := catalog.Find(name)
		return tool, nil
	}
	servers := in.Gate.Policy().Servers
	if server, err := pick("server", typed, slices.Sorted(maps.Keys(servers)), ""); err == nil {
		return tools.Tool{}, problem("%s is a server, not a tool. /mcp list %[1]s shows its tools.", server)
	}
	for server, settings := range servers {
		if !strings.HasPrefix(typed, server+"_") {
			continue
		}
		if !settings.Enabled {
			return tools.Tool{}, problem("The server %s is disabled. An owner can give it enabled: true in the config, and type /mcp reload.", server)
		}
		if why := catalog.Problems[server]; why != "" {
			return tools.Tool{}, unavailableError{problem("The tools of %s are not available: %s", server, why)}
		}
	}
	for _, tool := range catalog.Tools {
		if strings.EqualFold(tool.LocalName, typed) || tool.Alias == typed {
			return tools.Tool{}, problem("There is no tool %.60q. Did you mean %s?", typed, tool.Name)
		}
	}
	return tools.Tool{}, err
}

func fullName(typed string) string { return strings.Replace(typed, ":", "_", 1) }

// unavailableError means that the tool may exist, on a server that cannot say so now.
type unavailableError struct{ error }

// findTools also takes a glob, which stands for the tools that match it now.
func (in *invocation) findTools(typed string) ([]string, error) {
	if !strings.ContainsAny(typed, "*?{[") {
		tool, err := in.findTool(typed)
		return []string{tool.Name}, err
	}
	pattern, err := match.ParsePattern(typed)
	if err != nil {
		return nil, problem("%v.", err)
	}
	names := slices.DeleteFunc(in.toolNames(), func(name string) bool { return !pattern.Matches(name) })
	if len(names) == 0 {
		return nil, problem("No tool matches %.60q. /mcp list shows them.", typed)
	}
	return names, nil
}

func (in *invocation) findServer() (string, error) {
	return pick("server", in.target, slices.Sorted(maps.Keys(in.Gate.Policy().Servers)), "/mcp servers lists them.")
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
	return pick("listed person", typed, p.AtLeast(policy.Guest), "Use a name from people in the config.")
}

// callID is the target as ids are stored.
func (in *invocation) callID() string { return strings.TrimPrefix(keyword(in.target), "#") }

// mostNames is how many names a reply spells out.
const mostNames = 15

func joinNames(names []string) string {
	if more := len(names) - mostNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), more)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
