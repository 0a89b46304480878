package redact

import (
	"slices"
	"strconv"
	"strings"
)

var hunkStart = lazy(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// Hunks marks the secrets in a unified diff that only the whole of the two texts gives away,
// such as rows far below their header. Diff then masks those, with all others.
func Hunks(hunks, before, after string) string {
	secrets := [2]map[int][]span{secretsByLine(before), secretsByLine(after)}
	if len(secrets[0])+len(secrets[1]) == 0 {
		return hunks
	}
	lines, alone := strings.Split(hunks, "\n"), strings.Split(New().Diff(hunks), "\n")
	var number [2]int // of the next line, before and after
	for i, line := range lines {
		if m := hunkStart().FindStringSubmatch(line); m != nil {
			number[0], _ = strconv.Atoi(m[1]) // digits of our own diff
			number[1], _ = strconv.Atoi(m[2])
			continue
		}
		var found []span
		for side, markers := range []string{" -", " +"} {
			if line != "" && strings.Contains(markers, line[:1]) {
				found = append(found, secrets[side][number[side]]...)
				number[side]++
			}
		}
		missed := func(secret span) bool { return strings.Contains(alone[i], line[1:][secret.from:secret.to]) }
		if found = merge(found); len(found) > 0 && found[len(found)-1].to < len(line) && len(alone) == len(lines) && slices.ContainsFunc(found, missed) {
			lines[i] = line[:1] + replace(line[1:], found, func(span) string { return bareModelMask })
		}
	}
	return strings.Join(lines, "\n")
}

// secretsByLine numbers lines from 1, and gives each secret's place in its line.
func secretsByLine(text string) map[int][]span {
	byLine, number, start, read := map[int][]span{}, 1, 0, 0
	for _, secret := range merge((&scanner{text: text}).scan(plain)) {
		if passed := text[read:secret.from]; strings.Contains(passed, "\n") {
			number, start = number+strings.Count(passed, "\n"), read+strings.LastIndexByte(passed, '\n')+1
		}
		read = secret.from
		byLine[number] = append(byLine[number], span{secret.from - start, secret.to - start})
	}
	return byLine
}
