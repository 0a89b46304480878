// Package pins keeps each tool's definition as it was first seen, or last accepted.
// A definition is an instruction to the model, so a new one waits for a person's yes.
package pins

import (
	"bytes"
	"encoding/json"
	"fmt"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

type pinned struct {
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Hints       tools.Hints     `json:"hints"`
	Definition  json.RawMessage `json:"definition,omitempty"`
}

func pinnedFrom(tool tools.Tool) pinned {
	return pinned{tool.Description, tool.InputSchema, tool.Hints, tool.Definition}
}

func (p pinned) String() string {
	var schema args.Value
	_ = schema.UnmarshalJSON(p.InputSchema) // the catalog holds only valid JSON
	hints, _ := json.Marshal(p.Hints)
	return fmt.Sprintf("%s\nhints: %s\n%s\n", p.Description, hints, schema.Indented())
}

const (
	hashes      store.Table[Hashes] = "pins/" // by server
	definitions store.Table[pinned] = "pin/"  // by tool
)

// Hashes are those of one server's pinned tools, by name.
type Hashes map[string]string

// OnlyHashes reports whether the record with that key is a server's Hashes.
func OnlyHashes(key string) bool { return hashes.Holds(key) }

// Of returns a server's hashes, and pins the tools that are new.
// A built-in server changes only with nodbot itself, and has none.
func Of(tx *store.Tx, p *policy.Policy, catalog tools.Catalog, server string) Hashes {
	if settings, configured := p.Servers[server]; !configured || settings.Builtin {
		return nil
	}
	all, _ := hashes.Get(tx, server)
	if all == nil {
		all = Hashes{}
	}
	var fresh []tools.Tool
	for _, tool := range catalog.Of(server) {
		if all[tool.Name] == "" {
			fresh = append(fresh, tool)
		}
	}
	all.Pin(tx, fresh...)
	return all
}

// HasChanged is Of and Changed. It finds the usual answer without decoding the hashes of a server's other tools.
func HasChanged(tx *store.Tx, p *policy.Policy, catalog tools.Catalog, tool tools.Tool) bool {
	stored, member := hashes.Bytes(tx, tool.Server), args.Text(tool.Name).JSON()+`:"`+tool.Hash+`"`
	if at := bytes.Index(stored, []byte(member)); at > 0 && stored[at-1] != '\\' {
		return false
	}
	return Of(tx, p, catalog, tool.Server).Changed(tool)
}

// Pin accepts tools of the server as they are now.
func (h Hashes) Pin(tx *store.Tx, accepted ...tools.Tool) {
	for _, tool := range accepted {
		h[tool.Name] = tool.Hash
		definitions.Put(tx, tool.Name, pinnedFrom(tool))
	}
	if len(accepted) > 0 {
		hashes.Put(tx, accepted[0].Server, h)
	}
}

// Changed reports whether the tool's definition is not the pinned one.
func (h Hashes) Changed(tool tools.Tool) bool { return h[tool.Name] != "" && h[tool.Name] != tool.Hash }

// AsPinned is the tool with the definition that people accepted.
func AsPinned(tx *store.Tx, tool tools.Tool) tools.Tool {
	old, _ := definitions.Get(tx, tool.Name)
	tool.Description, tool.InputSchema, tool.Definition = old.Description, old.InputSchema, old.Definition
	return tool
}

// Diff shows how the tool has changed since it was pinned.
func Diff(tx *store.Tx, tool tools.Tool) string {
	old, _ := definitions.Get(tx, tool.Name)
	return rich.Cut(preview.Diff(old.String(), pinnedFrom(tool).String()).String(), preview.MaxLength)
}
