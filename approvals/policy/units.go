package policy

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	oneDay          = 24 * time.Hour
	longestDuration = 3650 * oneDay
	longestWord     = 256
	maxLimitCount   = 1_000_000
	costUnit        = 1_000_000
)

var durationPart = regexp.MustCompile(`^(\d+(?:\.\d*)?|\.\d+)\s*([a-zµμ]+)[\s,]*`)

func durationUnit(name string) time.Duration {
	switch name {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return oneDay
	case "w", "wk", "week", "weeks":
		return 7 * oneDay
	}
	return 0
}

// ParseDuration reads "90s", "1h30m", "10 min", "7D" or "2 weeks": more than nothing, and at most ten years.
func ParseDuration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.ToLower(strings.Join(strings.Fields(text), " ")); ; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil || durationUnit(part[2]) == 0 {
			return 0, fmt.Errorf("%.40q is not a duration; write a number and a unit, such as 30s, 10m, 2h or 7d", text)
		}
		count, _ := strconv.ParseFloat(part[1], 64) // infinite when out of range
		total += math.Round(count * float64(durationUnit(part[2])))
		if rest = rest[len(part[0]):]; rest == "" {
			break
		}
	}
	if total < 1 || total > float64(longestDuration) {
		return 0, fmt.Errorf("%.40q is out of range; give more than zero and at most 3650d", text)
	}
	return time.Duration(total), nil
}

// ParseLimit reads "5/10m", "100/day" or "none".
func ParseLimit(text string) (Limit, error) {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return Limit{}, nil
	}
	countText, period, _ := strings.Cut(strings.ToLower(text), "/")
	if durationUnit(strings.TrimSpace(period)) != 0 {
		period = "1" + period
	}
	count, countErr := strconv.Atoi(strings.TrimSpace(countText))
	per, err := ParseDuration(period)
	if countErr != nil || err != nil || count < 1 || count > maxLimitCount {
		return Limit{}, fmt.Errorf("%.40q is not a limit; write a count from 1 to %d and a period, such as 5/10m, or none", text, maxLimitCount)
	}
	return Limit{count, per}, nil
}

var costSyntax = regexp.MustCompile(`^\p{Sc}?\s*(\d{0,9})(?:\.(\d{1,6})0*)?$`)

// ParseCost reads an amount such as "0.02" or "$5", exactly.
func ParseCost(text string) (Cost, error) {
	parts := costSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || parts[1]+parts[2] == "" {
		return 0, fmt.Errorf("%.40q is not an amount; write one such as 0.02 or 1500, with at most 9 digits before the point and 6 after", text)
	}
	millionths, err := strconv.ParseInt(parts[1]+(parts[2] + "000000")[:6], 10, 64)
	return Cost(millionths), err
}

// Float is the amount in whole units.
func (c Cost) Float() float64 { return float64(c) / costUnit }

// String has two decimals, or as many more as it takes.
func (c Cost) String() string {
	text := strconv.FormatFloat(c.Float(), 'f', 6, 64)
	return text[:len(text)-4] + strings.TrimRight(text[len(text)-4:], "0")
}

// String says "nodbot.yaml:12".
func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

// Nearest is the choice that word is most likely a slip for, or "" if none is near.
func Nearest(word string, choices []string) string {
	if word == "" || len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	best, least := "", min(max(length/3, 1), 3)+1
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && swapsNeighbours(word, lower) {
			distance = 1
		}
		if distance < least && distance < length {
			best, least = choice, distance
		}
	}
	if best != "" || length < 3 {
		return best
	}
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		if (strings.HasPrefix(lower, word) || strings.HasSuffix(lower, "_"+word)) && (best == "" || len(choice) < len(best)) {
			best = choice
		}
	}
	return best
}

func swapsNeighbours(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
