package guard_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

var oneSlot = guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: 1, MaxWait: time.Second}}

func TestAFullBulkheadRejectsWithoutRetryOrBlame(t *testing.T) {
	guarded(t, oneSlot, func(r *rig) {
		holder, waiter := r.start(1, after(5*time.Second, nil)), r.start(1, succeed)
		equal(r, "waiting", r.Stats().Waiting, 1)
		start := time.Now()
		err := r.try(succeed)
		r.matches(err, guard.ErrBulkheadFull)
		equal(r, "wait with a full queue", time.Since(start), 0)
		equal(r, "effect", r.verdict(err).Effect, fault.CallNotApplied)

		r.matches(<-waiter, guard.ErrBulkheadFull)
		equal(r, "wait in the queue", time.Since(start), time.Second)
		r.matches(<-holder, nil)
		equal(r, "host", r.Stats().Hosts[""], guard.HostStats{Calls: 1})
	})
}

func TestAWaiterWhoLeavesTakesNoSlot(t *testing.T) {
	for _, patience := range []time.Duration{50 * ms, 100 * ms} { // the second races the grant
		for range 50 {
			guarded(t, oneSlot, func(r *rig) {
				holder := r.start(1, after(100*ms, nil))
				runs, err := guard.Call(r.within(patience), r.Guard, succeed)
				equal(r, "runs", runs, 0)
				r.matches(err, context.DeadlineExceeded)
				r.matches(<-holder, nil)
				r.matches(r.try(succeed), nil)
			})
		}
	}
}

func TestWaitersAreServedInOrder(t *testing.T) {
	guarded(t, guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: 3, MaxWait: time.Second}}, func(r *rig) {
		r.start(2, after(time.Second, nil))
		r.start(1, after(ms, nil))
		order := ""
		for _, name := range "abc" {
			r.start(1, func(context.Context) (int, error) { order += string(name); return 1, nil })
		}
		pass(time.Second)
		equal(r, "order", order, "abc")
	})
}

// survive runs fn on a goroutine that it may end, and returns its panic.
func survive(fn func()) any {
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		fn()
	}()
	return <-panicked
}

func TestEveryWayOutReturnsTheSlotAndTheProbe(t *testing.T) {
	boom := func(context.Context) (int, error) { panic("boom") }
	exit := func(context.Context) (int, error) { runtime.Goexit(); return 0, nil }
	for name, c := range map[string]struct {
		leave func(*rig)
		panic any
	}{
		"panic":          {func(r *rig) { _ = r.try(boom) }, "boom"},
		"Goexit":         {func(r *rig) { _ = r.try(exit) }, nil},
		"panic in Open":  {func(r *rig) { r.held(r.Context(), guard.Exchange{}, func(*guard.Attempt) { panic("boom") }) }, "boom"},
		"Goexit in Open": {func(r *rig) { r.held(r.Context(), guard.Exchange{}, func(*guard.Attempt) { runtime.Goexit() }) }, nil},
		"cancelled":      {func(r *rig) { _, _ = guard.Call(r.within(ms), r.Guard, hang) }, nil},
		"uncounted":      {func(r *rig) { _ = r.try(script(&fault.AnswerError{Status: 429, Transient: true})) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{MaxAttempts: 1, Bulkhead: oneSlot.Bulkhead, Breaker: guard.Breaker{Probes: 1}}, func(r *rig) {
				r.open()
				pass(time.Second)
				equal(r, "panic", survive(func() { c.leave(r) }), c.panic)
				r.is(guard.BreakerHalfOpen)
				r.matches(r.try(succeed), nil)
				r.is(guard.BreakerClosed)
			})
		})
	}
}
