// Package storetest gives tests real stores that clean up after themselves.
// Its own tests are the one suite that every backend must pass.
package storetest

import (
	"testing"

	"nodbot/store"
	"nodbot/store/boltstore"
)

// Bolt opens an empty bbolt store. It works inside a synctest bubble.
func Bolt(t testing.TB) store.Backend {
	t.Helper()
	b, err := boltstore.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
