package guard

import (
	"context"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/observe"
)

// call is the progress of one guarded call: admit, settle and release for each
// attempt, awaitRetry between them, and finish. For Call it lives on the stack.
type call struct {
	ctx        context.Context
	guard      *Guard
	policy     *Policy
	breaker    *breaker
	rewind     func() bool
	repeatable bool
	// single says that an attempt is one request, and no more.
	single         bool
	stream, hedged bool
	// In a race: whether this is the hedge, and how to end it.
	extra  bool
	cancel context.CancelCauseFunc

	start, deadline time.Duration
	attempts        int
	mayHaveApplied  bool

	// The attempt in flight.
	attemptStart time.Duration
	phase        phase
	slot         slot
	settled      bool
	// untimed says that nothing needs to know how long a success took.
	untimed bool
	drawn   bool // for the sample that stands for all calls at high rates

	spare *Attempt // unused memory for the next one

	failed *failures // nil until an attempt fails
}

// failures is what a call needs only when something goes wrong.
type failures struct {
	blame  // for the last attempt
	byKind [fault.Unauthenticated + 1]int32
	wait   time.Duration
}

func (c *call) begin(ctx context.Context, g *Guard, x *Exchange, single bool) {
	p := g.policy.Load()
	c.ctx, c.guard, c.policy, c.breaker = ctx, g, p, g.breakerOf(x.Host)
	c.rewind, c.single, c.mayHaveApplied = x.Rewind, single, x.Preceded
	c.repeatable = x.Safe || x.Idempotent || x.Keyed && p.HonoursKeys || x.Method != "" && p.declaresIdempotent(x.Method)
	c.stream, c.hedged = x.Stream, x.Safe && !x.Keyed && !x.Stream && p.Hedge.Enabled
	c.start = g.now()
	c.attemptStart, c.deadline = c.start, c.start+orForever(p.Timeout)
}

func (c *call) callerLeft() bool { return scope.Ended(c.ctx) != nil }

// admit takes the attempt past the breaker and all that follows it, or ends the call.
func (c *call) admit() error {
	g := c.guard
	if c.callerLeft() {
		return c.abandon()
	}
	rejection := g.tripped.Load()
	if rejection == nil {
		c.phase, rejection = c.breaker.admit(c.attemptStart)
	}
	if rejection != nil {
		return c.reject(rejection)
	}
	if stop := c.takeTurn(); stop != nil {
		c.breaker.withdraw(c.phase)
		return stop
	}
	if c.attempts == 0 {
		c.drawn = draw()
		sampled := g.budget.deposit(c.attemptStart, c.drawn) // plenty to learn a usual time from
		c.untimed = !sampled && c.policy.Breaker.SlowAfter == 0 && g.observer == nil && c.breaker.throttle.Load() == nil
	}
	c.attempts++
	c.settled = false
	return nil
}

func (c *call) takeTurn() error {
	g := c.guard
	if t := c.breaker.throttle.Load(); t != nil && c.throttles(t) {
		return c.reject(g.throttled.Load())
	}
	if c.policy.RateLimit.PerSecond > 0 {
		if stop := c.pace(); stop != nil {
			return stop
		}
	}
	if c.takeSlot() {
		return nil
	}
	return c.queue()
}

func (c *call) takeSlot() (ok bool) {
	c.slot, ok = c.guard.bulkhead.tryAcquire()
	return ok
}

func (c *call) queue() error {
	g := c.guard
	var acquired bool
	c.slot, acquired = g.bulkhead.acquire(c.ctx, min(c.policy.Bulkhead.MaxWait, c.deadline-c.attemptStart))
	c.attemptStart = g.now()
	left := c.callerLeft()
	if acquired {
		if !left && c.attemptStart < c.deadline {
			return nil
		}
		g.bulkhead.release(c.slot)
	}
	if left {
		return c.abandon()
	}
	return c.reject(g.full.Load())
}

// settle records how the attempt ended.
func (c *call) settle(err error, t timing) {
	health := fault.Healthy
	if err != nil {
		health = c.noteFailure(err, t)
	}
	if health == fault.Healthy {
		c.breaker.answered(t)
	}
	if health != fault.Uncounted {
		c.noteAccepted(t.end)
	} else if wasShed(err) {
		c.noteShed(t.end, false)
	}
	slow := c.policy.Breaker.SlowAfter > 0 && t.waited >= c.policy.Breaker.SlowAfter
	c.settled = true
	if health == fault.Healthy && !slow {
		c.breaker.recordGood(c.phase, t.end, c.drawn)
	} else {
		c.breaker.record(c.phase, t.end, health, slow)
	}
	if c.guard.observer != nil {
		c.observeAttempt(t.end-c.attemptStart, err != nil)
	}
}

// settleUntimed is settle for a success, without reading the clock.
func (c *call) settleUntimed() {
	c.settled = true
	c.breaker.recordGood(c.phase, c.attemptStart, c.drawn)
}

// release frees the attempt's slot. An attempt that was not settled panicked,
// which says nothing about the dependency.
func (c *call) release() {
	c.guard.bulkhead.release(c.slot)
	if !c.settled {
		c.breaker.withdraw(c.phase)
	}
}

func (c *call) noteFailure(err error, t timing) fault.Health {
	c.remember(c.breaker.blame(c.ctx, err, t))
	c.mayHaveApplied = c.mayHaveApplied || !c.notApplied()
	return c.failed.verdict.Health
}

func (c *call) remember(b blame) {
	if c.failed == nil {
		c.failed = new(failures)
	}
	c.failed.blame = b
	c.failed.byKind[b.verdict.Kind]++
}

func (c *call) notApplied() bool {
	effect := c.failed.verdict.Effect
	return effect == fault.WorkNotApplied || c.single && effect == fault.CallNotApplied
}

func (c *call) finish(err error) error {
	if err != nil && c.endedSpent(err) {
		noteSpent(c.ctx)
	}
	if c.guard.observer != nil {
		c.observeCall(err)
	}
	return err
}

func (c *call) event(of observe.Type, took time.Duration) observe.Event {
	return observe.Event{Type: of, Name: c.guard.name, Host: c.breaker.host, Duration: took, Attempts: c.attempts, Hedge: c.extra}
}

func (c *call) observeCall(err error) {
	event := c.event(observe.Call, c.guard.now()-c.start)
	event.Verdict = c.guard.catalog.Classify(c.ctx, err)
	c.guard.observer.Observe(c.ctx, event)
}

func (c *call) observeAttempt(took time.Duration, failed bool) {
	event := c.event(observe.Attempt, took)
	if failed {
		event.Verdict = c.failed.verdict
	}
	c.guard.observer.Observe(c.ctx, event)
}
