package telegramtest

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"nodbot/approvals/rich"
)

const (
	maxEntities   = 100
	mentionPrefix = "tg://user?id="
)

var (
	tagName   = regexp.MustCompile(`^</?([^\s>]*)[^>]*>`)
	hrefValue = regexp.MustCompile(`\shref="([^"]*)"`)
	// Of the named references, Telegram knows only these four.
	reference = regexp.MustCompile(`^&(lt|gt|amp|quot|#\d{1,7}|#x[[:xdigit:]]{1,6});`)
	knownTags = strings.Fields("a b strong i em s strike del u ins tg-spoiler tg-emoji span code pre blockquote")
)

// formatted is text after parsing. Its entities count in code points.
type formatted struct {
	chars    []rune
	entities []entity // in the order in which they end
}

type entity struct {
	tag, href  string
	start, end int
}

func parseHTML(source string) (formatted, *refusal) {
	var (
		text formatted
		open []entity
	)
	for at := 0; at < len(source); {
		rest := source[at:]
		char, size := utf8.DecodeRuneInString(rest)
		if char != '<' {
			if char == '&' {
				if escape := reference.FindString(rest); escape != "" {
					char, _ = utf8.DecodeRuneInString(html.UnescapeString(escape))
					size = len(escape)
				}
			}
			text.chars = append(text.chars, char)
			at += size
			continue
		}
		match := tagName.FindStringSubmatch(rest)
		if match == nil {
			return text, badRequest("can't parse entities: Unclosed start tag at byte offset %d", at)
		}
		switch tag, closing := strings.ToLower(match[1]), rest[1] == '/'; {
		case !closing && !slices.Contains(knownTags, tag):
			return text, badRequest("can't parse entities: Unsupported start tag %q at byte offset %d", tag, at)
		case !closing:
			e := entity{tag: tag, start: len(text.chars)}
			if href := hrefValue.FindStringSubmatch(match[0]); href != nil {
				e.href = html.UnescapeString(href[1])
			}
			open = append(open, e)
		case len(open) == 0 || open[len(open)-1].tag != tag:
			return text, badRequest("can't parse entities: Unmatched end tag at byte offset %d", at)
		default:
			e := open[len(open)-1]
			open, e.end = open[:len(open)-1], len(text.chars)
			namesLanguage := tag == "code" && len(open) > 0 && open[len(open)-1].tag == "pre"
			if e.end > e.start && !namesLanguage && (tag != "a" || validLink(e.href)) {
				text.entities = append(text.entities, e)
			}
		}
		at += len(match[0])
	}
	if len(open) > 0 {
		return text, badRequest("can't parse entities: Can't find end tag corresponding to start tag %q", open[len(open)-1].tag)
	}
	return text, nil
}

// validLink is false for a link that Telegram drops, leaving its text bare.
func validLink(href string) bool {
	link, err := url.Parse(href)
	return err == nil && (link.Scheme == "tg" || (link.Scheme == "http" || link.Scheme == "https") && strings.Contains(link.Host, "."))
}

func (f formatted) blank() bool {
	return !slices.ContainsFunc(f.chars, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) })
}

// flaws lists what Telegram would take without complaint, and show wrongly.
func (f formatted) flaws() []string {
	var flaws []string
	if len(f.entities) > maxEntities {
		flaws = append(flaws, fmt.Sprintf("only %d of %d entities are applied", maxEntities, len(f.entities)))
	}
	if i := slices.IndexFunc(f.chars, dropped); i >= 0 {
		flaws = append(flaws, fmt.Sprintf("%U is dropped or blanked out", f.chars[i]))
	}
	inert := make([]bool, len(f.chars))
	for _, e := range f.entities {
		if e.tag == "code" || e.tag == "pre" || e.tag == "a" {
			if slices.Contains(inert[e.start:e.end], true) {
				flaws = append(flaws, "links and code are nested")
			}
			for i := e.start; i < e.end; i++ {
				inert[i] = true
			}
		}
	}
	for i := range f.chars {
		if n := liveLength(f.chars, i); n > 0 && slices.Contains(inert[i:i+n], false) {
			flaws = append(flaws, string(f.chars[i:i+n])+" is live")
		}
	}
	return flaws
}

func dropped(r rune) bool {
	return (r < ' ' && r != '\n' && r != '\t') || (r >= '\u2028' && r <= '\u202e') || r == '\u030a' || r == '\u0333' || r == '\u033f'
}

// shown returns the text with each mention as "@name", and the users that it pings.
func (f formatted) shown(names *sync.Map) (text string, pinged []string) {
	var out strings.Builder
	done := 0
	for _, e := range f.entities {
		id, isMention := strings.CutPrefix(e.href, mentionPrefix)
		if !isMention || e.start < done {
			continue
		}
		name, known := names.Load(number(id))
		if !known {
			name = strings.TrimPrefix(string(f.chars[e.start:e.end]), "@")
		}
		fmt.Fprintf(&out, "%s@%s", string(f.chars[done:e.start]), name)
		done = e.end
		if user := qualified(number(id)); !slices.Contains(pinged, user) {
			pinged = append(pinged, user)
		}
	}
	return strings.TrimSpace(out.String() + string(f.chars[done:])), pinged
}

func (f formatted) firstBlock() string {
	for _, e := range f.entities {
		if e.tag == "pre" {
			return string(f.chars[e.start:e.end])
		}
	}
	return ""
}

// liveWords returns the mentions and commands that Telegram finds in what a person typed.
func liveWords(chars []rune) []wireEntity {
	var found []wireEntity
	for i, char := range chars {
		if n := liveLength(chars, i); n > 0 {
			kind := "mention"
			if char == '/' {
				kind = "bot_command"
			}
			found = append(found, wireEntity{Type: kind, Offset: rich.Length(string(chars[:i])), Length: n})
		}
	}
	return found
}

var (
	mentionWord = regexp.MustCompile(`^(@\w{2,32})(?:$|[^\pL\pN_])`)
	commandWord = regexp.MustCompile(`^(/\w{1,64}(?:@\w{3,32})?)(?:$|[^\pL\pN_/<>])`)
)

// liveLength is the length of the mention or command at i, or 0.
func liveLength(chars []rune, i int) int {
	pattern, barred := mentionWord, "_"
	if chars[i] == '/' {
		pattern, barred = commandWord, "_/<>"
	} else if chars[i] != '@' {
		return 0
	}
	if i > 0 && (unicode.In(chars[i-1], unicode.L, unicode.N) || strings.ContainsRune(barred, chars[i-1])) {
		return 0
	}
	const longest = 100
	if match := pattern.FindStringSubmatch(string(chars[i:min(i+longest, len(chars))])); match != nil {
		return len(match[1])
	}
	return 0
}
