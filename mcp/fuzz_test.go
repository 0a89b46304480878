package mcp

import (
	"encoding/json"
	"testing"
)

func FuzzWhatAServerSends(f *testing.F) {
	f.Add(`{"name":"a","inputSchema":{"properties":{"a":{"$ref":"#/b"}}},"annotations":{"readOnlyHint":true}}`)
	f.Add(`{"content":[{"type":"text","text":"a"},{"type":"image","data":"AA=="},{"type":"resource","resource":{"uri":"a:/b","blob":"AA=="}},7],"structuredContent":{}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if !json.Valid([]byte(raw)) { // the transports pass on nothing else
			return
		}
		if tool, err := parseTool(raw); err == nil && (tool.Hash == "" || !json.Valid(tool.InputSchema) || !legalName.MatchString(aliasOf(tool.LocalName, nil))) {
			t.Fatalf("the tool %+v", tool)
		}
		result := parseResult(json.RawMessage(raw))
		if _, err := json.Marshal(result); err != nil || string(result.Raw) != raw {
			t.Fatalf("the result cannot be stored: %v", err)
		}
	})
}
