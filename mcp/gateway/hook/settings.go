package hook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// margin keeps Claude Code's timeout, which lets the call through, well behind nodbot's own.
const margin = time.Minute

// Settings are the lines for Claude Code's settings.json that run the program as its hook. They hold no token.
func Settings(program string, o Options) (string, error) {
	words := []string{program, "hook"}
	if o.Wait != DefaultWait {
		words = append(words, "--wait", o.Wait.String())
	}
	if o.Gateway != "" {
		words = append(words, "--gateway", o.Gateway)
	}
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangPOSIX)
		if err != nil {
			return "", fmt.Errorf("%q cannot be written in a shell command: %w", word, err)
		}
		words[i] = quoted
	}
	// The shell's own failures, such as a program that has been moved, must block too.
	line, err := marshal(strings.Join(words, " ") + " || exit 2")
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = json.Indent(&out, fmt.Appendf(nil,
		`{"hooks":{%q:[{"matcher":"*","hooks":[{"type":"command","command":%s,"timeout":%.0f,"onFailure":"block"}]}]}}`,
		event, line, (o.Wait+margin).Seconds()), "", "  ")
	return out.String() + "\n", err
}
