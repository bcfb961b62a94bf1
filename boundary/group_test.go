package boundary_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/boundary"
)

func goexit(context.Context) error { runtime.Goexit(); return nil }

func TestAGoroutinesPanicOrExitIsLoggedUnderItsRequest(t *testing.T) {
	r := newRig(t)
	var id string
	_ = r.Do(t.Context(), "request", func(ctx context.Context) error {
		id = boundary.RequestID(ctx)
		r.Go(ctx, "worker", explode)
		r.Go(ctx, "worker", goexit)
		return nil
	})
	if err := r.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	if r.expect(t, "ERROR worker internal", "ERROR worker internal"); len(r.Where("request_id", id)) != 2 {
		t.Errorf("want id %q in\n%s", id, r.String())
	}
}

func TestWaitIsBoundedAndRepeatable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for range 2 {
			r.Go(t.Context(), "job", func(context.Context) error { time.Sleep(time.Minute); return errDown })
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if err := r.Wait(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			cancel()
			if err := r.Wait(t.Context()); err != nil {
				t.Error(err)
			}
		}
		r.expect(t, "ERROR job down", "ERROR job down")
	})
}

func TestAGroupsFirstErrorCancelsTheRest(t *testing.T) {
	r := newRig(t)
	err := r.Group(t.Context(), "fan", func(g *boundary.Group) { g.Go(untilCancelled); g.Go(returning(errMissing)) })
	if r.expect(t, "DEBUG fan missing"); !errors.Is(err, errMissing) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAGroupLogsEveryPanicInOneRecord(t *testing.T) {
	for name, end := range map[string]func(context.Context) error{"panic": explode, "Goexit": goexit} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var caller sync.WaitGroup
			caller.Go(func() {
				_ = r.Group(t.Context(), "fan", func(g *boundary.Group) {
					g.Go(returning(errMissing))
					g.Go(func(ctx context.Context) error { <-ctx.Done(); return end(ctx) })
					_ = end(t.Context())
				})
			})
			caller.Wait()
			if stack := r.expect(t, "ERROR fan internal")[0].Text("stack"); strings.Count(stack, "debug.Stack") != 2 {
				t.Errorf("want two stacks:\n%s", stack)
			}
		})
	}
}

func TestAGroupKeepsToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := newRig(t).Group(t.Context(), "fan", func(g *boundary.Group) {
			g.SetLimit(2)
			for range 6 {
				g.Go(func(context.Context) error { time.Sleep(time.Second); return nil })
			}
		})
		if took := time.Since(start); err != nil || took != 3*time.Second {
			t.Errorf("got %v after %s", err, took)
		}
	})
}
