//go:build !race

package shed

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

var (
	seeds    = flag.Int("seeds", 1, "runs of each fixed scenario")
	drawings = flag.Int("scenarios", 40, "random scenarios")
)

func pool(workers int, service seconds, rate float64) world {
	return world{workers, []stream{{route: "/", rate: rate, service: service}}}
}

func loaded(workers int, service seconds, load float64) world {
	return pool(workers, service, load*float64(workers)/service)
}

// change goes from one world to another after 30 seconds, and measures 60 more.
func change(before, after world) scenario {
	return scenario{sigma: 0.3, deadline: 0.25, from: 30, until: 90, at: func(t seconds) world {
		if t < 30 {
			return before
		}
		return after
	}}
}

func step(workers int, service seconds, load float64) scenario {
	return change(loaded(workers, service, 0.5), loaded(workers, service, load))
}

func (s scenario) measured(from, until seconds) scenario {
	s.from, s.until = from, until
	return s
}

var overloads = []struct {
	name string
	scenario
}{
	{"0.8x", step(20, 0.02, 0.8)},
	{"1x", step(20, 0.02, 1)},
	{"2x", step(20, 0.02, 2)},
	{"5x", step(20, 0.02, 5)},
	{"10x", step(20, 0.02, 10)},
	{"2x in its fifth minute", step(20, 0.02, 2).measured(270, 330)},
	{"3x from cold", change(loaded(20, 0.02, 3), loaded(20, 0.02, 3)).measured(0, 60)},
	{"workers halve", change(pool(20, 0.02, 500), pool(10, 0.02, 800))},
	{"time and workers triple", change(pool(20, 0.02, 500), pool(60, 0.06, 800))},
	{"time triples", change(pool(20, 0.02, 500), pool(20, 0.06, 800))},
	{"200 slow workers", step(200, 0.1, 2)},
	{"4 workers", step(4, 0.05, 5)},
	{"time triples under overload", change(loaded(20, 0.02, 2), pool(20, 0.06, 2000))},
	{"time falls under overload", change(loaded(20, 0.06, 6), pool(20, 0.02, 2000))},
	{"workers grow tenfold under overload", change(pool(20, 0.02, 8000), pool(200, 0.02, 8000))},
	{"200 slow workers from cold", change(loaded(200, 0.1, 3), loaded(200, 0.1, 3)).measured(0, 60)},
}

func TestGoodputHoldsUnderOverload(t *testing.T) {
	for _, row := range overloads {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			var report string
			for _, unspoken := range []bool{false, true} {
				for _, v := range []struct{ sigma, deadline, want float64 }{{0.3, 0.25, 0.95}, {1, 0.5, 0.9}} {
					s, worst := row.scenario, math.Inf(1)
					s.sigma, s.deadline, s.unspoken = v.sigma, v.deadline, unspoken
					for seed := range *seeds {
						s.seed = uint64(seed)
						got := s.run().goodput()
						if worst = min(worst, got); got < v.want {
							t.Errorf("sigma %v, unspoken deadline %t, seed %d: goodput %.3f", v.sigma, unspoken, seed, got)
						}
					}
					report += fmt.Sprintf(" %.3f", worst)
				}
			}
			t.Log(row.name, report)
		})
	}
}

func TestGoodputHoldsInRandomScenarios(t *testing.T) {
	worst, sum := math.Inf(1), 0.0
	for seed := range uint64(*drawings) {
		random := rand.New(rand.NewPCG(seed, 2))
		between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
		workers, service, load := int(between(2, 501)), between(0.001, 1), between(0.8, 10)
		// Long enough for some thousands of answers, and short enough to be quick.
		length := max(min(60, 1e5*service/float64(workers)), 200*service)
		ramp := length / 2 * float64(random.IntN(2))
		s := scenario{sigma: 0.3, deadline: service * between(5, 50), from: length / 2, until: 1.5 * length, seed: seed, at: func(t seconds) world {
			return loaded(workers, service, 0.5+(load-0.5)*min(1, max(0, t-length/2+1e-9)/(ramp+1e-9)))
		}}
		got := s.run().goodput()
		if worst, sum = min(worst, got), sum+got; got < 0.9 {
			t.Errorf("seed %d, %d workers × %.4fs at %.1fx, deadline %.1f×, ramp %.0fs: goodput %.3f", seed, workers, service, load, s.deadline/service, ramp, got)
		}
	}
	t.Logf("worst %.3f, mean %.3f", worst, sum/float64(*drawings))
}
