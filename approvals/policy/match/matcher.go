package match

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"nodbot/approvals/args"
	"nodbot/approvals/effects/toolname"
)

// Matcher tests one argument. A list passes only if each of its items does.
type Matcher struct {
	key, operand string // as in the config
	check        func(argument, args.Value) Truth
	missing      Truth // the answer when the argument is not given
	// wild is set if no one folder holds all the paths that it matches and nothing else. It lists their sieves.
	wild []string
}

// argument is where a value was found, which says how to read it.
type argument struct {
	*Call
	*argumentName
}

// argumentName is a name, with what its words say of the value.
type argumentName struct {
	name          string
	steps         []string
	noun          string
	command, path bool
	// anyPath marks a name such as path or file_path, which says nothing of the path's part in the call.
	anyPath bool
}

func readName(name string) *argumentName {
	noun := argumentNoun(name)
	const general Words = " path paths file files filepath filepaths filename filenames "
	return &argumentName{
		name: name, steps: splitArgumentName(name), noun: noun, command: commandWords.Has(noun), path: pathWords.Has(noun),
		anyPath: general.Has(strings.Join(toolname.Words(name), "")),
	}
}

func (a argument) is(kind Words) bool { return kind.Has(a.noun) }

func (a argument) isPath() bool {
	return a.path || slices.ContainsFunc(a.Server.PathArgs, func(name string) bool {
		return strings.EqualFold(name, a.name) || strings.EqualFold(name, a.name[strings.LastIndexByte(a.name, '.')+1:])
	})
}

func (m Matcher) test(a argument, v args.Value) Truth {
	if m.check == nil {
		return Maybe
	}
	return m.check(a, v)
}

// String is the matcher in the config's syntax, such as {glob: "docs/**"}.
func (m Matcher) String() string {
	if m.key == "any" {
		return "{any: true}"
	}
	return "{" + m.entries() + "}"
}

func (m Matcher) entries() string {
	if m.key == "" {
		return m.operand
	}
	return m.key + ": " + m.operand
}

// Any matches every value.
func Any() Matcher {
	return Matcher{key: "any", operand: "true", check: func(argument, args.Value) Truth { return Yes }}
}

// Not matches what m surely does not.
func Not(m Matcher) Matcher {
	not := Matcher{key: "not", operand: m.String(), missing: Maybe, check: func(a argument, v args.Value) Truth { return Yes - m.test(a, v) }}
	if m.wild != nil {
		not.wild = anything
	}
	return not
}

// AllOf matches what each of the matchers does.
func AllOf(first Matcher, others ...Matcher) Matcher {
	for _, next := range others {
		left := first
		first = Matcher{
			operand: left.entries() + ", " + next.entries(),
			check:   func(a argument, v args.Value) Truth { return min(left.test(a, v), next.test(a, v)) },
			missing: min(left.missing, next.missing),
			wild:    slices.Concat(left.wild, next.wild),
		}
	}
	return first
}

// AnyOf matches what one of the matchers does. They are of one kind, such as Under.
func AnyOf(first Matcher, others ...Matcher) Matcher {
	if len(others) == 0 {
		return first
	}
	operands, wild := []string{first.operand}, slices.Clone(first.wild)
	for _, m := range others {
		operands, wild = append(operands, m.operand), append(wild, m.wild...)
	}
	return Matcher{key: first.key, operand: "[" + strings.Join(operands, ", ") + "]", wild: wild, check: eachItem(func(a argument, v args.Value) Truth {
		truth := first.test(a, v)
		for _, m := range others {
			truth = max(truth, m.test(a, v))
		}
		return truth
	})}
}

// Equals matches one JSON value.
func Equals(want args.Value) Matcher {
	m := OneOf(want)
	m.key, m.operand = "equals", want.JSON()
	return m
}

// OneOf matches any of the JSON values.
func OneOf(choices ...args.Value) Matcher {
	spelled, paths := make([]string, len(choices)), make([]rulePath, len(choices))
	for i, choice := range choices {
		spelled[i], paths[i].text = choice.JSON(), choice.Text
	}
	each := eachItem(func(a argument, v args.Value) Truth {
		truth := No
		for i, choice := range choices {
			if truth = max(truth, a.equals(choice, &paths[i], v)); truth == Yes {
				break
			}
		}
		return truth
	})
	return Matcher{key: "one_of", operand: "[" + strings.Join(spelled, ", ") + "]", check: func(a argument, v args.Value) Truth {
		if v.Kind == args.Array && slices.ContainsFunc(choices, v.Equal) {
			return Yes
		}
		return each(a, v)
	}}
}

