package preview

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
)

var (
	// snapshotNode is an element in Playwright's snapshot: role, name, attributes and text. The page writes the name and the text.
	snapshotNode = regexp.MustCompile(`^(\w+(?: "(?:[^"\\]|\\.)*"| /.*/)?)((?: \[[^\]]*\])+)'?(?::(.*))?$`)
	reference    = regexp.MustCompile(`^(?:f\d+)?e\d+$`)
)

var pageActions = map[string]msg.Entry2[msg.Message, string]{
	"browser_click": msg.DoClick, "browser_type": msg.DoTypeInto, "browser_fill_form": msg.DoTypeInto, "browser_select_option": msg.DoSelectIn,
	"browser_hover": msg.DoHover, "browser_drag": msg.DoDrag, "browser_drop": msg.DoDropOn,
}

// describePage names the page, and the elements that the call's references stand for.
// Only those are hashed, since the rest of a live page changes all the time.
func describePage(redactor *redact.Redactor, call calls.Call, text string, preview *calls.Preview) {
	head, tree, _ := strings.Cut(text, "```yaml\n")
	address, title := fieldOf(head, "- Page URL: "), fieldOf(head, "- Page Title: ")
	var elements []string
	for _, target := range targetsIn(call.Args) {
		switch found := elementsAt(tree, target); {
		case !reference.MatchString(target):
			preview.Problem = msg.NotAReference.With(redactor.Brief(target, 60), redactor.Brief(address, 100))
		case len(found) != 1:
			preview.Problem = msg.NoSuchElement.With(target, redactor.Brief(address, 100))
		default:
			elements = append(elements, found[0])
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", address, elements))
	if preview.Hash = hex.EncodeToString(sum[:16]); !preview.Problem.IsZero() {
		return
	}
	preview.Text = msg.OnPage.With(title, address)
	for _, element := range elements {
		preview.Text = msg.PageElement.With(preview.Text, element)
	}
	site := address
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		site = parsed.Host
	}
	if action, known := pageActions[call.LocalName]; known && len(elements) > 0 {
		preview.Headline = action.With(calls.SomeOf(elements), site)
	} else if key, pressed := call.Args.Get("key"); pressed {
		preview.Headline = msg.DoPress.With(key.Text, site)
	}
}

func fieldOf(text, label string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+label)
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// targetsIn finds the references in a call's arguments and in a form's fields. Older releases say ref for target.
func targetsIn(arguments args.Value) (targets []string) {
	for _, name := range []string{"target", "ref", "startTarget", "startRef", "endTarget", "endRef"} {
		if value, given := arguments.Get(name); given {
			targets = append(targets, value.Text)
		}
	}
	const mostFields = 50
	fields, _ := arguments.Get("fields")
	for _, field := range fields.Items[:min(len(fields.Items), mostFields)] {
		targets = append(targets, targetsIn(field.With("fields", args.Value{}))...)
	}
	return targets
}

// elementsAt returns each element that claims the reference, by its role and its name or else its text.
func elementsAt(tree, target string) (found []string) {
	attribute := "[ref=" + target + "]"
	for line := range strings.SplitSeq(tree, "\n") {
		if !strings.Contains(line, attribute) {
			continue
		}
		line, quoted := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(line, " "), "- "), "'")
		node := snapshotNode.FindStringSubmatch(line)
		if node == nil || !slices.Contains(strings.Fields(node[2]), attribute) {
			continue
		}
		element := node[1]
		if quoted {
			element = strings.ReplaceAll(element, "''", "'")
		}
		// A field's text is its value, which may be a password.
		if !strings.Contains(element, " ") && !strings.HasSuffix(element, "box") {
			element += node[3]
		}
		found = append(found, element)
	}
	return found
}
