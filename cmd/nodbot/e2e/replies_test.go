package e2e

import (
	"strings"
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestUntidyModelsAndProviders(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	team.Start()
	s := team.Session()

	s.Ask("dev", strings.Repeat("long ", 500)+"\nsay Noted.", "Noted.")
	team.Model.Script(always(modeltest.Response{
		OverflowPast: 1000, Error: "The input is longer than the model's context length.", Text: "<thought>musing</thought>The disk is fine.",
	}))
	expectAbsent(t, s.Ask("dev", "how is the disk?", "The disk is fine.").Text, "musing")

	team.Model.Script(always(modeltest.Response{Text: `<tool_call>{"name": "restart", "arguments": {}}</tool_call>`}))
	expectAbsent(t, s.Ask("dev", "restart it", "nothing ran").Text, "<tool_call>")

	team.Model.Script(always(modeltest.Response{Text: "Step one is", Declined: true}))
	expectAbsent(t, s.Ask("dev", "go on", "declined").Text, "Step one")
}
