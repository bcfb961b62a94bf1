package guard

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/usual"
)

// State is a breaker's state.
type State uint8

// The states.
const (
	BreakerClosed   State = iota // calls pass
	BreakerOpen                  // calls are refused
	BreakerHalfOpen              // a few calls probe for recovery
)

// String returns "closed", "open" or "half-open".
func (s State) String() string {
	return [...]string{"closed", "open", "half-open"}[min(s, BreakerHalfOpen)]
}

// phase is a state with a serial number. An attempt keeps the phase that let it
// in, so that its result is dropped if the breaker has moved on since.
type phase uint64

func (p phase) state() State       { return State(p & 3) }
func (p phase) next(s State) phase { return (p>>2+1)<<2 | phase(s) }

// breaker watches one host.
type breaker struct {
	guard *Guard
	host  string
	_     cacheLine
	usual usual.Time
	_     cacheLine
	// silence is how long callers have been giving up with no answer in between.
	silence spell

	throttle   atomic.Pointer[throttle] // nil unless the host has shed lately
	hedgeDelay hedgeDelay

	current  atomic.Uint64 // a phase
	opening  atomic.Pointer[opening]
	outcomes window
	// doubt is how long only attempts in flight have kept the breaker closed.
	doubt spell

	mu          sync.Mutex
	reopenings  int
	probing     int
	probed      int
	lastProbe   time.Duration
	unannounced []State
	announcing  bool
}

// opening is made once each time a breaker opens, so that a rejection costs no
// allocation.
type opening struct {
	until     time.Duration
	rejection *stopError
}

// policy is the one in force, which a call that began earlier may not have.
func (b *breaker) policy() *Breaker { return &b.guard.policy.Load().Breaker }

func (b *breaker) phase() phase { return phase(b.current.Load()) }

// refuses reports whether a call at that time is sure to be rejected.
func (b *breaker) refuses(at time.Duration) bool {
	return b.phase().state() == BreakerOpen && at < b.opening.Load().until
}

// admit returns the phase to hand to record, or a rejection.
func (b *breaker) admit(now time.Duration) (phase, *stopError) {
	if current := b.phase(); current.state() == BreakerClosed {
		return current, nil
	}
	if b.refuses(now) {
		return 0, b.opening.Load().rejection
	}
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	if b.phase().state() == BreakerOpen && !b.refuses(now) {
		b.moveTo(BreakerHalfOpen)
	}
	current := b.phase()
	if current.state() == BreakerClosed {
		return current, nil
	}
	// Probes that never come back must not keep the breaker half-open for good.
	p := b.guard.policy.Load()
	stuck := now-b.lastProbe >= min(orForever(p.AttemptTimeout), p.Breaker.MaxCooldown)
	if current.state() == BreakerOpen || b.probing > 0 && b.probing+b.probed >= p.Breaker.Probes && !stuck {
		return 0, b.opening.Load().rejection
	}
	b.probing++
	b.lastProbe = now
	return current, nil
}

// record counts an attempt. It must follow every admit, exactly once.
func (b *breaker) record(admitted phase, now time.Duration, health fault.Health, slow bool) {
	switch {
	case admitted.state() == BreakerHalfOpen:
		b.recordProbe(admitted, now, health, slow, true)
	case health == fault.Uncounted || admitted != b.phase():
	case health == fault.Healthy && !slow:
		b.outcomes.addGood(now, b.policy().Window, draw())
	default:
		b.judge(admitted, now, tally{calls: 1, bad: count(health == fault.Failing), slow: count(slow)})
	}
}

// recordGood is record for a success whose draw has been made.
func (b *breaker) recordGood(admitted phase, now time.Duration, drawn bool) {
	if admitted.state() == BreakerClosed && admitted == b.phase() {
		b.outcomes.addGood(now, b.policy().Window, drawn)
	} else {
		b.record(admitted, now, fault.Healthy, false)
	}
}

// withdraw is record for an attempt that says nothing about the host.
func (b *breaker) withdraw(admitted phase) { b.record(admitted, 0, fault.Uncounted, false) }

// recordLate counts an attempt that was withdrawn, now that its host has spoken.
func (b *breaker) recordLate(admitted phase, now time.Duration, health fault.Health) {
	if admitted.state() == BreakerHalfOpen {
		b.recordProbe(admitted, now, health, false, false)
	} else {
		b.record(admitted, now, health, false)
	}
}

