package guard

import (
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/observe"
)

// Unanswered is [Attempt.Stream] and [Attempt.Hold] for a stream that opens with
// no word from its host, as gRPC's do; its exchange must have Stream. It counts
// for nothing until [Attempt.Answered] or [Reopen], and its call goes on until
// [Attempt.Commit] or its end.
func (a *Attempt) Unanswered() {
	a.Stream()
	a.Hold()
	a.provisional = true
	a.unheard.Store(true)
	a.undecided.Store(true)
}

// Answered says that the host of an [Attempt.Unanswered] stream has spoken, if
// only a header, and so counts as healthy.
func (a *Attempt) Answered() {
	if a.unheard.Swap(false) {
		a.countLate(fault.Healthy)
	}
}

// Commit says that an [Attempt.Unanswered] stream has delivered a message or
// ended well. Its call has then succeeded, and cannot start over.
func (a *Attempt) Commit() {
	a.Answered()
	a.decide(nil)
}

// Reopen goes on with the call of an [Attempt.Unanswered] stream that failed
// before [Attempt.Commit], as if fn had returned cause. For any other attempt it
// is [Attempt.Fail].
func Reopen[T any](a *Attempt, cause error, fn func(*Attempt) (T, error)) (value T, err error) {
	if !a.undecided.Swap(false) {
		return value, a.Fail(cause)
	}
	a.close()
	c, now := a.call, a.guard.now()
	health := c.noteFailure(cause, timing{end: now, timedOut: a.timedOut.Load()})
	// A stream that was merely quiet, or cut when it was old, says nothing about its host.
	if health == fault.Failing && (a.timedOut.Load() || now-a.start >= a.limit) {
		health = fault.Uncounted
	}
	unheard := a.unheard.Swap(false)
	switch {
	case wasShed(cause):
		c.noteShed(now, !unheard)
	case unheard && health != fault.Uncounted:
		a.countLate(health)
	case health == fault.Failing:
		a.breaker.revise(a.phase, now)
	}
	if c.guard.observer != nil {
		c.observeAttempt(now-a.start, true)
	}
	if stop := c.awaitRetry(); stop != nil {
		return value, c.finish(stop)
	}
	return drive(c, func(c *call) outcome[T] { return openAttempt(c, fn) })
}

// countLate teaches no usual time, since a stream may be quiet for as long as it likes.
func (a *Attempt) countLate(health fault.Health) {
	now := a.guard.now()
	if health == fault.Healthy {
		a.breaker.silence.end()
	}
	a.call.noteAccepted(now)
	a.breaker.recordLate(a.phase, now, health)
}

// decide ends the call of an Unanswered stream, unless it has ended.
func (a *Attempt) decide(err error) {
	g, c := a.guard, a.call
	if !a.undecided.Swap(false) || g.observer == nil {
		return
	}
	event := c.event(observe.Attempt, g.now()-a.start)
	event.Verdict = g.catalog.Classify(c.ctx, err)
	g.observer.Observe(c.ctx, event)
	c.observeCall(err)
}
