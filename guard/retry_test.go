package guard_test

import (
	"context"
	"errors"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/mark"
)

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

func TestWorkIsRepeatedOnlyIfTransientAndSafe(t *testing.T) {
	type way = func(context.Context, *guard.Guard, work) (int, error)
	send := func(x guard.Exchange) way {
		return func(ctx context.Context, g *guard.Guard, fn work) (int, error) { return guard.Send(ctx, g, x, fn) }
	}
	const unknown, notApplied = fault.MayHaveApplied, fault.CallNotApplied
	for name, c := range map[string]struct {
		call   way
		keys   bool
		errs   []error
		runs   int
		effect fault.Effect
	}{
		"idempotent":              {guard.CallIdempotent[int], false, []error{errDown}, 3, unknown},
		"transient outcome":       {guard.CallIdempotent[int], false, []error{errBusy}, 3, unknown},
		"outcome":                 {guard.CallIdempotent[int], false, []error{errNotFound}, 1, unknown},
		"bug":                     {guard.CallIdempotent[int], false, []error{errors.New("?")}, 1, unknown},
		"permanent":               {guard.CallIdempotent[int], false, []error{fault.Permanent(errDown)}, 1, unknown},
		"unknown is sticky":       {guard.CallIdempotent[int], false, []error{errDown, fault.NotApplied(errDown)}, 3, unknown},
		"sticky past an outcome":  {guard.CallIdempotent[int], false, []error{errDown, fault.NotApplied(errNotFound)}, 2, unknown},
		"write":                   {guard.Call[int], false, []error{errDown}, 1, unknown},
		"write not applied":       {guard.Call[int], false, []error{fault.NotApplied(errDown)}, 3, notApplied},
		"write applied at last":   {guard.Call[int], false, []error{fault.NotApplied(errDown), errDown}, 2, unknown},
		"second call refused":     {guard.Call[int], false, []error{errRefused}, 1, unknown},
		"second call declined":    {guard.Call[int], false, []error{&fault.AnswerError{Status: 404}}, 1, unknown},
		"first call refused":      {guard.Call[int], false, []error{fault.FirstCall(errRefused)}, 3, notApplied},
		"only request refused":    {send(guard.Exchange{}), false, []error{errRefused}, 3, notApplied},
		"redirected write":        {send(guard.Exchange{Preceded: true}), false, []error{errRefused}, 3, unknown},
		"key that may be ignored": {send(guard.Exchange{Keyed: true}), false, []error{errDown}, 1, unknown},
		"key that is honoured":    {send(guard.Exchange{Keyed: true}), true, []error{errDown}, 3, unknown},
		"no key":                  {send(guard.Exchange{}), true, []error{errDown}, 1, unknown},
		"body is gone":            {send(guard.Exchange{Idempotent: true, Rewind: func() bool { return false }}), false, []error{errDown}, 1, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{HonoursKeys: c.keys}, func(r *rig) {
				runs, err := c.call(r.Context(), r.Guard, script(c.errs...))
				equal(r, "runs", runs, c.runs)
				equal(r, "effect", r.verdict(err).Effect, c.effect)
				r.matches(err, c.errs[len(c.errs)-1])
			})
		})
	}
}

func TestAFunctionWhoseSecondGuardedCallWasRejectedIsNotRepeated(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		inner := must(guard.New(guard.Config{Name: "stock", Policy: once}))
		charges := 0
		_, err := guard.Call(r.Context(), r.Guard, func(ctx context.Context) (int, error) {
			charges++
			return guard.Call(ctx, inner, script(fault.NotApplied(errDown)))
		})
		equal(r, "charges", charges, 1)
		r.matches(err, guard.ErrNotRepeatable, errDown)
	})
}

func TestOnlyTheLayerNearestTheFailureRetries(t *testing.T) {
	for _, p := range []guard.Policy{{}, once} {
		guarded(t, guard.Policy{}, func(r *rig) {
			inner, fn := must(guard.New(guard.Config{Name: "stock", Policy: p})), script(errDown)
			runs, _ := r.call(func(ctx context.Context) (int, error) { return guard.CallIdempotent(ctx, inner, fn) })
			equal(r, "runs", runs, 3)
		})
	}
}

func TestEveryStopMatchesItsReasonAndItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		policy guard.Policy
		cause  error
		reason error
		runs   int
		took   time.Duration
	}{
		"attempts":      {guard.Policy{}, errDown, guard.ErrAttemptsSpent, 3, 3 * time.Second},
		"hinted":        {guard.Policy{}, fault.RetryAfter(errDown, time.Second), guard.ErrAttemptsSpent, 3, 5 * time.Second},
		"hint at Max":   {guard.Policy{}, fault.RetryAfter(errDown, 5*time.Second), guard.ErrAttemptsSpent, 3, 10 * time.Second},
		"one kind":      {guard.Policy{MaxAttempts: guard.Unlimited, MaxAttemptsByKind: map[fault.Kind]int{fault.Aborted: 2}}, errBusy, guard.ErrAttemptsSpent, 2, time.Second},
		"budget":        {guard.Policy{MaxAttempts: guard.Unlimited, Budget: guard.Budget{Floor: 1}}, errDown, guard.ErrBudgetSpent, 2, time.Second},
		"time":          {guard.Policy{MaxAttempts: guard.Unlimited, Timeout: 4 * time.Second}, errDown, guard.ErrOutOfTime, 3, 3 * time.Second},
		"long hint":     {guard.Policy{}, fault.RetryAfter(errDown, time.Hour), guard.ErrWaitTooLong, 1, 0},
		"absurd hint":   {guard.Policy{}, fault.RetryAfter(errDown, 1<<63-1), guard.ErrWaitTooLong, 1, 0},
		"retried below": {guard.Policy{}, &mark.Mark{Cause: errDown, RetriesSpent: true}, guard.ErrRetriedBelow, 1, 0},
		"breaker":       {guard.Policy{Breaker: guard.Breaker{MinCalls: 2}}, errDown, guard.ErrBreakerOpen, 2, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			c.policy.Backoff = steady
			guarded(t, c.policy, func(r *rig) {
				start := time.Now()
				runs, err := r.call(script(c.cause))
				r.matches(err, c.reason, c.cause)
				equal(r, "runs", runs, c.runs)
				equal(r, "time", time.Since(start), c.took)
				got, cause := r.verdict(err), r.verdict(c.cause)
				equal(r, "code", got.Code, cause.Code)
				equal(r, "hint", got.RetryAfter, cause.RetryAfter)
				equal(r, "retries spent", got.RetriesSpent, true)
			})
		})
	}
}

func TestAnErrorNamesTheDependencyAndSaysEachThingOnce(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		equal(r, "text", r.try(fail).Error(), "payments (3 attempts): no attempts left: down")
		_, err := guard.Call(r.within(ms), r.Guard, hang)
		equal(r, "text", err.Error(), "payments: context deadline exceeded")
		equal(r, "outcome", r.try(script(errNotFound)), errNotFound)
	})
}

func TestACallerWhoLeavesDuringTheWaitGetsBothErrors(t *testing.T) {
	guarded(t, guard.Policy{Backoff: steady}, func(r *rig) {
		ctx := r.hangingUpAfter(ms)
		_, err := guard.CallIdempotent(ctx, r.Guard, fail)
		r.matches(err, context.Canceled, errHungUp, errDown)
		equal(r, "class", catalog.Classify(ctx, err).Class, fault.Cancelled)

		runs, err := guard.Call(ctx, r.Guard, succeed)
		equal(r, "runs after leaving", runs, 0)
		equal(r, "effect", catalog.Classify(ctx, err).Effect, fault.CallNotApplied)
	})
}

func TestNoWaitBeginsThatTheDeadlineCannotFit(t *testing.T) {
	guarded(t, guard.Policy{Backoff: steady}, func(r *rig) {
		r.matches(r.try(after(2*time.Second, nil)), nil)
		start := time.Now()
		// The second would fit the wait, but not the usual attempt after it.
		for _, limit := range []time.Duration{500 * ms, 2 * time.Second} {
			_, err := guard.CallIdempotent(r.within(limit), r.Guard, fail)
			r.matches(err, guard.ErrOutOfTime, errDown)
		}
		equal(r, "time", time.Since(start), 0)
	})
}

func TestARetryThatIsRejectedKeepsTheEarlierEffect(t *testing.T) {
	guarded(t, guard.Policy{Backoff: steady}, func(r *rig) {
		done := r.start(1, fail)
		r.Trip()
		err := <-done
		r.matches(err, guard.ErrBreakerOpen, errDown)
		equal(r, "effect", r.verdict(err).Effect, fault.MayHaveApplied)

		_, err = guard.Send(r.Context(), r.Guard, guard.Exchange{Preceded: true}, succeed)
		equal(r, "effect of a redirected write", r.verdict(err).Effect, fault.MayHaveApplied)
		equal(r, "effect of a fresh call", r.verdict(r.try(succeed)).Effect, fault.CallNotApplied)
	})
}

func TestTheBudgetIsAShareOfRecentCallsWithAFloor(t *testing.T) {
	p := guard.Policy{Breaker: guard.Breaker{Disabled: true}, Backoff: guard.Backoff{Max: time.Microsecond}}
	guarded(t, p, func(r *rig) {
		equal(r, "floor", r.Stats().RetriesLeft, 10)
		fn := script(errDown)
		r.matches(r.repeat(1000, fn), guard.ErrBudgetSpent)
		runs, _ := fn(r.Context())
		equal(r, "attempts of 1,000 calls", runs-1, 1100)
		pass(11 * time.Second)
		equal(r, "after a rest", r.Stats().RetriesLeft, 10)

		p.Budget.Ratio = guard.Unlimited
		r.set(p)
		r.matches(r.repeat(100, fail), guard.ErrAttemptsSpent)
	})
}

func TestNoAttemptStartsAfterAWaitThatOverran(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		slowly := func() bool { pass(time.Minute); return true }
		runs, err := guard.Send(r.Context(), r.Guard, guard.Exchange{Idempotent: true, Rewind: slowly}, script(errDown))
		equal(r, "runs", runs, 1)
		r.matches(err, guard.ErrOutOfTime, errDown)
	})
}
