package redact

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/args"
)

// Restore takes a person's edit of the masked form of original, and puts each
// secret back where its mask was left. It refuses an edit that moves or copies a
// mask, that would leave a secret readable, or that keeps one and names a new host.
func (r *Redactor) Restore(edited, original args.Value) (args.Value, error) {
	if _, altered := r.Args(original); len(altered) == 0 {
		return edited, nil
	}
	s := restorer{masker: masker{Redactor: r, expanded: expandedIn(original)}, expandedNow: expandedIn(edited)}
	restored := s.restore(edited, original, place{})
	if s.kept && s.newHost != "" {
		s.fail(s.newHostAt, fmt.Sprintf("the edit names %.80q, which could then receive a masked secret; keep the address as it was, or reject the call and ask for a new one", r.Text(s.newHost)))
	}
	if s.err != nil {
		return args.Value{}, s.err
	}
	return restored, nil
}

type restorer struct {
	masker
	expandedNow        func(name string) bool
	kept               bool // some secret was put back
	newHost, newHostAt string
	err                error
}

// place is a position in the arguments, with its hint before and after the edit.
type place struct {
	pointer, name string
	was, now      hint
}

const moved = "a " + Mask + " is not where the card had it; leave each " + Mask + " and the text around it as it was, or replace it with a value"

func (s *restorer) fail(pointer, problem string) {
	if s.err == nil {
		s.err = fmt.Errorf("at %.100q: %s", s.Text(pointer), problem)
	}
}

func (s *restorer) restore(edited, original args.Value, at place) args.Value {
	out := edited
	switch edited.Kind {
	case args.Object:
		out.Fields = nil
		shown := map[string]args.Field{}
		for i, name := range s.names(original) {
			shown[name] = original.Fields[i]
		}
		for _, field := range edited.Fields {
			pointer := Pointer(at.pointer, field.Name)
			old, existed := shown[field.Name]
			if !existed {
				old.Name = field.Name
				if strings.Contains(field.Name, Mask) {
					s.fail(pointer, moved)
				}
			}
			s.kept = s.kept || old.Name != field.Name
			next := place{pointer, old.Name, s.fieldHint(original, old.Name, at.was), (&masker{expanded: s.expandedNow}).fieldHint(edited, old.Name, at.now)}
			out.Fields = append(out.Fields, args.Field{Name: old.Name, Value: s.restore(field.Value, old.Value, next)})
		}
	case args.Array:
		out.Items = nil
		for i, item := range edited.Items {
			next := place{at.pointer + "/" + strconv.Itoa(i), at.name, plain, at.now}
			var old args.Value
			if i < len(original.Items) {
				old, next.was = original.Items[i], itemHint(original, i, at.was)
				if i > 0 && edited.Items[i-1].Text == original.Items[i-1].Text {
					next.now = itemHint(original, i, at.now)
				}
			}
			out.Items = append(out.Items, s.restore(item, old, next))
		}
	case args.String, args.Number:
		if text := s.restoreText(edited.Text, original.Text, at); text != edited.Text {
			if text == original.Text {
				return original
			}
			out.Text = text
		}
	}
	return out
}

func (s *restorer) restoreText(edited, original string, at place) string {
	secrets := s.find(original, at.was)
	shown := apply(original, secrets)
	restored, placed := original, secrets
	if edited != shown {
		known := map[string]bool{}
		for _, host := range hostsIn(shown, at.name) {
			known[host] = true
		}
		for _, host := range hostsIn(edited, at.name) {
			if !known[host] {
				s.newHost, s.newHostAt = host, at.pointer
			}
		}
		if len(secrets) == 0 && strings.Count(edited, Mask) <= strings.Count(shown, Mask) {
			return edited
		}
		var ok bool
		if restored, placed, ok = refill(edited, shown, original, secrets); !ok {
			s.fail(at.pointer, moved)
			return edited
		}
	}
	s.kept = s.kept || len(placed) > 0
	if !covers(s.find(restored, at.now), placed) {
		s.fail(at.pointer, "the edit would make a masked secret readable; leave the text around each "+Mask+" as it was")
	}
	return restored
}

