package boundary_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/scope"
	"github.com/staunch/staunch/observe"
)

func TestNotAppliedBelongsToTheUnitThatProvedIt(t *testing.T) {
	r := newRig(t)
	claimed := r.Do(t.Context(), "job", returning(fault.NotApplied(errDown)))
	refused := r.Do(t.Context(), "job", returning(errRefused))
	group := r.Group(t.Context(), "job", func(g *boundary.Group) {
		g.Go(returning(nil))
		g.Go(returning(fault.NotApplied(errDown)))
	})
	for err, want := range map[error]fault.Effect{claimed: fault.CallNotApplied, refused: fault.MayHaveApplied, group: fault.MayHaveApplied} {
		if got := r.catalog.Classify(t.Context(), err).Effect; got != want {
			t.Errorf("%v: got effect %d, want %d", err, got, want)
		}
	}
}

func TestWorkThatHungFailsEvenIfItsCallerLeftFirst(t *testing.T) {
	for name, tc := range map[string]struct {
		patience time.Duration
		paced    bool
		want     string
	}{
		"impatient caller": {time.Millisecond, false, "DEBUG job cancelled"},
		"hung":             {time.Second, false, "ERROR job timeout"},
		"slow upload":      {time.Second, true, "DEBUG job cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				_ = r.Do(t.Context(), "job", func(context.Context) error { time.Sleep(10 * time.Millisecond); return nil })
				request := &scope.Request{Deadline: time.Now().Add(tc.patience), Transport: transport{tc.paced}}
				ctx, cancel := context.WithDeadline(scope.With(t.Context(), request), request.Deadline)
				defer cancel()
				_ = r.Do(ctx, "job", untilCancelled)
				r.expect(t, tc.want)
			})
		})
	}
}

func TestAnAbortIsSilentButHidesNothing(t *testing.T) {
	r := newRig(t)
	ctx := scope.With(t.Context(), &scope.Request{Transport: transport{}})
	abort := func(context.Context) error { panic(io.EOF) }
	err := r.Do(ctx, "job", abort)
	if event := <-r.events; err == nil || event.Verdict.Class != fault.Cancelled || event.Panicked {
		t.Errorf("got %v, %+v", err, event)
	}
	_ = r.Do(ctx, "job", func(ctx context.Context) error { boundary.Report(ctx, err); return nil })
	r.expect(t)
	_ = r.Group(ctx, "job", func(g *boundary.Group) { g.Go(abort); g.Go(returning(errStrange)) })
	r.expect(t, "ERROR job internal")
}

func TestTheObserverHearsOfEveryUnit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_ = r.Do(t.Context(), "outer", func(ctx context.Context) error {
			time.Sleep(time.Second)
			_ = r.Do(ctx, "panics", explode)
			_ = r.Do(ctx, "reports", func(ctx context.Context) error { boundary.Report(ctx, errDown); return errMissing })
			return nil
		})
		for _, want := range []string{"panics bug 0s true true", "reports failure 0s true false", "outer success 1s false false"} {
			e := <-r.events
			if got := fmt.Sprint(e.Name, " ", e.Verdict.Class, e.Duration, e.Nested, e.Panicked); got != want || e.Type != observe.Work {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestAnObserversPanicIsLoggedAndSparesTheWork(t *testing.T) {
	var r rig
	b := boundary.New(boundary.Config{Logger: r.Logger(), Observer: observe.Func(func(context.Context, observe.Event) { panic("oops") })})
	if err := b.Do(t.Context(), "job", returning(nil)); err != nil {
		t.Error(err)
	}
	r.expect(t, "ERROR job internal")
}
