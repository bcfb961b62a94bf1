package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/observe"
)

// call is the progress of one guarded call: admit, settle and release for each
// attempt, awaitRetry between them, and finish. It lives on the stack.
type call struct {
	ctx        context.Context
	guard      *Guard
	policy     *Policy
	breaker    *breaker
	rewind     func() bool
	repeatable bool
	// single says that an attempt is one request, and no more.
	single bool

	start, deadline time.Duration
	attempts        int
	mayHaveApplied  bool

	// The attempt in flight.
	attemptStart time.Duration
	phase        phase
	settled      bool

	failed *failures // nil until an attempt fails
}

// failures is what a call needs only when something goes wrong.
type failures struct {
	last    error
	verdict fault.Verdict
	// abandoned says that the caller left during the last attempt.
	abandoned bool
	byKind    [fault.Unauthenticated + 1]int32
	wait      time.Duration
}

func (c *call) begin(ctx context.Context, g *Guard, x *Exchange, single bool) {
	p := g.policy.Load()
	c.ctx, c.guard, c.policy, c.breaker = ctx, g, p, g.breakerOf(x.Host)
	c.rewind, c.single, c.mayHaveApplied = x.Rewind, single, x.Preceded
	c.repeatable = x.Idempotent || x.Keyed && p.HonoursKeys
	c.start = g.now()
	c.attemptStart, c.deadline = c.start, c.start+orForever(p.Timeout)
}

// callerLeft is scope.Ended at a time that is known, to save reading the clock.
func (c *call) callerLeft(now time.Duration) bool {
	return c.ctx.Err() != nil || c.callerTimeLeft(now) <= 0
}

func (c *call) callerTimeLeft(now time.Duration) time.Duration {
	if deadline, ok := c.ctx.Deadline(); ok {
		return deadline.Sub(c.guard.epoch.Add(now))
	}
	return forever
}

// admit takes the attempt past the breaker and the bulkhead, or ends the call.
func (c *call) admit() error {
	g := c.guard
	if c.callerLeft(c.attemptStart) {
		return c.abandon()
	}
	rejection := g.tripped.Load()
	if rejection == nil {
		c.phase, rejection = c.breaker.admit(c.attemptStart, c.policy)
	}
	if rejection != nil {
		return c.reject(rejection)
	}
	if !g.bulkhead.tryAcquire() {
		if stop := c.queue(); stop != nil {
			c.breaker.record(c.phase, c.attemptStart, c.policy, fault.Uncounted, false)
			return stop
		}
	}
	if c.attempts == 0 {
		g.budget.deposit(c.attemptStart)
	}
	c.attempts++
	c.settled = false
	return nil
}

func (c *call) queue() error {
	g := c.guard
	acquired := g.bulkhead.acquire(c.ctx, min(c.policy.Bulkhead.MaxWait, c.deadline-c.attemptStart))
	c.attemptStart = g.now()
	left := c.callerLeft(c.attemptStart)
	if acquired {
		if !left && c.attemptStart < c.deadline {
			return nil
		}
		g.bulkhead.release()
	}
	if left {
		return c.abandon()
	}
	return c.reject(g.full.Load())
}

// settle records how the attempt ended, given how long it was allowed.
func (c *call) settle(err error, limit time.Duration) {
	now := c.guard.now()
	took := now - c.attemptStart
	health := fault.Healthy
	if err != nil {
		health = c.noteFailure(err, took, took >= limit)
	}
	if health == fault.Healthy {
		c.breaker.usual.Observe(took)
	}
	slow := c.policy.Breaker.SlowAfter > 0 && took >= c.policy.Breaker.SlowAfter
	c.settled = true
	c.breaker.record(c.phase, now, c.policy, health, slow)
	if c.guard.observer != nil {
		c.observe(observe.Attempt, took, err != nil)
	}
}

// release frees the attempt's slot. An attempt that was not settled panicked,
// which says nothing about the dependency.
func (c *call) release() {
	c.guard.bulkhead.release()
	if !c.settled {
		c.breaker.record(c.phase, c.attemptStart, c.policy, fault.Uncounted, false)
	}
}

