package shed_test

import (
	"math"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/staunch/staunch/shed"
)

func TestEachKeyGetsItsBurstAndThenItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := must(shed.NewRateLimit(shed.Rate{PerSecond: 10, Burst: 3}))
		allowed := 0
		for range 1000 {
			if limit.Allow("a") == nil {
				allowed++
			}
			time.Sleep(ms)
		}
		if allowed != 12 || limit.Allow("b") != nil {
			t.Errorf("%d were allowed", allowed)
		}
		_ = limit.Allow("a")
		if v := verdictOf(limit.Allow("a")); v.Status != 429 || v.RetryAfter != 100*ms || !v.Refused() {
			t.Errorf("got %+v", v)
		}
	})
}

func TestAFloodOfKeysDoesNotFreeABusyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := must(shed.NewRateLimit(shed.Rate{PerSecond: 5, MaxKeys: 100}))
		for range 5 {
			_ = limit.Allow("busy")
		}
		for i := range 10_000 {
			if err := limit.Allow(strconv.Itoa(i)); err != nil {
				t.Fatal(err)
			}
		}
		if limit.Allow("busy") == nil {
			t.Error("the busy key was forgotten")
		}
	})
}

func TestABadRateIsRefused(t *testing.T) {
	for _, rate := range []shed.Rate{{}, {PerSecond: math.NaN()}, {PerSecond: math.Inf(1)}, {PerSecond: 1, Burst: -1}, {PerSecond: 1, MaxKeys: -1}} {
		if _, err := shed.NewRateLimit(rate); err == nil {
			t.Errorf("%+v was taken", rate)
		}
	}
}
