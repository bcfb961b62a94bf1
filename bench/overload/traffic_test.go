package overload

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const ms = time.Millisecond

// world is the clock, the chance and the goroutines of one run.
type world struct {
	*testing.T
	start time.Time

	mu     sync.Mutex
	chance *rand.Rand
	// Arrivals have a source of their own, so that each contender gets the same.
	arrivals *rand.Rand

	idle chan func()
	busy sync.WaitGroup
}

func newWorld(t *testing.T, variant uint64) *world {
	w := &world{
		T: t, start: time.Now(), idle: make(chan func()),
		chance: rand.New(rand.NewPCG(*seed, 2*variant)), arrivals: rand.New(rand.NewPCG(*seed, 2*variant+1)),
	}
	t.Cleanup(func() {
		w.busy.Wait()
		close(w.idle)
	})
	return w
}

func (w *world) now() time.Duration { return time.Since(w.start) }

func (w *world) sleepUntil(at time.Duration) { time.Sleep(at - w.now()) }

// spawn is a go statement that reuses goroutines, since growing a new stack
// would be much of the cost of a request.
func (w *world) spawn(task func()) {
	w.busy.Add(1)
	select {
	case w.idle <- task:
	default:
		go func() {
			for more := true; more; task, more = <-w.idle {
				task()
				w.busy.Done()
			}
		}()
	}
}

func (w *world) lognormal(mean time.Duration, sigma float64) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return scaled(mean, math.Exp(sigma*w.chance.NormFloat64()-sigma*sigma/2))
}

func (w *world) happens(probability float64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.chance.Float64() < probability
}

// offer starts requests at Poisson arrivals from now on, never waiting for one
// to end, and returns at the last arrival.
func (w *world) offer(until time.Duration, rate func(at time.Duration) float64, request func(at time.Duration)) {
	for next := w.now(); ; {
		if next += scaled(time.Second, w.arrivals.ExpFloat64()/rate(next)); next >= until {
			return
		}
		at := next
		w.sleepUntil(at)
		w.spawn(func() { request(at) })
	}
}

func steady(rate float64) func(time.Duration) float64 {
	return func(time.Duration) float64 { return rate }
}

func scaled(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

// tally counts requests, and those that went well.
type tally struct{ sent, good atomic.Int64 }

func (t *tally) count(good bool) {
	if t.sent.Add(1); good {
		t.good.Add(1)
	}
}

func (t *tally) share() float64 { return float64(t.good.Load()) / float64(t.sent.Load()) }
