// Package rate is a token bucket that is kept as one number.
package rate

import (
	"math"
	"time"
)

// Limit is a rate and a burst.
type Limit struct{ interval, tolerance time.Duration }

// Valid reports whether perSecond is a rate that a Limit can keep.
func Valid(perSecond float64) bool { return perSecond >= 1e-8 && perSecond <= 1e9 }

// New returns a limit. A burst of zero is one second's worth, and at least one.
func New(perSecond float64, burst int) Limit {
	size := float64(burst)
	if burst == 0 {
		size = math.Ceil(perSecond)
	}
	const longest = 1e18 // so that sums cannot overflow
	interval := float64(time.Second) / perSecond
	return Limit{time.Duration(interval), time.Duration(min(math.Floor(interval)*(size-1), longest))}
}

// Take takes a token from a bucket that will be full again at the time full. It
// returns that time afterwards, and how long it is until the token is there. To
// leave the token, keep the old time.
func (l Limit) Take(full, now time.Duration) (nextFull, wait time.Duration) {
	full = max(full, now)
	return full + l.interval, max(0, full-l.tolerance-now)
}

// Inherit returns the time at which a bucket that was kept under old will be full
// under l. It lacks as many tokens as before, up to l's burst.
func (l Limit) Inherit(old Limit, full, now time.Duration) time.Duration {
	if l == old || full <= now {
		return full
	}
	lacking := float64(full-now) / float64(max(old.interval, 1))
	return now + time.Duration(min(lacking*float64(l.interval), float64(l.tolerance+l.interval)))
}

// Refund undoes a Take.
func (l Limit) Refund(full time.Duration) time.Duration { return full - l.interval }
