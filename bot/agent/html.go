package agent

import (
	"strings"

	"golang.org/x/net/html"
)

// Elements, by what they do to the text.
const (
	blockElements = " address article aside blockquote body br caption center dd details dialog div dl dt fieldset figcaption figure footer form" +
		" h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol option p pre section summary table tbody tfoot thead title tr ul "
	inlineElements = " a abbr b button cite code col colgroup del em font i img input ins kbd label link mark meta picture q s select small" +
		" source span strong sub sup td textarea th time u video wbr "
	hiddenElements = " iframe noscript script style svg template "
	voidElements   = " br col hr img input link meta source wbr "
)

func among(elements, name string) bool { return strings.Contains(elements, " "+name+" ") }

// page gathers the text of markup, and the evidence that it is HTML.
type page struct {
	lines []string
	line  strings.Builder

	declared       bool // by a doctype or an html element
	known, foreign int  // start tags
	closed, loose  int  // end tags, and bytes of text outside every element
	depth          int

	hidden      string // the element whose content is being skipped
	hiddenDepth int
	pre         bool
	href        string
}

// htmlText returns what a reader would see, if source is an HTML document or
// fragment. XML, and code or Markdown with some tags in it, are neither.
func htmlText(source string) (string, bool) {
	source = strings.TrimSpace(strings.TrimPrefix(source, "\ufeff"))
	if !strings.HasPrefix(source, "<") {
		return "", false
	}
	var p page
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		p.add(z.Token())
		if p.known == 0 && p.foreign > 0 && !p.declared {
			return "", false
		}
	}
	p.breakLine()
	fragment := p.closed > 0 && p.foreign*10 <= p.known && p.loose*10 <= len(source) && strings.HasSuffix(source, ">")
	return strings.Join(p.lines, "\n"), len(p.lines) > 0 && (p.declared || fragment)
}

func (p *page) add(token html.Token) {
	if p.hidden != "" {
		if token.Data == p.hidden && token.Type == html.StartTagToken {
			p.hiddenDepth++
		} else if token.Data == p.hidden && token.Type == html.EndTagToken {
			if p.hiddenDepth--; p.hiddenDepth == 0 {
				p.hidden = ""
			}
		}
		return
	}
	switch token.Type {
	case html.DoctypeToken:
		p.declared = p.declared || p.known == 0 && strings.HasPrefix(strings.ToLower(token.Data), "html")
	case html.TextToken:
		if p.depth == 0 {
			p.loose += len(strings.TrimSpace(token.Data))
		}
		p.line.WriteString(token.Data)
	case html.StartTagToken, html.SelfClosingTagToken:
		p.open(token)
	case html.EndTagToken:
		p.close(token.Data)
	}
}

func (p *page) open(token html.Token) {
	name, hasContent := token.Data, token.Type == html.StartTagToken && !among(voidElements, token.Data)
	p.declared = p.declared || p.known == 0 && name == "html"
	switch {
	case among(hiddenElements, name):
		if hasContent {
			p.hidden, p.hiddenDepth = name, 1
		}
		return
	case among(blockElements, name):
		p.known++
		p.breakLine()
	case among(inlineElements, name):
		p.known++
	default:
		p.foreign++
	}
	if hasContent {
		p.depth++
	}
	switch name {
	case "pre":
		p.pre = true
	case "td", "th":
		if strings.TrimSpace(p.line.String()) != "" {
			p.line.WriteString(" | ")
		}
	case "a":
		p.href = attribute(token, "href")
	case "img":
		p.line.WriteString(" " + attribute(token, "alt") + " ")
	}
}

func (p *page) close(name string) {
	p.closed++
	p.depth = max(p.depth-1, 0)
	if among(blockElements, name) {
		p.breakLine()
	}
	switch {
	case name == "pre":
		p.pre = false
	case name == "a" && strings.HasPrefix(p.href, "http"):
		p.line.WriteString(" (" + p.href + ")")
		p.href = ""
	}
}

func (p *page) breakLine() {
	line := strings.Trim(p.line.String(), "\n")
	p.line.Reset()
	if !p.pre {
		line = strings.Join(strings.Fields(line), " ")
	}
	if line != "" {
		p.lines = append(p.lines, line)
	}
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
