package programs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBuiltInTablesParse(t *testing.T) {
	all, err := BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := embedded.ReadDir("tables")
	for i, program := range all {
		if len(program.Examples) == 0 {
			t.Errorf("%s has no examples", program.Name)
		}
		if entries[i].Name() != program.Name+".yaml" {
			t.Errorf("%s is hidden by the also of %s", entries[i].Name(), program.Name)
		}
		if i := slices.IndexFunc(program.Also, func(name string) bool { return (*Tables)(nil).Find(name) != program }); i >= 0 {
			t.Errorf("%s: %s is in another table too, or also is not one line of plain words", program.Name, program.Also[i])
		}
	}
}

func TestAFaultyTableIsRefusedWithItsLine(t *testing.T) {
	tests := []struct{ table, want string }{
		{"does: read\nflag: -a\n", `tool.yaml:2: there is no key "flag"`},
		{"\ufeffdoes: read\r\ncommands:\r\n  ls: {does: reed}\r\n", `tool.yaml:3: "reed" is not an effect`},
		{"flags: all\n", `tool.yaml:1: "all" is not a flag`},
		{"flags: -a\noptions:\n  -a: {does: change}\n", "tool.yaml:3: the flag -a is listed twice"},
		{"options:\n  -o: {value: write}\n", "tool.yaml:2: the rule is about a value"},
		{"operands: file...\n", `tool.yaml:1: "file" is not one of`},
		{"commands: &a\n  x: {commands: *a}\n", "refers to itself"},
		{"does: [read\n", "tool.yaml: [1:"},
		{"", "tool.yaml:1: a table is one YAML document"},
	}
	for _, tt := range tests {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "tool.yaml"), []byte(tt.table), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q: got %v, want %q", tt.table, err, tt.want)
		}
	}
}
