package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/store"
	"nodbot/store/boltstore"
)

// shiftedLog is a backend that takes log entries at whatever time it is set to.
type shiftedLog struct {
	store.Backend
	now     time.Time
	entries []store.LogEntry
}

func (s *shiftedLog) Now() time.Time { return s.now }

func (s *shiftedLog) Commit(_ context.Context, c store.Commit) error {
	for _, value := range c.Log {
		s.entries = append(s.entries, store.LogEntry{Seq: uint64(len(s.entries) + 1), Time: s.now, Value: value})
	}
	return nil
}

// writeMadeUpWeek fills a team's store before its bot starts. The last day is empty.
func writeMadeUpWeek(t *testing.T, team *rig.Team) {
	past := &shiftedLog{now: time.Now().Add(-9 * 24 * time.Hour)}
	s := store.New(past)
	var key string
	for _, setting := range team.Env {
		if value, is := strings.CutPrefix(setting, "NODBOT_AUDIT_KEY="); is {
			key = value
		}
	}
	log := audit.NewLog(s, []byte(key), nil)
	add := func(e audit.Entry) {
		past.now = past.now.Add(100 * time.Millisecond)
		if err := s.Update(t.Context(), func(tx *store.Tx) error { log.Append(tx, e); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	call := func(chat, tool, path string, decision audit.Result, by string, waitedMS int64, outcome audit.Result) {
		e := audit.Entry{Call: fmt.Sprint("c", len(past.entries)), Chat: chat, Session: chat, Requester: "dev", Tool: tool}
		decided := e
		decided.Event, decided.Result, decided.DecidedBy, decided.Rule = audit.Decided, decision, by, "nodbot.yaml:7"
		if decided.Args = new(args.Value{}.With("path", args.Text(path))); by != "" {
			decided.WaitedMS = &waitedMS
		}
		add(decided)
		if e.Event, e.Result = audit.Finished, outcome; outcome != "" {
			add(e)
		}
	}
	here, side := team.Chat.Group(0), team.Chat.Group(1)
	call(here, "fs_move", "too-old", audit.ApprovedByUser, "lead", 9000, audit.Succeeded)
	past.now = past.now.Add(3 * 24 * time.Hour)
	for i := range 12 {
		past.now = past.now.Add(8 * time.Hour)
		call(here, "fs_list", fmt.Sprint("docs/ops/", i), audit.ApprovedByUser, "lead", 20_000, audit.Succeeded)
		call(side, "fs_search", "side-only", audit.ApprovedByUser, "backup", 5000, audit.Succeeded)
	}
	for range 3 {
		call(here, "fs_delete", "logs", audit.RejectedByUser, "lead", 30_000, "")
	}
	for range 25 {
		call(here, "fs_read", "a.txt", audit.Auto, "", 0, audit.Succeeded)
	}
	call(team.Chat.DirectChat("oncall").Chat, "fs_edit", "direct-only", audit.ApprovedByUser, "oncall", 5000, audit.Succeeded)
	add(audit.Entry{Event: audit.Refused, Chat: here, By: "dev", Detail: "You may not decide this call."})
	add(audit.Entry{Event: audit.ModelUsed, Chat: here, Tokens: 900, Cost: 0.25})
	call(here, "fs_write", "hasty.txt", audit.ApprovedByUser, "oncall", 400, audit.Unknown)

	var backend store.Backend
	var err error
	if team.Redis != nil {
		backend = team.Redis.Open()
	} else if backend, err = boltstore.Open(filepath.Join(team.Dir, "nodbot-data")); err != nil {
		t.Fatal(err)
	}
	err = backend.Restore(t.Context(), func(yield func(store.Item, error) bool) {
		for _, entry := range past.entries {
			if !yield(store.Item{Entry: &entry}, nil) {
				return
			}
		}
		yield(store.Item{LastSeq: new(uint64(len(past.entries)))}, nil)
	})
	if team.Redis == nil {
		err = errors.Join(err, backend.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func expectNone(t *testing.T, seen chattest.Seen, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(seen.Text, text) {
			t.Errorf("%q is in:\n%s", text, seen.Text)
		}
	}
}

func TestAMadeUpWeekInTheChat(t *testing.T) {
	rig.Each(t, rig.Crosswise, manualFiles+"audit: {file: ./audit.jsonl}", func(t *testing.T, team *rig.Team) {
		writeMadeUpWeek(t, team)
		bot, s, side := team.Start(), team.Session(), team.Chat.Group(1)

		t.Log("summary and flags")
		s.Ask("dev", "/mcp audit", "Nothing happened in that period", "--since 7d")
		week := s.Ask("dev", "/mcp audit --since 7d",
			"41 calls decided: 13 approved, 25 auto, 3 rejected", "Outcomes: 37 succeeded, 1 unknown", "Spent: 900 tokens, 0.25 on the model",
			"oncall approved in under 2 seconds, too fast to have read the card: 1 call.", "fs_delete was rejected 3 times", "25 calls ran with no card within one minute",
			"fs_write may or may not have run", "lead: 12 approved, 3 rejected, typically in 20 s", "oncall: 1 approved, in 0.4 s", "1 refused attempt\n", "Latest 5 calls")
		expectNone(t, week, "fs_search", "fs_move", "direct-only")
		head := regexp.MustCompile(`Chain head: (\S+)`).FindStringSubmatch(week.Text)[1]
		if verdict := team.Run("", "audit", "verify", "--head", head); verdict.Code != 0 {
			t.Errorf("verify gives %+v", verdict)
		}
		expectNone(t, s.Ask("dev", "/mcp audit --last 1", "Latest call\n", "hasty.txt"), "a.txt")
		s.Ask("dev", "/mcp audit --since 7d --by lead --tool fs:list", "12 calls decided: 12 approved", "Outcomes: 12 succeeded")

		t.Log("a wrong filter is named, with a right one")
		s.Ask("dev", "/mcp audit --since lastweek", "--since", "such as 90m, 24h, 7d")
		s.Ask("dev", "/mcp audit --since 2199-01-01", "in the future", "--since 7d")
		s.Ask("dev", "/mcp audit --tool fs_wirte", "Did you mean fs_write?")
		s.Ask("dev", "/mcp audit --by oncal", "Did you mean oncall?")
		s.Ask("dev", "/mcp audit --last 500", "at most 50")

		t.Log("suggestions")
		own := s.Ask("dev", "/mcp suggest", "Auto for fs_list", `{path: {under: "docs/ops"}}`, "saved 12 cards", "Off for 3 tools that nobody used here", "I read only this chat")
		expectNone(t, own, "side-only", "Auto for fs_search", "fs_delete")
		s.Ask("lead", "/mcp suggest --of all", "Auto for fs_list", "Auto for fs_search", "Off for 1 tool that nobody used\n", "fs_move")

		t.Log("only an owner reaches across chats, and nobody's direct messages are posted")
		for _, command := range []string{"audit --of " + side, "audit --of all", "audit --to " + side, "suggest --of all"} {
			s.Ask("oncall", "/mcp "+command, "Only an owner")
		}
		team.At(team.Chat.DirectChat("oncall")).Ask("oncall", "/mcp allow fs_write --arg path=direct-only", "Granted")
		team.At(team.Chat.NewSession(side)).Ask("lead", "/mcp allow fs_write", "Granted")
		expectNone(t, s.Ask("lead", "/mcp audit --since 7d --of all", "all group chats", "53 calls", "1 call in one session of "+side), "direct-only")
		s.Ask("lead", "/mcp audit --since 7d --of "+side, "Audit of "+side, "12 calls")
		s.Ask("lead", "/mcp audit --since 7d --to "+side, "Posted to "+side)
		team.At(chat.Place{Chat: side}).Expect("Audit of "+team.Chat.Group(0), "41 calls")

		t.Log("the file mirrors the log")
		want := team.Audit()
		rig.Eventually(t, "the file to catch up", func() bool {
			data, _ := os.ReadFile(filepath.Join(team.Dir, "audit.jsonl"))
			return slices.EqualFunc(slices.Collect(strings.Lines(string(data))), want, func(line string, want audit.Entry) bool {
				var got audit.Entry
				return json.Unmarshal([]byte(line), &got) == nil && got.Seq == want.Seq && got.Event == want.Event && got.Call == want.Call
			})
		})
		bot.Stop()
	})
}

func TestScheduledSummaryIsPostedOnceByTwoReplicas(t *testing.T) {
	t.Parallel()
	team := rig.New(t, rig.Setup{Redis: true}, manualFiles)
	replicas, s := []*rig.Process{team.Start(), team.Start()}, team.Session()
	// One minute of the day, in a zone that is not the bot's, so that a second post can only be a repeat.
	zone, err := time.LoadLocation("Asia/Kathmandu")
	if err != nil {
		t.Fatal(err)
	}
	var due time.Time
	for time.Until(due) < 5*time.Second { // again, if a slow machine has let the minute come too close
		due = time.Now().Add(10 * time.Second).Truncate(time.Minute).Add(time.Minute).In(zone)
		team.Configure(manualFiles + fmt.Sprintf(`schedules: [{cron: "%d %d * * *", timezone: Asia/Kathmandu, chat: "$SIDE_GROUP", command: "mcp audit --since 7d"}]`, due.Minute(), due.Hour()))
		s.Ask("lead", "/mcp reload", "Reloaded")
	}
	awaitNextMinute(t, team, "Audit of this chat")
	side := team.At(chat.Place{Chat: team.Chat.Group(1)})
	side.Expect("Audit of this chat")
	s.Ask("lead", "/mcp audit --of all", "all group chats") // takes the same way, behind any repeat
	for _, replica := range replicas {
		replica.Stop()
	}
	if posts := side.Messages("Audit of"); len(posts) != 1 {
		t.Errorf("the summary was posted %d times", len(posts))
	}
}
