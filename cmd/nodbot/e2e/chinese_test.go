package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/width"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

// expectNoEnglish fails on any Latin word but the names given.
func expectNoEnglish(t *testing.T, card rig.Card, names ...string) {
	t.Helper()
	for _, word := range regexp.MustCompile(`\w*[A-Za-z]\w*`).FindAllString(card.Text+" "+card.Labels(), -1) {
		if word != card.ID && !slices.Contains(names, word) {
			t.Errorf("%q is left in:\n%s\n%s", word, card.Text, card.Labels())
		}
	}
}

func TestFromATokenToAnApprovedCallInChinese(t *testing.T) {
	rig.Each(t, rig.Platforms, "", func(t *testing.T, team *rig.Team) {
		team.Model.Script(func(r modeltest.Request) modeltest.Response {
			last := r.Messages[len(r.Messages)-1]
			switch {
			case !strings.Contains(r.System, "简体中文"):
				return modeltest.Response{Text: "Nobody told me of Chinese."}
			case last.Role == agent.Tool:
				return modeltest.Response{Text: "处理完了。"}
			}
			_, file, _ := strings.Cut(last.Text, "请写")
			return modeltest.Response{Calls: []agent.Call{{Name: "fs_write", Arguments: `{"path": "` + file + `", "content": "你好\n", "_reason": "按要求写入"}`}}}
		})
		_, code := withoutConfig(t, team)
		s := team.Session()
		s.Ask("lead", "／ｍｃｐ　ｐａｉｒ　"+width.Widen.String(code), "Paired")
		s.Ask("lead", "/mcp language ｚｈ。", "使用中文")
		names := []string{"lead", "fs_write", "fs", "path", "content", "UTC"}

		s.Say("lead", "请写甲")
		card := s.Card("甲")
		expectNoEnglish(t, card, names...)
		card.Tap("lead", "批准")
		s.Expect("处理完了。\n\n1 次批准")
		team.ExpectFile("workspace/甲", "你好\n")

		for _, typed := range []struct{ file, vote, tally, content string }{{"乙", "批准", "1 次批准", "你好\n"}, {"丙", "拒绝。", "1 次拒绝", rig.Missing}} {
			s.Say("lead", "请写"+typed.file)
			card = s.Card(typed.file)
			if team.Chat.Name() == "telegram" {
				team.Chat.Reply("lead", card.Ref, typed.vote)
			} else {
				s.Ask("lead", "/mcp pending", "等待决定") // nobody types as fast as a card is put on record
				s.Say("lead", typed.vote)
			}
			s.Expect("处理完了。", typed.tally)
			team.ExpectFile("workspace/"+typed.file, typed.content)
		}
		expectNoEnglish(t, card.Becomes("已拒绝"), names...)

		s.Ask("lead", "/mcp people add @"+team.Chat.User("oncall")+" 审批人", "角色是审批人")
		s.Ask("oncall", "/mcp reload", "只有所有者", "审批人")
		s.Ask("oncall", "/mcp why fs_read {甲", "参数不是有效的 JSON")
	})
}
