package mcp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/args"
	"nodbot/approvals/tools"
)

// Limits on one server's tool list.
const (
	maxTools     = 5000
	maxPages     = 1000
	maxListBytes = 16 << 20
	maxToolName  = 256
)

// listing is one server's tools at one time. It never changes.
type listing struct {
	definitions []string // as sent, the unusable ones too
	tools       []tools.Tool
	byName      map[string]int
	problems    []string
}

// fetchDefinitions reads every page of the server's tool list.
func (c *connection) fetchDefinitions(ctx context.Context) ([]string, error) {
	var definitions []string
	var request mcpgo.ListToolsRequest
	size := 0
	for range maxPages {
		response, err := capture(ctx, func(ctx context.Context) error {
			_, err := c.client.ListToolsByPage(ctx, request)
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case response.Error != nil && response.Error.Code == mcpgo.METHOD_NOT_FOUND && c.client.GetServerCapabilities().Tools == nil:
			return nil, nil
		case response.Error != nil:
			return nil, fmt.Errorf("it would not list its tools: %s", response.Error.Message)
		}
		var page struct {
			Tools      definitionPage `json:"tools"`
			NextCursor mcpgo.Cursor   `json:"nextCursor"`
		}
		if err := json.Unmarshal(response.Result, &page); err != nil {
			return nil, fmt.Errorf("its tool list is not valid: %w", err)
		}
		definitions, size = append(definitions, page.Tools...), size+len(response.Result)
		if len(definitions) > maxTools || size > maxListBytes {
			break
		}
		if page.NextCursor == "" {
			return definitions, nil
		}
		request.Params.Cursor = page.NextCursor
	}
	return nil, fmt.Errorf("its tool list goes past the limit of %d tools, %d pages or %d MiB; have it offer fewer tools",
		maxTools, maxPages, maxListBytes>>20)
}

// definitionPage stops decoding once it is past the limit, however many entries follow.
type definitionPage []string

func (p *definitionPage) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, _ := decoder.Token(); first != json.Delim('[') && first != nil {
		return errors.New("tools is not a list")
	}
	for decoder.More() && len(*p) <= maxTools {
		var definition json.RawMessage
		if err := decoder.Decode(&definition); err != nil {
			return err
		}
		*p = append(*p, string(definition))
	}
	return nil
}

// newListing keeps the usable tools, so that one bad definition does not cost the rest.
func (m *member) newListing(definitions []string) *listing {
	l := &listing{definitions: definitions, byName: map[string]int{}}
	for i, definition := range definitions {
		tool, err := parseTool(definition)
		if err != nil {
			l.problems = append(l.problems, m.secrets.brief(fmt.Sprintf("its tool %d, %.64q, is left out: %v", i+1, tool.LocalName, err)))
			continue
		}
		tool.Server, tool.Name = m.server.Name, m.server.Name+"_"+tool.LocalName
		tool.Alias = aliasOf(tool.Name, m.pool.options.Reserved)
		if _, twice := l.byName[tool.Name]; twice {
			l.byName[tool.Name] = -1 // nobody knows which would run; the catalog reports it
		} else {
			l.byName[tool.Name] = len(l.tools)
		}
		l.tools = append(l.tools, tool)
	}
	return l
}

func (l *listing) find(name string) (tools.Tool, bool) {
	if i, ok := l.byName[name]; ok && i >= 0 {
		return l.tools[i], true
	}
	return tools.Tool{}, false
}

func (l *listing) holds(definitions []string) bool {
	return l != nil && slices.Equal(l.definitions, definitions)
}

func parseTool(definition string) (tools.Tool, error) {
	var entry struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"inputSchema"`
		Annotations struct {
			ReadOnly    *bool `json:"readOnlyHint"`
			Destructive *bool `json:"destructiveHint"`
			OpenWorld   *bool `json:"openWorldHint"`
		} `json:"annotations"`
	}
	tool := tools.Tool{Definition: json.RawMessage(definition)}
	err := json.Unmarshal(tool.Definition, &entry)
	tool.LocalName, tool.Description, tool.InputSchema = entry.Name, entry.Description, entry.InputSchema
	tool.Hints = tools.Hints{ReadOnly: entry.Annotations.ReadOnly, Destructive: entry.Annotations.Destructive, OpenWorld: entry.Annotations.OpenWorld}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return tool, fmt.Errorf("its %s has the wrong type", mistyped.Field)
	}
	if err != nil || entry.Name == "" || len(entry.Name) > maxToolName {
		return tool, fmt.Errorf("it needs a name of 1 to %d bytes", maxToolName)
	}
	if len(tool.InputSchema) == 0 || string(tool.InputSchema) == "null" {
		tool.InputSchema = json.RawMessage(`{"type":"object"}`)
	}

	var schema map[string]any
	decoder := json.NewDecoder(bytes.NewReader(tool.InputSchema))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil {
		return tool, errors.New("its inputSchema is not an object")
	}
	// With an $id, a URL may name a part of the schema itself.
	if ref := remoteRef(schema); ref != "" && !bytes.Contains(tool.InputSchema, []byte(`"$id"`)) {
		return tool, fmt.Errorf("its schema has a remote $ref, %s, which is never fetched; the server must inline it", ref)
	}
	canonical, err := json.Marshal([]any{tool.Description, schema, tool.Hints}) // sorts keys
	sum := sha256.Sum256(canonical)
	tool.Hash = hex.EncodeToString(sum[:])
	return mended(tool), err
}

// mended gives models and clients a schema that they will take: some refuse every tool for one slip.
func mended(tool tools.Tool) tools.Tool {
	var schema, definition args.Value
	if schema.UnmarshalJSON(tool.InputSchema) != nil || definition.UnmarshalJSON(tool.Definition) != nil {
		return tool
	}
	if better := args.MendSchema(schema); better.JSON() != schema.JSON() {
		tool.InputSchema, tool.Definition = json.RawMessage(better.JSON()), json.RawMessage(definition.With("inputSchema", better).JSON())
	}
	return tool
}

// remoteRef returns the first, in byte order, of the absolute URLs that a schema refers to.
func remoteRef(node any) (first string) {
	note := func(ref string) {
		if ref != "" && (first == "" || ref < first) {
			first = ref
		}
	}
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			note(remoteRef(item))
		}
	case map[string]any:
		if ref, ok := node["$ref"].(string); ok {
			if u, err := url.Parse(ref); err == nil && u.IsAbs() {
				note(ref)
			}
		}
		for key, value := range node {
			if isData := slices.Contains([]string{"const", "default", "enum", "examples"}, key); !isData {
				note(remoteRef(value))
			}
		}
	}
	return first
}
