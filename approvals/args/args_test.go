package args_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"nodbot/approvals/args"
)

func parse(t *testing.T, text string) args.Value {
	t.Helper()
	v, err := args.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestValuesKeepDigitsAndOrder(t *testing.T) {
	const text = `{"z":9007199254740993,"a":[1.50,null,true,"<é>"],"m":{"k":1,"K":2}}`
	v := parse(t, text)
	var stored args.Value
	if err := json.Unmarshal([]byte(v.Indented()), &stored); err != nil || stored.JSON() != text {
		t.Errorf("got %s, %v", stored.JSON(), err)
	}
	if got := v.With("z", args.Text("x")).Without("a").JSON(); got != `{"z":"x","m":{"k":1,"K":2}}` || v.JSON() != text {
		t.Errorf("got %s, and the original is %s", got, v.JSON())
	}
	if !parse(t, `{"a":1.0,"b":2}`).Equal(parse(t, `{"b":2e0,"a":1}`)) || v.Equal(parse(t, strings.Replace(text, "993", "992", 1))) {
		t.Error("values are not compared as JSON")
	}
}

func TestParseRefusesWhatCouldBeMisread(t *testing.T) {
	for want, texts := range map[string][]string{
		"twice":           {`{"a":1,"a":2}`, `{"path":1,"Path":2}`, `{"a":{"b":1,"\u0062":2}}`},
		"Unicode":         {`{"a":"\ud800"}`, "{\"a\":\"\xff\"}"},
		"one JSON object": {`[]`, `null`},
		"not valid JSON":  {`{"a":`, `{}{}`, `{a:1}`, `{"a":1,}`},
		"exponent":        {`{"a":1e999999999999999999999}`},
	} {
		for _, text := range texts {
			if _, err := args.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40s: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	parsing := func(text string) error { _, err := args.Parse([]byte(text)); return err }
	for _, tt := range []struct {
		name  string
		limit int
		try   func(n int) error
		says  string
	}{
		{"bytes", 1 << 20, func(n int) error { return parsing(`{"a":"` + strings.Repeat("x", n-8) + `"}`) }, "the limit is"},
		{"levels", 32, func(n int) error { return parsing(strings.Repeat(`{"a":`, n) + "1" + strings.Repeat("}", n)) }, "levels deep"},
		{"digits", 400, func(n int) error { return parsing(`{"a":` + strings.Repeat("9", n) + "}") }, "400 digits"},
		{"exponent", 400, func(n int) error { return parsing(fmt.Sprintf(`{"a":1e-%d}`, n)) }, "±400"},
		{"schema", 1 << 20, func(n int) error { return args.Validate([]byte("{"+strings.Repeat(" ", n-2)+"}"), args.Value{}) }, "schema is unusable"},
	} {
		if at, past := tt.try(tt.limit), tt.try(tt.limit+1); at != nil || past == nil || !strings.Contains(past.Error(), tt.says) {
			t.Errorf("%s: at the limit got %v, and past it %v", tt.name, at, past)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"z":9007199254740993,"a":[1.50,null,true,"<é>"],"m":{"k":1e2,"K":-0}}`, `{"a":"\ud83d\ude00\\ud800"}`, `{"a":1,"A":2}`, `{"a":1]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := args.ParseValue([]byte(text))
		if err != nil {
			return
		}
		// Another reader must see the same value in what was given and in what is sent.
		read := func(text string) (value any) {
			decoder := json.NewDecoder(strings.NewReader(text))
			if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
				t.Fatalf("%q is not JSON", text)
			}
			return value
		}
		if again, err := args.ParseValue([]byte(v.JSON())); err != nil || !again.Equal(v) || !reflect.DeepEqual(read(text), read(v.JSON())) {
			t.Errorf("%q became %q: %v", text, v.JSON(), err)
		}
	})
}

func TestValidate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ name, schema, value, want string }{
		{"a wrong type", `{"type":"string"}`, `1`, `"a": got number, want string`},
		{"a missing field", `{"required":["b"]}`, `{}`, `missing property 'b'`},
		{"a big number", `{"maximum":9007199254740992}`, `9007199254740993`, "at most 9007199254740992"},
		{"lookahead holds", `{"pattern":"^(?!\\.)\\w+$"}`, `"a"`, ""},
		{"lookahead fails", `{"pattern":"^(?!h)"}`, `"hidden"`, "must match"},
		{"a slow pattern", `{"items":{"pattern":"^(?=a)(a+)+$"}}`, "[" + strings.Repeat(`"`+strings.Repeat("a", 60)+`!",`, 500) + "1]", "and 496 more"},
		{"an older dialect", `{"items":[{"type":"string"}]}`, `[1]`, "want string"},
		{"a choice", `{"anyOf":[{"type":"null"},{"enum":["x"]}]}`, `"hidden"`, "either"},
		{"a local reference", `{"$defs":{"n":{"type":"null"}},"$ref":"#/properties/a/$defs/n"}`, `null`, ""},
		{"a reference to itself", `{"$ref":"#/properties/a"}`, `1`, "without end"},
		{"a reference to the network", `{"$ref":"` + server.URL + `"}`, `1`, "never fetches"},
		{"a reference to the disk", `{"$ref":"file://` + file + `"}`, `1`, "never fetches"},
		{"a broken schema", `{"pattern":"("}`, `1`, "unusable"},
		{"no JSON", `{`, `1`, "unusable"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			err := args.Validate(json.RawMessage(`{"properties":{"a":`+tt.schema+`}}`), parse(t, `{"a":`+tt.value+`}`))
			got := fmt.Sprint(err)
			if (err == nil) != (tt.want == "") || !strings.Contains(got, tt.want) || strings.Contains(got, "hidden") || len(got) > 600 {
				t.Errorf("got %s, want %q", got, tt.want)
			}
		})
	}
}
