package commands_test

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/redact"
	"nodbot/cmd/nodbot/config"
	"nodbot/commands"
	"nodbot/mcp"
	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

const teamConfig = `chats: [slack:C0OPS, slack:C0DEV]
people:
  lead:   {role: owner,    ids: [slack:U0LEAD]}
  oncall: {role: approver, ids: [slack:U0ONCALL]}
  dev:    {role: member,   ids: [slack:U0DEV]}
mcpServers:
  fs:   {builtin: files, root: ./workspace, enabled: true}
  old:  {command: old-server}
policy:
  args_dir: ./plans
  tools:
    - {match: "fs_*", when: {path: {under: secrets}}, level: blocked}
    - {match: fs_read, level: auto, limit: 2/10m}
    - {match: [fs_list, fs_write], level: manual}
clients:
  ci: {token: a-token-for-the-ci-client, chat: slack:C0OPS}
timezone: UTC
`

// room is a thread with a real gate, store and files server behind it.
type room struct {
	t      *testing.T
	dir    string
	store  *store.Store
	runner commands.Runner
	pool   *mcp.Pool
	// delay is how long ago each command was typed, and meanwhile runs between its two parts.
	delay     time.Duration
	meanwhile func()

	mu sync.Mutex
	// news is what the gate has announced, and latest the id of the last call that got a card.
	news   []string
	latest string
}

func (r *room) CallChanged(tx *store.Tx, call calls.Call) {
	tx.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if call.State == calls.Pending && call.ID != r.latest {
			r.latest, r.news = call.ID, append(r.news, "(card: "+call.Terms.Reason.String()+")")
		}
	})
}
func (*room) TurnSettled(*store.Tx, calls.Session, string) {}
func (*room) Remind(*store.Tx, calls.Call)                 {}
func (r *room) Announce(tx *store.Tx, s calls.Session, text msg.Message) {
	tx.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if s.Chat == "slack:C0OPS" {
			r.news = append(r.news, msg.Printer{Now: tx.Now()}.String(text))
		}
	})
}

func (*room) Unposted(*store.Tx, string) bool          { return false }
func (*room) Members(context.Context, string) []string { return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *room) put(name, content string) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// inRoom runs a test on a clock that starts at midnight and moves only when it is told to.
func inRoom(t *testing.T, yaml string, test func(*room)) {
	synctest.Test(t, func(t *testing.T) {
		r := &room{t: t, dir: t.TempDir(), store: store.New(storetest.Bolt(t))}
		r.put("nodbot.yaml", yaml)
		cfg, err := config.Load(filepath.Join(r.dir, "nodbot.yaml"), true)
		must(t, err)
		quiet, redactor := slog.New(slog.DiscardHandler), redact.New()
		worker, log := work.New(r.store, quiet), audit.NewLog(r.store, []byte("key"), redactor)
		pool := mcp.New(mcp.Options{Servers: cfg.Servers, Log: quiet})
		defer pool.Close()
		r.pool = pool
		gate := approvals.New(approvals.Options{Store: r.store, Worker: worker, Tools: pool, Policy: cfg.Policy, Audit: log, Redactor: redactor, Log: quiet})
		gate.Observe(r)
		r.runner = commands.Runner{Gate: gate, Audit: log, Redactor: redactor, Host: commands.Host{
			StopTurns:    func(*store.Tx, calls.Caller) int { return 0 },
			ClearHistory: func(*store.Tx, calls.Caller) bool { return false },
			CardLink:     func(*store.Tx, string, string) string { return "" },
		}}
		ctx, stop := context.WithCancel(t.Context())
		go worker.Run(ctx)
		defer synctest.Wait()
		defer stop()
		test(r)
	})
}

var grantID = regexp.MustCompile(`(revoke |grant |\()g[0-9a-z]{5}\b`)

// say returns the reply and then the news, with CALL and GRANT for ids. "name/" types a slash command.
func (r *room) say(name, text string) string {
	name, slash := strings.CutSuffix(name, "/")
	from := commands.Sender{Typed: time.Now().Add(-r.delay), Caller: calls.Caller{
		Actor: r.runner.Gate.Policy().Identify("slack:U0"+strings.ToUpper(name), name), Session: calls.Session{Chat: "slack:C0OPS", Thread: "1"},
	}}
	if slash {
		from.Session.Thread, from.ChatWide = "", true
	}
	command, err := commands.Parse(strings.ReplaceAll(text, "CALL", r.latest))
	var reply commands.Reply
	if err != nil {
		reply = commands.Refusal(err).In(msg.Printer{})
	} else {
		finish := r.runner.Prepare(r.t.Context(), from, command)
		if r.meanwhile != nil {
			r.meanwhile()
		}
		must(r.t, r.store.Update(r.t.Context(), func(tx *store.Tx) error {
			reply = finish(tx)
			return nil
		}))
	}
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	said := strings.TrimSpace(strings.Join(append([]string{reply.Text.String()}, r.news...), "\n"))
	if r.news = nil; r.latest != "" {
		said = strings.ReplaceAll(said, r.latest, "CALL")
	}
	said = earlierCall.ReplaceAllString(said, "of call EARLIER")
	return grantID.ReplaceAllString(said, "${1}GRANT")
}

