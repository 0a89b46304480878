package match

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	minutesPerDay  = 24 * 60
	minutesPerWeek = 7 * minutesPerDay
)

// Hours is a set of times of the week, by the wall clock of one time zone. The zero value is always.
type Hours struct {
	text    string
	zone    *time.Location
	minutes *weekMinutes
}

// weekMinutes has a bit for each minute from the start of Sunday.
type weekMinutes [minutesPerWeek / 8]byte

var (
	hoursDash  = regexp.MustCompile(`\s*[-‐‑–—−]\s*|\s+to\s+`)
	hoursClock = regexp.MustCompile(`^(\d\d?)(?::([0-5]\d))?-(\d\d?)(?::([0-5]\d))?$`)
)

// ParseHours reads days followed by times, any number of times over:
// "mon-fri 09:00-12:00, 13:00-18:00; sat,sun 22:00-06:00". Either may be left out.
// A span excludes its end, and one that passes midnight belongs to the day on which it starts.
func ParseHours(text string, zone *time.Location) (Hours, error) {
	if zone == nil {
		zone = time.UTC
	}
	h := Hours{strings.Join(strings.Fields(text), " "), zone, new(weekMinutes)}
	const example = `write hours such as "mon-fri 09:00-18:00" or "sat,sun 22:00-06:00"`
	for group := range strings.SplitSeq(hoursDash.ReplaceAllString(strings.ToLower(h.text), "-"), ";") {
		var days []int
		timed := false
		for word := range strings.FieldsSeq(strings.ReplaceAll(group, ",", " ")) {
			if named := parseWeekdays(word); named != nil {
				if timed && days == nil {
					return Hours{}, fmt.Errorf("the days come before their times; %s", example)
				}
				if timed {
					days, timed = nil, false
				}
				days = append(days, named...)
			} else if start, end, ok := parseClockSpan(word); ok {
				h.minutes.add(days, start, end)
				timed = true
			} else {
				return Hours{}, fmt.Errorf("%.40q is neither days nor a span of 24-hour times; %s", word, example)
			}
		}
		if !timed && days != nil {
			h.minutes.add(days, 0, minutesPerDay)
		}
	}
	if *h.minutes == (weekMinutes{}) {
		return Hours{}, fmt.Errorf("no hours are given; %s", example)
	}
	return h, nil
}

func parseWeekdays(word string) []int {
	switch word {
	case "daily":
		word = "sun-sat"
	case "weekdays":
		word = "mon-fri"
	case "weekend", "weekends":
		word = "sat-sun"
	}
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, last := parseWeekday(from), parseWeekday(to)
	if first < 0 || last < 0 {
		return nil
	}
	days := []int{first}
	for first != last {
		first = (first + 1) % 7
		days = append(days, first)
	}
	return days
}

func parseWeekday(word string) int {
	for day := range 7 {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), word) {
			return day
		}
	}
	return -1
}

func parseClockSpan(word string) (start, end int, ok bool) {
	parts := hoursClock.FindStringSubmatch(word)
	if parts == nil {
		return 0, 0, false
	}
	var n [4]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i+1]) // absent minutes are 0
	}
	start, end = n[0]*60+n[1], n[2]*60+n[3]
	// "9-5" almost surely means the afternoon, and must not be taken for twenty hours.
	ambiguous := end < start && start < 13*60 && !strings.HasPrefix(parts[3], "0")
	if start >= minutesPerDay || end > minutesPerDay || start == end || ambiguous {
		return 0, 0, false
	}
	if end < start {
		end += minutesPerDay
	}
	return start, end, true
}

func (w *weekMinutes) add(days []int, start, end int) {
	if days == nil {
		days = parseWeekdays("daily")
	}
	for _, day := range days {
		for minute := start; minute < end; minute++ {
			i := (day*minutesPerDay + minute) % minutesPerWeek
			w[i/8] |= 1 << (i % 8)
		}
	}
}

// Contains reports whether t is within the hours.
func (h Hours) Contains(t time.Time) bool {
	if h.minutes == nil {
		return true
	}
	t = t.In(h.zone)
	i := int(t.Weekday())*minutesPerDay + t.Hour()*60 + t.Minute()
	return h.minutes[i/8]&(1<<(i%8)) != 0
}

// String is the hours as they were written, with their zone; empty for always.
func (h Hours) String() string {
	if h.minutes == nil {
		return ""
	}
	return h.text + " " + h.zone.String()
}

// Covers reports whether h holds at all times at which other does.
func (h Hours) Covers(other Hours) bool {
	if h.minutes == nil || other.minutes == nil {
		return h.minutes == nil
	}
	for i, bits := range other.minutes {
		if bits&^h.minutes[i] != 0 {
			return false
		}
	}
	return h.zone.String() == other.zone.String()
}
