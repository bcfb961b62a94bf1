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
	mu    sync.Mutex
	limit rate.Limit // zero if there is none
	full  time.Duration
}

// set changes the limit, and keeps the turns that have been taken.
func (b *bucket) set(now time.Duration, policy RateLimit) {
	var limit rate.Limit
	if policy.PerSecond > 0 {
		limit = rate.New(policy.PerSecond, policy.Burst)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit, b.full = limit, limit.Inherit(b.limit, b.full, now)
}

// reserve takes a turn, unless the wait for it is longer than patience.
func (b *bucket) reserve(now, patience time.Duration) (wait time.Duration, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit == (rate.Limit{}) {
		return 0, true
	}
	full, wait := b.limit.Take(b.full, now)
	if wait > max(0, patience) {
		return wait, false
	}
	b.full = full
	return wait, true
}

// pace waits for the attempt's turn, or ends the call.
func (c *call) pace() error {
	g := c.guard
	patience := min(c.policy.RateLimit.MaxWait, c.timeLeft(c.attemptStart)-c.breaker.usual.Mean()-1)
	wait, ok := g.bucket.reserve(c.attemptStart, patience)
	switch {
	case !ok:
		return c.reject(g.rejection(c.policy, ErrRateLimited, wait))
	case wait == 0:
		return nil
	case !backoff.Sleep(c.ctx, wait):
		g.bucket.refund()
		return c.abandon()
	}
	c.attemptStart = g.now()
	return nil
}

// refund gives back a turn that was not used.
func (b *bucket) refund() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.full = b.limit.Refund(b.full)
}
