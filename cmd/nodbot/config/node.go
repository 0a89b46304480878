package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
)

// The readers in this file take a nil node for a key that was left out. They
// record a fault and return the default, so that the caller simply goes on.

func (n *node) absent() bool { return n == nil || n.kind == null }

func (n *node) remark(format string, a ...any) remark {
	if n.name == "" {
		return remark{n.line, fmt.Sprintf(format, a...)}
	}
	return remark{n.line, fmt.Sprintf("%.60s: %s", n.name, fmt.Sprintf(format, a...))}
}

func (n *node) fail(format string, a ...any) { n.faults = append(n.faults, n.remark(format, a...)) }

func (n *node) warn(format string, a ...any) { n.cautions = append(n.cautions, n.remark(format, a...)) }

// list takes a single value for a list of one.
func (n *node) list() []*node {
	if n.absent() {
		return nil
	}
	if n.kind != list {
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool {
		if item.absent() {
			item.fail("an item of the list is empty; fill it in or remove it")
		}
		return item.absent()
	})
}

func (n *node) pairs() []entry {
	if n.absent() {
		return nil
	}
	if n.kind != mapping {
		n.fail("this takes keys and values; write `key: value`, with a space after the colon and no dash before it")
	}
	return n.entries
}

var separators = strings.NewReplacer("_", "", "-", "")

// spelling is the choice that a word is, whatever its letter case, dashes and underscores.
func spelling(word string, choices []string) string {
	if slices.Contains(choices, word) {
		return word
	}
	word = separators.Replace(strings.Trim(word, " "))
	for _, choice := range choices {
		if strings.EqualFold(word, separators.Replace(choice)) {
			return choice
		}
	}
	return ""
}

var variable = regexp.MustCompile(`\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(:-[^{}]*)?\}|\$\{`)

// expanded is a single value with its variables filled in, and nothing trimmed.
func (n *node) expanded() (string, bool) {
	if n.absent() {
		return "", false
	}
	if n.kind != scalar {
		n.fail("this takes a single value; if it starts with { or [, or holds \": \", put it in quotes")
		return "", false
	}
	ok, size := true, 0
	refuse := func(format string, a ...any) string {
		if ok = false; !n.dormant {
			n.fail(format, a...)
		}
		return ""
	}
	text := variable.ReplaceAllStringFunc(n.raw, func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		name, fallback := parts[1], parts[2]
		if reference == "$${" {
			return "${"
		}
		if name == "" {
			return refuse("a variable is written ${NAME} or ${NAME:-default}; for the characters themselves write $${")
		}
		value, _ := n.getenv(name)
		if value = strings.TrimSpace(value); value == "" && fallback == "" {
			return refuse("the variable %[1]s is not set, or is empty; set it in .env or the environment, or give a default: ${%[1]s:-value}", name)
		}
		if value == "" {
			return fallback[len(":-"):]
		}
		if size += len(value); size > maxFileSize {
			return refuse("with its variables filled in, this is larger than 1 MiB; shorten it")
		}
		n.secrets.Find(name, value)
		return value
	})
	n.filled = text
	return text, ok
}

// shownInChanges marks a value whose kind holds no secret.
func (n *node) shownInChanges() *node {
	if n != nil {
		n.public = true
	}
	return n
}

// parse reads a single value with read.
func parse[T any](n *node, otherwise T, read func(string) (T, error)) T {
	text, ok := n.expanded()
	if !ok {
		return otherwise
	}
	value, err := read(strings.TrimSpace(text))
	if err == nil {
		return value
	}
	if text != n.raw {
		// The error may quote the text, so it is made again from the variable's name.
		if _, err = read(n.raw); err == nil {
			err = errors.New("it is not valid here")
		}
		err = fmt.Errorf("once its variables are filled in: %w", err)
	}
	n.fail("%v", err)
	return otherwise
}

func (n *node) text() string {
	text, _ := n.expanded()
	return strings.TrimSpace(text)
}

func (n *node) secret() string {
	text := n.text()
	n.secrets.Add(text)
	return text
}

// word is text that must not be empty.
func (n *node) word() string {
	return parse(n, "", func(text string) (string, error) {
		if text == "" {
			return "", errors.New("this is empty; fill it in or remove it")
		}
		return text, nil
	})
}

func (n *node) says(word string) bool {
	return n != nil && n.kind == scalar && strings.EqualFold(n.text(), word)
}

func each[T any](n *node, read func(*node) T) []T {
	var values []T
	for _, item := range n.list() {
		values = append(values, read(item))
	}
	return values
}

// choice is one of the words, or "".
func (n *node) choice(words ...string) string {
	return parse(n.shownInChanges(), "", func(text string) (string, error) {
		if word := spelling(text, words); word != "" {
			return word, nil
		}
		return "", fmt.Errorf("%.40q is not known; %s", text, suggest(text, words))
	})
}

func parseFlag(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false; write one of those", text)
}

func parseCount[T int | int64](text string, least, most T) (T, error) {
	count, err := strconv.ParseInt(plainNumber(text), 10, 64)
	if err != nil || count < int64(least) || count > int64(most) {
		return 0, fmt.Errorf("%.40q will not do; write a whole number from %d to %d", text, least, most)
	}
	return T(count), nil
}

// plainNumber spells 1_000, 1000.0 and 1e3 alike, and leaves other text as it is.
func plainNumber(text string) string {
	value, _ := args.ParseValue([]byte(strings.ReplaceAll(text, "_", "")))
	// To much of the world, 1.000 is a thousand.
	if number, ok := value.Rat(); ok && !strings.HasSuffix(text, ".000") {
		digits, _ := number.FloatPrec()
		return number.FloatString(digits)
	}
	return text
}

func parseCost(text string) (policy.Cost, error) { return policy.ParseCost(plainNumber(text)) }

func (n *node) path() string {
	if text := n.word(); text != "" {
		return absolute(text, n.Dir, n.getenv)
	}
	return ""
}

func absolute(path, dir string, getenv func(string) (string, bool)) string {
	if home, _ := getenv("HOME"); home != "" && strings.HasPrefix(path+"/", "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (n *node) url(schemes ...string) string {
	return parse(n, "", func(text string) (string, error) {
		n.secrets.Find("", text)
		return text, checkURL(text, schemes...)
	})
}

func (n *node) baseURL() string { return strings.TrimRight(n.url("https", "http"), "/") }

// checkURL does not quote the URL, which may hold a password.
func checkURL(text string, schemes ...string) error {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return fmt.Errorf("this is not a usable URL; start it with %s:// and a host, and percent-encode any password", strings.Join(schemes, ":// or "))
	}
	return nil
}

// json is the node as a JSON value. What is not quoted is a number or a boolean if it looks like one.
func (n *node) json() args.Value {
	var v args.Value
	switch n.kind {
	case null:
		v = args.Value{Kind: args.Null, Text: "null"}
	case list:
		v.Kind = args.Array
		for _, item := range n.items {
			v.Items = append(v.Items, item.json())
		}
	case mapping:
		for _, e := range n.entries {
			v.Fields = append(v.Fields, args.Field{Name: e.key, Value: e.value.json()})
		}
	case scalar:
		text, _ := n.expanded()
		n.secrets.Find(n.name, text)
		typed, err := args.ParseValue([]byte(strings.ToLower(text)))
		if v = args.Text(text); err == nil && !n.quoted && (typed.Kind == args.Number || typed.Kind == args.Bool) {
			v = typed
		}
	}
	return v
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("%.40q is not a time zone; write an IANA name with its capitals, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}
