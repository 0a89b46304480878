package redact

import (
	"context"
	"fmt"
	"log/slog"
)

// Handler masks each record's message and attributes before next sees them.
func (r *Redactor) Handler(next slog.Handler) slog.Handler { return handler{r, next} }

type handler struct {
	redactor *Redactor
	next     slog.Handler
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.redactor.Text(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(h.attr(attr))
	}
	return h.next.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.redactor, h.next.WithAttrs(h.attrs(attrs))}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.redactor, h.next.WithGroup(h.redactor.Text(name))}
}

func (h handler) attrs(attrs []slog.Attr) []slog.Attr {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.attr(attr)
	}
	return masked
}

func (h handler) attr(attr slog.Attr) slog.Attr {
	key, value := h.redactor.Text(attr.Key), attr.Value.Resolve()
	switch kind := value.Kind(); {
	case kind == slog.KindGroup:
		value = slog.GroupValue(h.attrs(value.Group())...)
	case kind != slog.KindBool && hintOf(attr.Key) >= telling:
		value = slog.StringValue(Mask)
	case kind == slog.KindString:
		value = slog.StringValue(h.redactor.Text(value.String()))
	case kind == slog.KindAny && value.Any() != nil:
		// Passed on as text: next might otherwise print parts that were never looked at.
		format := "%+v"
		if _, isBytes := value.Any().([]byte); isBytes {
			format = "%s"
		}
		value = slog.StringValue(h.redactor.Text(fmt.Sprintf(format, value.Any())))
	}
	return slog.Attr{Key: key, Value: value}
}
