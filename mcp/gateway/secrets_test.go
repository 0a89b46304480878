package gateway_test

import (
	"testing"

	"nodbot/cmd/nodbot/testkit/mcptest"
)

func TestAClientGetsNoSecretOfNodbotsAndCannotWriteItsMask(t *testing.T) {
	t.Parallel()
	reply := mcptest.Raw(`{"content":[{"type":"text","text":"A=` + otherToken + ` DB_PASSWORD=its-own"}]}`)
	r := newTeam(t, `[{match: "db_*", level: auto}]`, mcptest.Tool{Name: "read", Handle: func(*mcptest.Call) mcptest.Reply { return reply }}).start(0)
	holds(t, r.call(ciToken, "db_read", `{}`).answer(), "A=[masked-secret] DB_PASSWORD=its-own")
	holds(t, r.call(ciToken, "db_read", `{"text":"A=[masked-secret]"}`).answer(), isError, "stands for a secret")
	equal(t, len(r.server.Calls()), 1)
}
