package guard_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/guard"
)

func TestCountsStayCloseAtRatesThatAreSampled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := untimed()
		for range 200_000 {
			_, _ = guard.Call(t.Context(), g, succeed)
		}
		// Ten standard deviations of the sample.
		stats := g.Stats()
		if calls := stats.Hosts[""].Calls; calls < 183_000 || calls > 217_000 || stats.RetriesLeft < 18_300 || stats.RetriesLeft > 21_700 {
			t.Errorf("got %+v", stats)
		}
	})
}

func TestALargeBulkheadAdmitsExactlyItsSizeAlsoAfterShrinking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := quiet(guard.Policy{Timeout: guard.Unlimited, AttemptTimeout: guard.Unlimited})
		release := make(chan struct{})
		var callers sync.WaitGroup
		crowd := func(n int) int {
			for range n {
				callers.Go(func() {
					_, _ = guard.Call(t.Context(), g, func(context.Context) (int, error) { <-release; return 1, nil })
				})
			}
			time.Sleep(time.Second)
			return g.Stats().InFlight
		}
		resize := func(size int) {
			if err := g.SetPolicy(guard.Policy{Bulkhead: guard.Bulkhead{MaxConcurrent: size}}); err != nil {
				t.Fatal(err)
			}
		}
		first := crowd(200)
		resize(160)
		shrunk := crowd(100)
		resize(1024)
		if full := crowd(2000); first != 200 || shrunk != 200 || full != 1024 {
			t.Errorf("%d, then %d, then %d in flight", first, shrunk, full)
		}
		close(release)
		if callers.Wait(); g.Stats().InFlight != 0 {
			t.Errorf("got %+v", g.Stats())
		}
	})
}
