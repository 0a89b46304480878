package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

const envFile = ".env"

// fromFile holds what LoadEnv last set, to tell it from the real environment.
var fromFile struct {
	sync.Mutex
	values map[string]string
}

func envFileInUse() bool {
	fromFile.Lock()
	defer fromFile.Unlock()
	return len(fromFile.values) > 0
}

// LoadEnv puts the variables of the .env in dir, if there is one, into the process's
// environment, where the real ones win. A later call applies what has changed or gone.
// After an error nothing has changed; it names lines and never values.
func LoadEnv(dir string) error {
	data, err := readFile(filepath.Join(dir, envFile), maxFileSize)
	// Python's virtual environments are often a folder of this name.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("cannot read %s: %w", envFile, err)
	}
	text, err := decode(envFile, data, maxFileSize)
	if err != nil {
		return err
	}
	values, err := parseEnv(text)
	if err != nil {
		return err
	}
	fromFile.Lock()
	defer fromFile.Unlock()
	for name, last := range fromFile.values {
		if _, kept := values[name]; !kept && os.Getenv(name) == last {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range values {
		last, ours := fromFile.values[name]
		if current, set := os.LookupEnv(name); set && (!ours || current != last) {
			delete(values, name)
		} else {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	fromFile.values = values
	return err
}

var (
	envName     = regexp.MustCompile(`^(?:export[\t\pZ]+)?([A-Za-z_][\w.]*)[\t\pZ]*=`)
	envQuoted   = regexp.MustCompile(`^[\t\pZ]*(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')[\t\pZ]*(?:#.*)?(?:\n|$)`)
	ownVariable = regexp.MustCompile(`(?i)^(nodbot|slack|telegram|openai|redis)_`)
	envComment  = regexp.MustCompile(`[\t\pZ]#.*`)
)

// parseEnv takes values literally. godotenv cannot: it cuts $NAME out of a password without a word,
// and its errors name no line and quote the rest of the file, secrets included.
func parseEnv(text string) (map[string]string, error) {
	values := map[string]string{}
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, `$`)
	l := loader{file: envFile, text: text}
	for number := 1; text != "" && len(l.faults) <= maxFaultsShown; number++ {
		line, rest, _ := strings.Cut(text, "\n")
		trimmed := strings.TrimSpace(line)
		if start := envName.FindStringSubmatch(trimmed); start != nil {
			name, after := start[1], strings.Index(line, "=")+1
			value := strings.TrimSpace(envComment.ReplaceAllString(line[after:], ""))
			if quoted := envQuoted.FindStringSubmatch(text[after:]); quoted != nil {
				value, rest = unescape.Replace(quoted[1])+quoted[2], text[after+len(quoted[0]):]
				number += strings.Count(strings.TrimSuffix(quoted[0], "\n"), "\n")
			} else if strings.IndexAny(value, `"'“”‘’`) == 0 {
				l.failAt(number, "the quotes of %s do not enclose its value; put one straight quote at each end", name)
			}
			if strings.ContainsRune(value, '\uFFFD') {
				l.failAt(number, "the value of %s is not UTF-8; save the file as UTF-8", name)
			}
			values[name] = value
			if ownVariable.MatchString(name) {
				values[strings.ToUpper(name)] = value
			}
		} else if trimmed != "" && trimmed[0] != '#' {
			l.failAt(number, "this line is not a variable; write NAME=value on one line, or start it with # to make it a comment")
		}
		text = rest
	}
	return values, l.failure()
}
