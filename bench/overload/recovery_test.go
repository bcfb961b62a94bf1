package overload

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"
)

const (
	stall = 5 * time.Second
	tick  = 100 * ms
)

// timeline counts requests by the tick in which they began.
type timeline struct {
	stallFrom time.Duration
	ticks     []tally
}

func (l *timeline) share(from, length time.Duration) float64 {
	var sent, good int64
	for i := from / tick; i < (from+length)/tick; i++ {
		sent, good = sent+l.ticks[i].sent.Load(), good+l.ticks[i].good.Load()
	}
	return float64(good) / float64(sent)
}

// watched is how long the timeline goes on after the stall.
func (l *timeline) watched() time.Duration {
	return time.Duration(len(l.ticks))*tick - l.stallFrom - stall
}

// recovery is the time after the stall from which every second has 95% success.
func (l *timeline) recovery() time.Duration {
	for after := l.watched() - time.Second; after >= 0; after -= tick {
		if l.share(l.stallFrom+stall+after, time.Second) < 0.95 {
			return after + tick
		}
	}
	return 0
}

func (l *timeline) String() string {
	if l.recovery() > l.watched()-time.Second {
		return fmt.Sprintf("over %g s", (l.watched() - time.Second).Seconds())
	}
	return fmt.Sprintf("%.1f s", l.recovery().Seconds())
}

// pairing is a client and a server.
type pairing struct {
	name    string
	callers callers
	server  *server
	drawn   bool
}

var pairings = []pairing{
	{"Staunch on both sides", staunchCallers, staunchServer, true},
	{"failsafe-go retries", client(failsafeRetry).callers, noLimiter, true},
	{"failsafe-go budget and breaker", client(failsafeBreaker).callers, noLimiter, true},
	{"failsafe-go retries and adaptive limiter", client(failsafeRetry).callers, failsafeLimiter, true},
	{"failsafe-go retries, static limit", client(failsafeRetry).callers, staticLimit, true},
	{"failsafe-go budget and breaker, static limit", client(failsafeBreaker).callers, staticLimit, false},
	{"go-retryablehttp", client(retryableClient).callers, noLimiter, false},
}

func (p pairing) simulation(variant uint64) func(*testing.T) *timeline {
	return func(t *testing.T) *timeline {
		w, size := newWorld(t, variant), usual.loaded(0.8)
		from := sized(10*time.Second, warmUp)
		until := from + stall + sized(6*time.Second, 61*time.Second)
		call := p.callers(w, p.server.around(&pool{world: w, shapeAt: size.always, sigma: 0.3, stallFrom: from, stallUntil: from + stall}), usualDeadline)
		l := &timeline{stallFrom: from, ticks: make([]tally, until/tick)}
		w.offer(until, steady(size.rate), func(at time.Duration) { l.ticks[at/tick].count(call() && w.now()-at < usualDeadline) })
		w.busy.Wait()
		return l
	}
}

func TestRecoveryAfterAStall(t *testing.T) {
	runs, rows := sized(1, 5), sized(pairings[:1], pairings)
	r := newReport(t, "Recovery", fmt.Sprintf("20 workers × 20 ms at 80%% load do nothing for 5 s. The figure is the time from then until every later second "+
		"has 95%% of its requests answered within their 250 ms deadline, over %d runs. The server has no limiter unless one is named. %s", runs, clientSettings))
	var b batch
	results := make([][]**timeline, len(rows))
	for i, p := range rows {
		for variant := range runs {
			results[i] = append(results[i], add(&b, p.simulation(uint64(variant))))
		}
	}
	b.run(t)

	r.table("Client and server", "Median", "Worst")
	c := chart{
		title: "Recovery after a 5 s stall at 80% load", xLabel: "Time since the stall ended", yLabel: "Requests answered in time",
		xTicks: []float64{-10, -5, 0, 5, 10, 15, 20, 25, 30}, xUnit: " s", panels: []panel{{band: band{"stall", -stall.Seconds(), 0}}},
	}
	for i, p := range rows {
		slices.SortFunc(results[i], func(a, b **timeline) int { return cmp.Compare((*a).recovery(), (*b).recovery()) })
		median, worst := *results[i][runs/2], *results[i][runs-1]
		r.row(p.name, median.String(), worst.String())
		if *full && p.drawn {
			c.legend, c.panels[0].lines = append(c.legend, p.name), append(c.panels[0].lines, median.line(-10*time.Second, 30*time.Second))
		}
	}
	worst := *results[0][runs-1]
	r.target(worst.recovery() <= 1500*ms, "Staunch: %v at worst; target 1.5 s", worst)
	if during := worst.share(worst.stallFrom, stall-time.Second); during > 0 {
		t.Errorf("%s of requests succeeded during the stall", percent(during))
	}
	if *full && *charts != "" {
		c.save(t, "recovery.svg")
	}
}

// line is the share of success around the end of the stall.
func (l *timeline) line(from, until time.Duration) (line []point) {
	const width = 2 * tick
	for at := from; at < until; at += width {
		line = append(line, point{(at + width/2).Seconds(), l.share(l.stallFrom+stall+at, width)})
	}
	return line
}
