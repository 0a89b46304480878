package markdown

import (
	"strings"
	"unicode"

	gfm "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/text/width"

	"nodbot/approvals/rich"
)

// maxPadding is the widest that a column is padded to. A longer cell sticks out.
const maxPadding = 60

// table sets a table in fixed width. Its links follow it, as fixed-width text holds none.
func (c *converter) table(table *gfm.Table) {
	var rows [][]string
	var links rich.Text
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			spans := c.inlines(cell)
			for i, span := range spans {
				if span.Code { // a pipe is escaped even there
					spans[i].Text = strings.ReplaceAll(span.Text, `\|`, "|")
				}
				if span.URL == "" {
					continue
				}
				if i == 0 || spans[i-1].URL != span.URL {
					links = append(links, rich.Bullet())
				}
				links[len(links)-1].Spans = append(links[len(links)-1].Spans, span)
			}
			text := strings.Join(strings.Fields(rich.Text{rich.Line(spans...)}.String()), " ")
			widths[len(cells)] = min(max(widths[len(cells)], columns(text)), maxPadding)
			cells = append(cells, text)
		}
		rows = append(rows, cells)
	}

	var lines []string
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = pad(cell, widths[i], table.Alignments[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
		if len(lines) == 1 {
			for i := range cells {
				cells[i] = strings.Repeat("-", widths[i])
			}
			lines = append(lines, strings.Join(cells, "-+-"))
		}
	}
	c.add(rich.Pre("", strings.Join(lines, "\n")))
	c.out = append(c.out, links...)
}

func pad(cell string, to int, alignment gfm.Alignment) string {
	space := strings.Repeat(" ", max(to-columns(cell), 0))
	switch alignment {
	case gfm.AlignRight:
		return space + cell
	case gfm.AlignCenter:
		return space[:len(space)/2] + cell + space[len(space)/2:]
	default:
		return cell + space
	}
}

// columns is how wide text is in a fixed-width font.
func columns(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
