package e2e

import (
	"fmt"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
)

func TestAColumnOfPasswordsReachesNoModelOrCard(t *testing.T) {
	t.Parallel()
	file := "user,password,role\r\n" + strings.Repeat("dev,swordfish,member\r\n", 8) + "lead,opensesame,member\r\n"
	team := rig.New(t, rig.Setup{Telegram: true}, manualFiles)
	team.WriteFile("workspace/users.csv", file)
	team.Start()

	s := team.Session()
	s.Say("dev", scripted("fs_read", "path", "users.csv"))
	shown := s.Expect("dev,[masked-secret").Text

	// The header is out of the diff's sight.
	s.Say("dev", scripted("fs_edit", "path", "users.csv", "old_text", "lead,", "new_text", "oncall,"))
	card := s.Card(" dev,***,member", "-lead,***,member", "+oncall,***,member", "secrets masked")
	card.Tap("lead", "Approve")
	shown += card.Text + card.Becomes("succeeded").Text + s.Expect("Done:").Text
	team.ExpectFile("workspace/users.csv", strings.Replace(file, "lead,", "oncall,", 1))

	for _, request := range team.Model.Requests() {
		shown += fmt.Sprint(request.Messages)
	}
	expectAbsent(t, shown+team.Run("", "audit", "--json").Stdout+team.Run("", "store", "export").Stdout, "swordfish", "opensesame")
}
