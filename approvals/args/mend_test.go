package args_test

import (
	"cmp"
	"testing"

	"nodbot/approvals/args"
)

func TestASchemaWithASlipStillChecksTheRest(t *testing.T) {
	for _, tt := range []struct{ schema, mended, fits, misfits string }{
		{`{"required":null,"maxProperties":1}`, `{"maxProperties":1}`, `{}`, `{"a":1,"b":2}`},
		{`{"type":"Object","properties":[],"required":"a"}`, `{"type":"object","properties":{},"required":["a"]}`, `{"a":1}`, `{}`},
		{`{"required":["a","a",null],"description":null,"anyOf":[]}`, `{"required":["a"]}`, `{"a":1}`, `{}`},
		{`{"properties":{"a":{"type":"int","required":true,"enum":null,"minimum":"1"}}}`, `{"properties":{"a":{"type":"integer"}},"required":["a"]}`, `{"a":1}`, `{}`},
		{`{"properties":{"a":"string","b":null,"c":{"type":"any"}}}`, `{"properties":{"a":{"type":"string"},"b":{},"c":{}}}`, `{"b":1,"c":1}`, `{"a":1}`},
		{`{"properties":{"a":{"items":{"type":["str",null],"not":null}}}}`, `{"properties":{"a":{"items":{"type":["string","null"]}}}}`, `{"a":[null]}`, `{"a":[1]}`},
		{`{"$schema":"https://example.com/own","required":["a"]}`, ``, `{"a":1}`, `{}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","required":[],"maxProperties":0}`, ``, `{}`, `{"a":1}`},
		{`{"properties":{"required":{"default":null,"const":{"type":null}},"type":false},"x-a":null}`, ``, `{"required":{"type":null}}`, `{"type":1}`},
	} {
		var schema args.Value
		if err := schema.UnmarshalJSON([]byte(tt.schema)); err != nil {
			t.Fatal(err)
		}
		if got := args.MendSchema(schema).JSON(); got != cmp.Or(tt.mended, tt.schema) {
			t.Errorf("%s became %s", tt.schema, got)
		}
		if fits, misfits := args.Validate([]byte(tt.schema), parse(t, tt.fits)), args.Validate([]byte(tt.schema), parse(t, tt.misfits)); fits != nil || misfits == nil {
			t.Errorf("%s: got %v and %v", tt.schema, fits, misfits)
		}
	}
}
