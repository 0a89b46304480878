package programs

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

//go:embed tables/*.yaml
var embedded embed.FS

// builtIn maps each name to its table, which is parsed when it is first needed.
var builtIn = sync.OnceValue(func() map[string]func() (*Program, error) {
	index := map[string]func() (*Program, error){}
	entries, _ := embedded.ReadDir("tables")
	for _, entry := range entries {
		data, _ := embedded.ReadFile("tables/" + entry.Name())
		load := sync.OnceValues(func() (*Program, error) { return parse(entry.Name(), data) })
		index[strings.TrimSuffix(entry.Name(), ".yaml")] = load
		// Built-in tables keep "also" on one line, so that it is found without parsing them.
		for line := range bytes.Lines(data) {
			if names, ok := bytes.CutPrefix(line, []byte("also:")); ok {
				for name := range strings.FieldsSeq(string(names)) {
					index[name] = load
				}
			}
		}
	}
	return index
})

// Tables is the built-in tables and a user's own. A nil *Tables is the built-in ones alone.
type Tables struct {
	own map[string]*Program
}

// Find returns a program's table, or nil.
func (t *Tables) Find(name string) *Program {
	if t != nil && t.own[name] != nil {
		return t.own[name]
	}
	if load := builtIn()[name]; load != nil {
		if program, err := load(); err == nil {
			return program
		}
	}
	return nil
}

// Own returns the user's tables by name.
func (t *Tables) Own() map[string]*Program { return t.own }

// BuiltIn parses every built-in table.
func BuiltIn() (all []*Program, err error) {
	entries, _ := embedded.ReadDir("tables")
	for _, entry := range entries {
		program, failure := builtIn()[strings.TrimSuffix(entry.Name(), ".yaml")]()
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		all = append(all, program)
	}
	return all, err
}

const maxTableBytes = 256 << 10

// Load reads the tables in a folder. Each replaces any built-in table of its name.
func Load(dir string) (*Tables, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder of program tables: %w", err)
	}
	t := &Tables{own: map[string]*Program{}}
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if extension != ".yaml" && extension != ".yml" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		err = errors.Join(err, t.add(filepath.Join(dir, entry.Name())))
	}
	return t, err
}

func (t *Tables) add(file string) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeType != 0 || info.Size() > maxTableBytes {
		return fmt.Errorf("%s: a table is a plain file of at most %d KiB", file, maxTableBytes>>10)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	program, err := parse(file, data)
	if err != nil {
		return err
	}
	for _, name := range append([]string{program.Name}, program.Also...) {
		if other := t.own[name]; other != nil && other != program {
			return fmt.Errorf("%s: the table %s is about %s too; keep one", file, other.Name, name)
		}
		t.own[name] = program
	}
	return nil
}
