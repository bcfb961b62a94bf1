package boundary

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/staunch/staunch/fault"
)

func levelOf(class fault.Class) slog.Level {
	if class >= fault.Failure {
		return slog.LevelError
	}
	return slog.LevelDebug
}

var messages = [...]string{
	fault.Cancelled: "operation cancelled",
	fault.Outcome:   "operation declined",
	fault.Failure:   "operation failed",
	fault.Bug:       "operation failed",
}

func (u *unit) log(ctx context.Context, err error, panics []*fault.PanicError, v *fault.Verdict, elapsed time.Duration) {
	level := levelOf(v.Class)
	if !u.boundary.log.Enabled(ctx, level) || v.Rejection && !u.identity().operation.rejections.First(v.Code) {
		return
	}
	attrs := append(make([]slog.Attr, 0, 12),
		slog.String("operation", u.identity().name),
		slog.String("code", v.Code),
		slog.String("class", v.Class.String()),
		slog.Duration("duration", elapsed),
		slog.String("request_id", u.request.ID),
		slog.String("error", fullText(err)),
	)
	if traceID := u.request.Trace.ID(); traceID != "" {
		attrs = append(attrs, slog.String("trace_id", traceID))
	}
	if v.Unmapped {
		attrs = append(attrs, slog.Bool("unmapped", true))
	}
	if len(panics) > 0 {
		stacks := make([]string, len(panics))
		for i, p := range panics {
			stacks[i] = string(p.Stack)
		}
		attrs = append(attrs, slog.String("stack", strings.Join(stacks, "\n")))
	}
	if transport := u.request.Transport; transport != nil {
		attrs = append(attrs, transport.Describe()...)
	}
	u.boundary.write(ctx, u.start.Add(elapsed), level, messages[v.Class], u.appendAttached(attrs))
}

// reserved are the record's own keys that are not always among its attributes.
var reserved = map[string]bool{
	slog.TimeKey: true, slog.LevelKey: true, slog.MessageKey: true, "trace_id": true, "unmapped": true, "stack": true,
}

// appendAttached adds what u and the units around it were given. The innermost
// value of a key wins, and none replaces one of the record's own.
func (u *unit) appendAttached(attrs []slog.Attr) []slog.Attr {
	for ; u != nil; u = u.parent {
		u.mu.Lock()
		for _, attr := range u.attrs {
			if !reserved[attr.Key] && indexOfKey(attrs, attr.Key) < 0 {
				attrs = append(attrs, attr)
			}
		}
		u.mu.Unlock()
	}
	return attrs
}

func (b *Boundary) write(ctx context.Context, at time.Time, level slog.Level, message string, attrs []slog.Attr) {
	record := slog.NewRecord(at, level, message, 0)
	record.AddAttrs(attrs...)
	_ = b.log.Handle(ctx, record) // as in slog.Logger: a broken log has nowhere to be reported
}
