package overload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/staunch/staunch/guard"
)

// sleeper is a way to back off, with what AWS's simulator gives for it.
type sleeper struct {
	name          string
	delay         func(retry int, previous time.Duration) time.Duration
	calls, millis float64
}

// The simulator doubles its base of 5 ms before the first wait, except when decorrelated.
var sleepers = []sleeper{
	{"None", func(int, time.Duration) time.Duration { return 0 }, 2422, 2028},
	{"Exponential", guard.Backoff{Base: 10 * ms, Max: 2 * time.Second, Jitter: guard.NoJitter}.Delay, 1852, 63401},
	{"Equal jitter", guard.Backoff{Base: 10 * ms, Max: 2 * time.Second, Jitter: guard.EqualJitter}.Delay, 812, 6625},
	{"Full jitter", guard.Backoff{Base: 10 * ms, Max: 2 * time.Second, Jitter: guard.FullJitter}.Delay, 795, 4862},
	{"Decorrelated jitter", guard.Backoff{Base: 5 * ms, Max: 2 * time.Second, Jitter: guard.DecorrelatedJitter}.Delay, 1003, 4607},
}

// writer is a client on its way to read the row, or to write the version it read.
type writer struct {
	arrives, slept   time.Duration
	writing          bool
	version, retries int
	next             *writer // to arrive
}

// enqueue adds w to a list in order of arrival.
func enqueue(first **writer, w *writer) {
	for *first != nil && (*first).arrives < w.arrives {
		first = &(*first).next
	}
	w.next, *first = *first, w
}

// contend lets 100 clients each write once to a versioned row.
func (s sleeper) contend(random *rand.Rand) (writes int, end time.Duration) {
	leg := func() time.Duration { return scaled(ms, math.Abs(10+2*random.NormFloat64())) }
	var first *writer
	for range 100 {
		enqueue(&first, &writer{arrives: leg()})
	}
	for version := 0; first != nil; {
		w := first
		first = w.next
		answered := w.arrives + leg()
		switch w.writing = !w.writing; {
		case w.writing:
			w.version, w.arrives = version, answered+leg()
		case w.version == version:
			writes, version, end = writes+1, version+1, max(end, answered)
			continue
		default:
			writes, w.retries = writes+1, w.retries+1
			w.slept = s.delay(w.retries, w.slept)
			w.arrives = answered + w.slept + leg()
		}
		enqueue(&first, w)
	}
	return writes, end
}

func TestBackoffMatchesTheReference(t *testing.T) {
	// Fewer trials would let chance alone miss by 5%.
	trials, rows := sized(300, 1000), sized(sleepers[2:], sleepers)
	r := newReport(t, "Backoff", fmt.Sprintf("100 clients each need one write to a versioned row, and wait by guard.Backoff.Delay after a conflict; the mean of %d trials. "+
		"The reference is aws-samples/aws-arch-backoff-simulator at commit 66cb169.", trials))
	var b batch
	var results []*[2]float64
	for _, s := range rows {
		results = append(results, add(&b, func(*testing.T) (mean [2]float64) {
			random := rand.New(rand.NewPCG(*seed, 0))
			for range trials {
				writes, end := s.contend(random)
				mean[0] += float64(writes) / float64(trials)
				mean[1] += 1000 * end.Seconds() / float64(trials)
			}
			return mean
		}))
	}
	b.run(t)
	r.table("Wait", "Calls", "Reference", "Time, ms", "Reference")
	worst := 0.0
	for i, s := range rows {
		calls, millis := results[i][0], results[i][1]
		r.row(s.name, fmt.Sprintf("%.0f", calls), fmt.Sprint(s.calls), fmt.Sprintf("%.0f", millis), fmt.Sprint(s.millis))
		worst = max(worst, math.Abs(calls/s.calls-1), math.Abs(millis/s.millis-1))
	}
	r.target(worst <= 0.05, "The largest difference is %s; target 5%% at most", percent(worst))
}
