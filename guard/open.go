package guard

import "context"

// Open is [Send] for a response that is read after the call returns, such as a
// body or a stream. If fn calls [Attempt.Hold], its attempt keeps its context
// and its bulkhead slot until [Attempt.Close], [Attempt.Fail], its timeout or
// the end of the caller's context.
//
// Open returns the last value that fn did, beside any error.
func Open[T any](ctx context.Context, g *Guard, x Exchange, fn func(*Attempt) (T, error)) (T, error) {
	// One allocation serves the call and its first attempt.
	both := new(struct {
		call
		first Attempt
	})
	c := &both.call
	if c.begin(ctx, g, &x, true); !c.hedged {
		c.spare = &both.first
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
	if a.provisional && err == nil {
		c.settled = true
		c.breaker.withdraw(c.phase) // a quiet stream must not keep a probe's place
		return outcome[T]{value, nil, a}
	}
	a.undecided.Store(false)
	a.healthy.Store(err == nil)
	now := c.guard.now()
	c.settle(err, timing{end: now, waited: a.timeToAnswer(now), timedOut: a.timedOut.Load(), stream: c.stream && a.streaming.Load()})
	return outcome[T]{value, err, a}
}
