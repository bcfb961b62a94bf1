package guard

import (
	"sync"
	"time"

	"github.com/staunch/staunch/internal/backoff"
	"github.com/staunch/staunch/internal/rate"
)

// RateLimit keeps this process within a dependency's quota. Every attempt counts.
type RateLimit struct {
	// PerSecond, if set, is the rate to sustain.
	PerSecond float64
	// Burst is what may be sent at once after a pause. Default: a second's worth.
	Burst int
	// MaxWait is the longest that an attempt waits for its turn. Default: 1 second.
	MaxWait time.Duration
}

type bucket struct {
	mu   sync.Mutex
	full time.Duration
}

// reserve takes a turn, unless the wait for it is longer than patience.
func (b *bucket) reserve(now, patience time.Duration, limit RateLimit) (wait time.Duration, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	full, wait := rate.New(limit.PerSecond, limit.Burst).Take(b.full, now)
	if wait > 0 && wait >= patience {
		return wait, false
	}
	b.full = full
	return wait, true
}

// pace waits for the attempt's turn, or ends the call.
func (c *call) pace() error {
	g, limit := c.guard, c.policy.RateLimit
	patience := min(limit.MaxWait+1, c.timeLeft(c.attemptStart)-c.breaker.usual.Mean())
	if c.extra {
		patience = 0
	}
	wait, ok := g.bucket.reserve(c.attemptStart, patience, limit)
	switch {
	case !ok:
		return c.reject(g.rejection(c.policy, ErrRateLimited, wait))
	case wait == 0:
		return nil
	case !backoff.Sleep(c.ctx, wait):
		return c.abandon()
	}
	c.attemptStart = g.now()
	return nil
}
