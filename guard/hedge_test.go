package guard_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/contract"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/observe"
)

var hedging = guard.Policy{Hedge: guard.Hedge{Enabled: true}}

// warmed runs test with a guard that hedges after 20 ms.
func warmed(t *testing.T, p guard.Policy, test func(*rig)) {
	t.Helper()
	p.Hedge.Enabled = true
	guarded(t, p, func(r *rig) {
		for range 20 {
			_, err := r.safe(after(10*ms, nil))
			r.matches(err, nil)
		}
		test(r)
	})
}

func (r *rig) safe(fn work) (int, error) { return guard.CallSafe(r.Context(), r.Guard, fn) }

// inTurn is script for attempts that take time, and may overlap.
func inTurn(attempts ...work) work {
	var runs atomic.Int32
	return func(ctx context.Context) (int, error) {
		run := int(runs.Add(1))
		_, err := attempts[min(run, len(attempts))-1](ctx)
		return run, err
	}
}

func TestTheFirstAnswerDecidesARace(t *testing.T) {
	broken := fault.Permanent(errDown)
	for name, c := range map[string]struct {
		attempts []work
		winner   int
		took     time.Duration
		err      error
	}{
		"in time":               {[]work{after(19*ms, nil)}, 1, 19 * ms, nil},
		"the hedge":             {[]work{hang, after(10*ms, nil)}, 2, 30 * ms, nil},
		"the first after all":   {[]work{after(25*ms, nil), hang}, 1, 25 * ms, nil},
		"an outcome":            {[]work{hang, after(ms, errNotFound)}, 2, 21 * ms, errNotFound},
		"not a failed hedge":    {[]work{after(50*ms, nil), fail}, 1, 50 * ms, nil},
		"nor a broken one":      {[]work{after(50*ms, nil), after(0, broken)}, 1, 50 * ms, nil},
		"nor a failed first":    {[]work{after(25*ms, errDown), after(10*ms, nil)}, 2, 30 * ms, nil},
		"a retry after both":    {[]work{after(25*ms, errDown), fail, succeed}, 3, 2025 * ms, nil},
		"three attempts in all": {[]work{after(100*ms, errDown)}, 3, 2220 * ms, guard.ErrAttemptsSpent},
		"a hedge of a retry":    {[]work{fail, after(100*ms, errDown)}, 3, 1120 * ms, guard.ErrAttemptsSpent},
		"either one's hint":     {[]work{after(25*ms, errDown), after(0, fault.RetryAfter(errDown, time.Hour))}, 1, 25 * ms, guard.ErrWaitTooLong},
	} {
		t.Run(name, func(t *testing.T) {
			warmed(t, guard.Policy{Backoff: steady}, func(r *rig) {
				start := time.Now()
				winner, err := r.safe(inTurn(c.attempts...))
				r.matches(err, c.err)
				equal(r, "winner", winner, c.winner)
				equal(r, "took", time.Since(start), c.took)
			})
		})
	}
}

func TestAHedgeIsPaidForAndObservedAndItsLoserIsNoFailure(t *testing.T) {
	warmed(t, guard.Policy{Hedge: guard.Hedge{MinDelay: time.Second}}, func(r *rig) {
		var hedges, attempts atomic.Int32
		r.hear = func(_ context.Context, e observe.Event) {
			if e.Hedge {
				hedges.Add(1)
			} else if e.Type == observe.Call {
				attempts.Store(int32(e.Attempts))
			}
		}
		_, err := r.safe(inTurn(hang, succeed))
		r.matches(err, nil)
		synctest.Wait()
		equal(r, "hedges, attempts", [2]int32{hedges.Load(), attempts.Load()}, [2]int32{1, 2})
		equal(r, "retries left", r.Stats().RetriesLeft, 9)
		equal(r, "failures", r.failures(), 0)
	})
}

func TestAHedgeThatIsRefusedLeavesTheFirstAttemptAloneAndCostsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		policy guard.Policy
		first  func(*rig) // runs during the first attempt
	}{
		"a spent budget":    {guard.Policy{Budget: guard.Budget{Ratio: 0.001, Floor: 1}}, func(r *rig) { _ = r.try(func(context.Context) (int, error) { return 0, errBusy }) }},
		"a full bulkhead":   {guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: 1}}, func(*rig) {}},
		"the rate limit":    {guard.Policy{RateLimit: guard.RateLimit{PerSecond: 5, Burst: 1}}, func(*rig) {}},
		"an open breaker":   {guard.Policy{}, func(r *rig) { r.Trip() }},
		"a host that sheds": {guard.Policy{}, func(r *rig) { _, _ = guard.Call(r.Context(), r.Guard, after(0, errShed)) }},
	} {
		t.Run(name, func(t *testing.T) {
			c.policy.Backoff.Base = 1
			warmed(t, c.policy, func(r *rig) {
				var left int
				winner, err := r.safe(inTurn(func(ctx context.Context) (int, error) {
					c.first(r)
					left = r.Stats().RetriesLeft
					return after(time.Second, nil)(ctx)
				}, succeed))
				r.matches(err, nil)
				equal(r, "winner", winner, 1)
				equal(r, "retries left", r.Stats().RetriesLeft, left)
			})
		})
	}
}

