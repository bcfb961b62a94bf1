package guard_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func (r *rig) open() {
	r.Helper()
	_ = r.repeat(20, fail)
	r.is(guard.BreakerOpen)
}

func TestTheBreakerOpensAtMinCallsAndClosesOnRecovery(t *testing.T) {
	guarded(t, once, func(r *rig) {
		_ = r.repeat(19, fail)
		r.is(guard.BreakerClosed)
		_ = r.try(fail)
		runs, err := r.call(succeed)
		equal(r, "runs while open", runs, 0)
		r.matches(err, guard.ErrBreakerOpen)
		v := r.verdict(err)
		equal(r, "rejection", v.Rejection && v.Transient && v.Health == fault.Uncounted && v.RetryAfter == time.Second, true)

		pass(time.Second)
		r.matches(r.repeat(2, succeed), nil)
		r.is(guard.BreakerHalfOpen)
		r.matches(r.try(succeed), nil)
		equal(r, "host", r.Stats().Hosts[""], guard.HostStats{})
	})
}

func TestOnlyFailuresAndBugsOpenTheBreaker(t *testing.T) {
	for err, want := range map[error]guard.State{
		&fault.AnswerError{Status: 500, Transient: true}: guard.BreakerOpen,
		errRefused:                      guard.BreakerOpen,
		errors.New("unmapped"):          guard.BreakerOpen,
		errNotFound:                     guard.BreakerClosed,
		&fault.AnswerError{Status: 404}: guard.BreakerClosed,
		&fault.AnswerError{Status: 429, Transient: true}:                guard.BreakerClosed,
		&fault.AnswerError{Status: 503, Transient: true, Refused: true}: guard.BreakerClosed,
	} {
		guarded(t, once, func(r *rig) {
			_ = r.repeat(50, script(err))
			equal(r, err.Error(), r.Stats().State, want)
		})
	}
}

func TestAShortBurstOfErrorsIsJudgedAlikeAtAnyMoment(t *testing.T) {
	for healthy := 90; healthy <= 210; healthy += 5 {
		guarded(t, once, func(r *rig) {
			r.matches(r.repeat(healthy, after(100*ms, nil)), nil)
			_ = r.repeat(30, fail)
			r.is(guard.BreakerClosed)
		})
	}
}

func TestAQuietHostIsJudgedButOldFailuresAreForgotten(t *testing.T) {
	for gap, want := range map[time.Duration]guard.State{2 * time.Second: guard.BreakerOpen, 5 * time.Second: guard.BreakerClosed} {
		guarded(t, once, func(r *rig) {
			_ = r.repeat(20, after(gap, errDown))
			r.is(want)
		})
	}
}

func TestSlowAnswersOpenTheBreakerAndFailAProbe(t *testing.T) {
	guarded(t, guard.Policy{Breaker: guard.Breaker{SlowAfter: 100 * ms}}, func(r *rig) {
		r.matches(r.repeat(20, after(100*ms, nil)), nil)
		equal(r, "host", r.Stats().Hosts[""], guard.HostStats{State: guard.BreakerOpen, Calls: 20, Slow: 20})
		pass(time.Second)
		r.matches(r.try(after(100*ms, nil)), nil)
		r.is(guard.BreakerOpen)
	})
}

func TestQuickFailuresInABurstWaitForTheSuccesses(t *testing.T) {
	guarded(t, once, func(r *rig) {
		for range 2 { // cold, then warm after a rest
			r.start(200, after(500*ms, nil))
			_ = r.repeat(30, fail)
			r.is(guard.BreakerClosed)
			pass(2 * time.Minute)
		}
	})
}

func TestAttemptsInFlightDoNotKeepTheBreakerClosedForLong(t *testing.T) {
	guarded(t, guard.Policy{MaxAttempts: 1, AttemptTimeout: 30 * time.Second}, func(r *rig) {
		for range 335 { // 30 seconds to time out, 2 to reach MinCalls, 1 of doubt
			r.start(1, hang)
			pass(100 * ms)
		}
		r.is(guard.BreakerOpen)
		pass(time.Minute)
	})
}

func TestTheCooldownDoublesUpToItsCap(t *testing.T) {
	guarded(t, once, func(r *rig) {
		r.open()
		for _, seconds := range []time.Duration{1, 2, 4, 8, 10, 10} {
			pass(seconds*time.Second - 1)
			r.matches(r.try(fail), guard.ErrBreakerOpen)
			pass(1)
			r.matches(r.try(fail), errDown)
		}
	})
}

func TestProbesAreBoundedAndStuckOnesAreReplaced(t *testing.T) {
	guarded(t, once, func(r *rig) {
		r.open()
		pass(time.Second)
		r.start(3, func(context.Context) (int, error) {
			time.Sleep(time.Hour)
			return 1, errDown
		})
		r.matches(r.try(succeed), guard.ErrBreakerOpen)
		for range 3 {
			pass(10 * time.Second)
			r.matches(r.try(succeed), nil)
		}
		r.is(guard.BreakerClosed)
		pass(time.Hour)
		equal(r, "failures from an earlier phase", r.failures(), 0)
	})
}

func TestEachHostHasItsOwnBreaker(t *testing.T) {
	guarded(t, once, func(r *rig) {
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { _ = r.send("a", fail) })
		}
		callers.Wait()
		r.matches(r.send("a", succeed), guard.ErrBreakerOpen)
		r.matches(r.send("b", succeed), nil)
		r.matches(r.try(succeed), nil)
	})
}

func (r *rig) send(host string, fn work) error {
	_, err := guard.Send(r.Context(), r.Guard, guard.Exchange{Host: host}, fn)
	return err
}

func TestIdleClosedHostsAreEvictedFirst(t *testing.T) {
	guarded(t, guard.Policy{MaxHosts: 10, Breaker: guard.Breaker{MinCalls: 1}}, func(r *rig) {
		r.Trip("forced")
		_ = r.send("broken", fail)
		for i := range 100 {
			_ = r.send("busy", succeed)
			_ = r.send(fmt.Sprint(i), succeed)
			pass(time.Second)
		}
		hosts := r.Stats().Hosts
		equal(r, "bounded", len(hosts) <= 1+10, true)
		equal(r, "forced", hosts["forced"].State, guard.BreakerOpen)
		equal(r, "broken", hosts["broken"].State, guard.BreakerOpen)
		equal(r, "busy host's count survives", hosts["busy"].Calls >= 9, true)
	})
}

func TestATripLastsUntilItsReset(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		r.Trip("a")
		r.set(guard.Policy{Breaker: guard.Breaker{Disabled: true}})
		pass(24 * time.Hour)
		r.matches(r.send("a", succeed), guard.ErrBreakerOpen)
		r.matches(r.send("b", succeed), nil)
		r.Reset("a")
		r.matches(r.send("a", succeed), nil)

		r.Trip()
		r.Reset("b")
		r.matches(r.send("b", succeed), guard.ErrBreakerOpen)
		r.matches(r.send("new", succeed), guard.ErrBreakerOpen)
		equal(r, "b", r.Stats().Hosts["b"].State, guard.BreakerOpen)
		r.Reset()
		r.is(guard.BreakerClosed)
		r.matches(r.send("new", succeed), nil)
	})
}
