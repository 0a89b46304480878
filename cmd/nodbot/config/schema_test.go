package config_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"nodbot/cmd/nodbot/config"
)

func TestTheDocsHoldThePresentSchema(t *testing.T) {
	if !bytes.Equal(must(os.ReadFile("../../../docs/nodbot.schema.json")), config.Schema()) {
		t.Error("run: go run ./cmd/nodbot schema > docs/nodbot.schema.json")
	}
}

// loaderKeys finds each list of keys that the loader accepts in a mapping.
func loaderKeys() map[string]bool {
	lists := map[string]bool{}
	for _, path := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "import") {
			continue
		}
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall {
				continue
			}
			if method, is := call.Fun.(*ast.SelectorExpr); !is || !strings.HasPrefix(method.Sel.Name, "fields") {
				continue
			}
			var keys []string
			for _, argument := range call.Args {
				switch argument := argument.(type) {
				case *ast.BasicLit:
					keys = append(keys, must(strconv.Unquote(argument.Value)))
				case *ast.Ident:
					keys = append(keys, config.KeyLists[argument.Name]...)
				}
			}
			if slices.Sort(keys); len(keys) > 0 {
				lists[strings.Join(keys, " ")] = true
			}
		}
	}
	return lists
}

func TestTheSchemaHasExactlyTheLoadersKeys(t *testing.T) {
	lists := map[string]bool{}
	var walk func(any)
	walk = func(v any) {
		items, _ := v.([]any)
		members, _ := v.(map[string]any)
		if keys, is := members["properties"].(map[string]any); is {
			lists[strings.Join(slices.Sorted(maps.Keys(keys)), " ")] = true
		}
		for _, part := range slices.AppendSeq(items, maps.Values(members)) {
			walk(part)
		}
	}
	walk(must(jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema()))))
	if diff := cmp.Diff(loaderKeys(), lists); diff != "" {
		t.Errorf("-loader +schema.go:\n%s", diff)
	}
}

func TestTheSchemaTakesEveryExampleAndNoSlip(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema())))); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")
	// In [a:b] YAML has text, which this parser takes for a mapping unless it is quoted.
	bareID := regexp.MustCompile(`([\[ ])((?:slack|telegram|web):[\w-]+)`)
	validate := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(bareID.ReplaceAllString(text, `$1"$2"`)), &value); err != nil {
			return err
		}
		return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value))))))
	}

	examples := map[string][]string{}
	for _, path := range []string{"testdata/full.yaml", "../demo/nodbot.yaml"} {
		examples[path] = []string{string(must(os.ReadFile(path)))}
	}
	for _, name := range clientFiles {
		examples[name] = []string{yamlOf(must(config.Import("/repo/"+name, clientFile(name), importOptions)))}
	}
	blocks := regexp.MustCompile("(?ms)^ *```ya?ml *\n(.*?)^ *```")
	for _, page := range append(must(filepath.Glob("../../../docs/*.md")), must(filepath.Glob("../../../README.md"))...) {
		for _, block := range blocks.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if !strings.HasPrefix(strings.TrimSpace(block[1]), "# not nodbot.yaml") {
				examples[page] = append(examples[page], block[1])
			}
		}
	}
	for source, texts := range examples {
		for _, text := range texts {
			if err := validate(text); err != nil {
				t.Errorf("%s: %v", source, err)
			}
		}
	}
	for _, slip := range []string{"chat: []", rule("level: automatic"), rule("limit: none"), manual("when: {path: {below: a}}"), server("exlude: [a]"), "pace_chats: maybe"} {
		if validate(slip) == nil {
			t.Errorf("the schema takes %s", slip)
		}
	}
}
