package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

func (in *invocation) allow() (Reply, error) {
	tool, err := in.findTool(in.target)
	if err != nil {
		return Reply{}, err
	}
	allowance := approvals.Allowance{Tool: tool.Name, Uses: in.uses, For: in.duration, Exact: in.arguments}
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
	allowed, err := in.Gate.Allow(in.tx, in.by, allowance)
	if err != nil {
		return Reply{}, err
	}

	reach := in.placed(in.Gate.DescribeGrant(allowed.Grant, allowed.Where, in.tx.Now()))
	text := chat.Text{chat.Line(chat.Plain("Granted "), chat.Code(tool.Name), chat.Plainf(": %s.", reach))}
	spent := len(allowed.Covered) == 1 && allowed.Grant.Uses == 1
	switch n := len(allowed.Covered); {
	case spent:
		text = append(text, chat.Line(chat.Plain("It went to the waiting call "), chat.Code(allowed.Covered[0].ID), chat.Plain(", and is used up.")))
	case n == 1:
		text = append(text, chat.Line(chat.Plain("One use went to the waiting call "), chat.Code(allowed.Covered[0].ID), chat.Plain(".")))
	case n > 1:
		text = append(text, chat.Line(chat.Plainf("It would cover %d waiting calls, so I spent it on none of them: decide each on its card.", n)))
	}
	if allowed.Caveat != "" {
		text = append(text, chat.Line(chat.Plain(allowed.Caveat)))
	}
	if !spent {
		text = append(text, chat.Line(chat.Plain("To end it: "), chat.Code("/mcp revoke "+allowed.Grant.ID+in.clientFlag())))
	}
	return Reply{Text: text}, nil
}

// clientFlag points a command that a reply offers at the same session.
func (in *invocation) clientFlag() string {
	if client := in.by.Session.Client; client != "" {
		return " --client " + client
	}
	return ""
}

// heldArguments is the --arg globs, by the names that the tool has for them.
func (in *invocation) heldArguments(tool approvals.Tool) (map[string]string, error) {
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
		for _, grant := range in.Gate.Status(in.tx, in.by.Session).Grants {
			choices = append(choices, grant.ID, grant.Tool)
		}
		slices.Sort(choices)
		var err error
		if target, err = pick("grant here for", fullName(in.target), slices.Compact(choices), "Type /mcp to see the live ones."); err != nil {
			return Reply{}, problem("%v%s", err, in.threadsAside())
		}
	}
	ended, err := in.Gate.Revoke(in.tx, in.by, target)
	if err != nil {
		return Reply{}, err
	}
	if len(ended) == 0 {
		return say(chat.Plainf("There was no grant to end %s.%s", in.here(), in.threadsAside()))
	}
	return say(chat.Plainf("Ended %s: %s.%s", policy.Count(len(ended), "grant"), describeEnded(ended), in.threadsAside()))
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

func setLevel(level policy.Level) func(*invocation) (Reply, error) {
	return func(in *invocation) (Reply, error) {
		if in.lowRisk {
			return in.triage(level == policy.Auto)
		}
		tools, err := in.findTools(in.target)
		// Turning a tool off must not have to wait for its server.
		if _, unavailable := errors.AsType[unavailableError](err); unavailable && (level == policy.Off || level == "") {
			tools, err = []string{fullName(in.target)}, nil
		}
		if err != nil {
			return Reply{}, err
		}
		done, err := in.Gate.SetLevel(in.tx, in.by, approvals.LevelChange{
			Tools: tools, Level: level, Where: cmp.Or(in.where, policy.FromSession), Uses: in.uses, For: in.duration,
		})
		if err != nil {
			return Reply{}, err
		}
		return in.levelsSet(done), nil
	}
}

