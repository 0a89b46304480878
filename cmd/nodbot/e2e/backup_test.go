package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/audit"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/store/storetest"
)

// exportToFile is `nodbot store export > backup.jsonl` under a careless umask.
func exportToFile(t *testing.T, team *rig.Team) string {
	t.Helper()
	path := filepath.Join(team.Dir, "backup.jsonl")
	file, err := os.Create(path)
	if err != nil || file.Chmod(0o644) != nil {
		t.Fatal(err)
	}
	defer file.Close()
	export, said := team.Command("store", "export"), &strings.Builder{}
	export.Stdout, export.Stderr = file, said
	if err := export.Run(); err != nil || !strings.Contains(said.String(), "stop the bot before you export") {
		t.Fatalf("export: %v\n%s", err, said)
	}
	if info, err := file.Stat(); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the export has the mode %v (%v), want 0600", info.Mode(), err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAStoreMovesWithAllThatWaits(t *testing.T) {
	rig.Each(t, rig.Crosswise, "", func(t *testing.T, team *rig.Team) {
		server := mcptest.New(t, mcptest.Tool{Name: "deploy"}, mcptest.Tool{Name: "slow"}, mcptest.Tool{Name: "banned"})
		team.Configure(`
mcpServers: {ops: {url: "` + server.URL + `", enabled: true, mode: trusted, concurrent_calls: 1}}
policy: {tools: [{match: "ops_*", level: manual}]}
console: {enabled: true, url: "` + consoleOrigin + `"}`)
		bot := team.Start()
		waiting, granted, busy := team.Session(), team.Session(), team.Session()
		waiting.Ask("dev", "say The colour is teal.", "teal")
		waiting.Say("dev", `call ops_deploy {"n":1}`)
		card := waiting.Card("ops_deploy")
		granted.Ask("lead", "/mcp off ops_banned --global", "off")
		granted.Ask("lead", "/mcp allow ops_deploy --times 3", "3 calls")
		defer server.Block("slow")()
		var allowed []rig.Card
		for _, n := range []string{"first", "second"} {
			busy.Say("dev", `/mcp run ops_slow n=`+n)
			allowed = append(allowed, busy.Card(n))
			allowed[len(allowed)-1].Tap("lead", "Approve")
			server.AwaitCalls(1)
		}
		allowed[1].Becomes("Queued")

		link := askForLink(team, granted, "lead")
		before := team.Audit()
		export := exportToFile(t, team)
		expectOutcome(t, team.Run(export, "store", "import"), 1, "nothing was imported")
		bot.Kill()
		expectOutcome(t, team.Run(export, "store", "import"), 1, "nothing was imported", "is not empty")

		if team.Redis == nil {
			team.Env = append(team.Env, "REDIS_URL="+storetest.StartRedis(t).URL()+"?timeout=30s")
		} else {
			team.Env = append(team.Env, "REDIS_URL=")
		}
		expectOutcome(t, team.Run(export[:len(export)-40], "store", "import"), 1, "nothing was imported", "cut off")
		expectOutcome(t, withEnv(team, "NODBOT_AUDIT_KEY=").Run(export, "store", "import"), 2, "nothing was imported", "NODBOT_AUDIT_KEY")
		if left := team.Audit(); len(left) > 0 {
			t.Fatalf("refused imports left %d entries", len(left))
		}
		expectOutcome(t, team.Run(export, "store", "import"), 0, "Run only one of the two stores")
		after := team.Audit()
		if !slices.EqualFunc(before, after[:len(before)], func(a, b audit.Entry) bool { return a.Seq == b.Seq && a.Time.Equal(b.Time) && a.Event == b.Event }) ||
			after[len(after)-1].Event != audit.Imported {
			t.Errorf("the log was %v and is %v", before, after)
		}
		expectExit(team, 0, words("policy explain ops_banned"), "lead turned it off everywhere")

		bot = team.Start()
		newConsoleUser(t, bot).expect("api/sign-in", linkBody(link), http.StatusGone)
		card.Becomes("restored; may already have run")
		waiting.Ask("lead", "/mcp pending", "restored; may already have run")
		card.Tap("lead", "Approve")
		card.Becomes("succeeded")
		waiting.Expect("Done:")
		if request := lastRequest(team); !strings.Contains(request.Messages[0].Text, "teal") {
			t.Errorf("the conversation was lost: %v", request.Messages)
		}
		granted.Say("dev", `call ops_deploy {"n":2}`)
		granted.Card("ops_deploy")
		for _, card := range allowed {
			card.Becomes("unknown", "restored from a backup")
		}
		bot.Stop()
		if calls := server.Calls(); len(calls) != 2 || calls[1].Tool != "deploy" {
			t.Errorf("the server got %v, want one slow and one deploy", calls)
		}
		expectExit(team, 0, words("audit verify"), "intact")
		expectOutcome(t, withEnv(team, "REDIS_URL=", "NODBOT_DATA_DIR=spare", "NODBOT_AUDIT_KEY=a-new-key").Run(export, "store", "import", "--any-key"), 0)
	})
}
