package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"nodbot/approvals/args"
)

func TestClean(t *testing.T) {
	object := func(properties string) string { return `{"type":"object","properties":{` + properties + `}}` }
	tests := []struct {
		name      string
		dialect   Dialect
		raw, want string
	}{
		{"nothing", Common, ``, object(``)},
		{"digits, and properties named like keywords", Common, object(`"$schema":{"maximum":9007199254740993},"type":{}`), object(`"$schema":{"maximum":9007199254740993},"type":{}`)},
		{"an array with no items", Common, object(`"a":{"type":["array","null"]}`), object(`"a":{"type":["array","null"],"items":{}}`)},
		{"a tuple", Common, object(`"a":{"items":[{"type":"string"}]}`), object(`"a":{"items":{"anyOf":[{"type":"string"}]}}`)},
		{"older drafts", Common, object(`"a":{"type":"","required":true},"b":true`), `{"type":"object","required":["a"],"properties":{"a":{},"b":{}}}`},
		{"slips", Common, `{"required":null,"properties":{"a":{"type":"Int","enum":null,"minimum":1,"exclusiveMinimum":true},"b":"string"}}`,
			object(`"a":{"type":"integer","exclusiveMinimum":1},"b":{"type":"string"}`)},
		{"choices at the root", Common, `{"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2},"b":{}}}],"not":{}}`,
			object(`"k":{"anyOf":[{"const":1},{"const":2}]},"b":{}`)},
		{"a reference at the root", Common, `{"$ref":"#/$defs/a","properties":{"r":{}},"$defs":{"a":{"properties":{"x":{"$ref":"#/$defs/a"}}}}}`,
			`{"type":"object","properties":{"r":{},"x":{"$ref":"#/$defs/a"}},"$defs":{"a":{"properties":{"x":{"$ref":"#/$defs/a"}}}}}`},
		{"a reference to elsewhere", Common, object(`"a":{"$ref":"other.json","description":"d"}`), object(`"a":{"description":"d"}`)},
		{"lists of types", Gemini, object(`"a":{"type":["string","null"]},"b":{"type":["number","array"]}`),
			object(`"a":{"type":"string","nullable":true},"b":{"anyOf":[{"type":"number"},{"type":"array","items":{"type":"string"}}]}`)},
		{"constants", Gemini, object(`"a":{"const":"x"},"b":{"type":"integer","enum":[1,2]}`),
			object(`"a":{"enum":["x"],"type":"string"},"b":{"type":"integer","description":"One of [1,2]"}`)},
		{"recursion", Gemini, `{"additionalProperties":false,"required":["z"],"properties":{"n":{"allOf":[{"$ref":"#/$defs/n"}]}},"$defs":{"n":` + object(`"next":{"$ref":"#/$defs/n"}`) + `}}`,
			object(`"n":` + object(`"next":{"type":"string","description":"A JSON object, written as a string."}`))},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := args.Parse(Clean([]byte(tt.raw), tt.dialect))
			if want, _ := args.Parse([]byte(tt.want)); err != nil || !got.Equal(want) {
				t.Errorf("got %s, %v; want %s", got.JSON(), err, tt.want)
			}
		})
	}
}

func TestReferencesDoNotMultiplyWithoutBound(t *testing.T) {
	var definitions []string
	for i := range 40 {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"properties":{"a":%s,"b":%[2]s,"c":%[2]s}}`, i, next))
	}
	if got := Clean([]byte(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`}}`), Gemini); len(got) > 2*maxInlinedBytes {
		t.Errorf("%d bytes", len(got))
	}
}

func TestDeepPartsKeepOnlyTheirType(t *testing.T) {
	for levels, kept := range map[int]bool{24: true, 25: false} {
		raw := `{"properties":{"a":` + strings.Repeat(`{"type":"array","items":`, levels-1) + `{"type":"string","description":"deep"}` + strings.Repeat("}", levels+1)
		if got := string(Clean([]byte(raw), Common)); strings.Contains(got, "deep") != kept || !strings.Contains(got, `"string"`) {
			t.Errorf("at %d levels: %s", levels, got)
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add(`{"$ref":"#/$defs/a","oneOf":[{"$ref":"#"}],"$defs":{"a":{"properties":{"x":{"allOf":[{"$ref":"#/$defs/a"},{"type":["array","null"]}]},"y":{"const":1}}}}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		for _, dialect := range []Dialect{Common, Claude, Gemini} {
			var root map[string]json.RawMessage
			got := Clean([]byte(raw), dialect)
			if err := json.Unmarshal(got, &root); err != nil || string(root["type"]) != `"object"` || root["properties"] == nil {
				t.Fatalf("got %s, %v", got, err)
			}
			for _, keyword := range []string{"allOf", "anyOf", "oneOf", "enum", "not", "$ref"} {
				if root[keyword] != nil {
					t.Fatalf("the root keeps %s: %s", keyword, got)
				}
			}
		}
	})
}
