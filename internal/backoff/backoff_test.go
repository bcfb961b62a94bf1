package backoff_test

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/internal/backoff"
)

func TestExponentialDoublesUpToTheLimitWithoutOverflow(t *testing.T) {
	for n, want := range map[int]time.Duration{0: 2, 1: 4, 3: 16, 4: 30, 62: 30, 63: 30, 1100: 30} {
		if got := backoff.Exponential(2*time.Second, 30*time.Second, n); got != want*time.Second {
			t.Errorf("n = %d: got %v", n, got)
		}
	}
	if got := backoff.Exponential(time.Second, math.MaxInt64, 40); got != math.MaxInt64 {
		t.Errorf("overflowed to %v", got)
	}
}

func TestBetweenCoversItsRangeAndNoMore(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 1000 {
		seen[backoff.Between(5, 8)] = true
	}
	if len(seen) != 3 || !seen[5] || !seen[6] || !seen[7] || backoff.Between(5, 5) != 5 {
		t.Errorf("saw %v", seen)
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		start := time.Now()
		first, second := backoff.Sleep(ctx, time.Second), backoff.Sleep(ctx, time.Hour)
		if !first || second || time.Since(start) != 3*time.Second {
			t.Errorf("got %v and %v after %v", first, second, time.Since(start))
		}
	})
}
