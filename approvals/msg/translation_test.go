package msg

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// definedIn gives each key the name of the file that defines it, without ".go".
func definedIn(t *testing.T) map[Key]string {
	t.Helper()
	definition := regexp.MustCompile(`\b(define\w*)(?:\[[^\]]*\])?\(\s*"([^"]+)"`)
	names, _ := filepath.Glob("*.go")
	files := map[Key]string{}
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range definition.FindAllStringSubmatch(string(source), -1) {
			if found[1] == "defineWord" {
				found[2] = "word." + found[2]
			}
			files[Key(found[2])] = strings.TrimSuffix(name, ".go")
		}
	}
	return files
}

func quoted(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return strings.TrimSpace(out.String())
}

// mustKeep is what a translation has to have as the English does: its places, its styles and the commands in it.
func mustKeep(template string) string {
	kept := regexp.MustCompile("`/mcp[^`]*`|/mcp|[{][1-9][}]").FindAllString(template, -1)
	slices.Sort(kept)
	return fmt.Sprint(slices.Compact(kept), " with ", strings.Count(template, "`"), " backticks and ", strings.Count(template, "**"), " double stars")
}

func TestEveryMessageIsTranslated(t *testing.T) {
	homes, translated := definedIn(t), map[Key][2]string{}
	names, _ := fs.Glob(translations, "zh/*.json")
	for _, name := range names {
		var file translationFile
		data, _ := translations.ReadFile(name)
		if err := json.Unmarshal(data, &file); err != nil || !strings.HasPrefix(file.Note, "Model-made") {
			t.Errorf("%s must be JSON, with a note that starts with Model-made: %v", name, err)
		}
		for key, pair := range file.Messages {
			if _, twice := translated[key]; twice || english[key] == nil {
				t.Errorf("%s: %s is repeated, or not in the catalogue; remove it", name, key)
			}
			translated[key] = pair
		}
	}

	todo := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(english)) {
		pair, source := translated[key], english[key][len(english[key])-1]
		if pair[0] != source || pair[1] == "" && key != sentenceGap.Key {
			todo[homes[key]] += fmt.Sprintf("    %s: [%s, %s],\n", quoted(string(key)), quoted(source), quoted(pair[1]))
		} else if want, got := mustKeep(source), mustKeep(pair[1]); got != want {
			t.Errorf("%s: %q has %s, and %q has %s", key, source, want, pair[1], got)
		}
	}
	for _, home := range slices.Sorted(maps.Keys(todo)) {
		t.Errorf("zh/%s.json lacks these, or has them for other English; put the Chinese last:\n%s", home, todo[home])
	}
}

func TestChineseListsAndTimes(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	for want, m := range map[string]Message{
		"lead、dev 和 oncall": And([]string{"lead", "dev", "oncall"}),
		"1 小时 30 分钟":        Duration(90 * time.Minute),
		"3月3日 09:00 UTC":    Time(now.Add(24 * time.Hour)),
	} {
		if got := (Printer{Language: Chinese, Now: now}).String(m); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
