package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/pins"
	"nodbot/approvals/redact"
	"nodbot/cmd/nodbot/config"
	"nodbot/store"
	"nodbot/store/backup"
)

// exportKey gives env the key to encrypt an export with, and warns if that is not the bot's.
func exportKey(ctx context.Context, backend store.Backend, env *config.Env) error {
	own, err := keyedLog(store.New(backend), *env, nil).HasKey(ctx)
	switch {
	case err != nil:
		return err
	case !own && env.AuditKey == "":
		return misuseError{errors.New("an export's secrets are encrypted with the bot's NODBOT_AUDIT_KEY, which is not set here; " +
			"set it as the bot has it, or if it is lost, to the output of openssl rand -hex 32")}
	case !own:
		fmt.Fprintln(os.Stderr, "Warning: the NODBOT_AUDIT_KEY set here is not the bot's. This export's secrets open only with the one set here.")
	}
	_, err = ensureKey(env)
	return err
}

// secrets masks what the bot would. If the config is broken, its secrets are taken from the variables.
func (c exportCommand) secrets(keys store.Keys) backup.Secrets {
	var set redact.Set
	if cfg, err := c.loadFile(); err == nil {
		set.Add(cfg.Secrets...)
	} else {
		for _, variable := range os.Environ() {
			name, value, _ := strings.Cut(variable, "=")
			set.Find(name, value)
		}
	}
	redactor := redact.New(set.Values()...)
	return backup.Secrets{Keys: keys, Mask: func(key string, value []byte) ([]byte, bool) {
		if pins.OnlyHashes(key) { // which a tool named get_secret would pass off as secrets
			return value, false
		}
		return calls.MaskRecord(redactor, key, value)
	}}
}

// unopened counts what an import without the key could restore only with masks.
type unopened struct {
	backup.Counts
	waiting []string
}

func (u *unopened) add(item store.Item) {
	u.Add(item)
	if r := item.Record; r != nil && calls.Records.Holds(r.Key) {
		var call calls.Call
		if json.Unmarshal(r.Value, &call) == nil && call.Masked && call.State == calls.Pending {
			u.waiting = append(u.waiting, call.ID)
		}
	}
}

func (u *unopened) report() {
	if u.Counts != (backup.Counts{}) {
		fmt.Fprintf(os.Stderr, "Without the export's key, %d records and %d log entries have masks in place of their secrets.\n", u.Records, u.Entries)
	}
	if len(u.waiting) > 0 {
		fmt.Fprintf(os.Stderr, "These waiting calls had a secret in their arguments and will not run; ask for them again: %s.\n", strings.Join(u.waiting, ", "))
	}
}
