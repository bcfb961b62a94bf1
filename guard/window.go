package guard

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spanBuckets is how finely a window slides.
	spanBuckets = 10
	// keptBuckets is how far back a quiet window can reach.
	keptBuckets = 6 * spanBuckets
)

// tally counts attempts. For the budget, bad counts the retries.
type tally struct{ calls, bad, slow int32 }

func (t *tally) add(other tally) {
	t.calls += other.calls
	t.bad += other.bad
	t.slow += other.slow
}

// cacheLine keeps a counter that every call writes away from fields that every
// call only reads, so that cores do not fight over those.
type cacheLine [64]byte

// window counts over a sliding span of time. The common case, one more good
// call, takes no lock.
type window struct {
	bucketEnd atomic.Int64
	_         cacheLine
	good      atomic.Int32 // not yet in the newest bucket

	mu      sync.Mutex
	newest  int
	buckets [keptBuckets]tally
}

// Past exactCount in one bucket, one good call in sampleOf is counted for all of
// them. That is as good for a ratio, and cores no longer fight over the counter.
const (
	exactCount = 10_000
	sampleOf   = 16
)

func draw() bool { return rand.Uint32()%sampleOf == 0 }

// addGood reports whether this call was one that it counted. drawn says whether
// it is in the sample.
func (w *window) addGood(now, span time.Duration, drawn bool) bool {
	if int64(now) >= w.bucketEnd.Load() {
		w.mu.Lock()
		w.slide(now, span)
		w.mu.Unlock()
	}
	switch {
	case w.good.Load() < exactCount:
		w.good.Add(1)
	case drawn:
		w.good.Add(sampleOf)
	default:
		return false
	}
	return true
}

// slide brings the window up to now, and returns its newest bucket. The caller
// holds mu.
func (w *window) slide(now, span time.Duration) *tally {
	w.buckets[w.newest].calls += w.good.Swap(0)
	end, width := time.Duration(w.bucketEnd.Load()), min(span, forever)/spanBuckets
	if end-now > 2*width { // the span has been shortened
		w.bucketEnd.Store(int64(now + width))
	}
	if now >= end {
		steps := (now-end)/width + 1
		for range min(steps, keptBuckets) {
			w.newest = (w.newest + 1) % keptBuckets
			w.buckets[w.newest] = tally{}
		}
		w.bucketEnd.Store(int64(end + steps*width))
	}
	return &w.buckets[w.newest]
}

// sum adds up one span, and older buckets while it has fewer than minCalls. The
// caller holds mu.
func (w *window) sum(minCalls int) (total tally) {
	for age := 0; age < spanBuckets || age < keptBuckets && int(total.calls) < minCalls; age++ {
		total.add(w.buckets[(w.newest+keptBuckets-age)%keptBuckets])
	}
	return total
}

// record adds t, and returns the sum with it.
func (w *window) record(now, span time.Duration, t tally, minCalls int) tally {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.slide(now, span).add(t)
	return w.sum(minCalls)
}

// peek returns the sum without sliding, so that bucketEnd goes on telling when
// the window was last used.
func (w *window) peek(now, span time.Duration, minCalls int) tally {
	w.mu.Lock()
	snapshot := window{newest: w.newest, buckets: w.buckets}
	snapshot.good.Store(w.good.Load())
	snapshot.bucketEnd.Store(w.bucketEnd.Load())
	w.mu.Unlock()
	return snapshot.record(now, span, tally{}, minCalls)
}

func (w *window) clear() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.good.Store(0)
	w.buckets = [keptBuckets]tally{}
}
