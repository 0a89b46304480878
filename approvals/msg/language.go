package msg

import (
	"embed"
	"encoding/json"
	"io/fs"
	"strings"
	"sync"
)

// Language is one that the catalogue speaks. Values are stored: never change one.
// With none, nodbot speaks English, and the model answers each person in their own language.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// ParseLanguage reads a language's code, with or without a region, or its name.
func ParseLanguage(text string) (Language, bool) {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "_", "-"), "-")
	language, known := map[string]Language{
		"en": English, "english": English, "英文": English, "英语": English,
		"zh": Chinese, "cn": Chinese, "chinese": Chinese, "中文": Chinese, "简体中文": Chinese, "汉语": Chinese,
	}[code]
	return language, known
}

// translations has one file for each of the catalogue's.
//
//go:embed zh/*.json
var translations embed.FS

// translationFile maps each key to the English that was translated, and its translation.
type translationFile struct {
	Note     string            `json:"note"`
	Messages map[Key][2]string `json:"messages"`
}

// chinese leaves out what has changed in English since it was translated: English is better than an untruth.
var chinese = sync.OnceValue(func() map[Key]string {
	templates := map[Key]string{}
	names, _ := fs.Glob(translations, "zh/*.json") // the pattern is valid, and a test reads each file
	for _, name := range names {
		var file translationFile
		data, _ := translations.ReadFile(name)
		_ = json.Unmarshal(data, &file)
		for key, pair := range file.Messages {
			if forms := english[key]; len(forms) > 0 && forms[len(forms)-1] == pair[0] {
				templates[key] = pair[1]
			}
		}
	}
	return templates
})