func (c *call) noteFailure(err error, took time.Duration, timedOut bool) fault.Health {
	if c.failed == nil {
		c.failed = new(failures)
	}
	f := c.failed
	f.last, f.verdict, f.abandoned = c.guard.judge(c.ctx, c.breaker, err, took, timedOut)
	f.byKind[f.verdict.Kind]++
	c.mayHaveApplied = c.mayHaveApplied || !c.notApplied()
	return f.verdict.Health
}

// judge classifies an attempt's error by whose time ran out, and marks it so
// that later readers, who no longer know, agree.
func (g *Guard) judge(caller context.Context, b *breaker, err error, took time.Duration, timedOut bool) (_ error, v fault.Verdict, abandoned bool) {
	v = g.catalog.Classify(caller, err)
	left := scope.Ended(caller)
	if left == nil && !timedOut || v.Class == fault.Outcome || v.Health == fault.Healthy {
		return err, v, false
	}
	if timedOut || b.usual.Overdue(took, errors.Is(left, context.DeadlineExceeded)) {
		// Drivers report an ended context in all sorts of ways.
		if v.Unmapped || v.Class != fault.Failure || v.Kind == fault.DeadlineExceeded {
			err = &mark.Mark{Cause: err, Code: mark.Timeout}
			v = g.catalog.Classify(caller, err)
		}
		return err, v, false
	}
	v = g.catalog.Classify(caller, &mark.Mark{Cause: err, Code: mark.Cancelled})
	return err, v, true
}

func (c *call) notApplied() bool {
	effect := c.failed.verdict.Effect
	return effect == fault.WorkNotApplied || c.single && effect == fault.CallNotApplied
}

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
	if f.abandoned || v.Transient && c.callerLeft(now) {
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
	case f.wait+c.breaker.usual.Mean() >= min(c.deadline-now, c.callerTimeLeft(now)):
		return c.stop(ErrOutOfTime)
	case c.breaker.refuses(now):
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

// stop ends the call with the last attempt's error.
func (c *call) stop(reason error) error {
	f := c.failed
	if reason == nil && !c.single && c.attempts == 1 && f.verdict.Effect == fault.MayHaveApplied {
		return f.last // there is nothing to add
	}
	return c.stopError(reason, f.last)
}

func (c *call) reject(rejection *stopError) error {
	switch {
	case c.failed != nil:
		return c.stop(rejection.reason)
	case c.mayHaveApplied:
		amended := *rejection
		amended.Effect = mark.MayHaveApplied
		return &amended
	default:
		return rejection
	}
}

// abandon ends a call whose caller has left.
func (c *call) abandon() error {
	reason := scope.Ended(c.ctx)
	// What that means is for whoever owns the context to say.
	meaning := reason
	if cause := context.Cause(c.ctx); cause != nil && cause != reason { //nolint:errorlint // Cause returns the very error if there is no other
		reason = fmt.Errorf("%w (%w)", reason, cause)
	}
	f := c.failed
	if f != nil && !f.abandoned && f.verdict.Kind == fault.DeadlineExceeded {
		return c.stopError(reason, f.last) // it had hung before the caller left
	}
	err := c.stopError(reason, meaning)
	err.Uncounted = true
	return err
}

func (c *call) stopError(reason, meaning error) *stopError {
	err := &stopError{dependency: c.guard.name, attempts: c.attempts, reason: reason}
	err.Cause, err.Effect = meaning, mark.CallNotApplied
	if c.mayHaveApplied {
		err.Effect = mark.MayHaveApplied
	}
	if c.failed != nil {
		err.last = c.failed.last
		// A policy of one attempt leaves the retrying to the layers above.
		err.RetriesSpent = reason != nil && c.policy.MaxAttempts != 1
	}
	return err
}

func (c *call) finish(err error) error {
	if g := c.guard; g.observer != nil {
		g.observer.Observe(c.ctx, observe.Event{
			Type: observe.Call, Name: g.name, Host: c.breaker.host,
			Verdict: g.catalog.Classify(c.ctx, err), Duration: g.now() - c.start, Attempts: c.attempts,
		})
	}
	return err
}

func (c *call) observe(what observe.Type, took time.Duration, failed bool) {
	event := observe.Event{Type: what, Name: c.guard.name, Host: c.breaker.host, Duration: took, Attempts: c.attempts}
	if failed {
		event.Verdict = c.failed.verdict
	}
	c.guard.observer.Observe(c.ctx, event)
}
