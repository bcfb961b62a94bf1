package guard_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

// held opens an attempt that outlives the call.
func (r *rig) held(ctx context.Context, x guard.Exchange, then ...func(*guard.Attempt)) *guard.Attempt {
	r.Helper()
	a, err := guard.Open(ctx, r.Guard, x, func(a *guard.Attempt) (*guard.Attempt, error) {
		a.Hold()
		for _, step := range then {
			step(a)
		}
		return a, a.Err()
	})
	r.matches(err, nil)
	return a
}

func TestAHeldAttemptKeepsItsSlotUntilClosed(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		a := r.held(r.Context(), guard.Exchange{})
		deadline, _ := a.Deadline()
		equal(r, "deadline", time.Until(deadline), 10*time.Second)
		r.matches(a.Err(), nil)
		equal(r, "in flight", r.Stats().InFlight, 1)
		a.Close()
		a.Close()
		_ = a.Fail(errDown)
		r.matches(a.Err(), context.Canceled)
		equal(r, "failures", r.failures(), 0)
	})
}

func TestOpenFreesEveryAttemptButAHeldLastOne(t *testing.T) {
	for _, hold := range []bool{false, true} {
		guarded(t, oneSlot, func(r *rig) {
			a, err := guard.Open(r.Context(), r.Guard, guard.Exchange{Idempotent: true}, func(a *guard.Attempt) (*guard.Attempt, error) {
				if hold {
					a.Hold()
				}
				return a, errDown
			})
			r.matches(err, guard.ErrAttemptsSpent)
			equal(r, "still open", a.Err() == nil, hold)
			_ = a.Fail(errDown)
			equal(r, "failures", r.failures(), 3)
		})
	}
}

func TestOpenTimesOutAndIsRejectedLikeAnyCall(t *testing.T) {
	guarded(t, guard.Policy{AttemptTimeout: time.Second, Breaker: guard.Breaker{MinCalls: 3}}, func(r *rig) {
		fn := func(a *guard.Attempt) (bool, error) {
			<-a.Done()
			equal(r, "cause is a timeout", os.IsTimeout(context.Cause(a)), true)
			r.matches(context.Cause(a), context.DeadlineExceeded)
			return a.TimedOut(), context.Cause(a)
		}
		timedOut, err := guard.Open(r.Context(), r.Guard, guard.Exchange{Idempotent: true, Stream: true}, fn)
		equal(r, "timed out", timedOut, true)
		equal(r, "text", err.Error(), "payments (3 attempts): no attempts left: attempt timed out")
		equal(r, "code", r.verdict(err).Code, "timeout")
		_, err = guard.Open(r.Context(), r.Guard, guard.Exchange{}, fn)
		r.matches(err, guard.ErrBreakerOpen)
	})
}

func TestAForgottenResponseIsFreedWithoutBlame(t *testing.T) {
	for limit, p := range map[time.Duration]guard.Policy{
		10 * time.Second: {},
		5 * time.Minute:  {Timeout: guard.Unlimited, AttemptTimeout: guard.Unlimited},
	} {
		guarded(t, p, func(r *rig) {
			a := r.held(r.Context(), guard.Exchange{})
			pass(limit - 1)
			equal(r, "in flight", r.Stats().InFlight, 1)
			pass(1)
			r.matches(a.Err(), context.DeadlineExceeded)
			equal(r, "failures", r.failures(), 0)
		})
	}
}

func TestABodyCountsAgainstTheHostOnlyIfTheHostLetItDown(t *testing.T) {
	stall := func(a *guard.Attempt) error {
		a.Wait()
		<-a.Done()
		return a.Err()
	}
	for name, c := range map[string]struct {
		patience time.Duration
		read     func(*guard.Attempt) error
		class    fault.Class
		failures int
	}{
		"cut":                        {time.Hour, func(*guard.Attempt) error { return errDown }, fault.Failure, 1},
		"stalled until the timeout":  {time.Hour, stall, fault.Failure, 1},
		"stalled until caller left":  {time.Second, stall, fault.Failure, 1},
		"caller left at once":        {ms, stall, fault.Cancelled, 0},
		"caller left a quiet stream": {30 * time.Second, func(a *guard.Attempt) error { a.Stream(); return stall(a) }, fault.Cancelled, 0},
		"caller left a long download": {5005 * ms, func(a *guard.Attempt) error {
			for {
				a.Wait()
				if _, err := after(10*ms, nil)(a); err != nil {
					return err
				}
				a.Progress()
			}
		}, fault.Cancelled, 0},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{}, func(r *rig) {
				ctx := r.hangingUpAfter(c.patience)
				a := r.held(ctx, guard.Exchange{})
				v := catalog.Classify(ctx, a.Fail(c.read(a)))
				pass(0)
				equal(r, "class", v.Class, c.class)
				equal(r, "effect", v.Effect, fault.MayHaveApplied)
				equal(r, "host", r.Stats().Hosts[""], guard.HostStats{Calls: 1, Failures: c.failures})
			})
		})
	}
}

func TestCancellingAHeldAttemptFreesItWithoutBlame(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		a := r.held(r.Context(), guard.Exchange{}, (*guard.Attempt).Wait)
		a.Cancel()
		pass(0)
		equal(r, "failures", r.failures(), 0)
	})
}

func TestAStreamLivesWhileItMakesProgress(t *testing.T) {
	for _, declared := range []bool{false, true} {
		guarded(t, guard.Policy{}, func(r *rig) {
			a := r.held(r.within(24*time.Hour), guard.Exchange{Stream: declared}, (*guard.Attempt).Stream)
			deadline, _ := a.Deadline()
			equal(r, "deadline", time.Until(deadline), 24*time.Hour)
			for range 10 {
				pass(4 * time.Minute)
				a.Progress()
			}
			a.Wait()
			pass(5*time.Minute - 1)
			r.matches(a.Err(), nil)
			pass(1)
			equal(r, "timed out", a.TimedOut(), true)
			equal(r, "code", r.verdict(a.Fail(a.Err())).Code, "timeout")
			equal(r, "failures", r.failures(), 0)
		})
	}
}

func TestALongUploadIsNeitherSlowNorHung(t *testing.T) {
	guarded(t, guard.Policy{Breaker: guard.Breaker{SlowAfter: time.Second}}, func(r *rig) {
		upload := func(a *guard.Attempt) (int, error) {
			for range 600 {
				if _, err := after(100*ms, nil)(a); err != nil {
					return 0, err
				}
				a.Progress()
			}
			return 0, nil
		}
		_, err := guard.Open(r.hangingUpAfter(20050*ms), r.Guard, guard.Exchange{Stream: true}, upload)
		r.matches(err, errHungUp)
		_, err = guard.Open(r.Context(), r.Guard, guard.Exchange{Stream: true}, upload)
		r.matches(err, nil)
		equal(r, "host", r.Stats().Hosts[""], guard.HostStats{Calls: 1})
	})
}
