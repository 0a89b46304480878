package hook

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// margin keeps the agent's timeout, which may let the call through, well behind nodbot's own.
const margin = time.Minute

// orBlock makes the shell's own failures block too, such as a program that has been moved.
// Gemini CLI lets a call through after any hook that has printed nothing.
const orBlock = " || { echo 'nodbot did not allow this call.' >&2; exit 2; }"

const failOnDeny = "--fail-on-deny"

//go:embed opencode.js
var plugin string

// Settings make the agent run the program as its hook, and hold no token. The advice says where they go.
func Settings(program string, o Options) (settings, advice string, err error) {
	words := []string{program, "hook"}
	if o.Agent != Claude {
		words = append(words, "--agent", string(o.Agent))
	}
	if o.Wait != DefaultWait {
		words = append(words, "--wait", o.Wait.String())
	}
	if o.Gateway != "" {
		words = append(words, "--gateway", o.Gateway)
	}
	file := o.Agent.settingsFile()
	advice = fmt.Sprintf("this into %s, and start %s with NODBOT_URL and NODBOT_TOKEN set.", file, o.Agent.Product())
	if o.Agent == Opencode {
		return strings.Replace(plugin, "COMMAND", compact(words), 1), "Put " + advice, nil
	}
	words = append(words, failOnDeny)
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", "", fmt.Errorf("%q cannot be written in a shell command: %w", word, err)
		}
	}

	h := handler{Type: "command", Command: strings.Join(words, " ") + orBlock, Timeout: (o.Wait + margin).Round(time.Second).Seconds()}
	layout := `{"hooks":{%q:[{"matcher":"*","hooks":[%s]}]}}`
	switch o.Agent {
	case Gemini:
		h.Name, h.Timeout = "nodbot", h.Timeout*1000
		advice += "\nGemini CLI runs no hooks in a folder that it does not trust."
	case Cursor:
		h.FailClosed, layout = true, `{"version":1,"hooks":{%q:[%s]}}`
	default:
		h.OnFailure = "block"
	}
	if o.Agent == Codex {
		advice += "\nCodex skips a hook until you trust it: type /hooks in Codex or, if this is the file's first hook, add to config.toml beside it:\n\n" +
			installed{handler: h, file: file, matcher: new("*")}.trustLines()
	}
	var out bytes.Buffer
	err = json.Indent(&out, fmt.Appendf(nil, layout, dialects[o.Agent].event, compact(h)), "", "  ")
	return out.String() + "\n", "Merge " + advice, err
}

// handler is a hook in an agent's settings.
type handler struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	// Timeout is in seconds, but for Gemini CLI in milliseconds.
	Timeout       float64 `json:"timeout"`
	OnFailure     string  `json:"onFailure,omitempty"`
	FailClosed    bool    `json:"failClosed,omitempty"`
	Async         bool    `json:"async,omitempty"`
	If            string  `json:"if,omitempty"`
	StatusMessage string  `json:"statusMessage,omitempty"`
}

// settingsFile is the user's own, wherever the environment has moved it.
func (a Agent) settingsFile() string {
	home, _ := os.UserHomeDir()
	folder, rest, _ := strings.Cut(dialects[a].file, "/")
	moved := map[Agent]string{Claude: "CLAUDE_CONFIG_DIR", Codex: "CODEX_HOME", Opencode: "XDG_CONFIG_HOME"}
	if elsewhere := os.Getenv(moved[a]); elsewhere != "" {
		return filepath.Join(elsewhere, rest)
	} else if elsewhere := os.Getenv("GEMINI_CLI_HOME"); elsewhere != "" && a == Gemini {
		home = elsewhere
	}
	return filepath.Join(home, folder, rest)
}

// compact is for values that always have a JSON form. It leaves <, > and & alone.
func compact(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(out.String())
}
