package guard_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/observe"
)

var watch = guard.Exchange{Stream: true, Idempotent: true}

func startStream(a *guard.Attempt) (*guard.Attempt, error) {
	a.Unanswered()
	return a, nil
}

func (r *rig) stream(ctx context.Context, x guard.Exchange) *guard.Attempt {
	return r.held(ctx, x, (*guard.Attempt).Unanswered)
}

func TestReopenGoesOnWithTheSameCallInTheSameSlot(t *testing.T) {
	guarded(t, guard.Policy{Backoff: steady, Bulkhead: guard.Bulkhead{MaxConcurrent: 1}}, func(r *rig) {
		start, first := time.Now(), r.stream(r.Context(), watch)
		second := must(guard.Reopen(first, errDown, startStream))
		r.matches(first.Err(), context.Canceled)
		r.matches(second.Err(), nil)
		_, err := guard.Reopen(must(guard.Reopen(second, errDown, startStream)), errDown, startStream)
		r.matches(err, guard.ErrAttemptsSpent, errDown)
		equal(r, "waited", time.Since(start), 3*time.Second)
		equal(r, "host", r.Stats().Hosts[""], guard.HostStats{Calls: 3, Failures: 3})
	})
}

func TestReopenStopsAsAnyCallDoes(t *testing.T) {
	for name, c := range map[string]struct {
		exchange    guard.Exchange
		age         time.Duration
		cause, want error
		failures    int
	}{
		"a write":              {guard.Exchange{Stream: true}, 0, errDown, guard.ErrNotRepeatable, 1},
		"a refused write":      {guard.Exchange{Stream: true}, 0, fault.NotApplied(errDown), nil, 1},
		"an outcome":           {watch, 0, errNotFound, errNotFound, 0},
		"cannot rewind":        {guard.Exchange{Stream: true, Idempotent: true, Rewind: func() bool { return false }}, 0, errDown, guard.ErrNotRepeatable, 1},
		"cut after it started": {watch, 11 * time.Second, errDown, nil, 0},
		"cut after Timeout":    {watch, time.Minute, errDown, guard.ErrOutOfTime, 0},
		"idle":                 {watch, 5 * time.Minute, context.Canceled, context.DeadlineExceeded, 0},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{}, func(r *rig) {
				a := r.stream(r.Context(), c.exchange)
				a.Wait()
				pass(c.age)
				a, err := guard.Reopen(a, c.cause, startStream)
				if r.matches(err, c.want); err == nil {
					a.Close()
				}
				equal(r, "failures", r.failures(), c.failures)
			})
		})
	}
}

func TestReopenBlamesNobodyForACallerWhoLeft(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		ctx := r.hangingUpAfter(time.Second)
		a := r.stream(ctx, watch)
		<-a.Done()
		_, err := guard.Reopen(a, a.Err(), startStream)
		r.matches(err, errHungUp)
		equal(r, "class", catalog.Classify(ctx, err).Class, fault.Cancelled)
		equal(r, "failures", r.failures(), 0)
	})
}

func TestUnknownIsStickyAcrossReopen(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		_, err := guard.Reopen(r.stream(r.Context(), watch), errDown, func(*guard.Attempt) (int, error) { return 0, fault.NotApplied(errDown) })
		equal(r, "effect", r.verdict(err).Effect, fault.MayHaveApplied)
	})
}

func TestStreamsThatFailAtOnceOpenTheBreaker(t *testing.T) {
	guarded(t, once, func(r *rig) {
		for range 20 {
			_, err := guard.Reopen(r.stream(r.Context(), watch), errDown, startStream)
			r.matches(err, errDown)
		}
		r.is(guard.BreakerOpen)
	})
}

func TestAStreamIsObservedAsOneCall(t *testing.T) {
	const retried = "attempt 1 failure; "
	for name, c := range map[string]struct {
		end  func(*guard.Attempt)
		want string
	}{
		"committed": {func(a *guard.Attempt) { a.Commit(); a.Commit(); _ = a.Fail(errDown) }, "attempt 2 success; call 2 success; "},
		"declined":  {func(a *guard.Attempt) { _, _ = guard.Reopen(a, errNotFound, startStream) }, "attempt 2 outcome; call 2 outcome; "},
		"failed":    {func(a *guard.Attempt) { a.Answered(); _ = a.Fail(errDown) }, "attempt 2 failure; call 2 failure; "},
		"closed":    {(*guard.Attempt).Close, "attempt 2 cancelled; call 2 cancelled; "},
		"forgotten": {func(*guard.Attempt) { pass(time.Hour) }, "attempt 2 failure; call 2 failure; "},
		"read too late": {func(a *guard.Attempt) {
			pass(time.Hour)
			_, _ = guard.Reopen(a, a.Err(), startStream)
		}, "attempt 2 failure; call 2 failure; "},
	} {
		guarded(t, guard.Policy{}, func(r *rig) {
			events := ""
			r.hear = func(_ context.Context, e observe.Event) {
				what := map[observe.Type]string{observe.Call: "call", observe.Attempt: "attempt"}[e.Type]
				events += fmt.Sprint(what, " ", e.Attempts, " ", e.Verdict.Class, "; ")
			}
			a := must(guard.Reopen(r.stream(r.Context(), watch), errDown, startStream))
			c.end(a)
			equal(r, name, events, retried+c.want)
		})
	}
}

func TestOnlyListedMethodsAreIdempotent(t *testing.T) {
	for method, want := range map[string]int{
		"/shop.Stock/Get": 3, "/shop.Prices/List": 3, "/shop.Stock/GetAndReserve": 1, "/shop.PricesAdmin/Set": 1, "": 1,
	} {
		guarded(t, guard.Policy{IdempotentMethods: []string{"/shop.Stock/Get", "/shop.Prices/*"}}, func(r *rig) {
			runs, _ := guard.Send(r.Context(), r.Guard, guard.Exchange{Method: method}, script(errDown))
			equal(r, "runs of "+method, runs, want)
		})
	}
}

func TestMalformedIdempotentMethodsAreRejected(t *testing.T) {
	for _, method := range []string{"", "*", "/*", "shop.Stock/Get", "/shop.Stock/Get*", "/shop.Stock/"} {
		_, err := guard.New(guard.Config{Name: "stock", Policy: guard.Policy{IdempotentMethods: []string{method}}})
		if err == nil || !strings.Contains(err.Error(), "IdempotentMethods") {
			t.Errorf("%q: got %v", method, err)
		}
	}
}

func TestIdempotentMethodsAreCopiedBothWays(t *testing.T) {
	methods := []string{"/shop.Stock/Get"}
	guarded(t, guard.Policy{IdempotentMethods: methods}, func(r *rig) {
		methods[0], r.Policy().IdempotentMethods[0] = "/a/*", "/b/*"
		equal(r, "method", r.Policy().IdempotentMethods[0], "/shop.Stock/Get")
	})
}
