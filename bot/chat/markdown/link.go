package markdown

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"golang.org/x/text/unicode/norm"

	"nodbot/approvals/rich"
)

// link writes a link or an image.
func (c *converter) link(out *line, node ast.Node, style rich.Span) {
	var destination []byte
	switch node := node.(type) {
	case *ast.Link:
		destination = node.Destination
	case *ast.Image:
		destination = node.Destination
	}
	if c.linkBudget -= len(destination); c.linkBudget < 0 {
		return
	}
	var inner line
	c.children(&inner, node, style, true)
	label := inner.finish()
	words, target := rich.Text{rich.Line(label...)}.String(), unescape(string(destination))
	if escaped := strings.ReplaceAll(target, " ", "%20"); linkable(escaped) {
		target, style.URL = escaped, escaped
	}

	if blank(label) {
		out.add(style, target)
		return
	}
	honest := style.URL != "" && !posesAsAnother(words, target)
	for _, span := range label {
		if honest {
			span.URL = target
		}
		out.add(span, span.Text)
	}
	if !honest && target != "" && target != words {
		around := style
		around.URL = ""
		out.add(around, " (")
		out.add(style, target)
		out.add(around, ")")
	}
}

func linkable(target string) bool {
	parsed, err := url.Parse(target)
	if err != nil || strings.ContainsFunc(target, func(r rune) bool { return invisible(r) || unicode.IsSpace(r) }) {
		return false
	}
	if parsed.Scheme == "mailto" {
		return parsed.Opaque != ""
	}
	// In "https://bank.example@evil.example" the first name is a decoy.
	return (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" && parsed.User == nil
}

var address = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`://|[\pL\pN]\.\pL{2}|[a-z0-9]。[a-z]{2}|\d\.\d+\.\d+\.\d`)
})

// posesAsAnother reports whether a label reads as an address that target is not at or under.
func posesAsAnother(label, target string) bool {
	label = strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(label))
	if label = strings.ToLower(strings.TrimSpace(label)); !address().MatchString(label) {
		return false
	}
	rest, same := strings.CutPrefix(bare(strings.ToLower(target)), bare(label))
	return !same || (rest != "" && !strings.ContainsAny(rest[:1], "/?#"))
}

func bare(address string) string {
	for _, prefix := range []string{"https://", "http://", "mailto:", "www."} {
		address = strings.TrimPrefix(address, prefix)
	}
	return strings.TrimSuffix(address, "/")
}

func invisible(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Cc, unicode.Variation_Selector) }
