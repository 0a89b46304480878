package programs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"nodbot/approvals/effects"
)

// reader turns a table's YAML into a Program. It keeps the first error and goes on.
type reader struct {
	file    string
	anchors map[string]ast.Node
	nodes   int
	err     error
}

// maxNodes bounds what aliases can multiply.
const maxNodes = 200_000

func parse(file string, data []byte) (*Program, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	tree, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", file, yaml.FormatError(err, false, false))
	}
	if len(tree.Docs) != 1 || tree.Docs[0].Body == nil {
		return nil, fmt.Errorf("%s:1: a table is one YAML document, such as \"does: read\"", file)
	}
	r := &reader{file: file, anchors: map[string]ast.Node{}}
	p := &Program{Name: strings.TrimSuffix(path.Base(file), path.Ext(file))}
	p.Operands.Repeats = -1
	r.each(tree.Docs[0].Body, func(key string, at, value ast.Node) {
		switch key {
		case "also":
			p.Also = r.words(value)
		case "whole_flags":
			p.WholeFlags = r.bool(value)
		case "flags_first":
			p.FlagsFirst = r.bool(value)
		case "version":
			p.Version = r.text(value)
		case "any_case":
			p.AnyCase = r.bool(value)
		case "help":
			p.NoHelp = !r.bool(value)
		case "examples":
			r.each(value, func(_ string, want, commands ast.Node) {
				for _, command := range r.list(commands) {
					p.Examples = append(p.Examples, Example{command, r.effects(want), r.where(want)})
				}
			})
		default:
			r.commandKey(&p.Command, key, at, value)
		}
	})
	return p, r.err
}

func (r *reader) command(node ast.Node) *Command {
	c := &Command{Operands: Operands{Repeats: -1}}
	r.each(node, func(key string, at, value ast.Node) { r.commandKey(c, key, at, value) })
	return c
}

func (r *reader) commandKey(c *Command, key string, at, value ast.Node) {
	switch key {
	case "does":
		c.Does = r.effects(value)
	case "bare":
		c.Bare = r.effects(value)
	case "action":
		c.Action = oneOf(r, value, r.text(value), effects.Actions)
	case "flags":
		r.addFlags(c, value, nil)
	case "options":
		r.each(value, func(_ string, flags, rule ast.Node) { r.addFlags(c, flags, r.rule(rule)) })
	case "local_flags":
		c.LocalFlags = r.bool(value)
	case "operands":
		c.Operands = r.operands(value)
	case "words":
		r.each(value, func(_ string, words, rule ast.Node) { addChoices(r, &c.Words, words, r.rule(rule)) })
	case "commands":
		r.each(value, func(_ string, words, sub ast.Node) { addChoices(r, &c.Commands, words, r.command(sub)) })
	case "groups":
		addChoices(r, &c.Groups, value, true)
	case "stdin":
		c.Stdin = oneOf(r, value, r.text(value), []Role{SQL, Shell, RemoteShell, Code})
	case "shape":
		c.Shape = oneOf(r, value, r.text(value), []Shape{ShapeOperands, ShapeCommand, ShapeInner, ShapeNever})
	case "like":
		c.Like = r.text(value)
	case "dashes":
		c.Dashes = r.bool(value)
	case "inert":
		c.Inert = oneOf(r, value, r.text(value), []Inert{InertAlways, InertGlobs})
	case "project":
		c.Project = r.bool(value)
	default:
		r.fail(at, "there is no key %q here; use does, bare, action, flags, options, local_flags, "+
			"operands, words, commands, groups, stdin, shape, like, dashes, inert or project", key)
	}
}

func (r *reader) rule(node ast.Node) *Rule {
	rule := &Rule{}
	r.each(node, func(key string, at, value ast.Node) {
		switch key {
		case "does":
			rule.Does = r.effects(value)
		case "instead":
			rule.Instead = r.effects(value)
		case "action":
			rule.Action = oneOf(r, value, r.text(value), effects.Actions)
		case "value":
			rule.Value = oneOf(r, value, r.text(value), roles)
		case "files":
			rule.Files = oneOf(r, value, r.text(value), roles)
		case "operands":
			rule.Operands = r.operands(value)
		case "first":
			rule.First = r.bool(value)
		case "when":
			r.each(value, func(_ string, words, then ast.Node) { addChoices(r, &rule.When, words, r.rule(then)) })
		default:
			r.fail(at, "there is no key %q here; use does, instead, action, value, files, operands, first or when", key)
		}
	})
	return rule
}

