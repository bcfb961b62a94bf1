//go:build !race

package shed

import (
	"fmt"
	"testing"
)

const ample = 1 << 30

func mix(workers int, streams ...stream) world { return world{workers, streams} }

func (s scenario) with(adjust func(*scenario)) scenario {
	adjust(&s)
	return s
}

func (s scenario) patient() scenario { return s.with(func(s *scenario) { s.deadline = 120 }) }

func steady(w world) scenario { return change(w, w).measured(0, 90) }

func burstAfterIdle(workers int, service seconds, trickle float64) scenario {
	return scenario{deadline: 5, until: 60, burstAt: 50, burst: 1000, at: func(t seconds) world {
		if t < 20 {
			return pool(workers, service, 50)
		}
		return pool(workers, service, trickle)
	}}
}

// eachWay runs a scenario at both spreads, with and without deadlines.
func eachWay(t *testing.T, s scenario, check func(result) (figure float64, ok bool)) {
	t.Parallel()
	var report string
	for _, s.unspoken = range []bool{false, true} {
		for _, s.sigma = range []float64{0.3, 1} {
			for s.seed = range uint64(*seeds) {
				figure, ok := check(s.run())
				if report += fmt.Sprintf(" %.4g", figure); !ok {
					t.Errorf("sigma %v, unspoken deadline %t, seed %d: %.4g", s.sigma, s.unspoken, s.seed, figure)
				}
			}
			report += " |"
		}
	}
	t.Log(t.Name(), report)
}

func TestNothingIsRefusedWhileCapacityIsAmple(t *testing.T) {
	quick, slow := stream{route: "/quick", rate: 500, service: 0.001}, stream{route: "/slow", rate: 50, service: 2}
	oneRoute := func(quickRate, slowRate float64) world {
		return mix(ample, stream{rate: quickRate, service: 0.001}, stream{rate: slowRate, service: 2})
	}
	for name, s := range map[string]scenario{
		"quick and slow routes":         steady(mix(ample, quick, slow)).patient(),
		"quick and slow in one route":   steady(oneRoute(500, 50)).patient(),
		"mostly slow in one route":      steady(oneRoute(20, 200)).patient(),
		"the mix of one route shifts":   change(oneRoute(500, 5), oneRoute(100, 400)).patient(),
		"long work joins a quiet route": change(mix(ample, stream{rate: 20, service: 0.02}, stream{service: 5}), mix(ample, stream{rate: 20, service: 0.02}, stream{rate: 50, service: 5})).patient(),
		"long polls":                    steady(mix(ample, quick, stream{route: "/poll", rate: 100, service: 20})).patient(),
		"long polls fall quiet":         change(pool(ample, 0.05, 100), pool(ample, 20, 100)).patient(),
		"a burst after idling":          burstAfterIdle(ample, 0.02, 1),
		"a burst that queues briefly":   burstAfterIdle(200, 0.02, 200),
		"a burst on a small pool":       burstAfterIdle(20, 0.002, 200),
		"a cold burst":                  burstAfterIdle(ample, 0.1, 50).with(func(s *scenario) { s.burstAt = 0 }),
		"a tenfold step":                change(pool(ample, 0.02, 100), pool(ample, 0.02, 1000)).patient(),
		"a tenfold step of slow work":   change(pool(ample, 1, 100), pool(ample, 1, 1000)).patient(),
		"a tenfold step within a pool":  change(pool(40, 0.02, 100), pool(40, 0.02, 1000)).patient(),
		"half load on four workers":     steady(loaded(4, 0.05, 0.5)).patient(),
		"seven tenths of twenty":        steady(loaded(20, 0.02, 0.7)).patient(),
		"only quick probes, then work":  change(mix(ample, stream{rate: 1, service: 1e-5}), mix(ample, stream{rate: 500, service: 0.1})).patient(),
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, s, func(r result) (float64, bool) { return float64(r.refused), r.refused == 0 })
		})
	}
}

