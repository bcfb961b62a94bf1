package redact

import (
	"context"
	"log/slog"
	"slices"
)

// Handler returns a handler that redacts each record and passes it to next. If
// next is already such a handler, it is returned unchanged.
//
// The message, keys and values go through [Text] and are then cut at 64 KiB. A
// value is also masked for its key, such as "password", or for that of a group
// around it. Maps, slices and structs are replaced by redacted copies, built
// from map[string]any and []any; the originals are never changed.
func Handler(next slog.Handler) slog.Handler {
	if _, ok := next.(*handler); ok {
		return next
	}
	return &handler{next: next}
}

type handler struct {
	next  slog.Handler
	level sensitivity // of the open groups
}

func (h *handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *handler) Handle(ctx context.Context, record slog.Record) error {
	record.Message = boundedText(record.Message)

	var attrs []slog.Attr // nil until an attribute changes
	n := 0
	for attr := range record.Attrs {
		var w walker
		if w.attr(&attr, h.level) {
			if attrs == nil {
				attrs = make([]slog.Attr, 0, record.NumAttrs())
				for original := range record.Attrs {
					attrs = append(attrs, original)
				}
			}
			attrs[n] = attr
		}
		n++
	}
	if attrs != nil {
		record = slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
		record.AddAttrs(attrs...)
	}
	return h.next.Handle(ctx, record)
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := slices.Clone(attrs)
	for i := range clean {
		var w walker
		w.attr(&clean[i], h.level)
	}
	return &handler{h.next.WithAttrs(clean), h.level}
}

func (h *handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	return &handler{h.next.WithGroup(boundedText(name)), h.level.forMember(name).forMembers()}
}
