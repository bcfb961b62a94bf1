package overload

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

var drawings = flag.Int("scenarios", 48, "with -full, how many scenarios to draw at random")

// A run is measured in service times, since that is how quickly a limiter can
// learn. The longest is what the fixed scenarios give the usual server.
const shortestRun, longestRun = 200, 3000

func drawScenario(variant uint64, mostWorkers, requests float64) scenario {
	random := rand.New(rand.NewPCG(*seed, ^variant))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	after := shape{workers: int(between(2, mostWorkers+1)), service: scaled(ms, between(1, 1000))}
	load, deadline, loss := between(0.8, 10), between(5, 50), between(1.5, 3)
	length := scaled(after.service, min(max(requests/load/float64(after.workers), shortestRun), longestRun))

	before, what := after, "load"
	switch variant % 4 {
	case 2:
		before.workers, what = int(min(float64(after.workers)*loss, mostWorkers)), "load and workers"
	case 3:
		before.service, what = max(scaled(after.service, 1/loss), ms), "load and service time"
	}
	s := scenario{
		before: before.loaded(0.5), after: after.loaded(load), changeAt: length / 2, from: length / 2, until: length/2 + length,
		sigma: 0.3, deadline: scaled(after.service, deadline).Round(ms), variant: variant,
	}
	how := "step"
	if random.IntN(2) == 0 {
		how, s.ramp = "ramp", length/2
	}
	s.name = fmt.Sprintf("%d: %d × %.3g ms at %.1f×, deadline %.0f×, %s of %s, %.4g s",
		variant, after.workers, float64(after.service)/float64(time.Millisecond), load, deadline, how, what, length.Seconds())
	return s
}

func TestGoodputInRandomScenarios(t *testing.T) {
	mostWorkers, requests := sized(30.0, 500), sized(8_000.0, 60_000)
	r := newReport(t, "Goodput in random scenarios", fmt.Sprintf(
		"Drawn on a log scale from seed %d: 2 to %g workers, 1 ms to 1 s of service, 0.8× to 10× load, and a deadline of 5 to 50 service times. "+
			"Half of the servers also lose workers or slow down, 1.5 to 3 times, to end as stated. A run measures the time that %g requests take to arrive, "+
			"but no less than %d service times and no more than %d. A warm-up at half load comes first; it lasts half as long, as does a ramp.",
		*seed, mostWorkers, requests, shortestRun, longestRun))
	var scenarios []scenario
	for variant := range uint64(sized(4, *drawings)) {
		scenarios = append(scenarios, drawScenario(variant, mostWorkers, requests))
	}
	compare(r, scenarios, besidePeers(0.9))
}
