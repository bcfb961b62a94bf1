package guard

import (
	"context"
	"errors"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/internal/usual"
)

// timing is when and how an attempt ended.
type timing struct {
	end time.Duration
	// waited is how long the dependency kept its caller waiting, which leaves
	// out the time in which data moved.
	waited   time.Duration
	timedOut bool
	// stream says that the wait was for a stream, whose time is no usual one.
	stream bool
}

// blame is an attempt's error, judged by whose time ran out.
type blame struct {
	// err is marked so that later readers, who no longer know, agree.
	err     error
	verdict fault.Verdict
	// abandoned says that the caller left too soon to learn anything.
	abandoned bool
	// permanent says that the error ruled out a retry, whoever left.
	permanent bool
}

func (b *breaker) blame(caller context.Context, err error, t timing) blame {
	catalog := b.guard.catalog
	v := catalog.Classify(caller, err)
	left := scope.Ended(caller)
	if left == nil && !t.timedOut || v.Class == fault.Outcome || v.Health == fault.Healthy {
		return blame{err: err, verdict: v}
	}
	permanent := v.Class == fault.Failure && !v.Transient
	if !t.timedOut && !b.hung(caller, t) {
		return blame{err: err, verdict: catalog.Classify(caller, &mark.Mark{Cause: err, Code: mark.Cancelled}), abandoned: true, permanent: permanent}
	}
	// Drivers report an ended context in all sorts of ways. An error with a
	// meaning of its own keeps it.
	if code := mark.Code(v.Code); v.Unmapped || code == mark.Cancelled || code == mark.Timeout || code == mark.Internal {
		err = &overrunError{mark.Mark{Cause: err, Code: mark.Timeout}}
		v = catalog.Classify(caller, err)
		v.Health = fault.Failing // even if a guard within this one did not count it
	}
	return blame{err: err, verdict: v}
}

// hung reports whether the host is to blame for an attempt that its caller gave
// up on. One that ran only a little late proves nothing, until the host has
// answered nobody for a whole window.
func (b *breaker) hung(caller context.Context, t timing) bool {
	leaver := usual.LeaverOf(caller)
	if !b.usual.Late(t.waited, leaver) || errors.Is(context.Cause(caller), errLost) {
		return false
	}
	silent := b.silence.lasted(t.end)
	if !b.usual.Overdue(t.waited, leaver) {
		return silent >= b.policy().Window
	}
	// Anyone can send requests and give up on them. They must not cut off a host
	// that is answering others.
	request := scope.From(caller)
	remote := leaver != usual.OwnDeadline && request != nil && request.Transport != nil
	return !remote || silent >= t.waited
}

// answered notes a healthy answer.
func (b *breaker) answered(t timing) {
	if !t.stream {
		b.usual.Observe(t.waited)
	}
	b.silence.end()
}
