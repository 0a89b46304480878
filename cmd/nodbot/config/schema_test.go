package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"nodbot/cmd/nodbot/config"
)

func TestTheDocsHoldThePresentSchema(t *testing.T) {
	if !bytes.Equal(must(os.ReadFile("../../../docs/nodbot.schema.json")), config.Schema()) {
		t.Error("run: go run ./cmd/nodbot schema > docs/nodbot.schema.json")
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
