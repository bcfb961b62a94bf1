package guard_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/staunch/staunch/guard"
)

// traffic is calls to a host whose latency is lognormal, with 2% of the attempts
// 50 times slower.
type traffic struct {
	median    time.Duration
	sigma     float64
	perSecond float64
	together  int // calls that arrive at once
}

// offer returns the 99th percentile and the share of hedges. Without them it would
// be plain, which half of the slow attempts exceed.
func (tr traffic) offer(r *rig, calls int) (hedged, plain time.Duration, share float64) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() time.Duration {
		took := float64(tr.median) * math.Exp(tr.sigma*random.NormFloat64())
		if random.IntN(50) == 0 {
			took *= 50
		}
		return time.Duration(took)
	}
	var hedges atomic.Int32
	var callers sync.WaitGroup
	took := make([]time.Duration, calls)
	for i := range calls {
		if i%tr.together == 0 {
			time.Sleep(time.Duration(random.ExpFloat64() * float64(tr.together) * float64(time.Second) / tr.perSecond))
		}
		first, second := after(draw(), nil), after(draw(), nil)
		callers.Go(func() {
			start := time.Now()
			_, err := r.safe(inTurn(first, func(ctx context.Context) (int, error) {
				hedges.Add(1)
				return second(ctx)
			}))
			r.matches(err, nil)
			took[i] = time.Since(start)
		})
	}
	callers.Wait()
	slices.Sort(took)
	return took[calls*99/100], 50 * tr.median, float64(hedges.Load()) / float64(calls)
}

func TestHedgingCutsTheTailFivefoldForFivePercentMoreCalls(t *testing.T) {
	for _, tr := range []traffic{
		{10 * ms, 0, 10, 1}, {10 * ms, 0, 5000, 1}, {100 * ms, 0.02, 800, 1},
		{10 * ms, 0.3, 1, 1}, {10 * ms, 0.3, 100, 1}, {20 * ms, 0.3, 5000, 1}, {ms, 0.3, 800, 1},
		{10 * ms, 0.6, 800, 1}, {2 * ms, 1, 100, 1}, {10 * ms, 0.3, 100, 100},
	} {
		t.Run(fmt.Sprint(tr), func(t *testing.T) {
			guarded(t, hedging, func(r *rig) {
				// The wider the spread, the more calls it takes to measure a percentile.
				hedged, plain, share := tr.offer(r, 3000+int(9000*tr.sigma*tr.sigma))
				if 5*hedged > plain || share > 0.05 {
					r.Errorf("p99 went from %v to %v, for %.1f%% more calls", plain, hedged, 100*share)
				}
			})
		})
	}
}

func TestTheDelayFollowsAHostThatChangesSpeed(t *testing.T) {
	guarded(t, hedging, func(r *rig) {
		traffic{ms, 0.3, 100, 1}.offer(r, 3000)
		for _, median := range []time.Duration{100 * ms, ms} {
			tr := traffic{median, 0.3, 100, 1}
			tr.offer(r, 1000)
			if hedged, plain, share := tr.offer(r, 2000); 5*hedged > plain || share > 0.055 {
				r.Errorf("at %v, p99 went from %v to %v, for %.1f%% more calls", median, plain, hedged, 100*share)
			}
		}
	})
}

func TestNothingIsHedgedBeforeTheUsualTimeIsKnown(t *testing.T) {
	guarded(t, hedging, func(r *rig) {
		winner, _ := r.safe(inTurn(after(time.Second, nil), succeed))
		equal(r, "winner", winner, 1)
	})
}

func TestNoHedgeStartsBeforeMinDelay(t *testing.T) {
	warmed(t, guard.Policy{Hedge: guard.Hedge{MinDelay: time.Second}}, func(r *rig) {
		start := time.Now()
		_, err := r.safe(inTurn(hang, succeed))
		r.matches(err, nil)
		equal(r, "took", time.Since(start), time.Second)
	})
}
