package guard

import (
	"context"
	"errors"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

// timing is when and how an attempt ended.
type timing struct {
	end time.Duration
	// waited is how long the dependency kept its caller waiting, which leaves
	// out the time in which data moved.
	waited   time.Duration
	timedOut bool
}

// blame is an attempt's error, judged by whose time ran out.
type blame struct {
	// err is marked so that later readers, who no longer know, agree.
	err     error
	verdict fault.Verdict
	// abandoned says that the caller left too soon to learn anything.
	abandoned bool
}

func (b *breaker) blame(caller context.Context, err error, t timing) blame {
	catalog := b.guard.catalog
	v := catalog.Classify(caller, err)
	left := scope.Ended(caller)
	if left == nil && !t.timedOut || v.Class == fault.Outcome || v.Health == fault.Healthy {
		return blame{err: err, verdict: v}
	}
	if !t.timedOut && !b.hung(t, errors.Is(left, context.DeadlineExceeded)) {
		return blame{err: err, verdict: catalog.Classify(caller, &mark.Mark{Cause: err, Code: mark.Cancelled}), abandoned: true}
	}
	// Drivers report an ended context in all sorts of ways. An error with a
	// meaning of its own keeps it.
	if code := mark.Code(v.Code); v.Unmapped || code == mark.Cancelled || code == mark.Timeout || code == mark.Internal {
		err = &overrunError{mark.Mark{Cause: err, Code: mark.Timeout, Permanent: v.Class == fault.Failure && !v.Transient}}
		v = catalog.Classify(caller, err)
		v.Health = fault.Failing // even if a guard within this one did not count it
	}
	return blame{err: err, verdict: v}
}

// hung reports whether the host is to blame for an attempt that its caller gave
// up on. One that ran only a little late proves nothing, until the host has
// answered nobody for a whole window.
func (b *breaker) hung(t timing, byDeadline bool) bool {
	if b.usual.Overdue(t.waited, byDeadline) {
		return true
	}
	return b.usual.Late(t.waited, byDeadline) && b.silence.lasted(t.end) >= b.policy().Window
}

// answered notes a healthy answer.
func (b *breaker) answered(waited time.Duration) {
	b.usual.Observe(waited)
	b.silence.end()
}
