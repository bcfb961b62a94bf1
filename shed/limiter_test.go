package shed_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/testkit"
	"github.com/staunch/staunch/observe"
	"github.com/staunch/staunch/shed"
)

const ms = time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verdictOf(err error) fault.Verdict {
	return (*fault.Catalog)(nil).Classify(context.Background(), err)
}

// serve admits one request, which holds one of workers for took.
func serve(ctx context.Context, l *shed.Limiter, workers chan struct{}, took time.Duration) error {
	ticket, err := l.Admit(ctx, "route")
	if err != nil {
		return err
	}
	defer ticket.Done(fault.Success)
	workers <- struct{}{}
	time.Sleep(took)
	<-workers
	return nil
}

// load sends a request every gap, to four workers that take 20 ms.
func load(l *shed.Limiter, gap, length time.Duration, each func()) {
	workers := make(chan struct{}, 4)
	var requests sync.WaitGroup
	for range length / gap {
		requests.Go(func() { _ = serve(context.Background(), l, workers, 20*ms) })
		time.Sleep(gap)
		each()
	}
	requests.Wait()
}

func TestTheLimitSettlesUnderLongOverloadAndThenGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(shed.New(shed.Config{Logger: new(testkit.Log).Logger()}))
		load(l, 10*ms, 5*time.Second, func() {})
		start, highest := time.Now(), 0
		load(l, 4*ms, 2*time.Minute, func() {
			if time.Since(start) > 10*time.Second {
				highest = max(highest, l.Stats().Limit)
			}
		})
		if stats := l.Stats(); highest < 4 || highest > 16 || stats.Refused < 5000 || stats.Refused > 7500 || stats.InFlight != 0 {
			t.Errorf("the limit reached %d, and ended with %+v", highest, stats)
		}
		if time.Sleep(time.Minute); l.Stats().Limit != 0 {
			t.Errorf("the limit stays: %+v", l.Stats())
		}
	})
}

func TestADisabledLimiterRefusesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(shed.New(shed.Config{Policy: shed.Policy{Disabled: true}}))
		if load(l, ms, 2*time.Second, func() {}); l.Stats() != (shed.Stats{}) {
			t.Errorf("got %+v", l.Stats())
		}
	})
}

func TestTheFixedLimitKeepsRoomForHigherRanksAndCanChange(t *testing.T) {
	l := must(shed.New(shed.Config{Policy: shed.Policy{MaxConcurrent: 20}}))
	var last shed.Ticket
	fill := func(c shed.Criticality) int {
		for {
			ticket, err := l.Admit(shed.WithCriticality(t.Context(), c), "route")
			if err != nil {
				if v := verdictOf(err); v.Code != "overloaded" || !v.Refused() || v.RetryAfter <= 0 || !v.Rejection {
					t.Errorf("refused with %+v", v)
				}
				return l.Stats().InFlight
			}
			last = ticket
		}
	}
	for i, c := range []shed.Criticality{shed.Sheddable, shed.SheddablePlus, shed.Critical} {
		if got, want := fill(c), []int{14, 17, 20}[i]; got != want {
			t.Errorf("%v fills %d, want %d", c, got, want)
		}
	}
	last.Done(fault.Success)
	last.Done(fault.Success)
	new(shed.Ticket).Done(fault.Success)
	if got := l.Stats().InFlight; got != 19 {
		t.Errorf("%d in flight after one ended", got)
	}
	if err := l.SetPolicy(shed.Policy{MaxConcurrent: 30}); err != nil || fill(shed.Critical) != 30 {
		t.Errorf("got %v and %+v", err, l.Stats())
	}
	if _, err := shed.New(shed.Config{Policy: shed.Policy{MaxConcurrent: -1}}); err == nil {
		t.Error("a negative limit was taken")
	}
}

func TestADeadlineThatCannotBeMetIsRefusedUntilTheEvidenceIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, workers := must(shed.New(shed.Config{})), make(chan struct{}, 1)
		within := func(d time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			return serve(ctx, l, workers, 100*ms)
		}
		for range 10 {
			if err := within(110 * ms); err != nil {
				t.Fatal(err)
			}
		}
		if v := verdictOf(within(50 * ms)); v.Code != "deadline_too_short" || v.Class != fault.Outcome || !v.Refused() {
			t.Errorf("got %+v", v)
		}
		if time.Sleep(time.Minute); within(50*ms) != nil {
			t.Error("it is still refused")
		}
	})
}

func TestAStalledRouteTakesATrickleAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, workers := must(shed.New(shed.Config{})), make(chan struct{}, 1)
		var requests sync.WaitGroup
		send := func(n int) (refused int64) {
			before := l.Stats().Refused
			for range n {
				requests.Go(func() {
					ctx, cancel := context.WithTimeout(t.Context(), 100*ms)
					defer cancel()
					if err := serve(ctx, l, workers, ms); err != nil && !verdictOf(err).Transient {
						t.Error(err)
					}
				})
				time.Sleep(5 * ms)
			}
			return l.Stats().Refused - before
		}
		send(200)
		workers <- struct{}{}
		if refused := send(1000); refused < 900 || refused > 980 {
			t.Errorf("%d of 1000 were refused during the stall", refused)
		}
		<-workers
		if send(100); send(200) != 0 {
			t.Error("requests are refused half a second after the stall")
		}
		requests.Wait()
	})
}

