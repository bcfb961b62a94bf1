package guard_test

import (
	"math"
	"math/rand"
	"testing"
	"testing/quick"
	"time"

	"github.com/staunch/staunch/guard"
)

func seeded(cases int) *quick.Config {
	return &quick.Config{MaxCount: cases, Rand: rand.New(rand.NewSource(1))}
}

func TestADelayStaysBetweenZeroAndMax(t *testing.T) {
	err := quick.Check(func(base, limit, previous int64, scale, jitter uint8, retry int16) bool {
		b := guard.Backoff{Base: time.Duration(base >> (scale % 64)), Max: time.Duration(limit&math.MaxInt64>>(scale%60) + 1), Jitter: guard.Jitter(jitter % 5)}
		delay := b.Delay(int(retry)>>(scale%16), time.Duration(previous))
		return delay >= 0 && delay <= b.Max
	}, seeded(20_000))
	if err != nil {
		t.Error(err)
	}
}

func TestEachJitterFillsItsRange(t *testing.T) {
	for _, c := range []struct {
		jitter    guard.Jitter
		retry     int
		low, high time.Duration
	}{
		{guard.FullJitter, 3, 0, 8}, {guard.FullJitter, 1100, 0, 30},
		{guard.EqualJitter, 3, 4, 8}, {guard.EqualJitter, 1100, 15, 30},
		{guard.DecorrelatedJitter, 3, 2, 15},
		{guard.AdditiveJitter, 3, 8, 10}, {guard.AdditiveJitter, 1100, 28, 30},
		{guard.NoJitter, 3, 8, 8}, {guard.NoJitter, 1100, 30, 30},
	} {
		b := guard.Backoff{Base: 2 * time.Second, Max: 30 * time.Second, Jitter: c.jitter}
		low, high := time.Hour, time.Duration(0)
		for range 5000 {
			delay := b.Delay(c.retry, 5*time.Second)
			low, high = min(low, delay), max(high, delay)
		}
		if low.Round(time.Second) != c.low*time.Second || high.Round(time.Second) != c.high*time.Second {
			t.Errorf("%+v: delays ran from %v to %v", c, low, high)
		}
	}
}
