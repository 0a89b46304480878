package e2e

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	bolt "go.etcd.io/bbolt"

	"nodbot/cmd/nodbot/internal/rig"
)

// expectExit runs a command, checks its exit code and that it wrote each of the texts, and returns all that it wrote.
func expectExit(team *rig.Team, code int, arguments []string, want ...string) string {
	team.T.Helper()
	return expectOutcome(team.T, team.Run("", arguments...), code, want...)
}

func expectOutcome(t testing.TB, outcome rig.Outcome, code int, want ...string) string {
	t.Helper()
	output := outcome.Stdout + outcome.Stderr
	missing := slices.DeleteFunc(slices.Clone(want), func(text string) bool { return strings.Contains(output, text) })
	if outcome.Code != code || len(missing) > 0 {
		t.Errorf("want exit %d and %q, got exit %d and:\n%s", code, missing, outcome.Code, output)
	}
	return output
}

// withEnv is the same team for commands that get further variables.
func withEnv(team *rig.Team, variables ...string) *rig.Team {
	changed := *team
	changed.Env = slices.Concat(team.Env, variables)
	return &changed
}

var words = strings.Fields

func TestAWrongCallOrStartNamesItsCauseAndFix(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, manualFiles)
	team.WriteFile("wrong.yaml", "policy:\n  tools:\n    - {match: fs_read, levvel: auto}\n")
	for name, tt := range map[string]struct {
		env, call string
		code      int
		want      string
	}{
		"help":                   {"", "--help", 0, "Try the whole product"},
		"the schema":             {"", "schema", 0, `"mcpServers"`},
		"no command":             {"", "", 2, "see nodbot --help"},
		"a mistyped command":     {"", "serv", 2, "did you mean serve?"},
		"a mistyped subcommand":  {"", "audit verfy", 2, "did you mean verify?"},
		"a mistyped flag":        {"", "audit --snce 7d", 2, "did you mean --since?"},
		"a phone's typing":       {"", "Audit —JSON –csv", 2, "cannot be used together"},
		"a flag's wrong value":   {"", "hook --wait 5", 2, "such as 90s"},
		"half a command":         {"", "store", 2, "export, import; see nodbot store --help"},
		"a missing argument":     {"", "policy explain", 2, "TOOL is missing"},
		"an argument too many":   {"", "hook now", 2, `unexpected "now"`},
		"a wrong config":         {"", "serve --config wrong.yaml", 2, `wrong.yaml:3: unknown key "levvel"; did you mean level?`},
		"a missing config":       {"", "serve --config none.yaml", 2, "none.yaml does not exist; check the path"},
		"no token":               {"SLACK_BOT_TOKEN= SLACK_APP_TOKEN= TELEGRAM_BOT_TOKEN=", "serve", 2, "or TELEGRAM_BOT_TOKEN, in .env"},
		"half of Slack's tokens": {"SLACK_APP_TOKEN=", "serve", 2, "add SLACK_APP_TOKEN"},
		"a refused Slack token":  {"SLACK_BOT_TOKEN=xoxb-not-the-token", "serve", 1, "SLACK_BOT_TOKEN"},
		"a refused bot token":    {"TELEGRAM_BOT_TOKEN=123456:not-the-token", "serve", 1, "TELEGRAM_BOT_TOKEN"},
		"no data yet":            {"NODBOT_DATA_DIR=.", "audit", 1, "run nodbot serve first"},
		"a wrong period":         {"", "audit --since soon", 2, "7d"},
		"a wrong result":         {"", "audit --result fine", 2, "rejected_by_user"},
		"two formats":            {"", "audit --json --csv", 2, "cannot be used together"},
		"no such folder":         {"", "files nowhere", 2, "nowhere"},
		"no such shell":          {"", "completion csh", 2, "bash"},
		"no remote server":       {"", "login fs", 2, "fs is not remote"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := withEnv(team, words(tt.env)...).Run("", words(tt.call)...)
			expectAbsent(t, expectOutcome(t, outcome, tt.code, tt.want), "not-the-token")
		})
	}
}

