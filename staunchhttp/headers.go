package staunchhttp

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The headers of the wire contract, in canonical form.
const (
	headerRequestID    = "X-Request-Id"
	headerTraceparent  = "Traceparent"
	headerTracestate   = "Tracestate"
	headerTimeout      = "Request-Timeout-Ms"
	headerEnvoyTimeout = "X-Envoy-Expected-Rq-Timeout-Ms"
	headerShouldRetry  = "X-Should-Retry"
	headerApplied      = "Request-Applied"
	headerRetryAfter   = "Retry-After"
	headerCriticality  = "Request-Criticality"
	headerKey          = "Idempotency-Key"
	headerReplayed     = "Idempotent-Replayed"
	headerContentType  = "Content-Type"
)

const (
	problemType     = "application/problem+json"
	eventStreamType = "text/event-stream"
)

// first is Header.Get for a name that is already canonical.
func first(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func mediaType(h http.Header) string {
	name, _, _ := strings.Cut(first(h, headerContentType), ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// parseCount reads a whole number of units, saturating where it would overflow.
func parseCount(text string, unit time.Duration) (time.Duration, bool) {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, false
	}
	n, _ := strconv.ParseUint(text, 10, 64) // digits can only overflow, which gives the largest value
	return time.Duration(min(n, uint64(math.MaxInt64/unit))) * unit, true
}

// longestTimeout is the most that a caller's timeout is taken to mean.
const longestTimeout = 24 * time.Hour

// callerTimeout returns the shortest timeout that the request names.
func callerTimeout(h http.Header) (timeout time.Duration, ok bool) {
	timeout, ok = parseCount(first(h, headerTimeout), time.Millisecond)
	// To Envoy, zero means none.
	if envoy, _ := parseCount(first(h, headerEnvoyTimeout), time.Millisecond); envoy > 0 && (!ok || envoy < timeout) {
		timeout, ok = envoy, true
	}
	return min(timeout, longestTimeout), ok
}

// formatCount rounds up. For a timeout that makes our timer fire before the
// dependency's, so that we know whose time ran out.
func formatCount(d, unit time.Duration) string {
	return strconv.FormatInt(int64((max(d, 1)-1)/unit+1), 10)
}

// retryAfter returns the wait that a response asks for, or zero.
func retryAfter(h http.Header) time.Duration {
	text := first(h, headerRetryAfter)
	if wait, ok := parseCount(text, time.Second); ok || text == "" {
		return wait
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// The sender's own clock, where it gives it, since ours may differ.
	now, err := http.ParseTime(first(h, "Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now))
}
