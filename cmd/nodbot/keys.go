package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"nodbot/approvals/audit"
	"nodbot/approvals/redact"
	"nodbot/cmd/nodbot/config"
	"nodbot/mcp"
	"nodbot/store"
)

// keyedStore encrypts logins with the audit key.
func keyedStore(backend store.Backend, env config.Env) *store.Store {
	s := store.New(backend)
	s.Keys = store.NewKeys(append([]string{env.AuditKey}, env.OldKeys()...)...)
	return s
}

func keyedLog(s *store.Store, env config.Env, redactor *redact.Redactor) *audit.Log {
	return audit.NewLog(s, []byte(env.AuditKey), redactor, env.OldKeys()...)
}

// useKey makes a key if none is set, holds it against the store, and puts the logins under it.
func useKey(ctx context.Context, backend store.Backend, env *config.Env) error {
	made, err := ensureKey(env)
	if err != nil {
		return err
	}
	s := keyedStore(backend, *env)
	if err = keyedLog(s, *env, nil).UseKey(ctx); errors.Is(err, audit.ErrOtherKey) {
		if made {
			_ = os.Remove(env.KeyFile()) // it has signed nothing
		}
		return misuseError{fmt.Errorf("%w; %s. To change the key, list the former in NODBOT_OLD_AUDIT_KEYS. "+
			"If it is lost, export the store and import it with --any-key", err, keyAdvice)}
	} else if err != nil {
		return err
	}
	if made {
		fmt.Fprintf(os.Stderr, "Made %s, which signs the audit log and encrypts logins. Keep a copy, apart from your exports.\n", env.KeyFile())
	}
	return s.Update(ctx, mcp.Logins.Encrypt)
}

const keyAdvice = "set the key that the first bot has, which is in audit.key in its data folder if it was given none"

// ensureKey gives env a key if it has none, and reports whether it had to make it.
func ensureKey(env *config.Env) (made bool, err error) {
	if env.AuditKey != "" {
		return false, nil
	}
	if env.RedisURL != "" && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		err = errors.New("one made here would end with its pod")
	} else {
		err = writeOnce(env.KeyFile(), rand.Text()+rand.Text()+"\n")
	}
	if made = err == nil; made || errors.Is(err, fs.ErrExist) {
		env.AuditKey, err = env.ReadKeyFile()
	}
	if err != nil {
		return false, misuseError{fmt.Errorf("there is no audit key (%w); set NODBOT_AUDIT_KEY, the same on every replica, to the output of openssl rand -hex 32", err)}
	}
	return made, nil
}

// writeOnce makes a private file that has all of its content, on disk, from the moment it has its name.
func writeOnce(path, content string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "key-new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // Some file systems cannot sync a folder, and work all the same.
	return folder.Close()
}