// revise turns an attempt that was recorded as healthy into a failure.
func (b *breaker) revise(admitted phase, now time.Duration) {
	if admitted.state() == BreakerHalfOpen {
		b.recordLate(admitted, now, fault.Failing)
	} else if admitted == b.phase() {
		b.judge(admitted, now, tally{bad: 1})
	}
}

func count(is bool) int32 {
	if is {
		return 1
	}
	return 0
}

func (b *breaker) judge(admitted phase, now time.Duration, attempt tally) {
	p := b.policy()
	recent := b.outcomes.record(now, p.Window, attempt, p.MinCalls)
	if int(recent.calls) < p.MinCalls || !p.exceeded(recent, 0) {
		b.doubt.end()
		return
	}
	// In a burst, a few quick failures come back before the many successes, so
	// the attempts in flight get the time to finish.
	others := max(0, b.guard.bulkhead.inUse()-1)
	if !p.exceeded(recent, others) && b.doubt.lasted(now) < min(cmp.Or(2*b.usual.Mean(), time.Second), p.Window) {
		return
	}
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	if admitted == b.phase() && !b.policy().Disabled {
		b.reopenings = 0
		b.open(now)
	}
}

// exceeded reports whether a ratio is reached even if the pending attempts all
// go well.
func (p *Breaker) exceeded(recent tally, pending int64) bool {
	calls := float64(int64(recent.calls) + pending)
	return float64(recent.bad)/calls >= p.FailureRatio || float64(recent.slow)/calls >= p.SlowRatio
}

func (b *breaker) recordProbe(admitted phase, now time.Duration, health fault.Health, slow, hasPlace bool) {
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	if admitted != b.phase() {
		return
	}
	if hasPlace {
		b.probing--
	}
	switch {
	case health == fault.Uncounted:
	case health == fault.Failing || slow:
		b.reopenings++
		b.open(now)
	default:
		if b.probed++; b.probed >= b.policy().Probes {
			b.moveTo(BreakerClosed)
		}
	}
}

func (b *breaker) open(now time.Duration) {
	p := b.guard.policy.Load()
	cooldown := backoff.Exponential(p.Breaker.Cooldown, min(p.Breaker.MaxCooldown, forever), b.reopenings)
	b.opening.Store(&opening{until: now + cooldown, rejection: b.guard.rejection(p, ErrBreakerOpen, cooldown)})
	b.moveTo(BreakerOpen)
}

// force opens the breaker until it is reset.
func (b *breaker) force(p *Policy) {
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	b.opening.Store(&opening{until: 2 * forever, rejection: b.guard.rejection(p, ErrBreakerOpen, 0)})
	b.moveTo(BreakerOpen)
}

func (b *breaker) forced() bool { return b.refuses(2*forever - 1) }

// reset closes the breaker, and forgets what it has seen.
func (b *breaker) reset() {
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	b.silence.end()
	b.moveTo(BreakerClosed)
}

// disable closes a breaker that opened by itself.
func (b *breaker) disable() {
	b.mu.Lock()
	defer b.unlockAndAnnounce()
	if b.phase().state() != BreakerClosed && !b.forced() {
		b.moveTo(BreakerClosed)
	}
}

// moveTo starts a new phase. The caller holds mu.
func (b *breaker) moveTo(state State) {
	previous := b.phase()
	if state == BreakerClosed {
		b.outcomes.clear()
		b.doubt.end()
	}
	b.probing, b.probed = 0, 0
	b.current.Store(uint64(previous.next(state)))
	if state != previous.state() {
		b.unannounced = append(b.unannounced, state)
	}
}

// unlockAndAnnounce reports changes of state with no lock held, so that a
// listener may use the guard. One goroutine at a time reports, to keep order.
func (b *breaker) unlockAndAnnounce() {
	defer b.mu.Unlock()
	if b.announcing {
		return
	}
	b.announcing = true
	defer func() { b.announcing = false }()
	for len(b.unannounced) > 0 {
		state := b.unannounced[0]
		b.unannounced = b.unannounced[1:]
		func() {
			b.mu.Unlock()
			defer b.mu.Lock()
			b.guard.announce(b.host, state)
		}()
	}
}
