package bench

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, echoArgument) {
		serveEcho()
		return
	}
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// release holds the flags of `make build`.
var release = []string{"-trimpath", "-ldflags=-s -w"}

var stores = []string{"bbolt", "redis"}

// newTeam sets up the release build on a store, with Slack as the main platform.
func newTeam(b *testing.B, store, config string) *rig.Team {
	team := rig.New(b, rig.Setup{Redis: store == "redis", Build: release}, config)
	team.Model.Record(false)
	return team
}

func eachStore(b *testing.B, measure func(b *testing.B, store string)) {
	for _, store := range stores {
		b.Run(store, func(b *testing.B) { measure(b, store) })
	}
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// report prints a row of the table. The Makefile gathers the lines that start with a bar.
func report(figure, store, measured, baseline, target string, met bool) {
	verdict := map[bool]string{true: "met", false: "MISSED"}[met]
	fmt.Printf("\n| %s | %s | %s | %s | %s | %s |\n", figure, store, measured, baseline, target, verdict)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func timeOf(fn func()) time.Duration {
	start := time.Now()
	fn()
	return time.Since(start)
}

// gauge reads one of the bot's metrics.
func gauge(bot *rig.Process, name string) float64 {
	_, page := bot.Get("/metrics")
	return number(page, name)
}

// inform prints a row that has no target.
func inform(figure, store, measured, baseline string) {
	fmt.Printf("\n| %s | %s | %s | %s | | |\n", figure, store, measured, baseline)
}
