package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

// bulky is a team whose one tool is auto and answers with so many bytes. It runs without the race detector, which multiplies memory.
func bulky(t *testing.T, size int) *rig.Team {
	text := strings.Repeat("a line of a long log\n", size/21)
	server := mcptest.New(t, mcptest.Tool{Name: "get", ReadOnly: true, Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Text(text) }})
	return rig.New(t, rig.Setup{Build: []string{}}, `
mcpServers: {ops: {url: "`+server.URL+`", enabled: true, mode: trusted}}
policy: {max_unattended: 100, tools: [{match: ops_get, level: auto, limit: none}]}`)
}

func TestAResultWithNoRoomStillSucceeded(t *testing.T) {
	t.Parallel()
	team := bulky(t, 5<<20)
	bot := team.Start()
	if err := unix.Prlimit(bot.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 2 << 20, Max: 2 << 20}, nil); err != nil {
		t.Fatal(err)
	}
	team.Session().Ask("dev", "call ops_get {}", "Done:", "succeeded", "could not be kept")
}

func TestMemoryDoesNotGrowWithKeptResults(t *testing.T) {
	t.Parallel()
	team := bulky(t, 14<<20)
	bot := team.Start()
	s := team.Session()
	s.Say("dev", "call ops_get {}"+strings.Repeat(" && call ops_get {}", 19)+"\nsay All read.")
	most := 0
	rig.Eventually(t, "the answer", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", bot.PID()))
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		var kilobytes int
		_, _ = fmt.Sscan(rest, &kilobytes)
		most = max(most, kilobytes>>10)
		return len(s.Messages("All read.")) > 0
	})
	if t.Logf("%d MB at most", most); most == 0 || most > 400 {
		t.Errorf("20 results of 14 MB took %d MB, and the deployment has 512", most)
	}
}
