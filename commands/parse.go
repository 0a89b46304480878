package commands

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"nodbot/approvals/policy"
)

// ErrNotCommand means that the text is for the agent.
var ErrNotCommand = errors.New("not a command")

// Parse reads a message. Any error but ErrNotCommand is a reply for its sender.
func Parse(text string) (Command, error) {
	s := &scanner{strings.ToValidUTF8(text, "\ufffd")}
	// A whole command is often pasted from a code block.
	if whole := (scanner{strings.TrimFunc(s.rest, blank)}); strings.HasPrefix(whole.rest, "`") {
		if inner, err := whole.code(); err == nil && !whole.more() {
			s.rest = inner
		}
	}
	first, err := s.next()
	name, slashed := strings.CutPrefix(keyword(first.text), "/")
	if err != nil || name != "mcp" || first.quoted {
		return Command{}, ErrNotCommand
	}
	if !s.more() {
		return Command{verb: findVerb("status")}, nil
	}

	second, err := s.next()
	name = keyword(second.text)
	if flag, isFlag := flagName(name); isFlag && flag == "client" {
		s.rest, name = second.text+" "+s.rest, "status"
	}
	c := Command{verb: findVerb(name)}
	if c.verb != nil {
		err := c.parseRest(s)
		return c, err
	}
	nearest := policy.Nearest(name, verbNames())
	switch {
	case nearest != "":
		return Command{}, problem("There is no command %.30q. Did you mean /mcp %s?", second.text, nearest)
	case !slashed:
		return Command{}, ErrNotCommand // a sentence about MCP
	case err != nil:
		return Command{}, err
	}
	return Command{}, problem("There is no command %.30q. /mcp help lists them.", second.text)
}

// keyword folds away what keyboards add to a word: capitals, full-width forms, a closing stop.
func keyword(text string) string {
	text = strings.ToLower(width.Fold.String(text))
	if trimmed := strings.TrimRight(text, ".,!?。:"); trimmed != "" {
		return trimmed
	}
	return text
}

// flagName takes any run of dashes, since phones turn two hyphens into one dash.
func flagName(text string) (string, bool) {
	name := strings.TrimLeft(text, dashes)
	return name, name != text && name != "" && unicode.IsLetter([]rune(name)[0])
}

func (c *Command) parseRest(s *scanner) error {
	seen := map[string]bool{}
	for s.more() {
		if c.verb.tail == freeText && c.target != "" {
			c.note = strings.TrimFunc(s.rest, blank)
			break
		}
		w, err := s.next()
		if err != nil {
			return err
		}
		if name, isFlag := flagName(w.text); isFlag && (!w.quoted || strings.Contains(name, "=")) {
			err = c.parseFlag(s, name, seen)
		} else {
			err = c.parsePositional(w)
		}
		if err != nil {
			return err
		}
	}
	if c.target == "" && c.verb.target != "" && !strings.HasPrefix(c.verb.target, "[") {
		return c.misuse("It needs %s.", c.verb.target)
	}
	return c.checkFlags(seen)
}

func (c *Command) parsePositional(w word) error {
	key, value, isPair := strings.Cut(w.text, "=")
	switch {
	case c.verb.target != "" && c.target == "":
		if c.target = w.text; !w.quoted {
			c.target = strings.TrimRight(width.Fold.String(w.text), ".,!。")
		}
	case c.verb.tail != callArguments:
		if slices.Contains(c.verb.flags, keyword(w.text)) {
			return c.misuse("Did you mean --%s?", keyword(w.text))
		}
		return c.misuse("I did not expect %.40q.", w.text)
	case strings.HasPrefix(w.text, "{") && c.arguments == nil && c.pairs == nil:
		arguments, err := ParseArguments(w.text)
		if err != nil {
			return problem("Nothing was done: %v.", err)
		}
		c.arguments = &arguments
	case !isPair || key == "" || c.arguments != nil:
		return c.misuse(`I did not expect %.40q: give one JSON object, or KEY=VALUE pairs with quotes around a value that has spaces.`, w.text)
	default:
		c.pairs = append(c.pairs, pair{key, value, w.quoted})
	}
	return nil
}

func (c *Command) misuse(format string, args ...any) error {
	return problem("%v\nUsage: %s", problem(format, args...), c.verb.fullUsage())
}