func TestTheRightRequestsGetThrough(t *testing.T) {
	ranked := func(load float64, high, low Criticality) world {
		return mix(20, stream{rate: 200 * load, service: 0.02, criticality: high}, stream{rate: 800 * load, service: 0.02, criticality: low})
	}
	healthy := stream{route: "/healthy", rate: 300, service: 0.005, bypass: true}
	beside := func(service seconds, rate float64) world {
		return mix(20, healthy, stream{route: "/other", rate: rate, service: service})
	}
	hang := func(workers int) scenario {
		shared := stream{route: "/healthy", rate: 300, service: 0.02}
		return change(mix(workers, shared, stream{route: "/hung", rate: 100, service: 0.02}), mix(workers, shared, stream{route: "/hung", rate: 100, service: 1e6}))
	}
	for name, s := range map[string]scenario{
		"critical among sheddable":        change(ranked(0.5, Critical, Sheddable), ranked(3, Critical, Sheddable)),
		"critical plus among critical":    change(ranked(0.5, CriticalPlus, Critical), ranked(3, CriticalPlus, Critical)),
		"beside an overloaded route":      change(beside(0.02, 500), beside(0.02, 5000)),
		"beside a route that hangs":       hang(ample),
		"beside one that hangs, and ends": hang(ample).with(func(s *scenario) { s.abandons = true }),
	} {
		t.Run(name, func(t *testing.T) {
			s.deadline = 1
			eachWay(t, s, func(r result) (float64, bool) { return r.byStream[0].share(), r.byStream[0].share() >= 0.99 })
		})
	}
}

func TestGoodputHoldsForOtherShapesOfWork(t *testing.T) {
	routes := func(n int, load float64) world {
		w := world{workers: 20}
		for i := range n {
			w.streams = append(w.streams, stream{route: fmt.Sprint(i), rate: load * 1000 / float64(n), service: 0.01 + 0.02*float64(i)/float64(n-1)})
		}
		return w
	}
	twoKinds := func(load float64) world {
		return mix(20, stream{rate: 900 * load, service: 0.01}, stream{rate: 100 * load, service: 0.11})
	}
	someHang := func(load, rate float64) world {
		return mix(20, stream{rate: 1000 * load, service: 0.02}, stream{rate: rate, service: 1e6, bypass: true})
	}
	waves := func(period seconds) scenario {
		return step(20, 0.02, 1).with(func(s *scenario) {
			s.at = func(t seconds) world { return loaded(20, 0.02, 0.5+4*float64(int(t/period)%2)) }
		})
	}
	for name, s := range map[string]scenario{
		"five routes":                    change(routes(5, 0.5), routes(5, 3)),
		"fifty routes":                   change(routes(50, 0.5), routes(50, 3)),
		"two kinds in a route":           change(twoKinds(0.5), twoKinds(3)),
		"handlers that give up":          step(20, 0.02, 10).with(func(s *scenario) { s.abandons = true }),
		"a crowd slows the work":         step(20, 0.02, 3).with(func(s *scenario) { s.thrash = 0.05 }),
		"one request in a hundred hangs": change(someHang(0.5, 0), someHang(3, 30)),
		"short waves":                    waves(2),
		"long waves":                     waves(10),
		"a slow ramp": step(20, 0.02, 1).with(func(s *scenario) {
			s.at = func(t seconds) world { return loaded(20, 0.02, 0.5+t/90) }
		}),
	} {
		t.Run(name, func(t *testing.T) {
			s.deadline = 0.5
			eachWay(t, s, func(r result) (float64, bool) { return r.goodput(), r.goodput() >= 0.9 })
		})
	}
}

func TestAQueueIsFoundWhenHalfTheRequestsPassItBy(t *testing.T) {
	cached := func(load float64) world {
		return mix(20, stream{rate: 1000 * load, service: 0.02}, stream{rate: 1000 * load, service: 1e-4, bypass: true})
	}
	s := change(cached(0.5), cached(3))
	s.deadline = 0.5
	eachWay(t, s, func(r result) (float64, bool) {
		goodput := float64(r.byStream[0].good) / (60 * 1000)
		return goodput, goodput >= 0.9
	})
}

// Slower work can look like a queue for a moment. Work that slows by degrees looks
// like one for good, and only a probe tells them apart.
func TestSlowerWorkCostsFewRefusals(t *testing.T) {
	for name, row := range map[string]struct {
		scenario
		want float64
	}{
		"three times": {change(pool(ample, 0.02, 800), pool(ample, 0.06, 800)).patient(), 0.98},
		"25 times":    {change(pool(ample, 0.02, 800), pool(ample, 0.5, 800)).patient(), 0.98},
		"by degrees":  {scenario{deadline: 120, until: 90, at: func(t seconds) world { return pool(ample, 0.02*(1+t/9), 800) }}, 0.92},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, row.scenario, func(r result) (float64, bool) { return r.share(), r.share() >= row.want })
		})
	}
}
