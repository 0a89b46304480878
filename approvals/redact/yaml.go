package redact

import "strings"

var (
	// opensBlock is the rest of a line whose value follows below.
	opensBlock = lazy(`^(?:[|>][+\-\d]{0,2})?[ \t]*(?:#[^\n\\]*)?(?:\r?\n|(?:\\r)?\\n)`)
	secretKind = lazy(`\bkind["']?: ?["']?$`)
	yamlKey    = lazy(`^["']?([\w./-]+)["']?:(?: +|$)`)
)

// indentOf counts a list's dashes too, since the keys of an item stand after them.
func indentOf(line string) int {
	at := 0
	for at < len(line) && (line[at] == ' ' || strings.HasPrefix(line[at:], "- ")) {
		at++
	}
	return at
}

// block masks the lines below a YAML key, if its value at that place is a block scalar or starts on the next line.
func (s *scanner) block(at int) {
	if at < s.blockEnd || !s.is(at, "|>\r\n\\") || !opensBlock().MatchString(s.ahead(at)) {
		return
	}
	l, scalar := s.layoutAt(at), s.is(at, "|>")
	key, next := s.line(l, l.start)
	for indent := indentOf(s.at(key)); next >= 0; {
		var line span
		line, next = s.line(l, next)
		text := strings.TrimSpace(s.at(line))
		switch {
		case text != "" && indentOf(s.at(line)) <= indent:
			return
		case !scalar:
			if !strings.ContainsAny(text, ":=") {
				s.hide(line.from, line.to, doubtful)
			}
			return
		case !strings.HasPrefix(text, "-----"):
			s.hide(line.from, line.to, bare)
		}
		s.blockEnd = line.to
	}
}

// mapping is a YAML mapping that is being read.
type mapping struct {
	indent   int
	key      string // the latest
	isSecret bool
	values   []placed
}

type placed struct {
	span
	place sureness
}

// kubernetesSecrets masks the data of every Secret in the text. kubectl prints it before the kind.
func (s *scanner) kubernetesSecrets(l layout) {
	var open []mapping
	closeFrom := func(indent int) {
		for ; len(open) > 0 && open[len(open)-1].indent >= indent; open = open[:len(open)-1] {
			if m := open[len(open)-1]; m.isSecret {
				for _, value := range m.values {
					s.hide(value.from, value.to, value.place)
				}
			}
		}
	}
	next := 0
	if l.escaped {
		for next = l.start; strings.HasSuffix(s.text[:next], `\n`); {
			next = s.lineStart(l, next-2)
		}
	}
	for next >= 0 {
		var line span
		line, next = s.line(l, next)
		indent := indentOf(s.at(line))
		text := s.at(line)[indent:]
		if strings.TrimSpace(text) == "" || text[0] == '#' {
			continue
		}
		if closeFrom(indent + 1); strings.Contains(s.at(line)[:indent], "-") || strings.HasPrefix(text, "---") {
			closeFrom(indent)
		}
		key, last := yamlKey().FindStringSubmatch(text[:min(len(text), 3*maxName)]), len(open)-1
		if owner := dataOwner(open, indent); owner >= 0 && owner < last && open[last].indent < indent {
			open[owner].values = append(open[owner].values, placed{line, bare}) // of a block scalar
			continue
		} else if key == nil {
			if strings.HasPrefix(text, "{") && strings.Contains(text, `"kind":"Secret"`) {
				s.holdsJSON = true // kubectl's copy of what was applied
			}
			continue
		} else if value, _, _ := strings.Cut(text[len(key[0]):], " #"); owner >= 0 {
			from := line.from + indent + len(key[0])
			open[owner].values = append(open[owner].values, placed{span{from, from + len(value)}, labelled})
		}
		if last < 0 || open[last].indent < indent {
			open, last = append(open, mapping{indent: indent}), last+1
		}
		open[last].key = key[1]
		if kind, _, _ := strings.Cut(text[len(key[0]):], " "); key[1] == "kind" {
			open[last].isSecret = strings.Trim(kind, quotes) == "Secret"
		}
	}
	closeFrom(0)
}

// dataOwner is the mapping under whose data a line at that indent stands, or -1.
func dataOwner(open []mapping, indent int) int {
	for i := max(len(open)-2, 0); i < len(open); i++ {
		if holdsSecretData(open[i].key) && open[i].indent < indent {
			return i
		}
	}
	return -1
}

func holdsSecretData(key string) bool { return key == "data" || key == "stringData" }
