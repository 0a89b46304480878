package e2e

import (
	"testing"

	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestASloppyServersWholeResultReachesTheModel(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Tool{Name: "count", Schema: mcptest.SloppySchema, Handle: func(*mcptest.Call) mcptest.Reply {
		return mcptest.Structured("Counted.", `{"orders":4217}`)
	}})
	team := rig.New(t, rig.Setup{}, remoteTools(server, ""))
	team.Start()
	approveThrough(team.Session(), "ops_count", `{"name":"orders"}`, "4217")
}
