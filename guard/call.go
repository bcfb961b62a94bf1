package guard

import (
	"context"
	"time"
)

// Call runs fn under the guard, on the caller's goroutine. fn is repeated after
// a transient error only if it says, with fault.NotApplied or fault.FirstCall,
// that it changed nothing. A panic in fn passes through to its boundary.
//
// fn's context ends when fn returns, so it must finish with what it opens.
func Call[T any](ctx context.Context, g *Guard, fn func(context.Context) (T, error)) (T, error) {
	var c call
	c.begin(ctx, g, &Exchange{}, false)
	return run(&c, fn)
}

// CallIdempotent is [Call] for a function that is safe to run twice. It is
// repeated after any transient error.
func CallIdempotent[T any](ctx context.Context, g *Guard, fn func(context.Context) (T, error)) (T, error) {
	var c call
	c.begin(ctx, g, &Exchange{Idempotent: true}, false)
	return run(&c, fn)
}

// CallSafe is [CallIdempotent] for a function with no side effects. If the policy
// has a [Hedge], two may run at once, each on a goroutine of its own; the loser's
// context ends, and a panic comes back as a [*fault.PanicError].
func CallSafe[T any](ctx context.Context, g *Guard, fn func(context.Context) (T, error)) (T, error) {
	return send(ctx, g, &Exchange{Safe: true}, false, fn)
}

// Exchange describes one request of a protocol.
type Exchange struct {
	// Host chooses the breaker.
	Host string
	// Method is looked up in the policy's IdempotentMethods.
	Method string
	// Idempotent says that the request is safe to repeat.
	Idempotent bool
	// Safe says that it has no side effects, and that fn may run twice at once
	// and outlive the call. It is hedged, unless it is Keyed or a Stream.
	Safe bool
	// Keyed says that it carries an idempotency key, which makes it safe to
	// repeat if the policy has HonoursKeys.
	Keyed bool
	// Preceded says that it continues work that may have been applied, as a
	// redirected POST does.
	Preceded bool
	// Stream exempts it from a deadline while it makes progress; for [Open].
	Stream bool
	// Rewind, if set, is asked before each retry whether the request can be
	// produced again.
	Rewind func() bool
}

// Send is [Call] for a function that makes exactly one request, so that an error
// which proves that request not applied is enough to repeat it.
func Send[T any](ctx context.Context, g *Guard, x Exchange, fn func(context.Context) (T, error)) (T, error) {
	return send(ctx, g, &x, true, fn)
}

func send[T any](ctx context.Context, g *Guard, x *Exchange, single bool, fn func(context.Context) (T, error)) (T, error) {
	var c call
	if c.begin(ctx, g, x, single); !c.hedged {
		return run(&c, fn)
	}
	return drive(new(c), func(c *call) (o outcome[T]) {
		o.value, o.err = attempt(c, fn)
		return o
	})
}

// run allocates nothing, which is why it is not drive.
func run[T any](c *call, fn func(context.Context) (T, error)) (value T, err error) {
	for {
		if stop := c.admit(); stop != nil {
			return value, c.finish(stop)
		}
		if value, err = attempt(c, fn); err == nil {
			return value, c.finish(nil)
		}
		if stop := c.awaitRetry(); stop != nil {
			return value, c.finish(stop)
		}
	}
}

func attempt[T any](c *call, fn func(context.Context) (T, error)) (T, error) {
	ctx, limit := c.ctx, c.attemptLimit()
	if limit < forever/2 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	defer c.release()
	value, err := fn(ctx)
	if err == nil && c.untimed {
		c.settleUntimed()
		return value, nil
	}
	now := c.guard.now()
	took := now - c.attemptStart
	c.settle(err, timing{end: now, waited: took, timedOut: took >= limit})
	return value, err
}

// attemptLimit returns how long the attempt that was just admitted may take.
func (c *call) attemptLimit() time.Duration {
	return min(orForever(c.policy.AttemptTimeout), c.deadline-c.attemptStart)
}
