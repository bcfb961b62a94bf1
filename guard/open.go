package guard

import (
	"context"

	"github.com/staunch/staunch/fault"
)

// Open is [Send] for a response that is read after the call returns, such as a
// body or a stream. If fn calls [Attempt.Hold], its attempt keeps its context
// and its bulkhead slot until [Attempt.Close], [Attempt.Fail], its timeout or
// the end of the caller's context.
//
// Open returns the last value that fn did, beside any error.
func Open[T any](ctx context.Context, g *Guard, x Exchange, fn func(*Attempt) (T, error)) (T, error) {
	c := new(call)
	c.begin(ctx, g, &x, true)
	return drive(c, func(c *call) outcome[T] { return openAttempt(c, fn) })
}

// Reopen goes on with the call of a held stream that failed before it delivered
// anything, as if fn had returned cause. The stream must have been opened with
// [Exchange.Stream].
func Reopen[T any](a *Attempt, cause error, fn func(*Attempt) (T, error)) (value T, err error) {
	c, now := a.call, a.guard.now()
	health := c.noteFailure(cause, timing{end: now, timedOut: a.timedOut.Load()})
	if wasShed(cause) {
		c.noteShed(now, true)
	}
	// A stream that was merely quiet, or cut when it was old, says nothing about its host.
	if a.close() && health == fault.Failing && !a.timedOut.Load() && now-a.start < a.limit {
		a.breaker.revise(a.phase, now)
	}
	if stop := c.awaitRetry(); stop != nil {
		return value, c.finish(stop)
	}
	return drive(c, func(c *call) outcome[T] { return openAttempt(c, fn) })
}

func openAttempt[T any](c *call, fn func(*Attempt) (T, error)) outcome[T] {
	a := c.newAttempt()
	defer func() {
		if !c.settled {
			c.breaker.withdraw(c.phase)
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
	a.healthy.Store(err == nil)
	now := c.guard.now()
	c.settle(err, timing{end: now, waited: a.timeToAnswer(now), timedOut: a.timedOut.Load(), unanswered: c.stream && a.streaming.Load()})
	return outcome[T]{value, err, a}
}
