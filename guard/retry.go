package guard

import (
	"time"

	"github.com/staunch/staunch/internal/backoff"
)

// awaitRetry waits until the next attempt is due, or ends the call.
func (c *call) awaitRetry() error {
	if stop := c.planRetry(); stop != nil {
		return stop
	}
	return c.sleep()
}

func (c *call) planRetry() error {
	f, p, now := c.failed, c.policy, c.guard.now()
	v := &f.verdict
	if f.abandoned || v.Transient && c.callerLeft() {
		return c.abandon()
	}
	if !v.Transient {
		return c.stop(nil)
	}
	// A hint is a least wait. The backoff on top keeps those who got the same
	// hint from coming back together.
	f.wait = p.Backoff.Delay(c.attempts, f.wait)
	if v.RetryAfter > 0 {
		f.wait = min(p.Backoff.Max, min(v.RetryAfter, forever)+f.wait)
	}
	limitOfKind, limited := p.MaxAttemptsByKind[v.Kind]
	switch {
	case !c.repeatable && !c.notApplied():
		return c.stop(ErrNotRepeatable)
	case v.RetriesSpent:
		return c.stop(ErrRetriedBelow)
	case c.attempts == p.MaxAttempts, limited && int(f.byKind[v.Kind]) >= limitOfKind:
		return c.stop(ErrAttemptsSpent)
	case v.RetryAfter > p.Backoff.Max:
		return c.stop(ErrWaitTooLong)
	case f.wait+c.breaker.usual.Mean() >= c.timeLeft(now):
		return c.stop(ErrOutOfTime)
	case c.breaker.refuses(now), c.guard.tripped.Load() != nil:
		return c.stop(ErrBreakerOpen)
	case c.rewind != nil && !c.rewind():
		return c.stop(ErrNotRepeatable)
	case !c.guard.budget.withdraw(now, p.Budget):
		return c.stop(ErrBudgetSpent)
	}
	return nil
}

func (c *call) sleep() error {
	if !backoff.Sleep(c.ctx, c.failed.wait) {
		return c.abandon()
	}
	if c.attemptStart = c.guard.now(); c.attemptStart >= c.deadline {
		return c.stop(ErrOutOfTime)
	}
	return nil
}

func (c *call) timeLeft(now time.Duration) time.Duration {
	if deadline, ok := c.ctx.Deadline(); ok {
		return min(c.deadline-now, time.Until(deadline))
	}
	return c.deadline - now
}