func TestStartUpWarnsAndKeepsItsDataFolder(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, `
mcpServers: {fs: {builtin: files, root: ./workspace, enabled: true}, later: {command: later}}
policy: {tools: [{match: "later_*", level: manual}, {match: fs_wrte, level: blocked}]}
people: {}`)
	bot := team.Start()
	bot.AwaitLog("the rule for fs_wrte matches no tool")
	expectAbsent(t, bot.Log(), "later_*")
	bot.AwaitLog("no tool is usable, because tools are off")
	bot.AwaitLog("no owner yet")
	expectExit(team, 1, words("serve"), "in use by another nodbot", "NODBOT_DATA_DIR")
	expectExit(team, 0, words("audit --json"), "No entry matches")
	bot.Stop()
}

func TestAuditFiltersFormatsAndVerifies(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles, func(t *testing.T, team *rig.Team) {
		bot := team.Start()
		s, other := team.Session(), team.Session()
		s.Say("dev", write("first.txt", "one"))
		approved := s.Card("first.txt")
		approved.Tap("lead", "Approve")
		s.Expect("Done:")
		other.Say("backup", "=1+1 "+write("second.txt", "two"))
		rejected := other.Card("second.txt")
		rejected.Tap("oncall", "Reject")
		other.Expect("Done:")

		session := team.Audit("--call", rejected.ID)[0].Session
		for flags, want := range map[string][]string{
			"--since 1h --tool fs:*": {approved.ID, rejected.ID},
			"--result rejected":      {rejected.ID},
			"--by LEAD":              {approved.ID},
			"--session " + session:   {rejected.ID},
			"--last 1":               {rejected.ID},
			"--until 1h":             nil,
			"--tool fs_read":         nil,
		} {
			var got []string
			for _, entry := range team.Audit(words("--event decided " + flags)...) {
				got = append(got, entry.Call)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s gives %v, want %v", flags, got, want)
			}
		}
		expectExit(team, 0, words("audit"), "approved_by_user", "fs_write", "first.txt")
		expectExit(team, 0, words("audit --by oncal --chat general --tool write"), "No audit entries", "did you mean oncall?", "such as "+team.Chat.Group(0), "'*write*'")
		rows, err := csv.NewReader(strings.NewReader(team.Run("", "audit", "--csv").Stdout)).ReadAll()
		cells := slices.Concat(rows...)
		if err != nil || !strings.Contains(strings.Join(cells, ","), "=1+1") || slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
			t.Errorf("the CSV is not valid, lacks the request, or has a formula: %v\n%q", err, rows)
		}
		expectExit(team, 0, words("audit verify"), "intact")
		bot.Stop()

		expectExit(withEnv(team, "NODBOT_AUDIT_KEY=another-key"), 1, words("audit verify"), "another key")
		expectExit(withEnv(team, "NODBOT_AUDIT_KEY="), 0, words("audit verify"), "NODBOT_AUDIT_KEY is not set")
		first := team.Audit("--call", rejected.ID)[0].Seq
		if err := rewriteLog(t, team, "second.txt", "benign.txt"); err != nil {
			t.Fatal(err)
		}
		expectExit(team, 1, words("audit verify"), fmt.Sprintf("entry %d was changed", first))
	})
}

