package store_test

import (
	"bytes"
	"testing"

	"nodbot/store"
	"nodbot/store/storetest"
)

func TestAValueFromBeforeTheKeyIsEncrypted(t *testing.T) {
	const table, secrets = store.SecretTable[string]("login/"), store.Secrets("login/")
	s, ctx := store.New(storetest.Bolt(t)), t.Context()
	update := func(fn func(*store.Tx) error) {
		if err := s.Update(ctx, fn); err != nil {
			t.Fatal(err)
		}
	}
	update(func(tx *store.Tx) error { store.Table[string](table).Put(tx, "a", "the token"); return nil })
	s.Keys = store.NewKeys("first")
	for item, err := range secrets.Encrypted(s.Snapshot(ctx), s.Keys) {
		if err != nil || item.Record != nil && bytes.Contains(item.Record.Value, []byte("token")) {
			t.Errorf("a snapshot holds %v, %v", item.Record, err)
		}
	}
	for _, step := range []struct {
		keys []string
		want string
	}{{[]string{"first"}, "the token"}, {[]string{"other"}, ""}, {nil, ""}, {[]string{"second", "first"}, "the token"}, {[]string{"second"}, "the token"}} {
		s.Keys = store.NewKeys(step.keys...)
		update(secrets.Encrypt)
		var got string
		update(func(tx *store.Tx) error { got, _ = table.Get(tx, "a"); return nil })
		if stored, err := s.Get(ctx, "login/a"); err != nil || got != step.want || bytes.Contains(stored.Value, []byte("token")) {
			t.Errorf("with %v it reads %q from %s, %v", step.keys, got, stored.Value, err)
		}
	}
}
