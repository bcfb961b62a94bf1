package overload

import (
	"fmt"
	"testing"
	"time"
)

var (
	usual = shape{workers: 20, service: 20 * ms}
	wide  = shape{workers: 200, service: 100 * ms}
	small = shape{workers: 4, service: 50 * ms}
)

const usualDeadline = 250 * ms

const warmUp, runLength = 30 * time.Second, time.Minute

// change warms a server up at half load, and measures from the moment it changes.
func change(name string, before, after shape) scenario {
	return scenario{name: name, before: before.loaded(0.5), after: after, changeAt: warmUp, from: warmUp, until: warmUp + runLength, sigma: 0.3, deadline: usualDeadline}
}

func step(server shape, load float64) scenario {
	return change(fmt.Sprintf("%d workers × %d ms, at %g×", server.workers, server.service/ms, load), server, server.loaded(load))
}

var (
	fewWorkers = step(small, 5)
	slowdown   = change("800/s, service time triples", usual, shape{20, 60 * ms, 800})
)

func fixedScenarios() []scenario {
	cold := change("3× from a cold start", usual, usual.loaded(3))
	cold.changeAt, cold.from, cold.until = 0, 0, runLength
	long := change("2×, in its fifth minute", usual, usual.loaded(2))
	long.from, long.until = long.from+4*time.Minute, long.until+4*time.Minute
	return []scenario{
		step(usual, 0.8), step(usual, 1), step(usual, 2), step(usual, 5), step(usual, 10), long, cold,
		change("800/s, workers drop to 10", usual, shape{10, 20 * ms, 800}),
		change("800/s, service time and workers both triple", usual, shape{60, 60 * ms, 800}),
		slowdown, step(wide, 2), fewWorkers,
	}
}

// column is one contender in every scenario. Only Staunch has a target.
type column struct {
	name    string
	server  *server
	callers callers
	// spread selects sigma 1.0 and a 500 ms deadline.
	spread  bool
	atLeast float64
}

func (c column) simulation(s scenario) func(*testing.T) float64 {
	if c.spread {
		s.sigma, s.deadline = 1, 500*ms
	}
	return s.goodput(c.server, c.callers)
}

func besidePeers(atLeast float64) []column {
	columns := []column{{staunchServer.name, staunchServer, tellingCallers, false, atLeast}}
	for _, peer := range sized(nil, servers[1:]) {
		columns = append(columns, column{name: peer.name, server: peer, callers: tellingCallers})
	}
	return columns
}

// compare prints the goodput of each column in each scenario.
func compare(r *report, scenarios []scenario, columns []column) {
	var b batch
	heads, goodputs := []string{"Scenario"}, make([][]*float64, len(scenarios))
	for _, c := range columns {
		heads = append(heads, c.name)
		for i, s := range scenarios {
			goodputs[i] = append(goodputs[i], add(&b, c.simulation(s)))
		}
	}
	b.run(r.t)

	r.table(heads...)
	worstRow := make([]int, len(columns))
	for i, s := range scenarios {
		cells := []string{s.name}
		for j, goodput := range goodputs[i] {
			cell := percent(*goodput)
			if *goodput < columns[j].atLeast {
				cell += " MISSED"
			}
			if cells = append(cells, cell); *goodput < *goodputs[worstRow[j]][j] {
				worstRow[j] = i
			}
		}
		r.row(cells...)
	}
	cells := []string{"**Worst**"}
	for j, i := range worstRow {
		cells = append(cells, "**"+percent(*goodputs[i][j])+"**")
	}
	r.row(cells...)
	for j, i := range worstRow {
		if c, worst := columns[j], *goodputs[i][j]; c.atLeast > 0 {
			r.target(worst >= c.atLeast, "%s: %s at worst (%s); target %.0f%%", c.name, percent(worst), scenarios[i].name, 100*c.atLeast)
		}
	}
}

func TestGoodputBesideThePeers(t *testing.T) {
	r := newReport(t, "Goodput", fmt.Sprintf("Answers within 250 ms, as a share of the smaller of load and capacity, in virtual time. "+
		"Arrivals are Poisson and open-loop. The handler waits in line for a worker (20 × 20 ms unless stated; lognormal, sigma 0.3), and finishes even if late. "+
		"After %g s at half load, %g s are measured. %s", warmUp.Seconds(), runLength.Seconds(), serverSettings))
	// A shorter run would measure mostly the onset, so the quick one has fewer rows instead.
	compare(r, sized([]scenario{slowdown, fewWorkers}, fixedScenarios()), besidePeers(0.95))
}

func TestGoodputWithOtherCallers(t *testing.T) {
	r := newReport(t, "Goodput of Staunch, with other callers and wider service times",
		"The same scenarios; at sigma 1.0 the deadline is 500 ms. Callers with no deadline neither send theirs nor hang up. "+
			"Staunch clients share one guard on its defaults.")
	columns := []column{
		{"Sigma 1.0", staunchServer, tellingCallers, true, 0.9},
		{"No deadline", staunchServer, silentCallers, false, 0.95},
		{"No deadline, sigma 1.0", staunchServer, silentCallers, true, 0.9},
		{"Staunch clients", staunchServer, staunchCallers, false, 0.95},
		{"Staunch clients, sigma 1.0", staunchServer, staunchCallers, true, 0.9},
	}
	compare(r, sized([]scenario{fewWorkers}, fixedScenarios()), columns)
}

func TestGoodputAgainstLoadIsDrawn(t *testing.T) {
	if !*full || *charts == "" {
		t.Skip("needs -full and -charts")
	}
	loads, shapes := []float64{0.5, 1, 2, 3, 5}, []shape{small, usual, wide}
	var b batch
	c := chart{
		title: "Goodput against load", xLabel: "Load, as a multiple of capacity", yLabel: "Answers in time, share of capacity",
		legend: namesOf(servers), xTicks: []float64{0, 1, 2, 3, 4, 5}, xUnit: "×",
	}
	for _, size := range shapes {
		p := panel{title: fmt.Sprintf("%d workers × %d ms", size.workers, size.service/ms)}
		for _, protection := range servers {
			line := make([]point, len(loads))
			for i, load := range loads {
				b = append(b, func(t *testing.T) {
					line[i] = point{load, min(load, 1) * step(size, load).goodput(protection, tellingCallers)(t)}
				})
			}
			p.lines = append(p.lines, line)
		}
		c.panels = append(c.panels, p)
	}
	b.run(t)
	c.save(t, "goodput.svg")
}
