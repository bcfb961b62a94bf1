package rate_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/staunch/staunch/internal/rate"
)

func TestABurstIsFreeAndTheRestAreSpacedOut(t *testing.T) {
	const s = time.Second
	for limit, want := range map[rate.Limit][]time.Duration{
		rate.New(1, 3):              {0, 0, 0, s, 2 * s},
		rate.New(2, 0):              {0, 0, s / 2, s, 3 * s / 2},
		rate.New(0.5, 0):            {0, 2 * s, 4 * s, 6 * s, 8 * s},
		rate.New(1e-8, math.MaxInt): {0, 0, 0, 0, 0},
	} {
		var full time.Duration
		waits := make([]time.Duration, len(want))
		for i := range waits {
			full, waits[i] = limit.Take(full, time.Hour)
		}
		if !slices.Equal(waits, want) {
			t.Errorf("%v: waits %v, want %v", limit, waits, want)
		}
	}
}

func TestOnlyARateThatCanBeKeptIsValid(t *testing.T) {
	for perSecond, want := range map[float64]bool{1e-8: true, 1e9: true, 0: false, -1: false, math.Inf(1): false, math.NaN(): false} {
		if rate.Valid(perSecond) != want {
			t.Errorf("Valid(%v) is not %v", perSecond, want)
		}
	}
}

func TestANewLimitInheritsTheTokensTakenUpToItsBurst(t *testing.T) {
	for burst, want := range map[int]time.Duration{10: 500 * time.Millisecond, 2: 200 * time.Millisecond} {
		if full := rate.New(10, burst).Inherit(rate.New(1, 5), time.Hour+5*time.Second, time.Hour); full != time.Hour+want {
			t.Errorf("with a burst of %d: full after %v, want %v", burst, full-time.Hour, want)
		}
	}
}