func TestInventedRoutesDoNotPushOutAKnownOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(shed.New(shed.Config{}))
		for range 10 {
			_ = serve(t.Context(), l, make(chan struct{}, 1), 100*ms)
		}
		for i := range 10_000 {
			ticket := must(l.Admit(t.Context(), strconv.Itoa(i)))
			ticket.Done(fault.Success)
		}
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		if _, err := l.Admit(ctx, "route"); err == nil {
			t.Error("the route's usual time was forgotten")
		}
	})
}

func TestFeaturesGoOffInOrderAndComeBackInReverse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log testkit.Log
		var changes []string
		l := must(shed.New(shed.Config{Policy: shed.Policy{MaxConcurrent: 1}, Logger: log.Logger(), Observer: observe.Func(func(_ context.Context, e observe.Event) {
			changes = append(changes, e.Name+" "+e.State)
		})}))
		features := []*shed.Feature{must(l.Feature("ads", shed.Sheddable)), must(l.Feature("reviews", shed.SheddablePlus)), must(l.Feature("search", shed.Critical))}
		must(l.Admit(t.Context(), "route"))
		for i := range 200 {
			if i < 30 {
				_, _ = l.Admit(t.Context(), "route")
			}
			for _, f := range features {
				_, _ = f.Enter(t.Context())
			}
			time.Sleep(100 * ms)
		}
		if want := []string{"ads off", "reviews off", "reviews on", "ads on"}; !slices.Equal(changes, want) || len(log.Where("level", "WARN")) != 2 {
			t.Errorf("got %q, and\n%s", changes, &log)
		}
	})
}

func TestAFeatureObeysTheHandAndLowersItsCalls(t *testing.T) {
	l := must(shed.New(shed.Config{Policy: shed.Policy{MaxConcurrent: 1}, Logger: new(testkit.Log).Logger()}))
	f := must(l.Feature("ads", shed.Sheddable))
	f.Set(shed.Off)
	if _, err := f.Enter(t.Context()); !errors.Is(err, shed.ErrFeatureOff) || verdictOf(err).Class != fault.Failure {
		t.Errorf("got %v", err)
	}
	must(l.Admit(t.Context(), "route"))
	_, _ = l.Admit(t.Context(), "route")
	f.Set(shed.On)
	if ctx, err := f.Enter(t.Context()); err != nil || shed.CriticalityOf(ctx).String() != "SHEDDABLE" {
		t.Errorf("got %v, %v", shed.CriticalityOf(ctx), err)
	}
	for name, c := range map[string]shed.Criticality{"ads": shed.Critical, "": shed.Critical, "other": 9} {
		if _, err := l.Feature(name, c); err == nil {
			t.Errorf("feature %q of rank %d was taken", name, c)
		}
	}
}

func TestSlowUploadsAreNoQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(shed.New(shed.Config{Policy: shed.Policy{MaxConcurrent: 10}}))
		var requests sync.WaitGroup
		for i := range 3000 {
			requests.Go(func() {
				ticket, err := l.Admit(t.Context(), "route")
				if err != nil {
					return
				}
				ticket.Pause()
				if i > 500 && i%4 != 0 {
					time.Sleep(5 * time.Second)
				}
				ticket.Resume()
				time.Sleep(20 * ms)
				ticket.Done(fault.Success)
			})
			time.Sleep(10 * ms)
		}
		if requests.Wait(); l.Stats() != (shed.Stats{}) {
			t.Errorf("got %+v", l.Stats())
		}
		// A stream can begin while its upload is paused.
		ticket := must(l.Admit(t.Context(), "route"))
		ticket.Pause()
		ticket.Done(fault.Success)
		if ticket.Resume(); l.Stats().InFlight != 0 {
			t.Errorf("got %+v", l.Stats())
		}
	})
}

func TestBurstsWithRoomToSpareDoNotKeepTheLimitOn(t *testing.T) {
	for _, gap := range []time.Duration{10 * ms, 200 * ms} {
		synctest.Test(t, func(t *testing.T) {
			var log testkit.Log
			l, workers := must(shed.New(shed.Config{Logger: log.Logger()})), make(chan struct{}, 4)
			var requests sync.WaitGroup
			send := func(n int, gap time.Duration) {
				for range n {
					// No two events share an instant, whose order would be left to chance.
					requests.Go(func() { _ = serve(t.Context(), l, workers, 20*ms+137) })
					time.Sleep(gap + 1009)
				}
			}
			bursts := func(n int) {
				for range n {
					send(20, 0)
					send(int(3*time.Second/gap), gap)
				}
			}
			send(500, 10*ms)
			send(1500, 2*ms)
			bursts(5)
			before := l.Stats().Refused
			bursts(10)
			requests.Wait()
			if more := l.Stats().Refused - before; before == 0 || more != 0 {
				t.Errorf("with a request every %v: %d refused at first, and %d later", gap, before, more)
			}
			if len(log.Where("msg", "shedding on")) != 1 || len(log.Where("msg", "shedding off")) != 1 {
				t.Errorf("logged\n%s", &log)
			}
		})
	}
}

func TestATriflingRouteIsWatchedAgainOnceItIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := must(shed.New(shed.Config{Logger: new(testkit.Log).Logger()}))
		for range 1000 {
			ticket := must(l.Admit(t.Context(), "route"))
			ticket.Done(fault.Success)
			time.Sleep(10 * ms)
		}
		most := 0
		load(l, 2*ms, 20*time.Second, func() { most = l.Stats().InFlight })
		if stats := l.Stats(); stats.Refused < 5000 || most > 30 {
			t.Errorf("ended with %d in flight, and %+v", most, stats)
		}
	})
}
