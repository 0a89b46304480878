package hook

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
)

// trust is the key and the hash under which Codex notes that its user has seen a hook.
func (h installed) trust() (key, hash string) {
	command := map[string]any{"type": h.Type, "command": h.Command, "timeout": cmp.Or(h.Timeout, 600), "async": h.Async}
	if h.OnFailure == "block" {
		command["onFailure"] = h.OnFailure
	}
	if h.StatusMessage != "" {
		command["statusMessage"] = h.StatusMessage
	}
	identity := map[string]any{"event_name": "pre_tool_use", "hooks": []any{command}}
	if h.matcher != nil {
		identity["matcher"] = *h.matcher
	}
	return fmt.Sprintf("%s:pre_tool_use:%d:%d", h.file, h.group, h.position), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(compact(identity))))
}

func (h installed) trustLines() string {
	key, hash := h.trust()
	return fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %q", compact(key), hash)
}

// codexSkips says why Codex would not run the hook, or "".
func (h installed) codexSkips() string {
	var config struct {
		Features struct{ Hooks *bool }
		Hooks    struct {
			State map[string]struct {
				Hash    string `toml:"trusted_hash"`
				Enabled *bool
			}
		}
	}
	file := filepath.Join(filepath.Dir(Codex.settingsFile()), "config.toml")
	err := toml.Unmarshal([]byte(readText(file)), &config)
	key, hash := h.trust()
	switch state := config.Hooks.State[key]; {
	case err != nil:
		return fmt.Sprintf("%s cannot be read (%v); mend it", file, err)
	case isOff(config.Features.Hooks):
		return "hooks are turned off; remove hooks = false from [features] in " + file
	case isOff(state.Enabled):
		return "it is turned off; type /hooks in Codex, and turn it on"
	case state.Hash != hash:
		return "it is not trusted as it stands; type /hooks in Codex and trust it, or put this in " + file + ":\n" + h.trustLines()
	}
	return ""
}

func isOff(setting *bool) bool { return setting != nil && !*setting }
