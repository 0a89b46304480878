package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// repeats reports whether structured content says only what a result's parts do. The spec has a server
// send the same JSON as text, and SDKs wrap a plain answer in one field, as in {"result": "done"}.
func repeats(structured, parts json.RawMessage, texts []string) bool {
	plain, asJSON := map[string]bool{strings.Join(texts, "\n"): len(texts) > 0}, map[string]bool{}
	for _, text := range texts {
		plain[text], asJSON[canonical([]byte(text))] = true, true
	}
	said := func(value json.RawMessage) bool {
		var text string
		return value[0] == '"' && json.Unmarshal(value, &text) == nil && plain[text] || asJSON[canonical(value)]
	}
	delete(asJSON, "")
	if said(structured) {
		return true
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(structured, &fields) != nil || len(fields) != 1 || len(parts) <= len("[]") {
		return false
	}
	only := slices.Collect(maps.Values(fields))[0]
	if said(only) || canonical(only) != "" && canonical(only) == canonical(parts) {
		return true
	}
	var items []json.RawMessage // a list may come as one part for each item
	return len(texts) > 0 && json.Unmarshal(only, &items) == nil && len(items) == len(texts) &&
		!slices.ContainsFunc(items, func(item json.RawMessage) bool { return !said(item) })
}

// canonical is the same for JSON that differs only in layout and the order of keys, and "" for anything else.
func canonical(data []byte) string {
	value := jsontext.Value(data).Clone()
	if value.Format(jsontext.ReorderRawObjects(true)) != nil {
		return ""
	}
	return string(value)
}