var earlierCall = regexp.MustCompile(`of call [a-z0-9]{8}\b`)

var speaker = regexp.MustCompile(`(?m)^(\w+/?)> (.*)$`)

// play sends each "name> " line, and wants exactly the lines below it. "wait> 5m" moves the clock.
// It returns the transcript as it really went.
func (r *room) play(transcript string) string {
	parts := speaker.Split(transcript, -1)
	played, replies := parts[0], parts[1:]
	for i, line := range speaker.FindAllStringSubmatch(transcript, -1) {
		if line[1] == "wait" {
			d, err := time.ParseDuration(line[2])
			must(r.t, err)
			time.Sleep(d)
			synctest.Wait()
		} else if got, want := r.say(line[1], line[2]), strings.TrimSpace(replies[i]); got != want {
			r.t.Errorf("%s\n--- got\n%s\n--- want\n%s", line[0], got, want)
			replies[i] = "\n" + got + "\n\n"
		}
		played += line[0] + replies[i]
	}
	return played
}

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			transcript, err := os.ReadFile(path)
			must(t, err)
			inRoom(t, teamConfig, func(r *room) {
				if played := r.play(string(transcript)); *update {
					must(t, os.WriteFile(path, []byte(played), 0o600))
				}
			})
		})
	}
}

func TestAnArgsFileIsReadAsPeopleSaveIt(t *testing.T) {
	const json, granted = "{\n  \"path\": \"é\",\n  \"content\": \"x\"\n}\n", `exactly the arguments {"path":"é","content":"x"}`
	utf16 := "\xff\xfe"
	for _, r := range json {
		utf16 += string([]byte{byte(r), 0})
	}
	inRoom(t, teamConfig, func(r *room) {
		r.put("outside.json", json)
		for _, tt := range []struct{ name, content, want string }{
			{"plain.json", json, granted},
			{"windows.json", "\ufeff" + strings.ReplaceAll(json, "\n", "\r\n"), granted},
			{"powershell.json", utf16, granted},
			{"curly.json", `{“path”: “é”, “content”: “x”}`, granted},
			{"latin1.json", strings.ReplaceAll(json, "é", "\xe9"), "send UTF-8"},
			{"blank.json", " \n", "it is empty"},
			{"list.json", "[]", "one JSON object"},
			{"partial.json", `{"path": "a"}`, "No call could match"},
			{"huge.json", `{"path": "` + strings.Repeat("a", 2<<20) + `"}`, "the limit is"},
			{"../outside.json", json, "outside policy.args_dir"},
		} {
			r.put("plans/"+tt.name, tt.content)
			if got := r.say("lead", "/mcp allow fs_write --args-file "+tt.name); !strings.Contains(got, tt.want) {
				t.Errorf("%s gave %q, want %q", tt.name, got, tt.want)
			}
		}
		must(r.t, os.Symlink("../outside.json", filepath.Join(r.dir, "plans/link.json")))
		for name, want := range map[string]string{
			"link.json": "outside policy.args_dir", filepath.Join(r.dir, "outside.json"): "outside policy.args_dir",
			filepath.Join(r.dir, "plans/plain.json"): granted, "missing.json": "no such file",
		} {
			if got := r.say("lead", "/mcp allow fs_write --args-file "+name); !strings.Contains(got, want) {
				t.Errorf("%s gave %q, want %q", name, got, want)
			}
		}
		r.play("dev> /mcp allow fs_write --args-file missing.json\nOnly an approver or an owner may grant a tool, and your role is member. Ask lead or oncall.")
	})
}

func TestAToolIsTurnedOffWhileItsServerIsDown(t *testing.T) {
	inRoom(t, strings.Replace(teamConfig, "old:  {command: old-server}", "down: {builtin: files, root: ./nodbot.yaml/x, enabled: true}", 1), func(r *room) {
		r.play(`
lead> /mcp off down:read
down_read is off in this session, until that is changed or it has been idle for an hour. That also ends grants and waiting calls.
lead> /mcp incident down:read
Incident noted: down_read is never auto, anywhere, until Jan 31 00:00 UTC. An owner can lift that with /mcp incident clear down_read`)
	})
}

func TestTheOperatorsTenMinutesEnd(t *testing.T) {
	inRoom(t, teamConfig, func(r *room) {
		must(r.t, r.runner.Gate.Boost(r.t.Context()))
		r.play(`
dev> /mcp run fs_list
⚡ By the operator's signal, manual tools are auto until 00:10 UTC. Off stays off, and high-risk tools and limits still need a card.
wait> 10m1s
dev> /mcp run fs_list
The operator's ten minutes are over: manual tools need a card again.
(card: the rule at nodbot.yaml:14 makes it manual)`)
	})
}