func (in *invocation) levelsSet(done approvals.LevelsSet) Reply {
	var text chat.Text
	if len(done.Set) > 0 {
		be := " is "
		if len(done.Set) > 1 {
			be = " are "
		}
		words := be + in.placed(in.Gate.DescribeSetting(done.Setting, done.Where, in.tx.Now())) + "."
		text = append(text, chat.Line(chat.Code(joinNames(done.Set)), chat.Plain(words+in.consequences(done))))
	}
	for _, why := range done.Skipped[:min(len(done.Skipped), mostNames)] {
		text = append(text, chat.Line(chat.Plain(why)))
	}
	if more := len(done.Skipped) - mostNames; more > 0 {
		text = append(text, chat.Line(chat.Plainf("I left %d more as they are.", more)))
	}
	return Reply{Text: text, Problem: len(done.Set) == 0, Quiet: len(done.Set) == 0}
}

func (in *invocation) consequences(done approvals.LevelsSet) string {
	if done.Setting.Level == policy.Off {
		if done.Cancelled > 0 {
			return fmt.Sprintf(" That also ends grants, and I cancelled %s here.", policy.Count(done.Cancelled, "waiting call"))
		}
		return " That also ends grants and waiting calls."
	}
	tool, found := in.Gate.Find(in.by.Session, done.Set[0])
	if len(done.Set) > 1 || !found {
		return ""
	}
	outlook := in.Gate.Explain(in.tx, in.by, tool, nil)
	switch {
	case outlook.Level != done.Setting.Level:
		return fmt.Sprintf(" Here it is now %s: %s.", outlook.Level, outlook.Reason)
	case outlook.Level == policy.Auto && outlook.Limit.Count > 0:
		return fmt.Sprintf(" Then it goes back to its earlier level. Its limit of %s still applies.", outlook.Limit)
	case outlook.Level == policy.Auto:
		return " Then it goes back to its earlier level."
	}
	return ""
}

func (in *invocation) triage(on bool) (Reply, error) {
	in.by.ChatWide = in.by.ChatWide || in.where == policy.FromChat
	if !on {
		if err := in.Gate.EndTriage(in.tx, in.by); err != nil {
			return Reply{}, err
		}
		return say(chat.Plainf("Low-risk tools are back at their levels %s.", in.here()))
	}
	until, err := in.Gate.Triage(in.tx, in.by, in.duration)
	if err != nil {
		return Reply{}, err
	}
	return say(chat.Plainf("Low-risk tools that are not off run with no card and no limit %s, %s. To end that sooner: ", in.here(), in.Gate.DescribeEnd(until, in.by.Scope(), in.tx.Now())),
		chat.Code("/mcp reset --risk low"+in.clientFlag()))
}

func (in *invocation) incident() (Reply, error) {
	if keyword(in.target) == "clear" {
		return in.clearIncident()
	}
	tool, err := in.findTool(in.target)
	if _, unavailable := errors.AsType[unavailableError](err); unavailable {
		tool.Name, err = fullName(in.target), nil
	}
	if err != nil {
		return Reply{}, err
	}
	until, err := in.Gate.Incident(in.tx, in.by, tool.Name, in.note)
	if err != nil {
		return Reply{}, err
	}
	return say(chat.Plain("Incident noted: "), chat.Code(tool.Name), chat.Plainf(" is never auto, anywhere, until %s. An owner can lift that with ", in.Gate.Clock(until, in.tx.Now())),
		chat.Code("/mcp incident clear "+tool.Name))
}

func (in *invocation) clearIncident() (Reply, error) {
	s := scanner{in.note}
	typed, err := s.next()
	if err != nil || typed.text == "" || !s.ended() {
		return Reply{}, problem("It needs one tool.\nUsage: /mcp incident clear TOOL")
	}
	// Unlike the report of an incident, this permits something.
	if err := in.timely(); err != nil {
		return Reply{}, err
	}
	name := fullName(plainName(typed.text))
	if tool, err := in.findTool(name); err == nil {
		name = tool.Name
	}
	if err := in.Gate.ClearIncident(in.tx, in.by, name); err != nil {
		return Reply{}, err
	}
	return say(chat.Plain("Incident cleared: "), chat.Code(name), chat.Plain(" may be auto again, everywhere."))
}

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
