package work_test

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/store"
	"nodbot/store/storetest"
	"nodbot/store/work"
)

// mortal is a store as a process sees it that can be killed.
type mortal struct {
	store.Backend
	dead atomic.Bool
}

func (m *mortal) Commit(ctx context.Context, c store.Commit) error {
	if m.dead.Load() {
		return errors.New("killed")
	}
	return m.Backend.Commit(ctx, c)
}

func TestOnlyATaskThatKeepsCrashingIsGivenUp(t *testing.T) {
	const hour = time.Hour
	second := func(n int) (lives []time.Duration) {
		for range n {
			lives = append(lives, time.Second)
		}
		return lives
	}
	tests := []struct {
		name        string
		lives       []time.Duration // of one process after another, unless a task ends it sooner
		bad         string
		giveUpKills bool
		runs        int
		outcome     string
	}{
		{"it kills the process", []time.Duration{hour, hour, hour, hour, hour, hour, hour}, "kills", false, 5, "given up"},
		{"it panics", []time.Duration{hour}, "panics", false, 5, "given up"},
		{"giving it up kills too", []time.Duration{hour, hour, hour, hour, hour, hour, hour, hour}, "kills", true, 5, ""},
		{"others kill the process", append(second(50), hour), "works", false, 3, "done"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				disk, runs := storetest.Bolt(t), 0
				for i, life := range tt.lives {
					process := &mortal{Backend: disk}
					ctx, end := context.WithCancel(t.Context())
					kill := func() { process.dead.Store(true); end() }
					s := store.New(process)
					w := work.New(s, slog.New(slog.DiscardHandler))
					w.Handle(kind, 3, func(ctx context.Context, job *work.Job) error {
						if job.ID == tt.bad {
							runs++
						}
						switch job.ID {
						case "panics":
							panic("a bug")
						case "kills":
							time.Sleep(time.Second)
							kill()
						}
						_ = takes(10*time.Second)(ctx, job)
						return mark(job, "done")
					})
					w.OnGiveUp(kind, func(tx *store.Tx, id string) error {
						if tt.giveUpKills {
							kill()
						}
						marks.Put(tx, id, "given up")
						return nil
					})
					if i == 0 {
						_ = s.Update(ctx, func(tx *store.Tx) error {
							for _, id := range []string{"a", tt.bad, "z"} {
								w.Enqueue(tx, kind, id)
							}
							return nil
						})
					}
					var running sync.WaitGroup
					running.Go(func() { w.Run(ctx) })
					timer := time.AfterFunc(life, kill)
					running.Wait()
					timer.Stop()
				}

				got, want := map[string]string{}, map[string]string{"mark/a": `"done"`, "mark/z": `"done"`}
				if tt.outcome != "" {
					want["mark/"+tt.bad] = `"` + tt.outcome + `"`
				}
				left, err := disk.Scan(t.Context(), store.Prefix(""))
				for _, record := range left {
					got[record.Key] = string(record.Value)
				}
				if err != nil || runs != tt.runs || !maps.Equal(got, want) {
					t.Errorf("after %d runs the store holds %v (%v), want %d and %v", runs, got, err, tt.runs, want)
				}
			})
		})
	}
}
