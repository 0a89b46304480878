package redisstore

import (
	"time"

	"nodbot/store"
)

// Skew sets the clock wrong, as on a machine whose own clock is.
func (b *Backend) Skew(by time.Duration) { b.clock.offset.Add(int64(by)) }

// Beat runs a pulse now.
func (b *Backend) Beat() { b.beat() }

// Command is what Commit sends for c.
func (b *Backend) Command(c store.Commit, id string) []any {
	args := b.commitArgs(c)
	args[idArg], args[expiresArg] = id, b.Now().Add(time.Minute).UnixMicro()
	command := []any{"EVALSHA", script().Hash(), len(keys)}
	for _, key := range keys {
		command = append(command, key)
	}
	return append(command, b.withState(args)...)
}

// Needs reports whether Open checks that the user may run a command.
func Needs(command string) bool { _, ok := needed[command]; return ok }
