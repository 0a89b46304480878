package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"nodbot/cmd/nodbot/internal/rig"
)

// A limit on the size of files makes the kernel refuse the bot's writes, as a full disk does.
func TestFullDiskRefusesCallsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Setup{}, "")
	f.Slack.SetAckWindow(redeliverAfter)
	bot := f.Start()
	var usual unix.Rlimit
	limit := func(to, was *unix.Rlimit) {
		if err := unix.Prlimit(bot.PID(), unix.RLIMIT_FSIZE, to, was); err != nil {
			t.Fatal(err)
		}
	}
	limit(nil, &usual)
	f.outlast(bot, "free some space", func() { limit(&unix.Rlimit{Max: usual.Max}, nil) }, func() {}, func() { limit(&usual, nil) })
}
