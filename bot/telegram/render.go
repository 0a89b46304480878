package telegram

import (
	"fmt"
	"html"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"nodbot/approvals/rich"
)

// maxEntities is how many styles Telegram applies to one message. It ignores the rest.
const maxEntities = 100

// glyph is one character as it is to be shown. Layout works on characters
// because Telegram finds @names and /commands across the borders of spans.
type glyph struct {
	char  rune
	frame frame
	style style
}

// frame is a quotation or a fixed-width block. The zero frame is neither.
type frame struct {
	block       int // keeps neighbours apart
	open, close string
}

type style struct {
	bold, italic, strike, code bool
	href                       string
}

const (
	mentionPrefix = "tg://user?id="
	quoteTag      = "<blockquote>"
)

var (
	languageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+#.-]{1,20}$`) })
	// Telegram drops a link whose host has no dot.
	linkableHost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d-]{1,63}(\.[\pL\d-]{1,63}){1,8}$`) })
)

// render returns text as Telegram's HTML.
func render(text rich.Text) string {
	glyphs := layOut(text)
	if !slices.ContainsFunc(glyphs, visible) {
		return "<i>(empty)</i>" // Telegram refuses a blank message
	}
	defuse(glyphs)
	markup, entities := write(glyphs)
	if entities > maxEntities {
		flatten(glyphs)
		markup, _ = write(glyphs)
	}
	return markup
}

func visible(g glyph) bool {
	const blankBraille, objectMark = '\u2800', '\ufffc'
	return !unicode.IsSpace(g.char) && !unicode.Is(unicode.Cf, g.char) && g.char != blankBraille && g.char != objectMark
}

func layOut(text rich.Text) []glyph {
	var glyphs []glyph
	add := func(s string, f frame, st style) {
		for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
			glyphs = append(glyphs, glyph{showable(r), f, st})
		}
	}
	for i, block := range text {
		if i > 0 {
			add("\n", frame{}, style{})
			if block.Gap || block.Kind == rich.Heading {
				add("\n", frame{}, style{})
			}
		}
		f := frameOf(i, block)
		add(block.Prefix(), f, style{})
		for _, span := range block.Spans {
			if block.Kind == rich.Verbatim {
				add(span.Text, f, style{})
				continue
			}
			st := styleOf(span, block.Kind == rich.Heading)
			add(span.Text, f, st)
			if target := strings.TrimPrefix(span.URL, "mailto:"); st.href == "" && !strings.Contains(span.Text, target) {
				add(" ("+target+")", f, style{})
			}
		}
	}
	return glyphs
}

// showable replaces a character that Telegram would silently drop or blank out
// with a visible one, so that nothing is hidden and no two words run together.
func showable(r rune) rune {
	const controlPictures = '\u2400'
	switch {
	case r == '\n', r == '\t':
		return r
	case r < ' ':
		return controlPictures + r
	case r == '\u2028', r == '\u2029':
		return '\n'
	case r >= '\u202a' && r <= '\u202e', r == '\u030a', r == '\u0333', r == '\u033f':
		return unicode.ReplacementChar
	default:
		return r
	}
}

func frameOf(index int, block rich.Block) frame {
	switch {
	case block.Kind == rich.Quoted:
		return frame{index, quoteTag, "</blockquote>"}
	case block.Kind != rich.Verbatim:
		return frame{}
	case languageName().MatchString(block.Language):
		return frame{index, `<pre><code class="language-` + block.Language + `">`, "</code></pre>"}
	default:
		return frame{index, "<pre>", "</pre>"}
	}
}

// styleOf settles what Telegram cannot combine: code takes no other style, and a link holds no code.
func styleOf(span rich.Span, heading bool) style {
	st := style{bold: span.Bold || heading, italic: span.Italic, strike: span.Strike}
	if address := webAddress(span.URL); address != nil && linkableHost().MatchString(address.Hostname()) {
		st.href = strings.ToValidUTF8(span.URL, "")
	}
	for _, id := range span.Mention {
		if user, ok := parseID(id); ok && user > 0 {
			st.href = fmt.Sprint(mentionPrefix, user)
			break
		}
	}
	if span.Code && st.href == "" {
		return style{code: true}
	}
	return st
}

// defuse sets each @name and /command as code, where Telegram leaves it inert.
// Unlike an invisible separator, that keeps the text exact when it is copied.
func defuse(glyphs []glyph) {
	for i := range glyphs {
		word := glyphs[i : i+liveLength(glyphs, i)]
		for j, g := range word {
			if g.style.href == "" && (g.frame == frame{} || g.frame.open == quoteTag) {
				word[j].style = style{code: true}
			}
		}
	}
}

// liveLength is the length of the @name or /command that starts at i, or 0.
func liveLength(glyphs []glyph, i int) int {
	at := func(i int) rune {
		if i < 0 || i >= len(glyphs) {
			return ' '
		}
		return glyphs[i].char
	}
	sign, before := at(i), at(i-1)
	if (sign != '@' && sign != '/') || inName(before) {
		return 0
	}
	end := i + 1
	for inName(at(end)) {
		end++
	}
	inPath := sign == '/' && (before == '/' || at(end) == '/' || unicode.IsLetter(before))
	if end == i+1 || inPath {
		return 0
	}
	if sign == '/' && at(end) == '@' && inName(at(end+1)) {
		for end++; inName(at(end)); {
			end++
		}
	}
	return end - i
}

func inName(r rune) bool {
	return r == '_' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// flatten is for text with more to style and defuse than Telegram allows. It
// keeps as many mentions, then links, as can alternate with plain code.
func flatten(glyphs []glyph) {
	var mentioned, linked [][]glyph
	for run := range runs(glyphs, func(g glyph) string { return g.style.href }) {
		if href := run[0].style.href; strings.HasPrefix(href, mentionPrefix) {
			mentioned = append(mentioned, run)
		} else if href != "" {
			linked = append(linked, run)
		}
	}
	anchors := slices.Concat(mentioned, linked)
	for _, run := range anchors[min(len(anchors), (maxEntities-1)/2):] {
		for i := range run {
			run[i].style.href = ""
		}
	}
	for i, g := range glyphs {
		glyphs[i] = glyph{char: g.char, style: style{href: g.style.href, code: g.style.href == ""}}
	}
}

// write returns the markup, and how many entities Telegram makes of it.
func write(glyphs []glyph) (markup string, entities int) {
	var out strings.Builder
	for framed := range runs(glyphs, func(g glyph) frame { return g.frame }) {
		f := framed[0].frame
		if f != (frame{}) {
			entities++
		}
		out.WriteString(f.open)
		for run := range runs(framed, func(g glyph) style { return g.style }) {
			chars := make([]rune, len(run))
			for i, g := range run {
				chars[i] = g.char
			}
			styled, tags := run[0].style.wrap(html.EscapeString(string(chars)))
			out.WriteString(styled)
			entities += tags
		}
		out.WriteString(f.close)
	}
	return out.String(), entities
}

func (st style) wrap(markup string) (wrapped string, tags int) {
	wrap := func(on bool, name, attributes string) {
		if on {
			markup = "<" + name + attributes + ">" + markup + "</" + name + ">"
			tags++
		}
	}
	wrap(st.code, "code", "")
	wrap(st.bold, "b", "")
	wrap(st.italic, "i", "")
	wrap(st.strike, "s", "")
	wrap(st.href != "", "a", ` href="`+html.EscapeString(st.href)+`"`)
	return markup, tags
}

// runs yields the longest stretches of glyphs that agree on key.
func runs[K comparable](glyphs []glyph, key func(glyph) K) iter.Seq[[]glyph] {
	return func(yield func([]glyph) bool) {
		for start, end := 0, 1; start < len(glyphs); end++ {
			if end < len(glyphs) && key(glyphs[end]) == key(glyphs[start]) {
				continue
			}
			if !yield(glyphs[start:end]) {
				return
			}
			start = end
		}
	}
}
