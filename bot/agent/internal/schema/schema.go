// Package schema rewrites a tool's input schema into what a provider accepts,
// since one schema that it refuses fails the whole request.
//
// The copy only guides the model: arguments are validated against the original.
// No reference is fetched, and the work is bounded whatever the references are.
package schema

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
)

// Dialect is the part of JSON Schema that a provider takes.
type Dialect int

// The dialects.
const (
	Common Dialect = iota // OpenAI and most others
	Claude
	Gemini
)

const (
	maxInlinedBytes = 64 << 10
	maxDepth        = 24
)

var combinators = []string{"allOf", "anyOf", "oneOf"}

// Clean returns a schema whose root is a plain object, and whose arrays all have items.
func Clean(raw json.RawMessage, dialect Dialect) json.RawMessage {
	c := cleaner{dialect: dialect}
	return json.RawMessage(c.run(raw).JSON())
}

func (c *cleaner) run(raw json.RawMessage) args.Value {
	c.open, c.standIns = []string{"#"}, map[string]string{}
	if json.Unmarshal(raw, &c.root) != nil {
		c.root = args.Value{}
	}
	c.root = args.MendSchema(c.root)
	root := c.flatten(c.root, 0)
	for _, keyword := range []string{"enum", "const", "not", "items"} {
		root = root.Without(keyword)
	}
	root = root.With("type", args.Text("object")).With("properties", args.Value{Fields: field(root, "properties").Fields})
	return c.clean(root, 0)
}

type cleaner struct {
	dialect Dialect
	root    args.Value
	open    []string // the references that are being inlined
	inlined int      // bytes

	standIns    map[string]string // for the property names that the dialect does not take
	keepObjects bool              // as they are, where the dialect needs them as strings
}

func field(v args.Value, name string) args.Value {
	value, _ := v.Get(name)
	return value
}

// flatten folds the root's reference and alternatives into one object with all their properties.
func (c *cleaner) flatten(v args.Value, depth int) args.Value {
	if v.Kind != args.Object || depth > maxDepth {
		return args.Value{}
	}
	if ref, ok := v.Get("$ref"); ok {
		v = merge(v.Without("$ref"), c.flatten(c.inline(ref.Text), depth+1))
	}
	for _, keyword := range combinators {
		branches := field(v, keyword).Items
		v = v.Without(keyword)
		for _, branch := range branches {
			if branch = c.flatten(branch, depth+1); keyword != "allOf" {
				branch = branch.Without("required")
			}
			v = merge(v, branch.Without("additionalProperties"))
		}
	}
	return v
}

// merge adds to a what only b has. A property that they define differently becomes a choice.
func merge(a, b args.Value) args.Value {
	for _, f := range b.Fields {
		own, present := a.Get(f.Name)
		switch {
		case !present:
			own = f.Value
		case f.Name == "required":
			own = args.Value{Kind: args.Array, Items: slices.Concat(own.Items, f.Value.Items)}
		case f.Name == "properties":
			for _, property := range f.Value.Fields {
				if first, defined := own.Get(property.Name); defined && !first.Equal(property.Value) {
					choices := []args.Value{first}
					if earlier := field(first, "anyOf").Items; len(first.Fields) == 1 && len(earlier) > 0 {
						choices = slices.Clone(earlier)
					}
					property.Value = anyOf(append(choices, property.Value))
				}
				own = own.With(property.Name, property.Value)
			}
		}
		a = a.With(f.Name, own)
	}
	return a
}

func anyOf(choices []args.Value) args.Value {
	return args.Value{}.With("anyOf", args.Value{Kind: args.Array, Items: choices})
}

// resolve follows a pointer into this document.
func (c *cleaner) resolve(ref string) (args.Value, bool) {
	pointer, local := strings.CutPrefix(ref, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return c.root, ref == "#"
	}
	v, found := c.root, true
	for name := range strings.SplitSeq(pointer, "/") {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else if v, found = v.Get(strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")); !found {
			break
		}
	}
	return v, found
}

// inline is a reference's target; only its type where it recurs or too much was inlined; and empty if it is elsewhere.
func (c *cleaner) inline(ref string) args.Value {
	target, found := c.resolve(ref)
	if !found {
		return args.Value{}
	}
	if c.inlined < maxInlinedBytes && !slices.Contains(c.open, ref) {
		c.inlined += len(target.JSON())
		return target
	}
	return typeOnly(target)
}

