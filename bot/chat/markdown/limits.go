package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time on some input, so each of its stages has a limit.
const (
	maxSource      = 512 << 10
	maxSourceLines = 20_000
	maxDepth       = 24         // of quotes, lists and items
	maxInlineWork  = 50_000_000 // each piece of markup costs the length of its paragraph
	maxLines       = 2000       // of a table, or of a run of link definitions
	maxLinkBytes   = 4 << 20    // of targets, which a reference repeats
	maxCellsToByte = 2          // short rows are filled up with cells
)

// newParser returns a parser for one document.
func newParser() parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		// The others open no container, or one that a list cannot do without.
		if p := block.Value; p == parser.NewBlockquoteParser() || p == parser.NewListParser() {
			blocks[i].Value = shallow{p.(parser.BlockParser)}
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(&meter{}, -1),
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(twoTildes{extension.NewStrikethroughParser()}, 500),
			util.Prioritized(extension.NewLinkifyParser(), 999)),
		parser.WithParagraphTransformers(
			util.Prioritized(modest{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(modest{extension.NewTableParagraphTransformer()}, 200)),
	)
}

// shallow opens no container past maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if _, inList := parent.(*ast.List); depth > maxDepth && !inList {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// modest leaves alone a paragraph that is too long, or would make too many cells.
type modest struct{ parser.ParagraphTransformer }

func (m modest) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines, cells := node.Lines(), 0
	for i := range lines.Len() {
		line := lines.At(i)
		cells = max(cells, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if lines.Len() <= maxLines && cells*lines.Len() <= maxCellsToByte*extent(node) {
		m.ParagraphTransformer.Transform(node, reader, pc)
	}
}

// meter sees each piece of inline markup first. Past maxInlineWork it takes the
// rest of the line as text.
type meter struct{ work int }

func (*meter) Trigger() []byte { return []byte("[]!*_~<`(") }

func (m *meter) Parse(parent ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, segment := reader.PeekLine()
	if m.work += extent(parent); m.work <= maxInlineWork {
		return nil
	}
	length := len(bytes.TrimRight(line, "\n"))
	reader.Advance(length)
	return ast.NewTextSegment(segment.WithStop(segment.Start + length))
}

func extent(block ast.Node) int {
	lines := block.Lines()
	if lines.Len() == 0 {
		return 0
	}
	return lines.At(lines.Len()-1).Stop - lines.At(0).Start
}
