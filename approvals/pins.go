package approvals

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/store"
)

// pinned is a tool's definition as it was first seen, or last accepted.
type pinned struct {
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Hints       policy.Hints    `json:"hints"`
	Definition  json.RawMessage `json:"definition,omitempty"`
}

func pinnedFrom(tool Tool) pinned {
	return pinned{tool.Description, tool.InputSchema, tool.Hints, tool.Definition}
}

const (
	pinHashes store.Table[map[string]string] = "pins/" // by server, then tool
	pins      store.Table[pinned]            = "pin/"  // by tool
)

// pinsOf returns the hashes of a server's pinned tools, and pins those that are new.
// The built-in server changes only with nodbot itself, and has none.
func (g *Gate) pinsOf(tx *store.Tx, p *policy.Policy, server string) map[string]string {
	if settings, configured := p.Servers[server]; !configured || settings.Builtin {
		return nil
	}
	hashes, _ := pinHashes.Get(tx, server)
	if hashes == nil {
		hashes = map[string]string{}
	}
	known := len(hashes)
	for _, tool := range g.tools.Known().Tools {
		if tool.Server == server && hashes[tool.Name] == "" {
			pin(tx, hashes, tool)
		}
	}
	if len(hashes) > known {
		pinHashes.Put(tx, server, hashes)
	}
	return hashes
}

func pin(tx *store.Tx, hashes map[string]string, tool Tool) {
	hashes[tool.Name] = tool.Hash
	pins.Put(tx, tool.Name, pinnedFrom(tool))
}

func differs(hashes map[string]string, tool Tool) bool {
	return hashes[tool.Name] != "" && hashes[tool.Name] != tool.Hash
}

func (g *Gate) hasChanged(tx *store.Tx, p *policy.Policy, tool Tool) bool {
	return differs(g.pinsOf(tx, p, tool.Server), tool)
}

func describeChange(tx *store.Tx, tool Tool) string {
	old, _ := pins.Get(tx, tool.Name)
	return clip(diff(old.String(), pinnedFrom(tool).String()), maxPreview)
}

func (p pinned) String() string {
	var schema args.Value
	_ = schema.UnmarshalJSON(p.InputSchema) // the catalog holds only valid JSON
	hints, _ := json.Marshal(p.Hints)
	return fmt.Sprintf("%s\nhints: %s\n%s\n", p.Description, hints, schema.Indented())
}

// acceptDefinitions pins the named tools, where they are still as people were shown them.
func (g *Gate) acceptDefinitions(tx *store.Tx, call Call, names, definitions []string) (accepted int) {
	p := g.Policy()
	hashes := g.pinsOf(tx, p, call.Server)
	for i, name := range names {
		tool, found := g.tools.Known().Find(name)
		if !found || hashes == nil || definitionOf(p, tool) != definitions[i] {
			continue
		}
		pin(tx, hashes, tool)
		entry := call.entry(audit.Accepted)
		entry.Tool, entry.By = name, strings.Join(call.DecidedBy, ", ")
		g.audit.Append(tx, entry)
		accepted++
	}
	if accepted > 0 {
		pinHashes.Put(tx, call.Server, hashes)
	}
	return accepted
}

// RequestAccept puts all of a server's changed definitions on one card, for an owner.
func (g *Gate) RequestAccept(tx *store.Tx, by Caller, server string) (Call, error) {
	if err := g.permit(tx, by, policy.Owner, "accept changed tools"); err != nil {
		return Call{}, err
	}
	p := g.Policy()
	hashes := g.pinsOf(tx, p, server)
	var definitions args.Value
	var change strings.Builder
	for _, tool := range g.tools.Known().Tools {
		if tool.Server == server && differs(hashes, tool) {
			definitions = definitions.With(tool.Name, args.Text(definitionOf(p, tool)))
			fmt.Fprintf(&change, "=== %s\n%s\n", tool.Name, describeChange(tx, tool))
		}
	}
	if len(definitions.Fields) == 0 {
		return Call{}, refusal("No tool of %s has changed since it was first seen.", server)
	}
	if full := sessionFull(tx, by.Session); full != "" {
		return Call{}, refusal("Not now: %s.", full)
	}
	call := g.newCall(tx, Request{Session: by.Session, Requester: by.Actor, Tool: "accept:" + server, Args: definitions})
	call.Kind, call.Server = AcceptCall, server
	call.Terms = Terms{Timeout: cmp.Or(p.Timeout, policy.DefaultTimeout), Quorum: policy.Quorum{Need: 1, Lists: [][]string{{policy.Owner.String()}}}}
	call.Card = &Card{Change: strings.TrimSpace(change.String())}
	g.ask(tx, p, &call, &policy.Rule{}, Tool{})
	return call, nil
}

func (g *Gate) acceptAll(tx *store.Tx, call *Call) {
	var names, definitions []string
	for _, field := range call.Args.Fields {
		names, definitions = append(names, field.Name), append(definitions, field.Value.Text)
	}
	if missed := len(names) - g.acceptDefinitions(tx, *call, names, definitions); missed > 0 {
		g.end(tx, call, Failed, fmt.Sprintf("%s changed again meanwhile; type /mcp accept %s once more", policy.Count(missed, "tool"), call.Server))
		return
	}
	g.end(tx, call, Succeeded, "")
}