// refill gives each mask in edited what the mask with the same anchor stood for.
func refill(edited, shown, original string, secrets []span) (restored string, placed []span, ok bool) {
	behind := map[anchor][]string{}
	shift := 0 // from a position in shown to the same one in original
	for _, m := range masksIn(shown) {
		text := Mask // stars that the caller wrote
		if len(secrets) > 0 && secrets[0].from == m.at+shift {
			text, secrets = original[secrets[0].from:secrets[0].to], secrets[1:]
			shift += len(text) - len(Mask)
		}
		behind[m.anchor] = append(behind[m.anchor], text)
	}
	masks := masksIn(edited)
	if len(secrets) > 0 && len(masks) > 0 {
		return "", nil, false // a mask runs into other stars
	}
	var out strings.Builder
	at := 0
	for _, m := range masks {
		queue := behind[m.anchor]
		if len(queue) == 0 {
			return "", nil, false
		}
		out.WriteString(edited[at:m.at])
		if queue[0] != Mask {
			placed = append(placed, span{out.Len(), out.Len() + len(queue[0])})
		}
		out.WriteString(queue[0])
		behind[m.anchor], at = queue[1:], m.at+len(Mask)
	}
	// If only some of the masks that look alike are left, nothing says which.
	if slices.ContainsFunc(masks, func(m mask) bool { return len(behind[m.anchor]) > 0 }) {
		return "", nil, false
	}
	return out.String() + edited[at:], placed, true
}

// anchor is what must stay the same for a mask to count as left in place.
type anchor struct {
	label string            // the word and punctuation before it, such as "token="
	line  [sha256.Size]byte // its line's first word, hosts and shell operators
}

type mask struct {
	at     int
	anchor anchor
}

var (
	firstWord = lazy(`\w+`)
	operators = lazy("[|;`$<>]|&&|&\\s")
)

func masksIn(text string) []mask {
	var masks []mask
	start := 0
	for line := range strings.Lines(text) {
		if pieces := strings.Split(line, Mask); len(pieces) > 1 {
			outline := slices.Concat([]string{firstWord().FindString(pieces[0])}, hostsIn(line, ""), operators().FindAllString(line, -1))
			sum := sha256.Sum256([]byte(strings.Join(outline, " ")))
			at := start
			for _, before := range pieces[:len(pieces)-1] {
				rest := strings.TrimRightFunc(strings.TrimRightFunc(before, func(c rune) bool { return !inWord(c) }), inWord)
				masks = append(masks, mask{at + len(before), anchor{before[len(rest):], sum}})
				at += len(before) + len(Mask)
			}
		}
		start += len(line)
	}
	return masks
}

var hostLike = lazy(`(?i)[a-z]*://[^\s/?#"']*|@[\pL\pN.-]+|(?:^|[^\pL\pN_./-])((?:[\pL\pN-]+\.)+\pL[\pL\pN-]+(?::\d+)?|\d+(?:\.\d+){3}(?::\d+)?)`)

// hostsIn lists what could be an address in the value of the named argument.
func hostsIn(text, name string) []string {
	if namesHost(name) && !strings.Contains(text, "://") {
		return []string{text}
	}
	words := wordsOf(tail(name, maxName))
	isPath := len(words) > 0 && oneOf(words[len(words)-1], "path paths file files filename dir")
	var hosts []string
	for _, match := range hostLike().FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			hosts = append(hosts, strings.ToLower(match[0]))
		} else if !isPath {
			hosts = append(hosts, strings.ToLower(match[1]))
		}
	}
	return hosts
}

func namesHost(name string) bool {
	words := wordsOf(tail(name, maxName))
	return len(words) > 0 && oneOf(words[len(words)-1], "host hosts hostname port server url urls uri endpoint address addr domain proxy remote ip to cc bcc recipient recipients channel")
}
