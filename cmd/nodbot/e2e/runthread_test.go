package e2e

import (
	"net/http"
	"net/url"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestARunIsASessionOfItsOwn(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles+twoClients, func(t *testing.T, team *rig.Team) {
		bot, s := team.Start(), clientChat(team)
		if team.Chat == team.Telegram {
			s.Ask("lead", "/mcp allow fs_write --to anyone", "fs_write")
		}
		route := "/v1/runs?prompt=" + url.QueryEscape(write("notes.txt", "hello"))
		expectAnswer(t, asClient(t, ciToken, http.MethodPost, bot.URL+route, diskAlert), "202")
		heading := s.Expect("1 alert firing")
		thread := runThread(team, heading)
		card := thread.Card("fs_write")

		awaitCardLink(t, thread, card)
		answer(team, "lead", card.Seen, "yes")
		answer := thread.Expect("Done:")
		team.ExpectFile("workspace/notes.txt", "hello")

		team.Chat.Reply("lead", heading.Ref, "/mcp off fs_write")
		thread.Expect("fs_write", "off")
		team.Chat.Reply("dev", answer.Ref, write("more.txt", "x"))
		thread.Expect("Not run")
		if team.Chat == team.Telegram {
			s.Ask("dev", write("theirs.txt", "x")+"\nsay Theirs is written.", "Theirs is written.")
			team.ExpectFile("workspace/theirs.txt", "x")
		}
	})
}
