package guard

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// Open is [Send] for a response that is read after the call returns, such as a
// body or a stream. If fn calls [Attempt.Hold], its attempt keeps its context
// and its bulkhead slot until [Attempt.Close], [Attempt.Fail], its timeout or
// the end of the caller's context.
//
// Open returns the last value that fn did, beside any error.
func Open[T any](ctx context.Context, g *Guard, x Exchange, fn func(*Attempt) (T, error)) (value T, err error) {
	var c call
	c.begin(ctx, g, &x, true)
	for {
		if stop := c.admit(); stop != nil {
			return value, c.finish(stop)
		}
		a := c.newAttempt(x.Stream)
		if value, err = openAttempt(&c, a, fn); err == nil {
			return value, c.finish(nil)
		}
		stop := c.planRetry()
		if stop == nil {
			a.close()
			stop = c.sleep()
		}
		if stop != nil {
			return value, c.finish(stop)
		}
	}
}

func openAttempt[T any](c *call, a *Attempt, fn func(*Attempt) (T, error)) (T, error) {
	defer func() {
		if !c.settled {
			c.breaker.record(c.phase, c.attemptStart, c.policy, fault.Uncounted, false)
		}
		if !c.settled || !a.held {
			a.close()
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.unwatch = context.AfterFunc(a.Context, a.expire)
	}()
	value, err := fn(a)
	limit := forever
	if a.timedOut.Load() {
		limit = 0
	}
	a.healthy = err == nil
	c.settle(err, limit)
	return value, err
}

// Attempt is one attempt of [Open], and the context to make it under.
type Attempt struct {
	context.Context
	cancel context.CancelCauseFunc
	caller context.Context

	guard   *Guard
	policy  *Policy
	breaker *breaker
	phase   phase
	start   time.Duration
	limit   time.Duration
	stream  bool
	held    bool
	healthy bool // as the breaker has counted it

	streaming    atomic.Bool
	waiting      atomic.Bool
	timedOut     atomic.Bool
	lastProgress atomic.Int64

	mu      sync.Mutex
	timer   *time.Timer
	unwatch func() bool
	closed  bool
}

func (c *call) newAttempt(stream bool) *Attempt {
	a := &Attempt{
		caller: c.ctx, guard: c.guard, policy: c.policy, breaker: c.breaker, phase: c.phase,
		start: c.attemptStart, limit: c.attemptLimit(), stream: stream,
	}
	a.lastProgress.Store(int64(a.start))
	// Not context.WithTimeout: only the response may show that this is a
	// stream, and a context's deadline cannot be lifted.
	a.Context, a.cancel = context.WithCancelCause(c.ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timer = time.AfterFunc(a.limit, a.checkTime)
	return a
}

// Deadline returns the deadline to tell the dependency. A stream has only its
// caller's.
func (a *Attempt) Deadline() (time.Time, bool) {
	deadline, ok := a.caller.Deadline()
	if own := a.guard.epoch.Add(a.start + a.limit); !a.stream && a.limit < forever/2 && (!ok || own.Before(deadline)) {
		return own, true
	}
	return deadline, ok
}

// Err returns context.DeadlineExceeded once the attempt has timed out.
func (a *Attempt) Err() error {
	err := a.Context.Err()
	if err != nil && a.timedOut.Load() {
		return context.DeadlineExceeded
	}
	return err
}

// Hold keeps the attempt open after fn returns.
func (a *Attempt) Hold() { a.held = true }

// Cancel ends the attempt's context.
func (a *Attempt) Cancel() { a.cancel(nil) }

// Stream says that a stream has started. From now on only the idle timeout and
// the caller's context end it.
func (a *Attempt) Stream() {
	a.streaming.Store(true)
	a.Progress()
	a.checkTime()
}

// Wait says that the caller now waits for the dependency. If time runs out
// before [Attempt.Progress], the dependency is to blame, not a caller who forgot
// the response.
func (a *Attempt) Wait() { a.waiting.Store(true) }

// Progress says that data has moved, which keeps a stream alive.
func (a *Attempt) Progress() {
	a.waiting.Store(false)
	if a.stream || a.streaming.Load() {
		a.lastProgress.Store(int64(a.guard.now()))
	}
}

// TimedOut reports whether the attempt's own time ran out, not its caller's.
func (a *Attempt) TimedOut() bool { return a.timedOut.Load() }

// Close frees a held attempt.
func (a *Attempt) Close() { a.close() }

// Fail frees a held attempt whose response was cut short by err, and returns
// err ready to be classified. After Close, the breaker does not count it.
func (a *Attempt) Fail(err error) error {
	timedOut := a.timedOut.Load()
	first := a.close()
	now := a.guard.now()
	took := now - a.start
	streamed := a.streaming.Load()
	if streamed {
		took = 0 // the age of a stream says nothing about its health
	}
	err, v, abandoned := a.guard.judge(a.caller, a.breaker, err, took, timedOut)
	if first && a.healthy && !streamed && v.Health == fault.Failing {
		a.breaker.revise(a.phase, now, a.policy)
	}
	stop := &stopError{dependency: a.guard.name, last: err, Mark: mark.Mark{Cause: err, Effect: mark.MayHaveApplied}}
	if abandoned && a.caller.Err() != nil {
		stop.Cause = a.caller.Err()
	}
	return stop
}

// expire ends a held attempt whose context has ended.
func (a *Attempt) expire() {
	if a.waiting.Load() {
		_ = a.Fail(context.Cause(a.Context)) // the reader gets its own
	}
	a.close()
}

func (a *Attempt) checkTime() {
	limit, cause := a.limit, errAttemptTimeout
	if a.streaming.Load() {
		limit, cause = orForever(a.policy.IdleTimeout), errIdleTimeout
	}
	left := time.Duration(a.lastProgress.Load()) + limit - a.guard.now()
	if left <= 0 {
		a.timedOut.CompareAndSwap(false, a.Context.Err() == nil)
		a.cancel(cause)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.timer.Reset(left)
	}
}

// close reports whether this was the first time.
func (a *Attempt) close() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return false
	}
	a.closed = true
	a.timer.Stop()
	if a.unwatch != nil {
		a.unwatch()
	}
	a.cancel(nil)
	a.guard.bulkhead.release()
	return true
}
