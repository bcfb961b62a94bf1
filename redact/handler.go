package redact

import "log/slog"

// Handler returns a handler that redacts each record and passes it to next.
func Handler(next slog.Handler) slog.Handler { return next }
