package runs

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestSchedulesAndChangesOfTheClocks(t *testing.T) {
	for _, tt := range []struct{ name, cron, zone, from, want string }{
		{"in its own zone", "0 9 * * 1", "Asia/Shanghai", "2026-01-01T00:00:00Z", "01-05 01:00, 01-12 01:00, 01-19 01:00"},
		{"a time that is skipped comes once", "30 2 * * *", "Europe/Berlin", "2026-03-28T00:00:00Z", "03-28 01:30, 03-29 01:30, 03-30 00:30"},
		{"a time that is repeated comes once", "30 1 * * *", "America/New_York", "2026-10-31T00:00:00Z", "10-31 05:30, 11-01 05:30, 11-02 06:30"},
		{"every hour is every hour", "0 * * * *", "America/New_York", "2026-11-01T04:30:00Z", "11-01 05:00, 11-01 06:00, 11-01 07:00"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			zone, err := time.LoadLocation(tt.zone)
			if err != nil {
				t.Fatal(err)
			}
			at, _ := time.Parse(time.RFC3339, tt.from)
			var times []string
			for range 3 {
				at = Schedule{Cron: tt.cron, Zone: zone}.after(at)
				times = append(times, at.UTC().Format("01-02 15:04"))
			}
			if got := strings.Join(times, ", "); got != tt.want {
				t.Errorf("it comes at %s UTC, want %s", got, tt.want)
			}
		})
	}
}
