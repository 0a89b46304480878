package msg

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// definition matches an entry's name, how many values it takes, and its key.
var definition = regexp.MustCompile(`(\w+)\s+= define(\d?)(?:\[[^\]]*\])?\(\s*"([^"]+)"`)

// source joins the product's Go files under a folder.
func source(t *testing.T, root string) string {
	var all strings.Builder
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func TestEachTemplateHasAPlaceForEachValueAndNoOther(t *testing.T) {
	for _, entry := range definition.FindAllStringSubmatch(source(t, "."), -1) {
		values, _ := strconv.Atoi(entry[2])
		forms := english[Key(entry[3])]
		if len(forms) == 0 || len(forms) > 2 || len(forms) == 2 && !strings.Contains(entry[0], "int") {
			t.Errorf("%s has %d forms, want one, or two and a number", entry[1], len(forms))
		}
		for i, form := range forms {
			singular := i < len(forms)-1 // it may spell its number out
			for place := 1; place <= 9; place++ {
				if has := strings.Contains(form, "{"+strconv.Itoa(place)+"}"); has && place > values || !has && place <= values && !singular {
					t.Errorf("%s takes %d values, and says %q", entry[1], values, form)
				}
			}
			if strings.Count(form, "`")%2 != 0 {
				t.Errorf("%s leaves its code open: %q", entry[1], form)
			}
		}
	}
}

func TestEachEntryIsUsed(t *testing.T) {
	uses, own := map[string]int{}, source(t, ".")
	for _, name := range regexp.MustCompile(`msg\.(\w+)`).FindAllStringSubmatch(source(t, "../.."), -1) {
		uses[name[1]]++
	}
	entries := definition.FindAllStringSubmatch(own, -1)
	if len(entries) < len(english)/2 {
		t.Fatalf("only %d of %d entries were found in the source", len(entries), len(english))
	}
	for _, entry := range entries {
		name := entry[1]
		private := name != "_" && name[:1] == strings.ToLower(name[:1])
		if name != "_" && uses[name] == 0 && (!private || strings.Count(own, name) < 2) {
			t.Errorf("nothing uses %s", name)
		}
	}
}