func (a argument) equals(want args.Value, asPath *rulePath, v args.Value) Truth {
	if want.Kind != args.String || v.Kind != args.String {
		if want.Equal(v) {
			return Yes
		}
		// Servers coerce "5" to 5, and take null for their default.
		return perhaps(v.Kind == args.Null || v.Kind == args.Object && want.Kind != args.Object ||
			want.Text != "" && foldText(want.Text) == foldText(v.Text))
	}
	switch {
	case want.Text == v.Text:
		return Yes
	case a.command:
		return min(Maybe, commandTest{func(text string) bool { return text == want.Text }, want.Text, a.Call}.command(v.Text))
	case isWebURL(want.Text):
		return sameURL(want.Text, v.Text)
	case a.isPath():
		wanted, near := a.near(asPath, v.Text)
		if !near {
			return No
		}
		return a.testPath(v.Text, func(file string) Truth {
			return bestOf(wanted, func(form string) Truth {
				return max(surely(file == form), perhaps(foldText(file) == foldText(form) || !a.Server.Builtin && a.takesAlong(file, form)))
			})
		})
	}
	return agreeOn(a.textReadings(v.Text, want.Text), func(text string) Truth {
		return max(surely(text == want.Text), perhaps(foldText(text) == foldText(want.Text)))
	})
}

// Glob matches a pattern. In a path, * stays within one folder and ** does not; in a URL's
// host, * stays within the host; elsewhere, and on its own, * stands for any characters.
func Glob(pattern string) (Matcher, error) {
	if err := checkGlob(pattern); err != nil {
		return Matcher{}, err
	}
	m := Matcher{key: "glob", operand: args.Text(pattern).JSON(), check: Any().check}
	if pattern == "*" {
		return m, nil
	}
	matches := func(text string) bool { return globText(pattern, text) }
	prefix, folded, webURL := globPrefix(pattern), foldText(pattern), isWebURL(pattern)
	start, rest := splitPathGlob(pattern)
	named := &rulePath{text: start}
	if start == "" || rest != "" && rest != "**" {
		m.wild = sieve(rest)
	}
	m.check = eachText(func(a argument, text string) Truth {
		switch {
		case a.command:
			if text == pattern && !strings.ContainsAny(pattern, "*?") {
				return Yes
			}
			return commandTest{matches, prefix, a.Call}.command(text)
		case webURL:
			return a.globURL(pattern, text)
		case a.isPath() || isFileURL(pattern):
			starts, near := a.near(named, text)
			if !near && start != "" {
				return No
			}
			glob := newPathGlob(start, rest, starts)
			return a.testPath(text, func(file string) Truth {
				return max(glob.test(file), perhaps(a.unseen && m.wild != nil || !a.Server.Builtin && a.takesAlongGlob(file, glob)))
			})
		}
		truth := agreeOn(a.textReadings(text, pattern), func(text string) Truth {
			if matches(text) {
				return Yes
			}
			return perhaps(globText(folded, foldText(text)))
		})
		// "*.example.com/*" is about the host, whatever a URL's path spells.
		if a.is(urlWords) && isWebURL(text) && a.globURL("*://"+pattern, text) != truth {
			return Maybe
		}
		return truth
	})
	return m, nil
}

// Regex matches the whole of a value, in RE2 syntax. It sees a path both
// absolute and, if that is inside the server's folder, relative to it.
func Regex(expression string) (Matcher, error) {
	if len(expression) > maxPatternLength {
		return Matcher{}, fmt.Errorf("the regex is longer than %d bytes; shorten it", maxPatternLength)
	}
	// On its own first, so that "a)|(b" cannot break out of the anchors.
	bare, err := regexp.Compile(expression)
	if err != nil {
		return Matcher{}, fmt.Errorf("%w; use RE2 syntax, which has no lookahead or backreferences", err)
	}
	exact, exactErr := regexp.Compile(`^(?:` + expression + `)$`)
	loose, looseErr := regexp.Compile(`(?is)^(?:` + expression + `)$`)
	if exactErr != nil || looseErr != nil {
		return Matcher{}, errors.New(`the regex cannot be anchored; end each \Q with \E`)
	}
	multiline := regexp.MustCompile(`(?s)^(?:` + expression + `)$`)
	prefix, _ := bare.LiteralPrefix()
	return Matcher{key: "regex", operand: args.Text(expression).JSON(), wild: anything, check: eachText(func(a argument, text string) Truth {
		switch {
		case a.command:
			return commandTest{exact.MatchString, prefix, a.Call}.command(text)
		case a.isPath() && !isWebURL(text):
			bases := a.pathForms(".", a.pathBase())
			return a.testPath(text, func(file string) Truth {
				return bestOf(append(relativeTo(bases, file), file), func(form string) Truth {
					return max(surely(exact.MatchString(form)), perhaps(a.unseen || loose.MatchString(form)))
				})
			})
		}
		readings := a.textReadings(text, expression)
		if isWebURL(text) {
			address, ok := a.address(text)
			if !ok {
				return Maybe
			}
			readings = []string{text, address.String()}
		}
		return agreeOn(readings, func(text string) Truth {
			if exact.MatchString(text) {
				return Yes
			}
			return perhaps(multiline.MatchString(strings.TrimSpace(text)))
		})
	})}, nil
}

