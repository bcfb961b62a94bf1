// Package backoff computes the waits between attempts.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Exponential returns min(limit, base·2ⁿ) for any n, without overflow.
func Exponential(base, limit time.Duration, n int) time.Duration {
	if n >= 63 || base > limit>>n {
		return limit
	}
	return base << n
}

// Between returns a uniformly random duration from low up to high.
func Between(low, high time.Duration) time.Duration {
	if high <= low {
		return low
	}
	return low + rand.N(high-low)
}

// Sleep waits for d, and reports whether ctx outlived it.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
