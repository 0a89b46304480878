package config

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlTree reads TOML with the library's parser, which alone gives each key's line and order.
type tomlTree struct {
	*loader
	offset, line int // how far lines have been counted
	children     map[*node]map[string]*node
}

func (l *loader) toml() *node {
	if err := toml.Unmarshal([]byte(l.text), &struct{}{}); err != nil {
		if strings.HasPrefix(strings.TrimSpace(l.text), "```") {
			return l.giveUp(1, "not valid TOML; remove the lines of backticks that came along from a page")
		}
		line := 1
		if syntax, is := errors.AsType[*toml.DecodeError](err); is {
			line, _ = syntax.Position()
		}
		// The library's own words may quote a secret.
		return l.giveUp(line, `not valid TOML; check the brackets and straight quotes, that no key is given twice, and write \ as \\`)
	}
	t := &tomlTree{loader: l, line: 1, children: map[*node]map[string]*node{}}
	root := &node{loader: l, kind: mapping, line: 1}
	var parser unstable.Parser
	parser.Reset([]byte(l.text))
	for section := root; parser.NextExpression() && !l.broken; {
		if e := parser.Expression(); e.Kind == unstable.KeyValue {
			t.fill(t.descend(section, e), e.Value())
		} else {
			section = t.descend(root, e)
		}
	}
	return root
}

// descend finds or makes the node that a dotted key names.
func (t *tomlTree) descend(n *node, e *unstable.Node) *node {
	for keys := e.Key(); keys.Next(); {
		name, offset := string(keys.Node().Data), max(t.offset, int(keys.Node().Raw.Offset))
		t.line, t.offset = t.line+strings.Count(t.text[t.offset:offset], "\n"), offset
		if t.children[n] == nil {
			t.children[n] = map[string]*node{}
		}
		if t.children[n][name] == nil {
			t.children[n][name] = t.child(n, name)
			n.entries = append(n.entries, entry{name, t.line, t.children[n][name]})
		}
		n = t.children[n][name]
	}
	return n
}

// child counts depth from the root down.
func (t *tomlTree) child(parent *node, name string) *node {
	if parent.depth >= maxDepth {
		return t.tooDeep(t.line)
	}
	return &node{loader: t.loader, kind: mapping, line: t.line, name: name, depth: parent.depth + 1}
}

func (t *tomlTree) fill(n *node, v *unstable.Node) {
	switch parts := v.Children(); v.Kind {
	case unstable.InlineTable:
		for parts.Next() && !t.broken {
			t.fill(t.descend(n, parts.Node()), parts.Node().Value())
		}
	case unstable.Array:
		for n.kind = list; parts.Next() && !t.broken; {
			n.items = append(n.items, t.child(n, n.name))
			t.fill(n.items[len(n.items)-1], parts.Node())
		}
	default:
		n.kind, n.raw, n.quoted = scalar, string(v.Data), v.Kind == unstable.String
	}
}
