package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/policy"
)

// ParseResult reads a result as a person types it. "approved" and "rejected" are enough.
func ParseResult(text string) (Result, error) {
	if name := Result(normalName(text)); name == "approved" || name == "rejected" {
		return name + "_by_user", nil
	}
	return parseName(text, "a result", []Result{ApprovedByUser, RejectedByUser, Timeout, Auto, ByGrant, Blocked, Cancelled, Succeeded, Failed, Unknown, Released})
}

// ParseEvent reads an event as a person types it.
func ParseEvent(text string) (Event, error) {
	return parseName(text, "an event", []Event{
		Requested, Voted, Decided, Started, Finished, LateResult, Previewed, Edited, BreakGlass, Refused, Granted, Revoked,
		LevelSet, Incident, Cleared, Paused, Resumed, Reloaded, Accepted, Shown, ModelUsed, SignedIn, Imported, Unreadable,
	})
}

func normalName(text string) string {
	words := strings.Fields(strings.ReplaceAll(strings.Map(plainDash, strings.ToLower(text)), "-", " "))
	return strings.Replace(strings.Join(words, "_"), "canceled", "cancelled", 1)
}

func parseName[T ~string](text, what string, all []T) (T, error) {
	if name := T(normalName(text)); slices.Contains(all, name) {
		return name, nil
	}
	names := make([]string, len(all))
	for i, name := range all {
		names[i] = string(name)
	}
	return "", fmt.Errorf("%.60q is not %s; use one of %s", text, what, strings.Join(names, ", "))
}

// ParseSince reads a point in time: a duration before now ("90m", "7d", "1w2d"), "today",
// "yesterday", or a date with an optional time, which is in zone unless it states an offset.
func ParseSince(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if zone == nil {
		zone = time.UTC
	}
	clean := strings.Join(strings.Fields(strings.Map(plainDash, strings.ToLower(text))), " ")
	year, month, day := now.In(zone).Date()
	switch clean {
	case "now":
		return now, nil
	case "today":
		return time.Date(year, month, day, 0, 0, 0, 0, zone), nil
	case "yesterday":
		return time.Date(year, month, day-1, 0, 0, 0, 0, zone), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-1-2T15:04Z07:00", "2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2"} {
		if t, err := time.ParseInLocation(layout, strings.ToUpper(strings.Replace(clean, " ", "T", 1)), zone); err == nil {
			if t.Year() < 1970 || t.Year() > 2200 {
				return time.Time{}, fmt.Errorf("%.60q is out of range; give a year from 1970 to 2200, such as %d", text, year)
			}
			return t, nil
		}
	}
	ago, err := policy.ParseDuration(strings.TrimSuffix(clean, " ago"))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.60q is not a date, or a duration of up to 3650d; write one such as 90m, 24h, 7d, %s or %q",
			text, now.In(zone).Format(time.DateOnly), now.In(zone).Format("2006-01-02 15:04"))
	}
	return now.Add(-ago).In(zone), nil
}
