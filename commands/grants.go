package commands

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/msg"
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
	request := permissions.GrantRequest{Tool: tool.Name, Uses: in.uses, For: in.duration, Exact: in.arguments}
	if request.Globs, err = in.globsByName(tool); err != nil {
		return Reply{}, err
	}
	if who := keyword(in.to); who == policy.ToAnyone || who == "everyone" {
		request.To = policy.ToAnyone
	} else if who != "" {
		if request.To, err = in.findPerson(in.to); err != nil {
			return Reply{}, err
		}
	}
	if in.by.Session.Client != "" {
		request.To = in.requester().Name
	}
	allowed, err := in.Gate.Grant(in.tx, in.by, request)
	if err != nil {
		return Reply{}, err
	}

	reach := in.Gate.Permissions.DescribeGrant(allowed.Grant, in.by.Session.Where(allowed.Where))
	spent := len(allowed.Covered) == 1 && allowed.Uses == 1
	var waiting msg.Message
	switch n := len(allowed.Covered); {
	case spent:
		waiting = msg.GrantSpentAtOnce.With(allowed.Covered[0].ID)
	case n == 1:
		waiting = msg.GrantUsedOnce.With(allowed.Covered[0].ID)
	case n > 1:
		waiting = msg.GrantCoversSeveral.With(n)
	}
	return in.say(msg.GrantMade.With(tool.Name, reach), waiting, allowed.Caveat,
		when(!spent, msg.HowToRevoke.With(allowed.ID+clientFlag(in.requester()))))
}

// globsByName is the --arg globs, by the names that the tool has for them.
func (in *invocation) globsByName(tool tools.Tool) (map[string]string, error) {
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
			return nil, msg.GlobGivenTwice.With(echo(name))
		}
		globs[name] = pattern
	}
	return globs, nil
}

func (in *invocation) revoke() (Reply, error) {
	target := ""
	if keyword(in.target) != "all" {
		var choices []string
		status := in.Gate.Permissions.Status(in.tx, in.by.Session)
		for _, grant := range append(status.Grants, in.Gate.Permissions.GrantsBelow(in.tx, in.by)...) {
			choices = append(choices, grant.ID, grant.Tool)
		}
		for _, always := range status.Always {
			choices = append(choices, always.ID)
		}
		slices.Sort(choices)
		var err error
		if target, err = pick(fullName(in.target), slices.Compact(choices), msg.UnknownGrant, msg.StatusShowsGrants); err != nil {
			return Reply{}, err
		}
	}
	ended, err := in.Gate.Permissions.Revoke(in.tx, in.by, target)
	if err != nil {
		return Reply{}, err
	}
	taps, err := in.Gate.Permissions.RevokeAlways(in.tx, in.by, target)
	if err != nil {
		return Reply{}, err
	}
	return in.say(msg.Join(describeEnded(ended), describeAlwaysEnded(taps)).Or(msg.NoGrantToEnd.With(in.here())))
}

func describeAlwaysEnded(taps []permissions.Allowed) msg.Message {
	var shapes []msg.Message
	for _, tap := range taps {
		for _, shape := range tap.Shapes {
			shapes = append(shapes, msg.ShapeOf(shape))
		}
	}
	if more := len(shapes) - mostLines; more > 0 {
		shapes = append(shapes[:mostLines], msg.DoOthers.With(more))
	}
	return when(len(shapes) > 0, msg.AlwaysEnded.With(msg.AndOf(shapes...)))
}

func describeEnded(grants []policy.Grant) msg.Message {
	var names []string
	for _, grant := range grants {
		names = append(names, fmt.Sprintf("%s (%s)", grant.Tool, grant.ID))
	}
	return when(len(grants) > 0, msg.GrantsEnded.With(len(grants), msg.And(names)))
}

func (in *invocation) grantLine(g permissions.PlacedGrant, where msg.Message) rich.Block {
	return in.bullet(msg.GrantRow.With(g.Tool, in.Gate.Permissions.DescribeGrant(g.Grant, where), g.ID, g.By.String()))
}
