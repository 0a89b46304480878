package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// installed is nodbot's hook, as it stands in an agent's settings.
type installed struct {
	handler
	file, event string
	matcher     *string
	// group and position count from 0, under the event and in the group.
	group, position int
}

// settings holds what any of the agents' files say of hooks.
type settings struct {
	Version int
	Hooks   map[string]json.RawMessage

	DisableAllHooks, AllowManagedHooksOnly *bool
	HooksConfig                            struct {
		Enabled  *bool
		Disabled []string
	}
}

var runsHook = regexp.MustCompile(`nodbot[^/\s]*['"]?,?\s*"?hook\b`)

var managedClaude = []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}

// files lists where the agent looks for hooks, for this user and folder. Later ones overrule earlier ones.
func (a Agent) files(folder string) []string {
	own := a.settingsFile()
	files := []string{own, filepath.Join(folder, dialects[a].file)}
	switch a {
	case Claude:
		files = slices.Concat(files, []string{filepath.Join(folder, ".claude/settings.local.json")}, managedClaude)
	case Opencode:
		files = nil
		for _, top := range []string{filepath.Dir(filepath.Dir(own)), filepath.Join(folder, ".opencode")} {
			plugins, _ := filepath.Glob(filepath.Join(top, "plugin*", "*"))
			files = append(files, plugins...)
		}
	default:
	}
	return slices.Compact(files)
}

func (a Agent) parse(data []byte) (s settings, err error) {
	if a == Gemini { // the only one that takes comments
		if data, err = hujson.Standardize(append(data, '\n')); err != nil {
			return s, err
		}
	}
	if err = json.Unmarshal(data, &s); a == Cursor && err == nil && s.Version != 1 {
		err = errors.New(`it needs "version": 1`)
	}
	return s, err
}

// ours finds nodbot's hooks. Cursor lists its hooks without the groups that the others put them in.
func (s settings) ours(agent Agent, file string) (found []installed) {
	for event, list := range s.Hooks {
		var groups []struct {
			handler
			Matcher *string
			Hooks   []handler
		}
		_ = json.Unmarshal(list, &groups) // what has another shape holds no hook
		for i, group := range groups {
			if agent == Cursor {
				group.Hooks = []handler{group.handler}
			}
			for j, h := range group.Hooks {
				if runsHook.MatchString(h.Command) {
					found = append(found, installed{h, file, event, group.Matcher, i, j})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b installed) int { return cmp.Compare(a.event, b.event) })
	return found
}

// flag returns what the hook's command gives a flag, or "".
func (h installed) flag(name string) string {
	if given := regexp.MustCompile(`--` + name + `[= ]+['"]?([\w.-]+)`).FindStringSubmatch(h.Command); given != nil {
		return given[1]
	}
	return ""
}

func readText(file string) string {
	data, _ := os.ReadFile(file) // one that cannot be read holds no hook for the agent either
	return strings.TrimPrefix(string(data), "\ufeff")
}
