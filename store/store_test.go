package store_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"nodbot/store"
)

var errDown = errors.New("down")

type downBackend struct{ store.Backend }

func (downBackend) Get(context.Context, string) (store.Record, error) { return store.Record{}, errDown }
func (downBackend) Now() time.Time                                    { return time.Now() }
func (downBackend) Shared() bool                                      { return false }

func TestAFailedReadIsReportedThoughItsZeroValuePanics(t *testing.T) {
	s := store.New(downBackend{})
	use := func(tx *store.Tx) error {
		text, _ := store.Table[*string]("texts/").Get(tx, "a")
		return errors.New(*text)
	}
	for _, err := range []error{s.Update(t.Context(), use), s.View(t.Context(), use)} {
		if !errors.Is(err, errDown) {
			t.Errorf("got %v", err)
		}
	}
}
