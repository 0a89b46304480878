package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"github.com/tailscale/hujson"
)

const (
	maxDepth = 32
	// maxWeight bounds the config with its aliases written out: a byte of text weighs 1.
	maxWeight  = 8 << 20
	nodeWeight = 16
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a value of the file, in YAML or in JSON, with its variables still unexpanded.
type node struct {
	*loader
	kind kind
	line int
	name string // the key that it stands under

	raw    string
	quoted bool
	// filled is raw with its variables, once it has been read. public says that raw is no secret, by its kind.
	filled  string
	public  bool
	items   []*node
	entries []entry

	depth, weight int
}

type entry struct {
	key   string
	line  int
	value *node
}

func (l *loader) giveUp(line int, format string, a ...any) *node {
	l.failAt(line, format, a...)
	l.broken = true
	return &node{loader: l}
}

func (l *loader) tooDeep(line int) *node {
	return l.giveUp(line, "this is nested more than %d levels deep; flatten it", maxDepth)
}

// measured checks a node whose parts are built, and have been checked.
func (l *loader) measured(n *node) *node {
	n.loader, n.weight = l, nodeWeight+len(n.raw)
	parts := slices.Clone(n.items)
	lines := make(map[string]int, len(n.entries))
	for _, e := range n.entries {
		if first, twice := lines[e.key]; twice {
			l.failAt(e.line, "the key %.60q is given twice, first on line %d; keep one", e.key, first)
		}
		lines[e.key] = e.line
		n.weight += len(e.key)
		parts = append(parts, e.value)
	}
	for _, part := range parts {
		n.depth, n.weight = max(n.depth, part.depth+1), n.weight+part.weight
	}
	switch {
	case n.depth > maxDepth:
		return l.tooDeep(n.line)
	case n.weight > maxWeight:
		return l.giveUp(n.line, "with its aliases written out, this is larger than 8 MiB; use fewer")
	case strings.ContainsRune(n.raw, '\uFFFD'):
		l.failAt(n.line, "this line is not UTF-8; save the file as UTF-8")
	}
	return n
}

func (l *loader) tree(text string) *node {
	start, namedJSON := strings.TrimSpace(text), strings.HasSuffix(strings.ToLower(l.file), ".json")
	if start != "" && (namedJSON || strings.ContainsRune("{/", rune(start[0]))) {
		if strings.Count(text, "[")+strings.Count(text, "{") > maxFileSize/8 {
			return l.tooDeep(1)
		}
		value, err := hujson.Parse([]byte(text + "\n"))
		if err == nil {
			return (&jsonTree{loader: l, text: text, line: 1}).build(value, "")
		}
		if namedJSON {
			return l.badJSON(err, text)
		}
	}
	tokens := lexer.Tokenize(text)
	if l.checkShape(tokens); l.broken {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return l.badYAML(err, text)
	}
	var root *node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return l.giveUp(document.Body.GetToken().Position.Line, "a second YAML document starts here; remove the --- above it")
		}
		root = yamlTree{l, map[string]*node{}}.build(document.Body, "")
	}
	return root
}

// badYAML leaves out the parser's excerpt of the file, which may hold a secret.
func (l *loader) badYAML(err error, text string) *node {
	line, cause := 1, "it cannot be read"
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line, cause = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	lines := strings.Split(text, "\n")
	at := lines[min(max(line, 1), len(lines))-1]
	fix := `check the indentation, brackets and quotes here and just above, and quote a value that holds ": " or starts with * or @`
	switch {
	case strings.HasPrefix(strings.TrimLeft(at, " "), "\t"):
		fix = "indent with plain spaces, not tabs"
	case strings.HasPrefix(at, "```"):
		fix = "remove the lines of backticks that came along from a page"
	case strings.Contains(at, "${"):
		fix = `inside { } or [ ], quote a variable: "${NAME}"`
	}
	return l.giveUp(line, "not valid YAML: %.120s; %s", cause, fix)
}

type yamlTree struct {
	*loader
	anchors map[string]*node
}

func (t yamlTree) build(source ast.Node, name string) *node {
	if t.broken || source == nil {
		return &node{loader: t.loader}
	}
	at := source.GetToken()
	n := &node{name: name, line: at.Position.Line}
	switch source := source.(type) {
	case *ast.AnchorNode:
		n = t.build(source.Value, name)
		t.anchors[source.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		anchor, known := t.anchors[source.Value.GetToken().Value]
		if !known {
			return t.giveUp(n.line, `%s: a value that starts with * refers to an anchor, and none above has that name; if it is a glob, put it in quotes`, name)
		}
		alias := *anchor
		alias.name = name
		return &alias
	case *ast.TagNode:
		if at.Value != "!!str" {
			return t.giveUp(n.line, "%s: YAML tags are not read; put a value that starts with ! in quotes", name)
		}
		text := *t.build(source.Value, name)
		text.quoted = true
		return &text
	case *ast.MappingKeyNode:
		return t.build(source.Value, name)
	case *ast.MappingNode:
		t.fill(n, source.Values...)
	case *ast.MappingValueNode:
		t.fill(n, source)
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range source.Values {
			n.items = append(n.items, t.item(item, name))
		}
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.kind, n.raw, n.quoted = scalar, source.Value.Value, true
	default:
		n.kind, n.raw, n.quoted = scalar, at.Value, at.Type == token.SingleQuoteType || at.Type == token.DoubleQuoteType
		if !n.quoted && strings.IndexAny(n.raw, "“”‘’„") == 0 {
			t.failAt(n.line, `curly quotes would become part of the value; use straight ones: "`)
		}
	}
	return t.measured(n)
}

// item mends the parser's reading of a:b in {key: [a:b]}, which YAML says is text and not a mapping.
func (t yamlTree) item(source ast.Node, name string) *node {
	n := t.build(source, name)
	if m, ok := source.(*ast.MappingNode); ok && len(m.Values) == 1 && m.Start.Type != token.MappingStartType {
		key, value := m.Values[0].Key.GetToken(), m.Values[0].Value.GetToken()
		if key.Indicator == token.NotIndicator && value.Indicator == token.NotIndicator && value.Type != token.ImplicitNullType && strings.HasPrefix(value.Origin, value.Value) {
			return t.measured(&node{kind: scalar, line: n.line, name: name, raw: key.Value + ":" + value.Value})
		}
	}
	return n
}

func (t yamlTree) fill(n *node, pairs ...*ast.MappingValueNode) {
	n.kind = mapping
	var merged []*node
	taken := map[string]bool{}
	for _, pair := range pairs {
		if pair.Key.IsMergeKey() {
			merged = append(merged, t.build(pair.Value, "<<").list()...)
			continue
		}
		key := t.build(pair.Key, n.name)
		n.entries = append(n.entries, entry{key.raw, key.line, t.build(pair.Value, key.raw)})
		taken[key.raw] = true
	}
	weight := 0
	for _, base := range merged {
		if weight += base.weight; weight > maxWeight {
			t.giveUp(n.line, "with its aliases written out, this is larger than 8 MiB; use fewer")
			return
		}
		for _, e := range base.pairs() {
			if !taken[e.key] {
				taken[e.key] = true
				n.entries = append(n.entries, e)
			}
		}
	}
}
