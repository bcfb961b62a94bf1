package guard

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

// Attempt is one attempt of [Open], and the context to make it under.
type Attempt struct {
	context.Context
	cancel context.CancelCauseFunc
	caller context.Context

	guard     *Guard
	policy    *Policy
	breaker   *breaker
	phase     phase
	slot      slot
	start     time.Duration
	limit     time.Duration
	stream    bool
	held      bool
	call      *call
	onDiscard func()

	// For an Unanswered stream.
	provisional bool
	unheard     atomic.Bool // its host is yet to be counted
	undecided   atomic.Bool // its call is yet to end

	healthy      atomic.Bool // as the breaker has counted it
	streaming    atomic.Bool
	timedOut     atomic.Bool
	lastProgress atomic.Int64
	timeToStream atomic.Int64
	waitingSince atomic.Int64 // or notWaiting

	mu      sync.Mutex
	timer   *time.Timer
	unwatch func() bool
	closed  bool
}

const notWaiting = -1

func (c *call) newAttempt() *Attempt {
	a := c.spare
	if c.spare = nil; a == nil {
		a = new(Attempt)
	}
	*a = Attempt{
		caller: c.ctx, guard: c.guard, policy: c.policy, breaker: c.breaker, phase: c.phase, slot: c.slot,
		start: c.attemptStart, limit: c.attemptLimit(), stream: c.stream, call: c,
	}
	a.lastProgress.Store(int64(a.start))
	a.waitingSince.Store(notWaiting)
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
	if own := a.guard.epoch.Add(a.start + a.limit); !a.isStream() && a.limit < forever/2 && (!ok || own.Before(deadline)) {
		return own, true
	}
	return deadline, ok
}

func (a *Attempt) isStream() bool { return a.stream || a.streaming.Load() }

// timeToAnswer leaves out an upload that made progress, and a stream's life.
func (a *Attempt) timeToAnswer(now time.Duration) time.Duration {
	if a.streaming.Load() {
		return time.Duration(a.timeToStream.Load())
	}
	return now - time.Duration(a.lastProgress.Load())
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
func (a *Attempt) Hold() {
	a.held = true
	if a.limit >= forever/2 {
		a.Stream() // nothing else would free a forgotten response
	}
}

// OnDiscard sets what frees the response if a retry or a hedge replaces it.
func (a *Attempt) OnDiscard(free func()) { a.onDiscard = free }

// Cancel ends the attempt's context.
func (a *Attempt) Cancel() { a.cancel(nil) }

// Stream says that a stream has started. From now on only the idle timeout and
// the caller's context end it.
func (a *Attempt) Stream() {
	now := a.guard.now()
	a.timeToStream.Store(int64(a.timeToAnswer(now)))
	a.streaming.Store(true)
	a.Progress()
	a.checkTime()
}

// Wait says that the caller now waits for the dependency. If time runs out
// before [Attempt.Progress], the dependency is to blame, not a caller who forgot
// the response.
func (a *Attempt) Wait() { a.waitingSince.Store(int64(a.guard.now())) }

// Progress says that data has moved, which keeps a stream alive.
func (a *Attempt) Progress() {
	if !a.undecided.Load() { // what moved was sent, so a reader waits on
		a.waitingSince.Store(notWaiting)
	}
	if a.isStream() {
		a.lastProgress.Store(int64(a.guard.now()))
	}
}

// TimedOut reports whether the attempt's own time ran out, not its caller's.
func (a *Attempt) TimedOut() bool { return a.timedOut.Load() }

// Close frees a held attempt.
func (a *Attempt) Close() {
	a.close()
	a.decide(mark.Cancelled)
}

// Fail frees a held attempt whose response was cut short by err, and returns
// err ready to be classified. After Close, the breaker does not count it.
func (a *Attempt) Fail(err error) error {
	t := timing{end: a.guard.now(), timedOut: a.timedOut.Load()}
	// A stream may be quiet, or cut at any age, with nothing wrong with its host.
	streamed := a.streaming.Load()
	if since := a.waitingSince.Load(); since != notWaiting && !streamed {
		t.waited = t.end - time.Duration(since)
	}
	blamed := a.breaker.blame(a.caller, err, t)
	if a.close() && a.healthy.Load() && !streamed && blamed.verdict.Health == fault.Failing {
		a.breaker.revise(a.phase, t.end)
	}
	stop := &stopError{dependency: a.guard.name, last: blamed.err, Mark: mark.Mark{Cause: blamed.err, Effect: mark.MayHaveApplied}}
	if blamed.abandoned {
		stop.Reason, stop.Cause = whyLeft(a.caller)
		stop.Uncounted = true
	}
	a.decide(stop)
	return stop
}

// expire ends a held attempt whose context has ended.
func (a *Attempt) expire() {
	awaited, undecided := a.waitingSince.Load() != notWaiting, a.undecided.Load()
	// An undecided call is left to its reader, if it has one, who may start it over.
	if undecided && !awaited || !undecided && awaited && (a.timedOut.Load() || a.caller.Err() != nil) {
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
	if a.call.cancel != nil {
		a.call.cancel(nil)
	}
	a.guard.bulkhead.release(a.slot)
	return true
}
