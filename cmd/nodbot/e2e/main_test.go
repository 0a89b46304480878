package e2e

import (
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// manualFiles is the built-in files server on ./workspace, with reads auto and the rest manual.
const manualFiles = `
mcpServers:
  fs: {builtin: files, root: ./workspace, enabled: true}
policy:
  tools:
    - {match: fs_read, level: auto}
    - {match: "fs_*", level: manual}
`

// write is the model's script for one fs_write.
func write(path, content string) string {
	return `call fs_write {"path":"` + path + `","content":"` + content + `","_reason":"It was asked for."}`
}

func expectStory(t *testing.T, team *rig.Team, call, want string) {
	t.Helper()
	if got := team.Story(call); got != want {
		t.Errorf("the log of call %s is\n%s\nwant\n%s", call, got, want)
	}
}

// answer addresses the bot about one of its messages: by a reply, or on Slack, which has none, by a mention in its thread.
func answer(team *rig.Team, name string, to chattest.Seen, text string) {
	if team.Chat == team.Slack {
		team.Chat.Say(name, to.Place, text)
	} else {
		team.Chat.Reply(name, to.Ref, text)
	}
}
