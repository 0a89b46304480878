// Package markdown turns a model's GitHub-flavoured Markdown into rich.Text.
//
// Invariants:
//   - The result mentions nobody, and raw HTML stays literal text.
//   - A link is http, https or mailto, and never poses as another address.
//   - Time and memory are bounded. What lies past a limit is kept as plain text.
package markdown

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"nodbot/approvals/rich"
)

// Parse never fails. The result may be too long for one message: see rich.Text.Split.
func Parse(source string) rich.Text {
	source = strings.ToValidUTF8(strings.TrimPrefix(source, "\uFEFF"), "\uFFFD")
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(source)
	if len(source) <= maxSource && strings.Count(source, "\n") <= maxSourceLines {
		c := converter{source: []byte(source), linkBudget: maxLinkBytes}
		c.blocks(newParser().Parse(text.NewReader(c.source)), nesting{})
		if c.linkBudget >= 0 && (len(c.out) > 0 || strings.TrimSpace(source) == "") {
			return c.out
		}
	}
	return rich.Text{rich.Line(rich.Plain(source))}
}

type converter struct {
	source     []byte
	out        rich.Text
	linkBudget int
	gap        bool        // a blank line is due before the next block
	item       *rich.Block // a list item whose marker is not placed yet
}

// nesting is where a block stands.
type nesting struct {
	quoted bool
	lists  int
	tight  bool
}

func (c *converter) blocks(parent ast.Node, in nesting) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.PreviousSibling() != nil && !in.tight {
			c.gap = true
		}
		switch node := node.(type) {
		case *ast.Paragraph, *ast.TextBlock:
			c.paragraph(c.inlines(node), in)
		case *ast.Heading:
			c.add(rich.Block{Kind: rich.Heading, Spans: c.inlines(node)})
		case *ast.Blockquote:
			c.blocks(node, nesting{quoted: true, lists: in.lists})
		case *ast.List:
			c.list(node, in)
		case *ast.FencedCodeBlock:
			c.add(c.fenced(node))
		case *ast.CodeBlock:
			c.add(rich.Pre("", c.lines(node)))
		case *ast.HTMLBlock:
			html := c.lines(node)
			if node.HasClosure() {
				html += "\n" + string(node.ClosureLine.Value(c.source))
			}
			c.paragraph([]rich.Span{rich.Plain(strings.Trim(html, "\n"))}, in)
		case *ast.ThematicBreak:
			c.paragraph([]rich.Span{rich.Plain("———")}, in)
		case *gfm.Table:
			c.table(node)
		}
	}
}

func (c *converter) list(list *ast.List, in nesting) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		c.placeMarker()
		marker := "•"
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + "."
			number++
		}
		c.item = &rich.Block{Kind: rich.Item, Marker: marker, Depth: in.lists}
		c.gap = c.gap || (!list.IsTight && item != list.FirstChild())
		c.blocks(item, nesting{quoted: in.quoted, lists: in.lists + 1, tight: list.IsTight})
		c.placeMarker()
	}
}

func (c *converter) paragraph(spans []rich.Span, in nesting) {
	block := rich.Block{Spans: spans}
	if blank(spans) {
		return
	}
	if c.item != nil {
		block, c.item = *c.item, nil
		block.Spans = spans
		if block.Marker == "•" && (spans[0].Text == unchecked || spans[0].Text == checked) && len(spans) > 1 {
			block.Marker, block.Spans = strings.TrimSpace(spans[0].Text), spans[1:]
		}
	} else if in.lists > 0 && !in.quoted {
		// A further paragraph of an item lines up under its first.
		block.Kind, block.Marker, block.Depth = rich.Item, " ", in.lists-1
	}
	if in.quoted {
		// A block has one kind, so in a quote an item's marker becomes text.
		if prefix := block.Prefix(); prefix != "" {
			block.Spans = append([]rich.Span{rich.Plain(prefix)}, block.Spans...)
		}
		block = rich.Block{Kind: rich.Quoted, Spans: block.Spans}
	}
	c.add(block)
}

func (c *converter) add(block rich.Block) {
	if !blank(block.Spans) {
		c.placeMarker()
		c.emit(block)
	}
}

// placeMarker gives a line of its own to an item that does not start with text.
func (c *converter) placeMarker() {
	if c.item != nil {
		c.emit(*c.item)
		c.item = nil
	}
}

func (c *converter) emit(block rich.Block) {
	block.Gap, c.gap = c.gap && len(c.out) > 0, false
	c.out = append(c.out, block)
}

func (c *converter) lines(node ast.Node) string {
	return strings.TrimRight(string(node.Lines().Value(c.source)), "\n")
}

func blank(spans []rich.Span) bool {
	for _, span := range spans {
		if strings.TrimSpace(span.Text) != "" {
			return false
		}
	}
	return true
}

// fenced takes only a plain name for the language, as adapters put it in markup.
// Anything else on the fence's line stays, as the first line of code.
func (c *converter) fenced(node *ast.FencedCodeBlock) rich.Block {
	var info string
	if node.Info != nil {
		info = string(node.Info.Value(c.source))
	}
	if name := strings.ToLower(info); len(name) <= 20 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-_") == "" {
		return rich.Pre(name, c.lines(node))
	}
	return rich.Pre("", strings.TrimSuffix(info+"\n"+c.lines(node), "\n"))
}
