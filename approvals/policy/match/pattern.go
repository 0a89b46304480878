package match

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"nodbot/approvals/msg"
)

const (
	globMeta = `*?[{\`
	// A glob tries each alternative of each {a,b} in turn, so their product is bounded.
	maxGlobAlternatives = 4096
	maxPatternLength    = 4096
	maxNameLength       = 256
)

// Pattern names tools: `server_tool`, `server:tool`, or a glob of either. The zero Pattern names none.
type Pattern struct {
	text   string
	glob   string // text in the form server_tool
	prefix string // of glob, before any wildcard
}

// ParsePattern reads a tool's name or a glob of names, in which * stands for any characters.
func ParsePattern(text string) (Pattern, error) {
	text = strings.TrimSpace(text)
	server, tool, colon := strings.Cut(text, ":")
	if server == "" || colon && tool == "" {
		return Pattern{}, errors.New(`a tool pattern needs a server and a tool, such as fs_read, "fs:read" or "fs_*"`)
	}
	if err := checkGlob(text); err != nil {
		return Pattern{}, err
	}
	glob := text
	if colon {
		glob = strings.TrimSpace(server) + "_" + strings.TrimSpace(tool)
	}
	return Pattern{text, glob, globPrefix(glob)}, nil
}

// Matches reports whether the pattern names that tool.
func (p Pattern) Matches(tool string) bool {
	// A tool's own name may hold a colon.
	return p.text != "" && (globText(p.glob, tool) || p.text != p.glob && globText(p.text, tool))
}

// String is the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Glob is the pattern in the form server_tool.
func (p Pattern) Glob() string { return p.glob }

var globGroups = regexp.MustCompile(`[\[{\\].*[\]}]|\\.*`)

// Literals lists texts that each name which p matches holds. There is at least one, which may be empty.
func (p Pattern) Literals() []string {
	// A colon may stand for itself or for "_", with or without spaces around it.
	parts := strings.FieldsFunc(globGroups.ReplaceAllString(p.text, "*"), func(r rune) bool { return r == '*' || r == '?' || r == ':' || unicode.IsSpace(r) })
	if len(parts) == 0 {
		return []string{""}
	}
	return parts
}

// Covers reports whether p surely names every tool that other names.
func (p Pattern) Covers(other Pattern) bool {
	if !strings.HasPrefix(other.glob, p.prefix) {
		return false
	}
	if p.glob == other.glob {
		return true
	}
	if other.prefix == other.glob {
		return p.Matches(other.glob)
	}
	// Only a star in p can match a wildcard in other.
	stars := other.glob
	if strings.ContainsAny(stars, `[{\`) { // the expression is slow
		stars = globGroups.ReplaceAllString(stars, "*")
	}
	return !strings.ContainsAny(p.glob, `?[{\`) && globText(p.glob, stars)
}

func checkGlob(pattern string) error {
	if len(pattern) > maxPatternLength {
		return fmt.Errorf("the pattern is longer than %d bytes; shorten it", maxPatternLength)
	}
	if !doublestar.ValidatePattern(pattern) {
		return msg.InvalidGlob.With(fmt.Sprintf("%.80q", pattern))
	}
	alternatives := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if alternatives *= strings.Count(group, ",") + 1; alternatives > maxGlobAlternatives {
			return fmt.Errorf("the glob has more than %d alternatives; use fewer {a,b} groups", maxGlobAlternatives)
		}
	}
	return nil
}

// globPrefix is what every match of the glob starts with.
func globPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, globMeta); i >= 0 {
		return pattern[:i]
	}
	return pattern
}

// globText matches plain text, where a slash is a character like any other.
func globText(pattern, text string) bool {
	prefix := globPrefix(pattern)
	if prefix == pattern {
		return text == pattern
	}
	return strings.HasPrefix(text, prefix) &&
		doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
}