// rewriteLog changes the stored entries behind nodbot's back.
func rewriteLog(t *testing.T, team *rig.Team, old, forged string) error {
	if team.Redis == nil {
		db, err := bolt.Open(filepath.Join(team.Dir, "nodbot-data", "nodbot.db"), 0o600, nil)
		if err != nil {
			return err
		}
		defer db.Close()
		return db.Update(func(tx *bolt.Tx) (err error) {
			log, entries := tx.Bucket([]byte("log")), map[string][]byte{}
			err = log.ForEach(func(key, value []byte) error {
				entries[string(key)] = bytes.ReplaceAll(value, []byte(old), []byte(forged))
				return nil
			})
			for key, value := range entries {
				err = errors.Join(err, log.Put([]byte(key), value))
			}
			return err
		})
	}
	const stream = "{nodbot}:log"
	client := redis.NewClient(&redis.Options{Addr: team.Redis.Addr()})
	defer client.Close()
	entries, err := client.XRange(t.Context(), stream, "-", "+").Result()
	err = errors.Join(err, client.Del(t.Context(), stream).Err())
	for _, entry := range entries {
		value := strings.ReplaceAll(fmt.Sprint(entry.Values["v"]), old, forged)
		err = errors.Join(err, client.XAdd(t.Context(), &redis.XAddArgs{Stream: stream, ID: entry.ID, Values: []string{"v", value}}).Err())
	}
	return err
}

func TestFilesServesAFolderOnStdio(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	team.WriteFile("notes.txt", "some notes")
	team.WriteFile(".env", "PRIVATE=a-private-value")
	call := func(tool, arguments string, flags ...string) string {
		server := team.Command(append(words("files ."), flags...)...)
		in, inErr := server.StdinPipe()
		out, outErr := server.StdoutPipe()
		if err := errors.Join(inErr, outErr, server.Start()); err != nil {
			t.Fatal(err)
		}
		// The end of its input cancels what is under way, so that comes after the answer.
		defer func() {
			if err := errors.Join(in.Close(), server.Wait()); err != nil {
				t.Error(err)
			}
		}()
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+"}}")
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if strings.Contains(lines.Text(), `"id":2`) {
				return lines.Text()
			}
		}
		t.Fatalf("%s got no answer", tool)
		return ""
	}
	expectAnswer(t, call("read", `{"path":"notes.txt"}`), "some notes")
	expectAbsent(t, call("read", `{"path":".env"}`), "a-private-value")
	call("write", `{"path":"new.txt","content":"new"}`, "--read-only")
	team.ExpectFile("new.txt", rig.Missing)
	call("write", `{"path":"new.txt","content":"new"}`)
	team.ExpectFile("new.txt", "new")
}

// complete asks the binary as its completion scripts do. It returns the offers, and whether files are among them.
func complete(team *rig.Team, typed ...string) (offers []string, files bool) {
	lines := strings.Split(strings.TrimSpace(team.Run("", append([]string{"__completeNoDesc"}, typed...)...).Stdout), "\n")
	return lines[:len(lines)-1], lines[len(lines)-1] == ":0"
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{}, "")
	for typed, want := range map[string]string{
		"do":                         "doctor",
		"store ":                     "export import",
		"policy explain fs_read --r": "--role",
		"policy explain --role ":     "",
		"audit --js":                 "--json",
		"audit verify --hea":         "--head",
		"completion ":                "bash zsh fish",
		"serve --config nod":         "files",
		"policy replay --since 7d n": "files",
	} {
		offers, files := complete(team, strings.Split(typed, " ")...)
		if files {
			offers = append(offers, "files")
		}
		if got := strings.Join(offers, " "); got != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		expectExit(team, 0, []string{"completion", shell}, "# "+shell+" completion", "__complete")
	}
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	var manual string
	for _, page := range []string{"cli.md", "agents.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(text)
	}
	team := rig.New(t, rig.Setup{}, "")
	named := map[string]bool{}
	var visit func(path []string)
	visit = func(path []string) {
		flags, _ := complete(team, append(path, "--")...)
		for _, name := range append(flags, strings.Join(path, " ")) {
			named[name] = strings.Contains(manual, name)
		}
		commands, _ := complete(team, append(path, "")...)
		for _, name := range commands {
			if name != "help" && !slices.Contains(path, "completion") {
				visit(slices.Concat(path, []string{name}))
			}
		}
	}
	visit(nil)
	for name, found := range named {
		if !found {
			t.Errorf("docs/cli.md lacks %s", name)
		}
	}
	if !named["--any-key"] {
		t.Error("the walk did not reach store import")
	}
}
