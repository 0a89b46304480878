package e2e

import (
	"strings"
	"testing"

	"nodbot/bot/turn"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestOneMessageShowsTheWaitThroughACrash(t *testing.T) {
	const config = "pace_chats: true\nmcpServers: {fs: {builtin: files, root: workspace, enabled: true}}\npolicy: {tools: [{match: fs_read, level: auto}]}"
	rig.Each(t, rig.Platforms, config, func(t *testing.T, team *rig.Team) {
		team.WriteFile("workspace/a.txt", "hi")
		team.Model.Script(func(r modeltest.Request) modeltest.Response {
			if len(r.Messages) > 1 {
				return modeltest.Response{Hang: true}
			}
			return modeltest.Default(r)
		})
		bot, s := team.Start(), team.Session()
		s.Say("dev", `call fs_read {"path": "a.txt"}`)
		shown := team.Chat.Board().Await(t, "what ran unasked", func(m chattest.Seen) bool { return strings.Contains(m.Text, "fs_read a.txt\nSo far: 1 read") })
		// An edit shows that the message is on record.
		s.Ask("lead", "/mcp language zh", "中文")
		team.Chat.Board().Await(t, "its edit", func(m chattest.Seen) bool { return m.Ref == shown.Ref && m.Edits > shown.Edits })
		bot.Kill()

		team.Model.Script(nil)
		team.Start()
		s.Expect("Done: hi", "1 次读取")
		team.Chat.Board().Await(t, "its end", func(m chattest.Seen) bool { return m.Ref == shown.Ref && strings.Contains(m.Text, "用时") })
		for _, m := range team.Chat.Board().All() {
			if strings.HasPrefix(m.Text, turn.ProgressMark) && m.Ref != shown.Ref {
				t.Errorf("a second message says %q", m.Text)
			}
		}
	})
}
