package guard

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/staunch/staunch/internal/mark"
)

// The reasons why a call stopped. With errors.Is, a call's error matches both
// its reason and the last attempt's error. When the caller's context ended, the
// reason is that context's error and cause.
var (
	ErrAttemptsSpent = errors.New("no attempts left")
	ErrBudgetSpent   = errors.New("retry budget spent")
	ErrOutOfTime     = errors.New("too little time left for another attempt")
	ErrWaitTooLong   = errors.New("asked to wait longer than Backoff.Max")
	ErrNotRepeatable = errors.New("not safe to repeat")
	ErrRetriedBelow  = errors.New("a lower layer has done the retrying")
	ErrBreakerOpen   = errors.New("breaker open")
	ErrThrottled     = errors.New("held back while the dependency sheds load")
	ErrRateLimited   = errors.New("outbound rate limit reached")
	ErrBulkheadFull  = errors.New("bulkhead full")
)

// stopError ends a call. Its mark says how it is classified.
type stopError struct {
	mark.Mark
	dependency string
	attempts   int
	last       error // nil if no attempt was made
}

func (e *stopError) Error() string {
	text := e.dependency
	if e.attempts > 1 {
		text += " (" + strconv.Itoa(e.attempts) + " attempts)"
	}
	for _, err := range e.Unwrap() {
		// A caller who left is often both the reason and the last error.
		if part := ": " + err.Error(); !strings.HasSuffix(text, part) {
			text += part
		}
	}
	return text
}

func (e *stopError) Unwrap() []error {
	switch {
	case e.Reason == nil:
		return []error{e.last}
	case e.last == nil:
		return []error{e.Reason}
	default:
		return []error{e.Reason, e.last}
	}
}

// Timeout serves url.Error and os.IsTimeout, which do not unwrap.
func (e *stopError) Timeout() bool { return errors.Is(e, context.DeadlineExceeded) }

// rejection returns the error of a call that was refused before any attempt.
func (g *Guard) rejection(p *Policy, reason error, wait time.Duration) *stopError {
	return &stopError{dependency: g.name, Mark: mark.Mark{
		Reason: reason, Code: mark.DependencyUnavailable, Effect: mark.CallNotApplied, RetryAfter: wait,
		RetriesSpent: p.MaxAttempts != 1, Uncounted: true, Rejection: true,
	}}
}

// overrunError is whatever an attempt returned once it had run out of time.
type overrunError struct{ mark.Mark }

func (*overrunError) Timeout() bool        { return true }
func (*overrunError) Is(target error) bool { return target == context.DeadlineExceeded }

// timeoutError is the cause of an [Attempt] that ran out of time. net/http
// returns it in place of the context's error, so it must pass for that.
type timeoutError string

const (
	errAttemptTimeout timeoutError = "attempt timed out"
	errIdleTimeout    timeoutError = "stream was idle too long"
)

func (e timeoutError) Error() string      { return string(e) }
func (timeoutError) Timeout() bool        { return true }
func (timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }
