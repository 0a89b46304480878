package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"nodbot/approvals/rich"
)

const unchecked, checked = "☐ ", "☑ "

// line collects spans, and joins neighbours of one style.
type line struct {
	spans []rich.Span
	style rich.Span
	text  strings.Builder
}

func (l *line) add(style rich.Span, text string) {
	if s := l.style; s.Bold != style.Bold || s.Italic != style.Italic || s.Strike != style.Strike || s.Code != style.Code || s.URL != style.URL {
		l.finish()
	}
	l.style = style
	l.text.WriteString(text)
}

func (l *line) finish() []rich.Span {
	if l.style.Text = l.text.String(); l.style.Text != "" {
		l.spans = append(l.spans, l.style)
	}
	l.text.Reset()
	return l.spans
}

func (c *converter) inlines(parent ast.Node) []rich.Span {
	var out line
	c.children(&out, parent, rich.Span{}, false)
	return out.finish()
}

func (c *converter) children(out *line, parent ast.Node, outer rich.Span, inLink bool) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		style := outer
		switch node := node.(type) {
		case *ast.Text:
			text := string(node.Value(c.source))
			if style.Code {
				text = strings.ReplaceAll(text, "\n", " ")
			} else {
				text = unescape(text)
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				text += "\n"
			}
			out.add(style, text)
		case *ast.RawHTML:
			out.add(style, string(node.Segments.Value(c.source)))
		case *ast.CodeSpan:
			style.Code = true
		case *ast.Emphasis:
			style.Bold, style.Italic = style.Bold || node.Level == 2, style.Italic || node.Level == 1
		case *gfm.Strikethrough:
			style.Strike = true
		case *gfm.TaskCheckBox:
			out.add(style, map[bool]string{false: unchecked, true: checked}[node.IsChecked])
			out.finish()
		case *ast.AutoLink:
			target := string(node.URL(c.source))
			if node.AutoLinkType == ast.AutoLinkEmail {
				target = "mailto:" + target
			}
			if !inLink && linkable(target) {
				style.URL = target
			}
			out.add(style, string(node.Label(c.source)))
		case *ast.Link, *ast.Image:
			if !inLink {
				c.link(out, node, style)
				continue
			}
		}
		c.children(out, node, style, inLink)
	}
}

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\[[:punct:]]|&#?\w{1,32};`) })

// unescape makes one pass, so that "\&amp;" stays "&amp;".
func unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		return html.UnescapeString(match)
	})
}

// twoTildes leaves a single tilde alone, so that the ranges in "3~5 or 6~8" keep their meaning.
type twoTildes struct{ parser.InlineParser }

func (t twoTildes) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if line, _ := reader.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return t.InlineParser.Parse(parent, reader, pc)
}
