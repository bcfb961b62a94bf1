package guard

import "context"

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
	c.settle(err, timing{end: now, waited: a.timeToAnswer(now), timedOut: a.timedOut.Load()})
	return value, err
}
