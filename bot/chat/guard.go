package chat

import (
	"context"
	"log/slog"
	"runtime/debug"

	"nodbot/approvals/msg"
)

// Survive runs fn, and reports false if it panicked. Adapters run all that an event
// sets off in it, so that one event cannot end the process for everyone.
func Survive(log *slog.Logger, fn func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("a bug cut short the handling of an event", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	fn()
	return true
}

// HandleSafely is sink.Handle. An event that makes it panic counts as
// handled, since it would do so again, and hold up all behind it.
func HandleSafely(ctx context.Context, log *slog.Logger, sink Sink, e Event) (answer Answer, err error) {
	if !Survive(log, func() { answer, err = sink.Handle(ctx, e) }) && !e.Aside && !e.Overheard {
		answer = Answer{Problem: true, Text: sink.Printer(ctx, e.Ref.Chat).Text(msg.RanIntoBug)}
	}
	return answer, err
}