func TestNoHedgeStartsThatTheDeadlineCannotFit(t *testing.T) {
	warmed(t, guard.Policy{}, func(r *rig) {
		winner, err := guard.CallSafe(r.within(25*ms), r.Guard, inTurn(hang, succeed))
		r.matches(err, context.DeadlineExceeded)
		equal(r, "last attempt", winner, 1)
	})
}

func TestOnlySafeCallsAreHedged(t *testing.T) {
	warmed(t, guard.Policy{HonoursKeys: true}, func(r *rig) {
		slow := func() work { return inTurn(after(time.Second, nil), succeed) }
		equal(r, "Call", must(guard.Call(r.Context(), r.Guard, slow())), 1)
		equal(r, "CallIdempotent", must(r.call(slow())), 1)
		for _, x := range []guard.Exchange{{Idempotent: true}, {Keyed: true}, {Safe: true, Keyed: true}, {Safe: true, Stream: true}} {
			equal(r, "Send", must(guard.Send(r.Context(), r.Guard, x, slow())), 1)
		}
		equal(r, "a safe Send", must(guard.Send(r.Context(), r.Guard, guard.Exchange{Safe: true}, slow())), 2)
		r.set(guard.Policy{})
		equal(r, "with hedging off", must(r.safe(slow())), 1)
	})
}

func TestACallerWhoLeavesEndsBothAttempts(t *testing.T) {
	warmed(t, guard.Policy{}, func(r *rig) {
		ctx := r.hangingUpAfter(30 * ms)
		_, err := guard.CallSafe(ctx, r.Guard, hang)
		r.matches(err, errHungUp)
		equal(r, "class", catalog.Classify(ctx, err).Class, fault.Cancelled)
	})
}

func TestAPanicInARaceIsTheCallsErrorAndIsNotLoggedTwice(t *testing.T) {
	warmed(t, guard.Policy{}, func(r *rig) {
		_, err := r.safe(inTurn(hang, func(context.Context) (int, error) { panic("boom") }))
		_, panicked := errors.AsType[*fault.PanicError](err)
		synctest.Wait()
		equal(r, "panicked", panicked, true)
		equal(r, "log", r.log.String(), "")
		equal(r, "failures", r.failures(), 0)
	})
}

func TestALosersLatePanicIsReportedOnce(t *testing.T) {
	loseThen := func(late func()) work {
		return inTurn(func(context.Context) (int, error) {
			time.Sleep(time.Second)
			late()
			return 0, nil
		}, succeed)
	}
	reportedOnce := func(r *rig) {
		pass(time.Second)
		records := r.log.Where("level", "ERROR")
		if len(records) != 1 || !strings.Contains(records[0].Text("stack"), "hedge_test.go") {
			r.Errorf("log: %s", r.log.String())
		}
	}
	t.Run("by the guard", func(t *testing.T) {
		warmed(t, guard.Policy{}, func(r *rig) {
			equal(r, "winner", must(r.safe(loseThen(func() { panic("boom") }))), 2)
			reportedOnce(r)
		})
	})
	t.Run("while its response is freed", func(t *testing.T) {
		warmed(t, guard.Policy{}, func(r *rig) {
			fn := inTurn(hang, succeed)
			must(guard.Open(r.Context(), r.Guard, guard.Exchange{Safe: true}, func(a *guard.Attempt) (int, error) {
				a.OnDiscard(func() { panic("boom") })
				return fn(a)
			}))
			reportedOnce(r)
		})
	})
	t.Run("by the boundary, which heeds corruption", func(t *testing.T) {
		warmed(t, guard.Policy{}, func(r *rig) {
			var corrupt atomic.Bool
			b := boundary.New(boundary.Config{Logger: r.log.Logger(), OnCorrupt: func(error) { corrupt.Store(true) }})
			r.matches(b.Do(r.Context(), "browse", func(ctx context.Context) error {
				_, err := guard.CallSafe(ctx, r.Guard, loseThen(func() { contract.Corrupt("the cache") }))
				return err
			}), nil)
			reportedOnce(r)
			equal(r, "corrupt", corrupt.Load(), true)
		})
	})
}
