package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// KeyFile holds the audit key that nodbot makes when it is given none.
func (e Env) KeyFile() string { return filepath.Join(e.DataDir, "audit.key") }

// ReadKeyFile returns the key in KeyFile.
func (e Env) ReadKeyFile() (string, error) {
	data, err := os.ReadFile(e.KeyFile())
	key := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if err == nil && key == "" {
		err = fmt.Errorf("%s is empty", e.KeyFile())
	}
	return key, err
}

// withKeyFile takes the made key as the audit key, or as an old one once another is set.
func (e Env) withKeyFile() Env {
	made, _ := e.ReadKeyFile() // the commands that need it report why it is missing
	if e.AuditKey == "" {
		e.AuditKey = made
	} else if made != "" {
		e.OldAuditKeys += "," + made
	}
	return e
}

// OldKeys lists the audit keys that were used before this one.
func (e Env) OldKeys() (keys []string) {
	for key := range strings.SplitSeq(e.OldAuditKeys, ",") {
		if key = strings.TrimSpace(key); key != "" && key != e.AuditKey {
			keys = append(keys, key)
		}
	}
	return keys
}
