package guard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/protect"
)

// Hedge starts a second attempt beside one that is taking unusually long, and
// uses the first answer. It applies only to calls with no side effects. A hedge
// counts toward MaxAttempts, and is paid for from the retry budget.
type Hedge struct {
	Enabled bool
	// Share is how many of the calls to hedge: the delay is learned, for each host,
	// as the time that this share exceeds. Default: 0.045.
	Share float64
	// MinDelay keeps the delay above noise. Default: 1 millisecond.
	MinDelay time.Duration
}

// errLost is the cause of a loser's context.
var errLost = errors.New("another attempt answered first")

// leg is one of the attempts in a race, with its own copy of the call.
type leg[T any] struct {
	call
	outcome[T]
}

// race makes the attempt that c has admitted, and perhaps a hedge.
func race[T any](c *call, try func(*call) outcome[T]) outcome[T] {
	// Unbuffered, so that each leg is either received or knows that it has lost.
	results, decided := make(chan *leg[T]), make(chan struct{})
	defer close(decided)
	var legs []*leg[T]
	start := func(forked call) {
		l := &leg[T]{call: forked}
		l.ctx, l.cancel = context.WithCancelCause(l.ctx)
		legs = append(legs, l)
		go l.run(try, results, decided)
	}
	start(c.fork())

	learned, policy := &c.breaker.hedgeDelay, c.policy.Hedge
	delay, known := learned.get(policy)
	if !known {
		delay = forever
	}
	due := time.NewTimer(delay)
	defer due.Stop()
	var other *failures // of a leg that failed while the other ran
	for reached := false; ; {
		select {
		case <-due.C:
			if left := learned.reach(c.guard.now()-c.attemptStart, policy); left > 0 {
				due.Reset(left)
				continue
			}
			reached = true
			if hedge := c.fork(); hedge.admitHedge() {
				c.attempts++
				start(hedge)
			}
		case l := <-results:
			c.merge(&l.call, other)
			if len(legs) == 2 && other == nil && l.undecided() {
				other = l.failed
				l.discard()
				continue
			}
			for _, loser := range legs {
				if loser != l {
					loser.cancel(errLost)
				}
			}
			switch {
			case l.err != nil, reached:
			case known:
				learned.beat(c.breaker.usual.Mean(), policy)
			default:
				learned.seed(c.breaker.usual.Mean())
			}
			return l.outcome
		}
	}
}

func (c *call) fork() call {
	forked := *c
	forked.failed = nil
	return forked
}

// undecided reports whether a leg ended with no answer, so that the other is
// worth waiting for.
func (c *call) undecided() bool {
	return c.failed != nil && (c.failed.verdict.Transient || c.failed.verdict.Class == fault.Failure)
}

// merge takes in how a leg ended. What the other was told about retrying still holds.
func (c *call) merge(leg *call, other *failures) {
	c.mayHaveApplied = c.mayHaveApplied || leg.mayHaveApplied
	if leg.failed == nil {
		return
	}
	c.remember(leg.failed.blame)
	if v := &c.failed.verdict; other != nil {
		v.RetryAfter, v.RetriesSpent = max(v.RetryAfter, other.verdict.RetryAfter), v.RetriesSpent || other.verdict.RetriesSpent
	}
}

// admitHedge is admit for a hedge, which never waits, and adds no load to a host
// in trouble. If it is refused, it has cost nothing.
func (c *call) admitHedge() bool {
	g, now := c.guard, c.guard.now()
	c.phase = c.breaker.phase()
	if c.attempts == c.policy.MaxAttempts || c.callerLeft() || c.timeLeft(now) <= c.breaker.usual.Mean() ||
		c.phase.state() != BreakerClosed || g.tripped.Load() != nil || c.breaker.throttle.Load() != nil || !c.takeSlot() {
		return false
	}
	if g.budget.withdraw(now, c.policy.Budget) {
		if _, ok := g.bucket.reserve(now, 0); ok {
			c.attempts++
			c.attemptStart, c.extra = now, true
			return true
		}
		g.budget.refund()
	}
	g.bulkhead.release(c.slot)
	return false
}

func (l *leg[T]) run(try func(*call) outcome[T], results chan<- *leg[T], decided <-chan struct{}) {
	protect.Call(func() error { l.outcome = try(&l.call); return nil }, func(panicked error) {
		if panicked != nil {
			// It cannot unwind the caller's goroutine, so it travels as an error.
			l.err, l.mayHaveApplied = panicked, true
			l.remember(blame{err: panicked, verdict: l.guard.catalog.Classify(l.ctx, panicked)})
		}
		if l.attempt == nil {
			l.cancel(nil) // otherwise the attempt does, when it closes
		}
		select {
		case results <- l:
		case <-decided:
			l.reportLate(panicked)
			protect.Call(func() error { l.discard(); return nil }, l.reportLate)
		}
	})
}

// reportLate reports a loser's panic, which no caller will see. A boundary does
// it best: it knows the operation, and heeds a contract.Corrupt.
func (c *call) reportLate(panicked error) {
	p, ok := errors.AsType[*fault.PanicError](panicked)
	if !ok {
		return
	}
	if boundary.RequestID(c.ctx) != "" {
		boundary.Report(c.ctx, fmt.Errorf("%s: losing attempt: %w", c.guard.name, p))
		return
	}
	c.guard.logger.LogAttrs(c.ctx, slog.LevelError, "losing attempt panicked", slog.String("dependency", c.guard.name),
		slog.String("class", fault.Bug.String()), slog.Any("error", p), slog.String("stack", string(p.Stack)))
}