// Under matches a folder and every path in it.
func Under(folder string) (Matcher, error) {
	if strings.TrimSpace(folder) == "" || strings.ContainsAny(folder, "*\x00") || isWebURL(folder) {
		return Matcher{}, errors.New("under takes a folder, such as docs; for a pattern or a URL use glob")
	}
	named := &rulePath{text: folder}
	return Matcher{key: "under", operand: args.Text(folder).JSON(), check: eachText(func(a argument, text string) Truth {
		folders, near := a.near(named, text)
		if !near {
			return No
		}
		return a.testPath(text, func(file string) Truth {
			return bestOf(folders, func(folder string) Truth {
				return max(surely(pathWithin(folder, file)), perhaps(pathWithin(foldText(folder), foldText(file)) || a.takesAlong(file, folder)))
			})
		})
	})}, nil
}

// Max matches numbers up to and including the limit.
func Max(limit args.Value) (Matcher, error) {
	most, ok := limit.Rat()
	if !ok {
		return Matcher{}, errors.New("max takes a number, such as 100")
	}
	return Matcher{key: "max", operand: limit.Text, check: eachItem(func(_ argument, v args.Value) Truth {
		number, ok := v.Rat()
		// To many tools, -1 means no limit.
		if !ok || number.Sign() < 0 && most.Sign() >= 0 {
			return Maybe
		}
		return surely(number.Cmp(most) <= 0)
	})}, nil
}

func eachItem(test func(argument, args.Value) Truth) func(argument, args.Value) Truth {
	var each func(argument, args.Value) Truth
	each = func(a argument, v args.Value) Truth {
		if v.Kind != args.Array {
			return test(a, v)
		}
		truth := agreeOn(v.Items, func(item args.Value) Truth { return each(a, item) })
		if truth == No && a.command {
			// The list may be the words of one command.
			words := make([]string, len(v.Items))
			for i, item := range v.Items {
				words[i] = item.Text
			}
			return min(Maybe, test(a, args.Text(strings.Join(words, " "))))
		}
		return truth
	}
	return each
}

func eachText(test func(argument, string) Truth) func(argument, args.Value) Truth {
	return eachItem(func(a argument, v args.Value) Truth {
		if v.Kind == args.Object || v.Kind == args.Null {
			return Maybe
		}
		if number, ok := v.Rat(); ok && (strings.ContainsAny(v.Text, "eE") || number.IsInt()) {
			digits, _ := number.FloatPrec()
			return agreeOn([]string{v.Text, number.FloatString(digits)}, func(text string) Truth { return test(a, text) })
		}
		return test(a, v.Text)
	})
}

// textReadings lists what a server may make of text that is not known to be a path.
func (a argument) textReadings(text, pattern string) []string {
	readings := []string{text}
	if strings.Contains(pattern, "/") && climbs(text) {
		readings = append(readings, path.Clean(text))
	}
	if strings.Contains(text, "@") && a.is(recipientWords) {
		readings = append(readings, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",; \t\r\n", r) })...)
	}
	return readings
}

// foldText drops the differences that many servers and file systems ignore.
func foldText(text string) string {
	text = strings.TrimSpace(text)
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.ToLower(strings.ToUpper(text)))
		}
	}
	return strings.ToLower(text)
}

// bestOf is the best answer for any of several names of one thing, or Maybe if there is no name.
func bestOf(names []string, test func(string) Truth) Truth {
	truth := perhaps(len(names) == 0)
	for _, name := range names {
		truth = max(truth, test(name))
	}
	return truth
}
