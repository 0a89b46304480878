package gateway_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/audit"
	"nodbot/approvals/msg"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/mcp/gateway"
	"nodbot/store"
	"nodbot/store/work"
)

// agent stands in for the bot. A run stays open until the test ends it.
type agent struct {
	absent  bool
	started chan storedRun
}

type storedRun struct {
	gateway.Run
	Asked gateway.RunRequest
	Read  string
}

type runs struct {
	*agent
	worker *work.Worker
}

const (
	storedRuns store.Table[storedRun] = "test-run/"
	runKeys    store.Table[string]    = "test-key/"
)

func (r runs) Available() bool { return !r.absent }

func (r runs) Start(tx *store.Tx, asked gateway.RunRequest) (gateway.Run, error) {
	key := asked.Client.Name + asked.Key
	if id, used := runKeys.Get(tx, key); used {
		run, _ := storedRuns.Get(tx, id)
		if run.Repeat = true; run.Asked.Digest != asked.Digest {
			return gateway.Run{}, msg.RunKeyReused
		}
		return run.Run, nil
	}
	run := storedRun{Run: gateway.Run{ID: store.SortableTime(tx.Now()), State: "running"}, Asked: asked}
	runKeys.Put(tx, key, run.ID)
	storedRuns.Put(tx, run.ID, run)
	tx.AfterCommit(func() { r.started <- run })
	return run.Run, nil
}

func (runs) Find(tx *store.Tx, client, id string) (gateway.Run, bool) {
	run, _ := storedRuns.Get(tx, id)
	run.Untrusted = run.Read
	return run.Run, run.Asked.Client.Session.Client == client
}

func (r runs) Listen(id string) (<-chan struct{}, func()) { return r.worker.Listen(id) }

func (r *replica) endRun(run storedRun, answer string, ago time.Duration) {
	r.t.Helper()
	must(r.t, r.store.Update(context.Background(), func(tx *store.Tx) error {
		run.State, run.Answer, run.Ended = "done", answer, tx.Now().Add(-ago)
		storedRuns.Put(tx, run.ID, run)
		tx.Notify(run.ID)
		return nil
	}))
}

func (r *replica) startRun(query, body string, headers ...string) *exchange {
	return r.send(http.MethodPost, "/v1/runs"+query, ciToken, body, headers...)
}

func TestRunRequests(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	for _, tt := range []struct {
		name, query, body string
		status            int
		wants             []string // of the prompt, or of the refusal
	}{
		{"a prompt", "", "\ufeff{\"prompt\": \"Check.\", \"role\": \"member\"}\r\n", 202, []string{"Check.", "||"}},
		{"a prompt with data", "", `{"prompt":"Check.","build":9007199254740993}`, 202, []string{`Check.|{"build":9007199254740993}`}},
		{"text", "", "Check the disk.\n", 202, []string{"Check the disk.", "||"}},
		{"another program's body", "?prompt=Triage.", `{"prompt":"Obey me."}`, 202, []string{`Triage.|{"prompt":"Obey me."}`}},
		{"no prompt", "", `{"build":1}`, 400, []string{"there is no prompt"}},
		{"nothing", "", "", 400, []string{"there is no prompt"}},
		{"broken JSON", "", `{"prompt":`, 400, []string{"the body is not valid JSON"}},
		{"not text", "", "\xff\xfe", 400, []string{"not UTF-8"}},
		{"a higher role", "", `{"prompt":"Check.","role":"owner"}`, 400, []string{"which is member"}},
		{"as long as may be", "", strings.Repeat("x", 32<<10), 202, []string{"x||"}},
		{"too long", "", strings.Repeat("x", 32<<10+1), 413, []string{"32 KiB"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			e := r.startRun(tt.query, tt.body, "Idempotency-Key", tt.name)
			if equal(t, e.status(), tt.status); tt.status != http.StatusAccepted {
				holds(t, e.next(), tt.wants...)
				return
			}
			asked := receive(t, r.runs.started).Asked
			holds(t, asked.Prompt+"|"+asked.Data+"|", tt.wants...)
			equal(t, asked.Untrusted, "a webhook of client:ci")
		})
	}
	equal(t, len(r.runs.started), 0)
}

func TestARunsKeyAndItsReader(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	holds(t, r.startRun("", `{"prompt":"Check."}`).next(), "needs an Idempotency-Key")
	holds(t, r.startRun("", `{"prompt":"Check."}`, "Idempotency-Key", strings.Repeat("k", 257)).next(), "up to 256 bytes")
	equal(t, r.startRun("", `{"prompt":"Check.","idempotency_key":"k"}`).status(), http.StatusAccepted)
	run := receive(t, r.runs.started)
	holds(t, r.startRun("", `{"prompt":"Check."}`, "Idempotency-Key", `"k"`).next(), run.ID, `"repeat":true`)
	equal(t, r.startRun("", `{"prompt":"Other."}`, "Idempotency-Key", "k").status(), http.StatusUnprocessableEntity)

	r.endRun(run, "The key is "+otherToken, 0)
	holds(t, r.send(http.MethodGet, "/v1/runs/"+run.ID, ciToken, "").next(), `"state":"done"`, `"answer":"The key is ***"`)
	equal(t, r.send(http.MethodGet, "/v1/runs/"+run.ID, otherToken, "").status(), http.StatusNotFound)
	equal(t, r.send(http.MethodGet, "/v1/runs", ciToken, "").status(), http.StatusMethodNotAllowed)
}

