package commands

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/permissions"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

func (in *invocation) allow() (Reply, error) {
	tool, err := in.findTool(in.target)
	if err != nil {
		return Reply{}, err
	}
	allowance := permissions.GrantRequest{Tool: tool.Name, Uses: in.uses, For: in.duration, Exact: in.arguments}
	if allowance.Globs, err = in.heldArguments(tool); err != nil {
		return Reply{}, err
	}
	if who := keyword(in.to); who == policy.ToAnyone || who == "everyone" {
		allowance.To = policy.ToAnyone
	} else if who != "" {
		if allowance.To, err = in.findPerson(in.to); err != nil {
			return Reply{}, err
		}
	}
	if in.by.Session.Client != "" {
		allowance.To = in.requester().Name
	}
	allowed, err := in.Gate.Grant(in.tx, in.by, allowance)
	if err != nil {
		return Reply{}, err
	}

	reach := in.say(in.Gate.Permissions.DescribeGrant(allowed.Grant, in.by.Session.Where(allowed.Where)))
	text := rich.Text{rich.Line(rich.Plain("Granted "), rich.Code(tool.Name), rich.Plainf(": %s.", reach))}
	spent := len(allowed.Covered) == 1 && allowed.Grant.Uses == 1
	switch n := len(allowed.Covered); {
	case spent:
		text = append(text, rich.Line(rich.Plain("It went to the waiting call "), rich.Code(allowed.Covered[0].ID), rich.Plain(", and is used up.")))
	case n == 1:
		text = append(text, rich.Line(rich.Plain("One use went to the waiting call "), rich.Code(allowed.Covered[0].ID), rich.Plain(".")))
	case n > 1:
		text = append(text, rich.Line(rich.Plainf("It would cover %d waiting calls, so I spent it on none of them: decide each on its card.", n)))
	}
	if !allowed.Caveat.IsZero() {
		text = append(text, rich.Line(rich.Plain(allowed.Caveat.String())))
	}
	if !spent {
		text = append(text, rich.Line(rich.Plain("To end it: "), rich.Code("/mcp revoke "+allowed.Grant.ID+in.clientFlag())))
	}
	return Reply{Text: text}, nil
}

// heldArguments is the --arg globs, by the names that the tool has for them.
func (in *invocation) heldArguments(tool tools.Tool) (map[string]string, error) {
	globs := map[string]string{}
	for key, pattern := range in.globs {
		name, err := argumentName(tool, key)
		if top, nested, isNested := strings.Cut(key, "."); err != nil && isNested {
			name, err = argumentName(tool, top)
			name += "." + nested
		}
		if err != nil {
			return nil, err
		}
		if _, given := globs[name]; given {
			return nil, problem("--arg %s is given twice.", name)
		}
		globs[name] = pattern
	}
	return globs, nil
}

func (in *invocation) revoke() (Reply, error) {
	target := ""
	if keyword(in.target) != "all" {
		var choices []string
		for _, grant := range in.Gate.Permissions.Status(in.tx, in.by.Session).Grants {
			choices = append(choices, grant.ID, grant.Tool)
		}
		slices.Sort(choices)
		var err error
		if target, err = pick("grant here for", fullName(in.target), slices.Compact(choices), "Type /mcp to see the live ones."); err != nil {
			return Reply{}, problem("%v%s", err, in.threadsAside())
		}
	}
	ended, err := in.Gate.Permissions.Revoke(in.tx, in.by, target)
	if err != nil {
		return Reply{}, err
	}
	if len(ended) == 0 {
		return say(rich.Plainf("There was no grant to end %s.%s", in.here(), in.threadsAside()))
	}
	return say(rich.Plainf("Ended %s: %s.%s", policy.Count(len(ended), "grant"), describeEnded(ended), in.threadsAside()))
}

// threadsAside keeps someone who types in no thread from taking the threads' grants for ended.
func (in *invocation) threadsAside() string {
	if !in.by.ChatWide {
		return ""
	}
	return " Grants made in a thread stay: mention me there with mcp revoke, or end one tool's with /mcp off TOOL."
}

func describeEnded(grants []policy.Grant) string {
	var names []string
	for _, grant := range grants {
		names = append(names, fmt.Sprintf("%s (%s)", grant.Tool, grant.ID))
	}
	return joinNames(names)
}
