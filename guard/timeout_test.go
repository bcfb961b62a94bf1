package guard_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/scope"
)

func TestEachAttemptGetsAFreshContextWithItsRealDeadline(t *testing.T) {
	guarded(t, guard.Policy{Timeout: 500 * ms, AttemptTimeout: 200 * ms, Backoff: guard.Backoff{Base: ms, Jitter: guard.NoJitter}}, func(r *rig) {
		var limits []time.Duration
		err := r.try(func(ctx context.Context) (int, error) {
			deadline, _ := ctx.Deadline()
			if limits = append(limits, time.Until(deadline)); len(limits) < 3 {
				return hang(ctx)
			}
			return 1, ctx.Err()
		})
		r.matches(err, nil)
		equal(r, "limits", fmt.Sprint(limits), "[200ms 200ms 97ms]")
	})
}

func TestAnErrorAfterTheAttemptTimeoutIsATimeoutUnlessItHasAMeaning(t *testing.T) {
	for _, c := range []struct {
		err  error
		code string
		runs int
	}{
		{errors.New("driver: statement interrupted"), "timeout", 3},
		{context.Canceled, "timeout", 3},
		{fault.Permanent(context.DeadlineExceeded), "timeout", 1},
		{errLate, "late", 3},
		{errNotFound, "no_such_thing", 1},
	} {
		guarded(t, guard.Policy{AttemptTimeout: time.Second}, func(r *rig) {
			fn := script(c.err)
			runs, err := r.call(func(ctx context.Context) (int, error) {
				<-ctx.Done()
				return fn(ctx)
			})
			r.matches(err, c.err)
			equal(r, "code", r.verdict(err).Code, c.code)
			equal(r, "runs", runs, c.runs)
			equal(r, "matches DeadlineExceeded", errors.Is(err, context.DeadlineExceeded), c.code == "timeout")
			equal(r, "os.IsTimeout", os.IsTimeout(err), c.code == "timeout")
		})
	}
}

func TestATimeoutCountsThoughAGuardWithinSawOnlyItsCallerLeave(t *testing.T) {
	guarded(t, guard.Policy{MaxAttempts: 1, AttemptTimeout: 10 * ms}, func(r *rig) {
		inner := must(guard.New(guard.Config{Name: "stock"}))
		_ = r.try(func(ctx context.Context) (int, error) { return guard.Call(ctx, inner, hang) })
		equal(r, "failures", r.failures(), 1)
	})
}

func TestCancellingWhileTheCallerStaysIsABug(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		equal(r, "class", r.verdict(r.try(script(context.Canceled))).Class, fault.Bug)
	})
}

func TestARemoteCallersDeadlineIsAFailureOnlyIfTheWorkHung(t *testing.T) {
	for limit, class := range map[time.Duration]fault.Class{ms: fault.Cancelled, time.Second: fault.Failure} {
		guarded(t, guard.Policy{}, func(r *rig) {
			ctx := scope.With(r.within(limit), &scope.Request{Deadline: time.Now().Add(limit)})
			_, err := guard.CallIdempotent(ctx, r.Guard, hang)
			r.matches(err, context.DeadlineExceeded)
			equal(r, "class", catalog.Classify(ctx, err).Class, class)
			equal(r, "retries left", r.Stats().RetriesLeft, 10)
		})
	}
}

func TestCallersWhoGiveUpOpenTheBreakerOnlyIfTheDependencyHangs(t *testing.T) {
	deadline, hangUp := (*rig).within, (*rig).hangingUpAfter
	for name, c := range map[string]struct {
		usually, patience time.Duration
		caller            func(*rig, time.Duration) context.Context
		opensWithin       int // calls; zero for never
	}{
		"cold, tiny deadline":          {0, ms, deadline, 0},
		"cold, quick hang-up":          {0, 100 * ms, hangUp, 0},
		"warm, tiny deadline":          {100 * time.Microsecond, 10 * ms, deadline, 0},
		"warm, deadline below usual":   {time.Second, 500 * ms, deadline, 0},
		"warm, hang-up below usual":    {time.Second, 500 * ms, hangUp, 0},
		"cold, hung past a deadline":   {0, 100 * ms, deadline, 20},
		"cold, hung past a hang-up":    {0, time.Second, hangUp, 20},
		"cold, short deadline":         {0, 50 * ms, deadline, 220},
		"warm, hung past a deadline":   {5 * ms, 50 * ms, deadline, 20},
		"warm, hung past a hang-up":    {5 * ms, time.Second, hangUp, 20},
		"warm, deadline near to usual": {100 * ms, 200 * ms, deadline, 70},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{}, func(r *rig) {
				if c.usually > 0 {
					r.matches(r.try(after(c.usually, nil)), nil)
				}
				calls := 0
				for ; calls < 1200 && r.Stats().State == guard.BreakerClosed; calls++ {
					_, _ = guard.CallIdempotent(c.caller(r, c.patience), r.Guard, hang)
				}
				if c.opensWithin == 0 {
					r.is(guard.BreakerClosed)
					equal(r, "failures", r.failures(), 0)
				} else if calls > c.opensWithin {
					r.Errorf("still closed after %d calls", calls)
				}
			})
		})
	}
}

func TestLateCallersDoNotCountWhileOthersAreAnswered(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		for range 20 {
			r.matches(r.try(after(100*ms, nil)), nil)
			for range 30 {
				_, _ = guard.Call(r.within(200*ms), r.Guard, hang)
			}
		}
		equal(r, "failures", r.failures(), 0)
	})
}
