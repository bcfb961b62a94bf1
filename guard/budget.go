package guard

import (
	"math"
	"time"
)

const budgetSpan = 10 * time.Second

// budget allows retries in proportion to recent calls.
type budget struct{ window }

// deposit reports whether the call is in the sample, as all are but at high rates.
func (b *budget) deposit(now time.Duration, drawn bool) bool {
	return b.addGood(now, budgetSpan, drawn)
}

// withdraw takes one retry, if one is left.
func (b *budget) withdraw(now time.Duration, policy Budget) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	newest := b.slide(now, budgetSpan)
	if policy.left(b.sum(0)) == 0 {
		return false
	}
	newest.bad++
	return true
}

// refund undoes a withdraw that was not used.
func (b *budget) refund() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buckets[b.newest].bad = max(0, b.buckets[b.newest].bad-1)
}

func (b Budget) left(recent tally) int {
	if b.Ratio == Unlimited {
		return math.MaxInt
	}
	earned := int(min(b.Ratio*float64(recent.calls), math.MaxInt32))
	return max(0, max(earned, b.Floor)-int(recent.bad))
}
