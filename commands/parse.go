package commands

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
)

// ErrNotCommand means that the text is for the agent.
var ErrNotCommand = errors.New("not a command")

// mostWords keeps the work on a pasted wall of text small.
const mostWords = 200

// gluedCode is a pairing code with no space before it. It is refused in front of everyone otherwise, and stays live.
var gluedCode = regexp.MustCompile(`^pair([:=].+|[a-z0-9]{12})$`)

// Parse reads a message. Any error but ErrNotCommand is a reply for its sender.
func Parse(text string) (Command, error) {
	s := &scanner{strings.ToValidUTF8(text, "\ufffd")}
	s.unwrap()
	first, err := s.next()
	name, slashed := strings.CutPrefix(keyword(first.text), "/")
	if err != nil || name != "mcp" || first.quoted {
		return Command{}, ErrNotCommand
	}
	if s.unwrap(); s.ended() {
		if strings.ContainsAny(s.rest, "?？") {
			return Command{verb: findVerb("help")}, nil
		}
		return Command{verb: findVerb("status")}, nil
	}

	afterName := *s
	second, err := s.next()
	name = keyword(second.text)
	if flag, isFlag := flagName(name); isFlag && asksForHelp(flag) {
		name = "help"
	} else if isFlag {
		*s, name = afterName, "status"
	}
	if glued := gluedCode.FindStringSubmatch(name); glued != nil {
		return Command{verb: findVerb("pair"), target: glued[1], note: s.rest}, nil
	}
	if c := (Command{verb: findVerb(name)}); c.verb != nil {
		err := c.parseRest(s)
		return c, err
	}
	// With no slash it may be a sentence about MCP, unless all but one word of it is a command.
	meant := Command{verb: findVerb(policy.Nearest(name, verbNames()))}
	switch {
	case meant.verb != nil && (slashed || meant.parseRest(s) == nil):
		return Command{}, msg.Join(msg.UnknownCommand.With(echo(second.text)), msg.DidYouMean.With("/mcp "+meant.verb.name))
	case !slashed:
		return Command{}, ErrNotCommand
	case err != nil:
		return Command{}, err
	}
	return Command{}, msg.Join(msg.UnknownCommand.With(echo(second.text)), msg.HelpListsCommands)
}

func asksForHelp(flag string) bool { return keyword(flag) == "help" || keyword(flag) == "h" }

// keyword folds away what keyboards add to a word: capitals, full-width forms, a closing stop.
func keyword(text string) string { return strings.ToLower(plainName(text)) }

// plainName is keyword for a name whose letter case may count.
func plainName(text string) string {
	text = width.Fold.String(text)
	return cmp.Or(strings.TrimRight(text, stops), text)
}

// flagName takes any run of dashes, since phones turn two hyphens into one dash.
func flagName(text string) (string, bool) {
	name := strings.TrimLeft(text, dashes)
	return name, name != text && name != "" && unicode.IsLetter([]rune(name)[0])
}

func (c *Command) parseRest(s *scanner) error {
	seen := map[string]bool{}
	for words := 0; !s.ended(); words++ {
		if words == mostWords {
			return msg.TooManyWords.With(mostWords)
		}
		if c.verb.tail == freeText && c.target != "" {
			c.note = strings.TrimFunc(s.rest, blank)
			break
		}
		w, err := s.next()
		if err != nil {
			return err
		}
		if name, isFlag := flagName(w.text); isFlag && !w.quoted && asksForHelp(name) {
			*c = Command{verb: findVerb("help"), target: c.verb.name}
			return nil
		} else if isFlag && (!w.quoted || strings.Contains(name, "=")) {
			err = c.parseFlag(s, name, seen)
		} else {
			err = c.parsePositional(w)
		}
		if err != nil {
			return err
		}
	}
	if c.target == "" && c.verb.target != "" && !strings.HasPrefix(c.verb.target, "[") {
		return c.misuse(missingTarget[c.verb.target].Or(msg.NeedsTarget.With(c.verb.target)))
	}
	return c.checkFlags(seen)
}

var missingTarget = map[string]msg.Message{
	"TOOL":        msg.NeedsToolName,
	"ID":          msg.NeedsCallID,
	"SERVER":      msg.NeedsServerName,
	"TOOL|ID|all": msg.NeedsGrantName,
}

func (c *Command) parsePositional(w word) error {
	key, value, isPair := strings.Cut(w.text, "=")
	switch {
	case c.verb.target != "" && c.target == "":
		if c.target = w.text; !w.quoted {
			c.target = plainName(w.text)
		}
	case c.verb.tail != callArguments:
		if slices.Contains(c.verb.flags, keyword(w.text)) {
			return c.misuse(msg.DidYouMean.With("--" + keyword(w.text)))
		} else if strings.Trim(w.text, dashes) == "" && w.text != "" {
			return c.misuse(msg.SpaceAfterDashes)
		}
		return c.misuse(msg.UnexpectedWord.With(echo(w.text)))
	case strings.HasPrefix(width.Fold.String(w.text), "{") && c.arguments == nil && c.pairs == nil:
		arguments, err := parseArguments(w.text)
		if err != nil {
			return msg.NothingWasDone.With(msg.Of(err))
		}
		c.arguments = &arguments
	case !isPair || key == "" || c.arguments != nil:
		return c.misuse(msg.UnexpectedArgument.With(echo(w.text)))
	default:
		c.pairs = append(c.pairs, pair{width.Fold.String(key), value, w.quoted})
	}
	return nil
}

func (c *Command) misuse(why msg.Message) error {
	return msg.WithUsage.With(why, c.verb.fullUsage())
}
