package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestANameAndAKeyAreEnoughForTwoEdits(t *testing.T) {
	t.Parallel()
	tests := []struct {
		api             agent.API
		model, provider string
	}{
		{agent.Responses, "gpt-6-sol", "OPENAI"},
		{agent.Anthropic, "claude-sonnet-5-5", "ANTHROPIC"},
		{agent.Anthropic, "claude-sonnet-5-5", "OPENAI"},
	}
	for _, tt := range tests {
		t.Run(tt.model+" in "+tt.provider, func(t *testing.T) {
			t.Parallel()
			team := rig.New(t, rig.Setup{API: tt.api}, "")
			people := contentOf(team, "nodbot.yaml")
			given := slices.DeleteFunc(newcomer(t, team), func(variable string) bool { return !strings.HasPrefix(variable, "SLACK") })
			expectExit(team, 0, words("init"))
			fillIn(team, append(given, "NODBOT_MODEL="+tt.model, tt.provider+"_API_KEY="+modeltest.Key, tt.provider+"_BASE_URL="+team.Model.URL))
			team.WriteFile("nodbot.yaml", contentOf(team, "nodbot.yaml")+people)
			team.WriteFile("workspace/app.ini", "port=80\nmode=test\n")
			team.Start()

			const edit = `call fs_edit {"path": "app.ini", "old_text": %q, "new_text": %q}`
			s := team.Session()
			s.Say("lead", fmt.Sprintf(edit+" && "+edit, "port=80", "port=443", "mode=test", "mode=live"))
			s.Card("2 calls").Tap("lead", "Approve all 2")
			s.Expect("Done:")
			team.ExpectFile("workspace/app.ini", "port=443\nmode=live\n")
		})
	}
}
