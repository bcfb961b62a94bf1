package guard_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/observe"
)

type spare = guard.FallbackConfig[int]

// fallingBack returns a function that makes a guarded call with a fallback.
func (r *rig) fallingBack(ctx context.Context, config spare) func(key string, fn work) (guard.Result[int], error) {
	f := must(guard.NewFallback(r.Guard, config))
	return func(key string, fn work) (guard.Result[int], error) {
		return f.Do(ctx, key, func(ctx context.Context) (int, error) { return guard.CallIdempotent(ctx, r.Guard, fn) })
	}
}

func giving(value int, wait time.Duration) work {
	return func(context.Context) (int, error) { time.Sleep(wait); return value, nil }
}

func making(err error) func(context.Context, string) (int, error) {
	return func(context.Context, string) (int, error) { return 8, err }
}

func TestAFallbackNeedsSomethingToFallBackOn(t *testing.T) {
	for _, config := range []spare{{}, {MaxAge: -1, Default: new(0)}, {MaxAge: 1, MaxKeys: -1}} {
		if _, err := guard.NewFallback(untimed(), config); err == nil {
			t.Errorf("accepted %+v", config)
		}
	}
	if _, err := guard.NewFallback(nil, spare{MaxAge: 1}); err == nil {
		t.Error("accepted no guard")
	}
}

func TestOnlyAFailureFallsBack(t *testing.T) {
	guarded(t, once, func(r *rig) {
		do := r.fallingBack(r.Context(), spare{Default: new(9)})
		for _, cause := range []error{errNotFound, errBusy, errors.New("a bug"), &fault.PanicError{Value: "boom"}, &fault.AnswerError{Status: 401}} {
			_, err := do("", script(cause))
			r.matches(err, cause)
		}
		_, err := r.fallingBack(r.hangingUpAfter(ms), spare{Default: new(9)})("", hang)
		r.matches(err, errHungUp)
		equal(r, "fallbacks", r.Stats().Fallbacks, 0)
		for _, fn := range []work{fail, hang, script(errShed), script(fault.Permanent(errDown))} {
			equal(r, "value", must(do("", fn)).Value, 9)
		}
	})
}

func TestAFallbackComesAfterTheRetriesAndHidesNothingFromTheBreaker(t *testing.T) {
	guarded(t, guard.Policy{Breaker: guard.Breaker{MinCalls: 6}}, func(r *rig) {
		do := r.fallingBack(r.Context(), spare{Default: new(9)})
		equal(r, "after one failure", must(do("", script(errDown, nil))), guard.Result[int]{Value: 2})
		r.matches(must(do("", fail)).Cause, guard.ErrAttemptsSpent, errDown)
		r.matches(must(do("", fail)).Cause, guard.ErrBreakerOpen, errDown)
		equal(r, "failures", r.failures(), 5)
		equal(r, "while open", must(do("", succeed)).Source, guard.FromDefault)
	})
}

func TestStandInsAreTriedInOrder(t *testing.T) {
	bug := errors.New("a bug")
	for name, c := range map[string]struct {
		config spare
		want   string
		err    error
	}{
		"the last good value":   {spare{MaxAge: time.Minute, Func: making(nil), Default: new(9)}, "7 last_good 1m0s", nil},
		"unless it is too old":  {spare{MaxAge: time.Minute - 1, Func: making(nil), Default: new(9)}, "8 func 0s", nil},
		"the default":           {spare{Func: making(errLate), Default: new(9)}, "9 default 0s", nil},
		"which hides no bug":    {spare{Func: making(bug), Default: new(9)}, "0 live 0s", bug},
		"nothing but errors":    {spare{Func: making(errLate)}, "0 live 0s", errLate},
		"nothing but the error": {spare{MaxAge: time.Second}, "0 live 0s", errDown},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, once, func(r *rig) {
				do := r.fallingBack(r.Context(), c.config)
				must(do("k", giving(7, time.Minute))) // its age counts from when it was asked for
				result, err := do("k", fail)
				r.matches(err, c.err)
				r.matches(errors.Join(err, result.Cause), errDown)
				equal(r, "result", fmt.Sprint(result.Value, result.Source, result.Age), c.want)
			})
		})
	}
}

func TestWhatWasDeclinedDoesNotComeBack(t *testing.T) {
	for _, declined := range []error{errNotFound, &fault.AnswerError{Status: 403}} {
		guarded(t, once, func(r *rig) {
			do := r.fallingBack(r.Context(), spare{MaxAge: time.Hour})
			must(do("k", succeed))
			go do("k", giving(7, time.Second)) //nolint:errcheck // a slow answer from before
			pass(ms)
			_, _ = do("k", script(declined))
			pass(time.Second)
			_, err := do("k", fail)
			r.matches(err, errDown)
		})
	}
}

func TestTheNewestValuesAreKeptWithinMaxKeys(t *testing.T) {
	guarded(t, guard.Policy{MaxAttempts: 1, Breaker: guard.Breaker{Disabled: true}}, func(r *rig) {
		do := r.fallingBack(r.Context(), spare{MaxAge: time.Hour, MaxKeys: 10})
		go do("99", giving(-1, time.Second)) //nolint:errcheck // a slow answer from before
		for i := range 100 {
			must(do(fmt.Sprint(i), giving(i, ms)))
		}
		pass(time.Second)
		for i := range 100 {
			_, _ = do(fmt.Sprint("missing", i), script(errNotFound))
			_, _ = do("99", script(errBusy))
		}
		var kept []int
		for i := range 100 {
			if result, err := do(fmt.Sprint(i), fail); err == nil {
				kept = append(kept, result.Value)
			}
		}
		equal(r, "kept", fmt.Sprint(kept), "[92 93 94 95 96 97 98 99]")
	})
}

func TestNoFallbackIsSilent(t *testing.T) {
	guarded(t, once, func(r *rig) {
		events := 0
		r.hear = func(_ context.Context, e observe.Event) {
			if e.Type == observe.Fallback && e.State == "default" && e.Verdict.Class == fault.Failure {
				events++
			}
		}
		do := r.fallingBack(scope.With(r.Context(), &scope.Request{ID: "r1"}), spare{Default: new(9)})
		for range 2 {
			must(do("", fail))
		}
		r.Trip()
		for range 100 {
			must(do("", succeed))
		}
		pass(10 * time.Second)
		records := r.log.Where("msg", "fell back")
		equal(r, "records", len(records), 3)
		equal(r, "record", fmt.Sprintln(records[0]["level"], records[0]["dependency"], records[0]["source"], records[0]["request_id"]), "WARN payments default r1\n")
		equal(r, "in summary", r.log.Where("msg", "more fallbacks")[0]["count"], any(99.0))
		equal(r, "counted", r.Stats().Fallbacks, 102)
		equal(r, "observed", events, 102)
	})
}

func TestFlushLogsThePendingSummary(t *testing.T) {
	guarded(t, once, func(r *rig) {
		do := r.fallingBack(r.Context(), spare{Default: new(9)})
		r.Trip()
		for range 3 {
			must(do("", succeed))
		}
		r.Flush()
		equal(r, "in summary", r.log.Where("msg", "more fallbacks")[0]["count"], any(2.0))
	})
}