func typeOnly(v args.Value) args.Value {
	if kind := field(v, "type"); kind.Text != "" && kind.Text != "array" {
		return args.Value{}.With("type", kind)
	}
	return args.Value{}
}

// keeps reports whether a reference still leads somewhere in the cleaned schema.
func (c *cleaner) keeps(ref string) bool {
	_, found := c.resolve(ref)
	return found && c.dialect != Gemini && strings.Count(ref, "/") == 2 &&
		(strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/"))
}

func (c *cleaner) clean(v args.Value, depth int) args.Value {
	if v.Kind != args.Object || depth > maxDepth {
		v = typeOnly(v)
	}
	if ref, ok := v.Get("$ref"); ok && !c.keeps(ref.Text) {
		target := c.inline(ref.Text)
		c.open = append(c.open, ref.Text)
		defer func() { c.open = c.open[:len(c.open)-1] }()
		return c.clean(merge(v.Without("$ref"), target), depth+1)
	}
	if c.dialect == Gemini {
		if parts, ok := v.Get("allOf"); ok {
			v = v.Without("allOf")
			for _, part := range parts.Items {
				if ref, ok := part.Get("$ref"); ok && len(parts.Items) > 1 { // a schema has room for one reference
					part = merge(part.Without("$ref"), c.inline(ref.Text))
				}
				v = merge(v, part)
			}
			return c.clean(v, depth+1)
		}
		if v = forGemini(v); isOpenObject(v) && !c.keepObjects && depth > 0 {
			v = describe(v.Without("properties").With("type", args.Text("string")), "A JSON object, written as a string.")
		}
	}
	v = modernBounds(v)
	kind := field(v, "type")
	if _, ok := v.Get("items"); !ok && (kind.Text == "array" || slices.ContainsFunc(kind.Items, args.Text("array").Equal)) {
		v = v.With("items", args.Value{})
	}
	var out args.Value
	for _, f := range v.Fields {
		if value, keep := c.keyword(f.Name, f.Value, depth+1); keep {
			out.Fields = append(out.Fields, args.Field{Name: f.Name, Value: value})
		}
	}
	return out
}

// modernBounds restates draft 4's "exclusiveMinimum": true, which providers refuse.
func modernBounds(v args.Value) args.Value {
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		flag := field(v, exclusive)
		if bound, found := v.Get(inclusive); flag.Kind == args.Bool && flag.Text == "true" && found {
			v = v.With(exclusive, bound).Without(inclusive)
		} else if flag.Kind == args.Bool {
			v = v.Without(exclusive)
		}
	}
	return v
}

// keyword cleans one keyword's value, and reports whether to keep it.
func (c *cleaner) keyword(name string, v args.Value, depth int) (args.Value, bool) {
	switch name {
	case "$schema", "$id", "$comment":
		return v, false
	case "type":
		return v, v.Text != "" || len(v.Items) > 0
	case "required":
		seen := map[string]bool{}
		v.Items = slices.DeleteFunc(slices.Clone(v.Items), func(item args.Value) bool {
			repeated := seen[item.Text]
			seen[item.Text] = true
			return repeated || item.Kind != args.String
		})
		for i, item := range v.Items {
			v.Items[i] = args.Text(c.propertyName(item.Text))
		}
		return v, len(v.Items) > 0
	case "properties":
		var out args.Value
		for _, f := range v.Fields {
			property := args.Field{Name: c.propertyName(f.Name), Value: c.clean(f.Value, depth)}
			if property.Name != f.Name {
				property.Value = describe(property.Value, "Stands for "+strconv.Quote(f.Name)+".")
			}
			out.Fields = append(out.Fields, property)
		}
		return out, true
	case "patternProperties", "dependentSchemas", "$defs", "definitions":
		var out args.Value
		for _, f := range v.Fields {
			out.Fields = append(out.Fields, args.Field{Name: f.Name, Value: c.clean(f.Value, depth)})
		}
		return out, true
	case "allOf", "anyOf", "oneOf", "prefixItems":
		out := args.Value{Kind: args.Array}
		for _, item := range v.Items {
			out.Items = append(out.Items, c.clean(item, depth))
		}
		return out, len(out.Items) > 0
	case "items":
		if v.Kind == args.Array { // a tuple of an older draft
			v = anyOf(v.Items)
		}
		return c.clean(v, depth), true
	case "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
		if v.Kind == args.Object {
			v = c.clean(v, depth)
		}
	}
	return v, true
}
