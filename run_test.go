package staunch_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch"
)

// story notes what happened, and when in virtual time.
type story struct {
	mu     sync.Mutex
	start  time.Time
	events []string
}

func newStory() *story { return &story{start: time.Now()} }

func (s *story) step(name string) func(context.Context) error {
	return func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, fmt.Sprint(name, " ", time.Since(s.start)))
		return nil
	}
}

func (s *story) want(t *testing.T, events ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.events, events) {
		t.Errorf("got  %q\nwant %q", s.events, events)
	}
}

func (s *story) part(name string) staunch.Part {
	return staunch.Part{Name: name, Start: s.step("start " + name), Run: untilAsked, Drain: s.step("drain " + name)}
}

func untilAsked(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func after(wait time.Duration, then func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		time.Sleep(wait)
		return then(ctx)
	}
}

func failing(context.Context) error   { return errDatabase }
func panicking(context.Context) error { panic(errDatabase) }

// runFor asks the service to stop after a while.
func runFor(t *testing.T, d time.Duration, svc *staunch.Service, parts ...staunch.Part) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(d, cancel).Stop()
	return svc.Run(ctx, parts...)
}

func TestReadyOnlyBetweenStartAndDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc, _ := newService(t, staunch.Config{DrainDelay: time.Second})
		seen := make(chan bool, 4)
		seen <- svc.Ready()
		for _, at := range []time.Duration{500, 1500, 2500} {
			time.AfterFunc(at*time.Millisecond, func() { seen <- svc.Ready() })
		}
		check(t, runFor(t, 2*time.Second, svc, staunch.Part{Name: "a", Start: after(time.Second, newStory().step("")), Run: untilAsked}))
		if got := fmt.Sprint(<-seen, <-seen, <-seen, <-seen); got != "true false true false" {
			t.Errorf("outside Run, starting, serving, draining: %s", got)
		}
	})
}

func TestRunEndsWhenEveryPartHasFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc, _ := newService(t, staunch.Config{})
		s := newStory()
		svc.Cleanup("db", s.step("close"))
		check(t, svc.Run(t.Context(), staunch.Part{Name: "a", Run: s.step("a")}, staunch.Part{Name: "b", Run: after(time.Hour, s.step("b"))}))
		s.want(t, "a 0s", "b 1h0m0s", "close 1h0m0s")
		wantMentions(t, svc.Run(t.Context()), "already run")
	})
}

func TestFailedPartStopsTheService(t *testing.T) {
	for name, c := range map[string]struct {
		part  staunch.Part
		says  string
		stack bool
	}{
		"start":       {staunch.Part{Name: "b", Start: failing, Run: untilAsked}, `start "b"`, false},
		"start panic": {staunch.Part{Name: "b", Start: panicking, Run: untilAsked}, `start "b"`, true},
		"incomplete":  {staunch.Part{Name: "b"}, "needs a Name and a Run", false},
		"run":         {staunch.Part{Name: "b", Run: failing}, `run "b"`, false},
		"run panic":   {staunch.Part{Name: "b", Run: panicking}, `run "b"`, true},
		"goexit":      {staunch.Part{Name: "b", Run: func(context.Context) error { runtime.Goexit(); return nil }}, "Goexit", true},
		"unasked":     {staunch.Part{Name: "b", Run: func(context.Context) error { return context.Canceled }}, "canceled", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				svc, log := newService(t, staunch.Config{DrainDelay: time.Hour})
				s := newStory()
				svc.Cleanup("db", s.step("close"))
				err := svc.Run(t.Context(), s.part("a"), c.part)
				wantMentions(t, err, c.says)
				s.want(t, "start a 0s", "drain a 0s", "close 0s")
				records := log.Where("level", "ERROR")
				if len(records) != 1 || (records[0]["stack"] != nil) != c.stack || strings.Contains(fmt.Sprint(log, err), password) {
					t.Errorf("Run = %v; log:\n%s", err, log)
				}
			})
		})
	}
}

func TestStopDuringStartUpIsCleanAndStartsNothingMore(t *testing.T) {
	for _, start := range []func(context.Context) error{untilAsked, func(ctx context.Context) error { <-ctx.Done(); return nil }} {
		synctest.Test(t, func(t *testing.T) {
			svc, _ := newService(t, staunch.Config{DrainDelay: time.Hour})
			s := newStory()
			check(t, runFor(t, time.Second, svc, s.part("a"), staunch.Part{Name: "b", Start: start, Run: untilAsked}, s.part("c")))
			s.want(t, "start a 0s", "drain a 1s")
		})
	}
}

func TestPartMayReturnItsContextsEndButHidesNothingBehindIt(t *testing.T) {
	for _, drain := range []func(context.Context) error{nil, func(context.Context) error { return nil }} {
		for _, other := range []error{nil, errDatabase} {
			synctest.Test(t, func(t *testing.T) {
				svc, _ := newService(t, staunch.Config{})
				err := runFor(t, time.Second, svc, staunch.Part{Name: "a", Drain: drain, Run: func(ctx context.Context) error {
					<-ctx.Done()
					return errors.Join(fmt.Errorf("poll: %w", context.Cause(ctx)), other)
				}})
				if !errors.Is(err, other) {
					t.Errorf("Run = %v, want %v", err, other)
				}
			})
		}
	}
}

func TestFatalDrainsAndRunReturnsTheFirstError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		svc, log := newService(t, staunch.Config{})
		s, second := newStory(), errors.New("second")
		svc.Cleanup("db", s.step("close"))
		svc.Boundary().Go(t.Context(), "audit", after(time.Second, func(ctx context.Context) error {
			svc.Fatal(nil)
			wasReady := svc.Ready()
			svc.Fatal(errDatabase)
			svc.Fatal(second)
			if !wasReady || svc.Ready() {
				t.Errorf("ready before: %v; after: %v", wasReady, svc.Ready())
			}
			return after(time.Second, s.step("audit"))(ctx)
		}))
		if err := svc.Run(t.Context(), s.part("a")); !errors.Is(err, errDatabase) || errors.Is(err, second) || len(log.Where("level", "ERROR")) != 2 {
			t.Errorf("Run = %v; log:\n%s", err, log)
		}
		s.want(t, "start a 0s", "drain a 1s", "audit 2s", "close 2s")
	})
}
