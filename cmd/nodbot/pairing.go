package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/cmd/nodbot/config"
	"nodbot/store"
	"nodbot/store/waits"
)

// offerPairing keeps a live code in the log for as long as the bot has no owner.
func (a *app) offerPairing(ctx context.Context) {
	for wait := time.Duration(0); waits.Sleep(ctx, wait); {
		if wait = people.CodeTime; a.logCode(ctx) != nil {
			wait = 5 * time.Second
		}
	}
}

// logCode logs a new code, unless there is an owner.
func (a *app) logCode(ctx context.Context) error {
	if a.gate.People.PeopleInConfig() {
		return nil
	}
	var code string
	err := a.store.Update(ctx, func(tx *store.Tx) error {
		code = a.gate.People.IssueCode(tx)
		return nil
	})
	if err == nil && code != "" {
		// No log level may hide it.
		a.log.Log(ctx, max(a.config.Load().Env.LogLevel, slog.LevelWarn),
			fmt.Sprintf("nodbot has no owner yet. Send /mcp pair %s to it, in the chat where it should work, within %.0f minutes.", code, people.CodeTime.Minutes()))
	}
	return err
}

// addTeam gives a config the people and chats that were added in the chat. A store that
// cannot be read has none: the commands that need the store meet its fault themselves, and report it.
func addTeam(cfg *config.Config) {
	if !people.MayApply(cfg.Policy) {
		return
	}
	ctx := context.Background()
	if backend, err := reachStore(ctx, cfg.Env); err == nil {
		defer backend.Close()
		cfg.Policy = storedTeam(ctx, backend).Into(cfg.Policy)
	}
}

func storedTeam(ctx context.Context, backend store.Backend) (team people.Team) {
	_ = store.New(backend).View(ctx, func(tx *store.Tx) error {
		team = people.LoadTeam(tx)
		return nil
	})
	return team
}

// reportRestoredTeam tells whoever imports a backup what became of the people in it.
func reportRestoredTeam(ctx context.Context, backend store.Backend) {
	if storedTeam(ctx, backend).Version > 0 {
		fmt.Fprintln(os.Stderr, "The people and chats that were added in the chat are not in force, since some may have left. "+
			"Pair again with the code that nodbot serve logs: the reply lists them, and says how to add them back.")
	}
}

// checkPeople is doctor's word on who is listed, in the config or from the chat.
func checkPeople(cfg *config.Config) finding {
	if len(cfg.Policy.People) == 0 {
		return finding{warned, "people", "nobody can approve a call yet; nodbot serve logs a line with /mcp pair CODE, which you send in the chat"}
	}
	return finding{passed, "people", fmt.Sprintf("%d listed, and chats: %d; the owner is %s", len(cfg.Policy.People),
		len(cfg.Policy.Chats), cmp.Or(strings.Join(cfg.Policy.AtLeast(policy.Owner), ", "), "nobody"))}
}