func (r *reader) addFlags(c *Command, node ast.Node, rule *Rule) {
	if c.Flags == nil {
		c.Flags = map[string]Flag{}
	}
	for _, word := range r.words(node) {
		spelling, optional := strings.CutSuffix(word, "=?")
		name := strings.TrimRight(spelling, "=")
		flag := Flag{Values: len(spelling) - len(name), Optional: optional, Rule: rule}
		_, twice := c.Flags[name]
		switch {
		case len(name) < 2 || name[0] != '-' || strings.Contains(name, "="):
			r.fail(node, "%q is not a flag; write it as -x, --name, --name= or --name=?", word)
		case twice:
			r.fail(node, "the flag %s is listed twice; remove one", name)
		case rule != nil && (rule.Value != "" || !rule.When.Empty()) && flag.Values == 0 && !optional:
			r.fail(node, "the rule is about a value, so write the flag as %s=", name)
		}
		c.Flags[name] = flag
	}
}

func (r *reader) operands(node ast.Node) Operands {
	operands := Operands{Repeats: -1}
	for i, word := range r.words(node) {
		name, repeats := strings.CutSuffix(word, "...")
		if repeats && operands.Repeats >= 0 {
			r.fail(node, "only one role may end in ...")
		} else if repeats {
			operands.Repeats = i
		}
		operands.Roles = append(operands.Roles, oneOf(r, node, name, roles))
	}
	return operands
}

func addChoices[T any](r *reader, c *Choices[T], node ast.Node, value T) {
	if c.exact == nil {
		c.exact = map[string]T{}
	}
	for _, word := range r.words(node) {
		switch _, err := path.Match(word, ""); {
		case err != nil:
			r.fail(node, "%q is not a valid glob", word)
		case c.Exact(word):
			r.fail(node, "%q is listed twice; remove one", word)
		case strings.ContainsAny(word, "*?["):
			c.globs = append(c.globs, choice[T]{hideSlashes(word), value})
		default:
			c.exact[word] = value
		}
	}
}

// hideSlashes lets * match a slash: these words are not paths.
func hideSlashes(word string) string { return strings.ReplaceAll(word, "/", "\x00") }

func oneOf[T ~string](r *reader, node ast.Node, word string, allowed []T) T {
	if !slices.Contains(allowed, T(word)) {
		r.fail(node, "%q is not one of %v", word, allowed)
	}
	return T(word)
}

func (r *reader) effects(node ast.Node) effects.Set {
	set, err := effects.Parse(strings.Fields(strings.ReplaceAll(strings.Join(r.list(node), " "), ",", " "))...)
	if err != nil {
		r.fail(node, "%v", err)
	}
	return set
}

func (r *reader) bool(node ast.Node) bool {
	return oneOf(r, node, strings.ToLower(r.text(node)), []string{"true", "false"}) == "true"
}

// words reads words that are parted by spaces, in one text or a list of texts.
func (r *reader) words(node ast.Node) []string {
	return strings.Fields(strings.Join(r.list(node), " "))
}

func (r *reader) list(node ast.Node) (texts []string) {
	sequence, ok := r.follow(node).(*ast.SequenceNode)
	if !ok {
		return []string{r.text(node)}
	}
	for _, item := range sequence.Values {
		texts = append(texts, r.text(item))
	}
	return texts
}

func (r *reader) text(node ast.Node) string {
	switch n := r.follow(node).(type) {
	case *ast.MappingKeyNode: // "? >" starts a key of several lines
		return r.text(n.Value)
	case *ast.StringNode:
		return n.Value
	case *ast.LiteralNode:
		return n.Value.Value
	case *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode:
		return n.GetToken().Value
	}
	r.fail(node, "text is needed here; put it in quotes if it holds a colon")
	return ""
}

func (r *reader) each(node ast.Node, visit func(key string, at, value ast.Node)) {
	mapping, ok := r.follow(node).(*ast.MappingNode)
	if !ok {
		r.fail(node, "keys and values are needed here, such as {does: read}")
		return
	}
	for _, pair := range mapping.Values {
		if r.nodes++; r.nodes > maxNodes {
			r.fail(pair, "the table is too large, or an alias refers to itself")
		}
		if r.err != nil {
			return
		}
		visit(r.text(pair.Key), pair.Key, pair.Value)
	}
}

func (r *reader) follow(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		r.anchors[n.Name.GetToken().Value] = n.Value
		return n.Value
	case *ast.AliasNode:
		return r.anchors[n.Value.GetToken().Value]
	}
	return node
}

func (r *reader) fail(node ast.Node, format string, values ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", r.where(node), fmt.Sprintf(format, values...))
	}
}

func (r *reader) where(node ast.Node) string {
	return fmt.Sprintf("%s:%d", r.file, node.GetToken().Position.Line)
}
