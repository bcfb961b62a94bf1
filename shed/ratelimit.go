package shed

import (
	"cmp"
	"errors"
	"hash/maphash"
	"sync"
	"time"

	"github.com/staunch/staunch/internal/evict"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/rate"
)

// Rate describes a [RateLimit].
type Rate struct {
	// PerSecond is what each key may sustain. Required.
	PerSecond float64
	// Burst is what a key that has been idle may use at once. Default: one
	// second's worth.
	Burst int
	// MaxKeys bounds the keys remembered. Past it, those that have used the least
	// are forgotten. Default: 10,000.
	MaxKeys int
}

// RateLimit bounds the requests of each key, such as a tenant, in this process.
// It is safe for concurrent use.
type RateLimit struct {
	limit   rate.Limit
	maxKeys int
	epoch   time.Time
	seed    maphash.Seed

	mu sync.Mutex
	// Keys are kept as hashes, since they may be long or secret.
	fullAt map[uint64]time.Duration
}

// NewRateLimit returns a rate limit.
func NewRateLimit(r Rate) (*RateLimit, error) {
	if !rate.Valid(r.PerSecond) || r.Burst < 0 || r.MaxKeys < 0 {
		return nil, errors.New("shed: a Rate needs a positive PerSecond, of at most a billion, and no negative Burst or MaxKeys")
	}
	return &RateLimit{
		limit: rate.New(r.PerSecond, r.Burst), maxKeys: cmp.Or(r.MaxKeys, 10_000),
		epoch: time.Now(), seed: maphash.MakeSeed(), fullAt: map[uint64]time.Duration{},
	}, nil
}

// Allow counts one request. Over the limit it returns an error for the handler to
// return: 429 or RESOURCE_EXHAUSTED, with the wait. That error says that the
// request was not applied, so call Allow before anything is changed.
func (l *RateLimit) Allow(key string) error {
	hash, now := maphash.String(l.seed, key), time.Since(l.epoch)
	l.mu.Lock()
	defer l.mu.Unlock()
	full, wait := l.limit.Take(l.fullAt[hash], now)
	if wait > 0 {
		return &mark.Mark{Code: mark.RateLimited, RetryAfter: wait, Effect: mark.WorkNotApplied, Rejection: true}
	}
	evict.MakeRoom(l.fullAt, hash, l.maxKeys, cmp.Compare)
	l.fullAt[hash] = full
	return nil
}
