// Package redact masks secrets in text, in a call's arguments and in log records.
//
// Invariants:
//   - A configured secret is masked wherever it stands, also when URL- or JSON-escaped.
//   - Any other mask made by Text or Args stands for a word or a passphrase
//     with no shell operator in it, so a caller cannot pass off a command as a secret.
//   - Restore puts a secret back only where it was, and where it is masked again.
//   - A mask that a model read is filled by Unmask or refused: it is never passed on.
//   - Time is linear in the size of the input.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"nodbot/approvals/args"
)

// Mask stands in for a secret.
const Mask = "***"

// minSecret keeps a setting such as "1" or "true" from masking ordinary text.
const minSecret = 6

// Redactor masks secrets. It is safe for concurrent use.
type Redactor struct {
	mu    sync.RWMutex
	known []string
}

// New returns a Redactor that also masks the given values.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add masks more values from now on. Those under 6 bytes are ignored.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		secret = secret[schemeLength(secret):]
		if len(secret) >= minSecret {
			r.known = append(r.known, spellings(secret)...)
		}
	}
	slices.Sort(r.known)
	r.known = slices.Compact(r.known)
}

var percentEscape = lazy(`%[0-9A-F]{2}`)

func spellings(secret string) []string {
	unquoted := func(s string) string { return s[1 : len(s)-1] }
	plainJSON := unquoted(args.Text(secret).JSON())
	htmlJSON, _ := json.Marshal(secret) // a string always encodes
	all := []string{secret, plainJSON, strings.ReplaceAll(plainJSON, "/", `\/`), unquoted(string(htmlJSON)), unquoted(strconv.Quote(secret))}
	query := url.QueryEscape(secret)
	for _, escaped := range []string{query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret), url.User(secret).String()} {
		if escaped != secret {
			all = append(all, escaped, percentEscape().ReplaceAllStringFunc(escaped, strings.ToLower))
		}
	}
	return all
}

// Text masks the secrets in s.
func (r *Redactor) Text(s string) string { return apply(s, r.find(s, plain)) }

// Result is Text for what a tool gave back. Nothing runs from that, so a mask covers as much as for a model.
func (r *Redactor) Result(s string) string { return apply(s, r.findForModel(s, plain)) }

var (
	keyLine     = lazy(`(?m)^[ +-][ \t]*([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$`)
	lastKeyLine = lazy(`(?m)^[ +-][ \t]*([A-Za-z0-9+/]{4,70}={0,2})\r?\n[ +-][ \t]*-----END [A-Z0-9 ]{0,20}PRIVATE KEY`)
)

// Diff is Text for a unified diff, whose hunks can show a private key's lines without its first.
func (r *Redactor) Diff(s string) string {
	s = strings.ReplaceAll(s, bareModelMask, Mask) // left by Hunks
	var lines []span
	for _, at := range keyLine().FindAllStringSubmatchIndex(s, -1) {
		if line := s[at[2]:at[3]]; encoded(line) && line != strings.ToUpper(line) {
			lines = append(lines, span{at[2], at[3]})
		}
	}
	for _, at := range lastKeyLine().FindAllStringSubmatchIndex(s, -1) {
		if line := s[at[2]:at[3]]; encoded(line) || strings.HasSuffix(line, "=") {
			lines = append(lines, span{at[2], at[3]})
		}
	}
	return apply(s, merge(append(lines, r.find(s, plain)...)))
}

// Masks counts the secrets that masking hid in a text.
func Masks(exact, masked string) int {
	if exact == masked {
		return 0
	}
	return max(strings.Count(masked, Mask)-strings.Count(exact, Mask), 1)
}

var homePath = lazy(`(?i)((?:^|[^\w.~/-]|\\[nrt]|:/+)(?:(?:/var|/usr|/export|/mnt/[a-z]|/System/Volumes/Data)?/(?:home|Users)/|[a-z]:\\+Users\\+))[\pL\pN_][\pL\pN_.@-]*`)

// HomePaths masks the user names in paths such as /home/dev and C:\Users\dev.
// It is for the log only: a card must show the real path.
func (r *Redactor) HomePaths(s string) string {
	if !strings.ContainsAny(s, `/\`) {
		return s
	}
	if lower := strings.ToLower(s); !strings.Contains(lower, "/home/") && !strings.Contains(lower, "users") {
		return s
	}
	return homePath().ReplaceAllString(s, "${1}"+Mask)
}

// span is the bytes [from, to) of a text.
type span struct{ from, to int }

// find returns the secrets in s, in order and apart. The hint comes from the name that s stands under.
func (r *Redactor) find(s string, h hint) []span {
	if s == "" {
		return nil
	}
	return merge(append((&scanner{text: s}).scan(h), r.findKnown(s)...))
}

func (r *Redactor) findKnown(s string) (found []span) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, secret := range r.known {
		for at := 0; ; {
			i := strings.Index(s[at:], secret)
			if i < 0 {
				break
			}
			at += i + len(secret)
			found = append(found, span{at - len(secret), at})
		}
	}
	return found
}

func merge(found []span) []span {
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var merged []span
	for _, next := range found {
		if last := len(merged) - 1; last >= 0 && next.from <= merged[last].to {
			merged[last].to = max(merged[last].to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func apply(s string, secrets []span) string {
	return replace(s, secrets, func(span) string { return Mask })
}

func replace(s string, secrets []span, mask func(span) string) string {
	if len(secrets) == 0 {
		return s
	}
	var out strings.Builder
	at := 0
	for _, secret := range secrets {
		out.WriteString(s[at:secret.from])
		out.WriteString(mask(secret))
		at = secret.to
	}
	out.WriteString(s[at:])
	return out.String()
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
