package guard

import (
	"cmp"
	"time"

	"github.com/staunch/staunch/internal/backoff"
)

// Backoff sets the wait before a retry. Its ceiling starts at Base and doubles.
type Backoff struct {
	// Base defaults to 50 milliseconds.
	Base time.Duration
	// Max bounds every wait. A dependency that asks for a longer one is not
	// retried early: the call stops. Default: 5 seconds.
	Max time.Duration
	// Jitter defaults to FullJitter.
	Jitter Jitter
}

// Jitter spreads the retries of callers that failed at the same moment.
type Jitter uint8

// The strategies.
const (
	FullJitter         Jitter = iota // anywhere up to the ceiling; the least work
	EqualJitter                      // in the upper half of the ceiling
	DecorrelatedJitter               // from Base to three times the previous wait
	AdditiveJitter                   // the ceiling, plus up to Base
	NoJitter                         // the ceiling; callers stay in step
)

func (b Backoff) withDefaults() Backoff {
	b.Base, b.Max = min(max(b.Base, 0), forever), min(max(b.Max, 0), forever)
	b.Base = cmp.Or(b.Base, min(50*time.Millisecond, cmp.Or(b.Max, forever)))
	b.Max = cmp.Or(b.Max, max(5*time.Second, b.Base))
	return b
}

// Delay returns the wait before a retry, counted from 1, given the previous
// wait. It is never negative, and never above Max.
func (b Backoff) Delay(retry int, previous time.Duration) time.Duration {
	b = b.withDefaults()
	ceiling := backoff.Exponential(b.Base, b.Max, max(retry, 1)-1)
	switch b.Jitter {
	case EqualJitter:
		return backoff.Between(ceiling/2, ceiling)
	case DecorrelatedJitter:
		return min(b.Max, backoff.Between(b.Base, 3*min(max(previous, b.Base), forever/3)))
	case AdditiveJitter:
		low := max(0, min(ceiling, b.Max-b.Base)) // so that some jitter is left at the cap
		return backoff.Between(low, min(b.Max, low+b.Base))
	case NoJitter:
		return ceiling
	default:
		return backoff.Between(0, ceiling)
	}
}
