package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	"golang.org/x/sys/unix"

	"nodbot/approvals"
	"nodbot/approvals/audit"
	"nodbot/mcp"
	"nodbot/store"
	"nodbot/store/backup"
	"nodbot/store/boltstore"
)

const oneStoreOnly = "Run only one of the two stores from here on: a call that waits in both could be approved, and run, once in each."

type exportCommand struct{ configFlag }

func (c exportCommand) Run() error {
	env, err := c.env()
	if err != nil {
		return err
	}
	if isTerminal(os.Stdout) {
		return misuseError{errors.New("an export holds conversations, so it is not shown on a terminal; write nodbot store export > backup.jsonl")}
	}
	ctx, stop := untilStopped()
	defer stop()
	backend, err := reachStore(ctx, env)
	if err != nil {
		return err
	}
	defer backend.Close()

	if err := exportKey(ctx, backend, &env); err != nil {
		return err
	}
	info, err := os.Stdout.Stat()
	toFile := err == nil && info.Mode().IsRegular()
	// Under sudo the file is the shell's user's, and only they can change its mode.
	if toFile && os.Stdout.Chmod(0o600) != nil && info.Mode().Perm()&0o077 != 0 {
		fmt.Fprintln(os.Stderr, "Warning: the export holds conversations, and other users can read this file; run chmod 600 on it.")
	}
	keyed := keyedStore(backend, env)
	counts, err := c.secrets(keyed.Keys).Export(ctx, encrypting{keyed}, os.Stdout)
	if err == nil && toFile {
		err = os.Stdout.Sync()
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Exported %d records and %d log entries from %s.\n", counts.Records, counts.Entries, env.StoreName())
	if made, _ := env.ReadKeyFile(); made == env.AuditKey {
		fmt.Fprintf(os.Stderr, "An import needs the key in %s, which is not in this file.\n", env.KeyFile())
	}
	if backend.Shared() {
		fmt.Fprintln(os.Stderr, "To move to another store, stop the bot before you export: what it does from now on is not in this file.")
	}
	return nil
}

// encrypting is a store whose snapshots hold no login in the clear, even if this release has not served it yet.
type encrypting struct{ *store.Store }

func (e encrypting) Snapshot(ctx context.Context) iter.Seq2[store.Item, error] {
	return mcp.Logins.Encrypted(e.Store.Snapshot(ctx), e.Keys)
}

type importCommand struct {
	configFlag
	AnyKey bool
}

func (c importCommand) Run() error {
	env, err := c.env()
	if err != nil {
		return err
	}
	if isTerminal(os.Stdin) {
		return misuseError{errors.New("the export is read from standard input; write nodbot store import < backup.jsonl")}
	}
	// No signal is caught: an import that is cut short at any point leaves nothing that is served.
	ctx := context.Background()
	backend, err := openStore(ctx, env)
	if errors.Is(err, boltstore.ErrInUse) {
		return fmt.Errorf("nothing was imported: another nodbot is using %s; import into a new NODBOT_DATA_DIR, or an empty Redis database", env.StoreName())
	} else if err != nil {
		return err
	}
	defer backend.Close()

	const news = "grants were dropped, and calls that were approved or running end as unknown"
	log := keyedLog(store.New(backend), env, nil)
	var masked unopened
	secrets := backup.Secrets{Keys: keyedStore(backend, env).Keys}
	if c.AnyKey {
		secrets.Unopened = masked.add
	}
	items := approvals.SanitizeBackup(secrets.Read(os.Stdin))
	switch err := backend.Restore(ctx, log.WithImported(items, news, c.AnyKey)); {
	case errors.Is(err, store.ErrUnknown):
		return fmt.Errorf("%w; import again, which is refused as not empty if this one went through", err)
	case errors.Is(err, store.ErrNotEmpty):
		return fmt.Errorf("nothing was imported: %s is not empty; import into a new NODBOT_DATA_DIR, or an empty Redis database", env.StoreName())
	case errors.Is(err, audit.ErrOtherKey), errors.Is(err, backup.ErrOtherKey):
		return misuseError{fmt.Errorf("nothing was imported: %w; %s. If it is lost, add --any-key", err, keyAdvice)}
	case err != nil:
		return fmt.Errorf("nothing was imported: %w", err)
	}
	fmt.Fprintf(os.Stderr, "Imported into %s: %s.\n%s\n", env.StoreName(), news, oneStoreOnly)
	masked.report()
	reportRestoredTeam(ctx, backend)
	return nil
}

func isTerminal(file *os.File) bool {
	_, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	return err == nil
}