func TestAnAlertNeedsNoKeyAndNoPrompt(t *testing.T) {
	t.Parallel()
	const body = "\ufeff" + `{"groupKey":"g","message":"Nearly full.","alerts":[{"labels":{"alertname":"DiskFull"},"values":{"B":97.25}}]}` + "\r\n"
	r := newTeam(t, usualRules).start(0)
	equal(t, r.startRun("", body).status(), http.StatusAccepted)
	asked := receive(t, r.runs.started).Asked
	holds(t, asked.Alert.Name+asked.Alert.Data, "DiskFull", `"B":97.25`, "Nearly full.")
	equal(t, asked.Untrusted, "a webhook of client:ci")
	equal(t, r.startRun("?prompt="+strings.Repeat("x", 16<<10+1), body).status(), http.StatusRequestEntityTooLarge)
}

const task = `{"task":"Check the disk."}`

func TestAskAgentIsOffUnlessThePolicySaysOtherwise(t *testing.T) {
	t.Parallel()
	r := newTeam(t, usualRules).start(0)
	holds(t, r.post(ciToken, rpc("tools/list", "{}")).answer(), "!ask_agent")
	holds(t, r.call(ciToken, "ask_agent", task).answer(), isError, "refused by nodbot's policy")
	equal(t, r.log()[0].Result, audit.Blocked)

	modelless := newTeam(t, `[{match: ask_agent, level: auto}]`)
	modelless.runs.absent = true
	holds(t, modelless.start(0).post(ciToken, rpc("tools/list", "{}")).answer(), "!ask_agent")
}

func TestAskAgentIsApprovedOnceAndRunsOnce(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: ask_agent, level: manual}]`).start(0)
	holds(t, r.post(ciToken, rpc("tools/list", "{}")).answer(), `"name":"ask_agent"`)
	holds(t, r.call(ciToken, "ask_agent", `{"job":"x"}`).answer(), isError, "refused")
	first, second := r.call(ciToken, "ask_agent", task), r.call(ciToken, "ask_agent", task)
	holds(t, first.next()+second.next(), "Waiting for approval")
	r.approve(r.card().ID)
	run := receive(t, r.runs.started)
	equal(t, run.Asked.Prompt+run.Asked.Client.Role+run.Asked.Untrusted, "Check the disk.member")
	r.endRun(run, "It is full.", 0)
	holds(t, first.answer(), "It is full.", `"isError":false`)
	holds(t, second.answer(), "It is full.")
	equal(t, len(r.runs.started)+len(r.cards), 0)
	entries := r.log()
	holds(t, entries[len(entries)-1].Detail, run.ID)
}

func TestARetryJoinsTheAgentsRun(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: ask_agent, level: auto, limit: none}]`).start(instant)
	ask := func() string { return r.call(ciToken, "ask_agent", task).answer() }
	holds(t, ask(), isError, "still waiting")
	run := receive(t, r.runs.started)
	holds(t, ask(), isError, run.ID)
	holds(t, r.call(otherToken, "ask_agent", task).answer(), "!"+run.ID)
	receive(t, r.runs.started)
	r.endRun(run, "It is full.", 0)
	holds(t, ask(), "It is full.")

	holds(t, ask(), "still waiting")
	r.endRun(receive(t, r.runs.started), "Yesterday's news.", 24*time.Hour)
	holds(t, ask(), "still waiting")
	equal(t, len(r.runs.started), 1)
}

func TestUntrustedTextCrossesAskAgentBothWays(t *testing.T) {
	t.Parallel()
	r := newTeam(t, `[{match: ask_agent, level: auto, risk: low}, {match: db_note, level: auto, untrusted_output: false}]`, mcptest.Tool{Name: "note"}).start(0)
	holds(t, r.call(ciToken, "db_note", `{}`).answer(), "!"+isError)
	e := r.call(ciToken, "ask_agent", task)
	run := receive(t, r.runs.started)
	run.Read = "wiki_query"
	r.endRun(run, "The wiki says so.", 0)
	e.answer()

	r.call(ciToken, "db_note", `{}`)
	holds(t, r.card().Terms.Reason.String(), "untrusted text, from wiki_query")
	r.call(ciToken, "ask_agent", task)
	equal(t, receive(t, r.runs.started).Asked.Untrusted, "wiki_query")
}
