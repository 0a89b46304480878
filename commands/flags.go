package commands

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
)

// switches are the flags that take no value.
var switches = []string{"once", "chat", "global"}

// exclusive lists the flags that contradict each other.
var exclusive = [][2]string{
	{"once", "times"}, {"chat", "global"}, {"args", "args-file"}, {"arg", "args"}, {"arg", "args-file"},
	{"client", "chat"}, {"client", "global"}, {"client", "to"},
	{"risk", "times"}, {"risk", "once"}, {"risk", "global"},
}

func (c *Command) parseFlag(s *scanner, text string, seen map[string]bool) error {
	name, value, joined := strings.Cut(text, "=")
	name = strings.Map(func(r rune) rune {
		if r == '_' || strings.ContainsRune(dashes, r) {
			return '-'
		}
		return r
	}, keyword(name))

	switch {
	case !slices.Contains(c.verb.flags, name):
		var known []string
		for _, flag := range c.verb.flags {
			known = append(known, "--"+flag)
		}
		return c.misuse(msg.Join(msg.UnknownFlag.With(c.verb.name, echo(name)), didYouMean("--"+name, known, msg.NothingWasChanged)))
	case seen[name] && name != "arg":
		return c.misuse(msg.GivenTwice.With("--" + name))
	case slices.Contains(switches, name) && joined:
		return c.misuse(msg.FlagTakesNoValue.With(name))
	case !slices.Contains(switches, name) && !joined:
		w, err := s.next()
		if err != nil {
			return err
		}
		if _, isFlag := flagName(w.text); !isFlag || w.quoted {
			value = w.text
		}
	}
	// An empty value must not pass for no flag, which would make a grant wider.
	if strings.TrimSpace(value) == "" && !slices.Contains(switches, name) {
		return c.misuse(msg.FlagNeedsValue.With(name))
	}
	seen[name] = true
	if name == "for" || name == "since" {
		value = withUnit(s, value)
	}
	return c.setFlag(name, value)
}

// withUnit joins a unit that was typed apart from its number, as in "10 minutes".
func withUnit(s *scanner, number string) string {
	if _, err := strconv.ParseFloat(keyword(number), 64); err != nil {
		return number
	}
	ahead := *s
	unit, _ := ahead.next()
	joined := keyword(number) + " " + keyword(unit.text)
	if _, err := policy.ParseDuration(joined); err != nil {
		return number
	}
	*s = ahead
	return joined
}

func (c *Command) setFlag(name, value string) (err error) {
	switch name {
	case "once":
		c.uses = 1
	case "times":
		c.uses, err = c.count(name, value)
	case "last":
		c.last, err = c.count(name, value)
	case "for":
		if c.duration, err = policy.ParseDuration(keyword(value)); err != nil {
			return msg.BadDuration.With(echo(value))
		}
	case "chat":
		c.where = policy.FromChat
	case "global":
		c.where = policy.FromGlobal
	case "risk":
		if c.lowRisk = keyword(value) == string(policy.Low); !c.lowRisk {
			return msg.OnlyLowRisk
		}
	case "arg":
		return c.addGlob(value)
	case "args-file":
		c.argsFile = cmp.Or(strings.TrimRight(value, stops), value)
	case "args":
		arguments, err := parseArguments(value)
		if err != nil {
			return msg.BadFlagValue.With(name, msg.Of(err))
		}
		c.arguments = &arguments
	default:
		*map[string]*string{
			"to": &c.to, "client": &c.client,
			"since": &c.since, "tool": &c.tool, "by": &c.person, "of": &c.of,
		}[name] = plainName(value)
	}
	return err
}

func (c *Command) count(flag, value string) (int, error) {
	n, err := strconv.Atoi(keyword(value))
	if err != nil || n < 1 {
		return 0, msg.BadCount.With(flag, echo(value))
	}
	return n, nil
}

func (c *Command) addGlob(value string) error {
	key, pattern, isPair := strings.Cut(value, "=")
	if key = width.Fold.String(key); !isPair || key == "" {
		return msg.BadGlobPair.With(echo(value))
	}
	if _, err := match.Glob(pattern); err != nil {
		return msg.BadFlagValue.With("arg "+echo(key), msg.Of(err))
	}
	if _, given := c.globs[key]; given {
		return msg.GlobGivenTwice.With(echo(key))
	}
	if c.globs == nil {
		c.globs = map[string]string{}
	}
	c.globs[key] = pattern
	return nil
}

func (c *Command) checkFlags(seen map[string]bool) error {
	for _, flags := range exclusive {
		if seen[flags[0]] && seen[flags[1]] {
			return c.misuse(msg.FlagsContradict.With(flags[0], flags[1]))
		}
	}
	if slices.Contains(c.verb.flags, "risk") && c.lowRisk == (c.target != "") {
		return c.misuse(msg.NeedsToolOrRisk)
	}
	return nil
}
