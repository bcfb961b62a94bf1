package guard_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const ms = time.Millisecond

var (
	errDown     = fault.Transient(errors.New("down"))
	errNotFound = errors.New("not found")
	errBusy     = errors.New("busy")
	errLate     = errors.New("late")

	catalog = must(fault.NewCatalog(fault.Config{Rules: []fault.Rule{
		fault.Is(errNotFound, fault.Entry{Code: "no_such_thing", Kind: fault.NotFound, Message: "No such thing."}),
		fault.Is(errBusy, fault.Entry{Code: "busy", Kind: fault.Aborted, Message: "Busy."}),
		fault.Is(errLate, fault.Entry{Code: "late", Kind: fault.DeadlineExceeded, Message: "Late."}),
	}}))

	once   = guard.Policy{MaxAttempts: 1}
	steady = guard.Backoff{Base: time.Second, Jitter: guard.NoJitter}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a guard under test.
type rig struct {
	*testing.T
	*guard.Guard
	hear observe.Func
	log  testkit.Log
}

// guarded runs test in virtual time.
func guarded(t *testing.T, p guard.Policy, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, hear: func(context.Context, observe.Event) {}}
		r.Guard = must(guard.New(guard.Config{
			Name: "payments", Policy: p, Errors: catalog, Logger: r.log.Logger(),
			Observer: observe.Func(func(ctx context.Context, e observe.Event) { r.hear(ctx, e) }),
		}))
		test(r)
		synctest.Wait()
		stats := r.Stats()
		equal(r, "slots held at the end", stats.InFlight+stats.Waiting, 0)
	})
}

func equal[T comparable](r *rig, what string, got, want T) {
	r.Helper()
	if got != want {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) matches(err error, targets ...error) {
	r.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			r.Errorf("error %v does not match %v", err, target)
		}
	}
}

func (r *rig) is(state guard.State) {
	r.Helper()
	equal(r, "breaker", r.Stats().State, state)
}

func (r *rig) failures() int { return r.Stats().Hosts[""].Failures }

func (r *rig) verdict(err error) fault.Verdict { return catalog.Classify(r.Context(), err) }

func (r *rig) set(p guard.Policy) {
	r.Helper()
	r.matches(r.SetPolicy(p), nil)
}

type work = func(context.Context) (int, error)

func (r *rig) call(fn work) (int, error) { return guard.CallIdempotent(r.Context(), r.Guard, fn) }

func (r *rig) try(fn work) error {
	_, err := r.call(fn)
	return err
}

// repeat makes n calls, and returns the last one's error.
func (r *rig) repeat(n int, fn work) (err error) {
	for range n {
		err = r.try(fn)
	}
	return err
}

// start makes n calls in the background, and returns once they all wait.
func (r *rig) start(n int, fn work) <-chan error {
	done := make(chan error, n)
	for range n {
		go func() { done <- r.try(fn) }()
	}
	synctest.Wait()
	return done
}

func (r *rig) within(limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	r.Cleanup(cancel)
	return ctx
}

var errHungUp = errors.New("hung up")

func (r *rig) hangingUpAfter(wait time.Duration) context.Context {
	ctx, cancel := context.WithCancelCause(r.Context())
	time.AfterFunc(wait, func() { cancel(errHungUp) })
	return ctx
}

// script returns each error in turn, and the last from then on, beside the
// number of the run.
func script(errs ...error) work {
	runs := 0
	return func(context.Context) (int, error) {
		runs++
		return runs, errs[min(runs, len(errs))-1]
	}
}

func after(wait time.Duration, err error) work {
	return func(ctx context.Context) (int, error) {
		select {
		case <-time.After(wait):
			return 1, err
		case <-ctx.Done():
			return 1, ctx.Err()
		}
	}
}

func succeed(context.Context) (int, error) { return 1, nil }
func fail(context.Context) (int, error)    { return 1, errDown }

func hang(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 1, ctx.Err()
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
