package report

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy/match"
	"nodbot/approvals/redact"
)

const (
	maxArguments = 32
	maxChoices   = 5
	maxLiteral   = 120
)

// argumentUse narrows down, value by value, which matchers cover an argument. Masked and cut values add nothing.
type argumentUse struct {
	given, values int

	choices []args.Value
	hosts   []string
	folder  []string
	most    args.Value
	// Each is set by the first value that rules the matcher out.
	noChoice, noHost, noFolder, noMax bool
}

func (a *argumentUse) add(v args.Value, hidden bool) {
	if a.given++; !hidden {
		a.addValue(v)
	}
}

func (a *argumentUse) addValue(v args.Value) {
	if v.Kind == args.Array {
		for _, item := range v.Items {
			a.addValue(item)
		}
		return
	}
	a.values++
	if !a.noChoice && !slices.ContainsFunc(a.choices, v.Equal) {
		a.choices = append(a.choices, v)
		a.noChoice = len(a.choices) > maxChoices || v.Kind == args.Object || !pastable(v.Text)
	}

	if number, ok := v.Rat(); !ok || number.Sign() < 0 {
		a.noMax = true
	} else if most, ok := a.most.Rat(); !ok || number.Cmp(most) > 0 {
		a.most = v
	}

	if address, err := url.Parse(v.Text); err != nil || address.Hostname() == "" || strings.Contains(address.Host, "*") {
		a.noHost = true
	} else if !a.noHost && !slices.Contains(a.hosts, address.Host) {
		a.hosts = append(a.hosts, address.Host)
		a.noHost = len(a.hosts) > maxChoices
	}

	steps := strings.Split(path.Clean(v.Text), "/")
	a.noFolder = a.noFolder || v.Kind != args.String || strings.Contains(v.Text, "://") || steps[0] == ".."
	if a.values == 1 {
		a.folder = steps
	}
	shared := 0
	for shared < min(len(steps), len(a.folder)) && steps[shared] == a.folder[shared] {
		shared++
	}
	a.folder = a.folder[:shared]
}

func (a *argumentUse) matcher(name string, calls int) match.Matcher {
	// Only "any" lets an argument be left out, as most calls did with this one.
	if a.values == 0 || a.given*2 <= calls {
		return match.Any()
	}
	switch {
	case a.noChoice:
	case len(a.choices) == 1:
		return match.Equals(a.choices[0])
	default:
		return match.OneOf(a.choices...)
	}
	if m, err := match.Max(a.most); err == nil && !a.noMax {
		return m
	}
	if m, err := match.Host(a.hosts...); err == nil && !a.noHost {
		return m
	}
	folder := strings.Join(a.folder, "/")
	if lower := strings.ToLower(name); len(a.folder) == 0 && (strings.Contains(lower, "path") || lower == "file" || lower == "dir") {
		folder = "."
	}
	if m, err := match.Under(folder); err == nil && !a.noFolder && pastable(folder) {
		return m
	}
	return match.Any()
}

// narrowest leaves out an argument whose name cannot be written down, so that it still trips the fuse.
func narrowest(arguments map[string]*argumentUse, calls int) match.Conditions {
	conditions := match.Conditions{}
	for name, use := range arguments {
		if pastable(name) && name != "" && !strings.Contains(name, `\`) {
			conditions[strings.ReplaceAll(name, ".", `\.`)] = use.matcher(name, calls)
		}
	}
	return conditions
}

func isFree(m match.Matcher) bool { return m.String() == match.Any().String() }

func covers(c match.Conditions, e audit.Entry) bool {
	for name, m := range c {
		if !isFree(m) && e.Hides(strings.ReplaceAll(name, `\.`, ".")) {
			return false
		}
	}
	return c.Outside(match.Call{Args: *e.Args}).IsZero()
}

// pastable reports whether text means the same after going through a chat and into
// the config, where "${" starts a variable.
func pastable(text string) bool {
	return len(text) <= maxLiteral && audit.Visible(text) == text && !strings.ContainsAny(text, "$`") && !strings.Contains(text, redact.Mask)
}

func toolPattern(tool string) string {
	var pattern strings.Builder
	for _, c := range tool {
		if strings.ContainsRune(`*?[]{}\`, c) {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(c)
	}
	return yamlText(pattern.String())
}

// yamlText quotes all but plain lower-case names.
func yamlText(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == "" && !slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, text) {
		return text
	}
	return args.Text(text).JSON()
}
