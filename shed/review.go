package shed

import (
	"math"
	"slices"
)

const (
	shortestWindow seconds = 20e-3
	// calm is how long the limit stays after its last refusal, at least.
	calm seconds = 5
)

// review brings the estimates up to date, and reports whether the congestion is
// over.
func (c *congestion) review(now seconds, allInFlight int) (over bool) {
	if c.over(now, allInFlight) {
		c.dissolve(now)
		return true
	}
	c.parkStragglers(now)
	if c.probe != nil && !c.probe.drained {
		c.awaitDrain(now)
		return false
	}
	w := &c.window
	if !c.windowDue(now) {
		return false
	}
	c.count(now, 0)
	m := w.measure(now)
	c.service, c.wait = m.service, max(0, m.latency-m.service)
	switch {
	case c.probe != nil:
		c.judgeProbe(now, m)
	case c.onset != nil:
		c.spare(m)
		c.judgeOnset(now, m)
	default:
		c.spare(m)
		c.steer(now, m)
	}
	c.newWindow(now)
	return false
}

func (c *congestion) over(now seconds, allInFlight int) bool {
	if c.onset != nil {
		return len(c.routes) == 0 || !c.everRefused && allInFlight < convincingRun
	}
	held, spell := float64(c.inFlight), max(calm, 50*c.service)
	// Bursts that the service has room for must not keep the limit on by being refused.
	idle := held < c.capacity/2 && (!c.everRefused || now-max(c.lastBusy, c.lastRefusal) > max(0.25, 10*c.service))
	roomy := false
	if length := now - c.spellStart; length > spell && (held < c.capacity || length > 2*spell) {
		roomy = held < c.capacity && c.spellArrivals < 0.75*c.bestRate*length
		c.spellStart, c.spellArrivals = now, 0
	}
	return len(c.routes) == 0 || idle || roomy || now-c.lastRefusal > spell
}

func (c *congestion) windowDue(now seconds) bool {
	w := &c.window
	switch length, latency := now-w.start, w.requestSeconds/float64(w.answers); {
	case w.answers < 8:
		return false
	case c.onset != nil:
		return c.onset.due(now, w, c.needed())
	case length < shortestWindow:
		return false
	case c.probe != nil && length < 3*min(latency, max(2*c.service, latency/3)), length < 2*c.service:
		return false
	default:
		// If our limit starves the service, fewer answers make that plain.
		return w.answers >= c.needed() || w.refusals > 0 && c.rate*length*probeDepth >= float64(c.needed())
	}
}

func (c *congestion) newWindow(now seconds) {
	c.window = window{start: now, counted: now, quickest: math.Inf(1)}
}

func (c *congestion) steer(now seconds, m measurement) {
	// With room to spare, the rate is that of demand, and only a lower bound.
	// Below the true capacity it is the limit's, which so grows by its headroom.
	if m.rate > c.rate {
		c.rate += (m.rate - c.rate) / 2
	} else if m.inFlight >= c.capacity {
		c.rate += (m.rate - c.rate) / 3
	}
	if unqueued := m.latency < 1.1*m.service; unqueued && c.window.refusals > 0 {
		c.rate = max(c.rate, m.rate)
	}
	if c.capacity = c.rate * c.service; c.rate > c.bestRate {
		c.bestRate, c.heldAtBest = c.rate, m.inFlight
	}

	c.demand += (float64(c.window.arrivals())/m.length - c.demand) / 3
	c.mild = c.demand < 1.25*c.rate

	if 10*c.window.late > c.window.answers {
		c.slack /= 2
	} else {
		c.slack = min(patience, c.slack+patience*m.length/60)
	}
	switch saturated := m.inFlight >= c.capacity; {
	case c.window.refusals == 0:
	case saturated && (c.rate < 0.8*c.bestRate || m.rate < 0.5*c.bestRate):
		c.rate = m.rate
		c.searchFromAbove(now, max(c.heldAtBest, m.inFlight))
	case !c.verified || now >= c.nextProbe:
		c.startProbe(now, probeDepth*c.capacity, 0)
	}
	// A route that does not wait while the others do is not in their queue.
	for _, r := range slices.Backward(c.routes) {
		if len(c.routes) > 1 && c.wait > shortestWait && r.admitted-r.joinedAt > 32 && r.excess < min(c.wait, c.slack+c.service)/4 {
			c.remove(now, r)
		}
	}
}

// spare finds the ranks that could not overload the service by themselves.
func (c *congestion) spare(m measurement) {
	c.spared = ranks
	arrivals := c.window.arrivalsPerRank
	all, above := c.window.arrivals(), 0
	for rank := ranks - 1; rank > 0; rank-- {
		// If nothing ranks lower, a probe would have nothing to hold back.
		if above += arrivals[rank]; float64(above) > 0.85*m.rate*m.length || above == all {
			return
		}
		c.spared = rank
	}
}

// dissolve lifts the limit, and leaves the routes what was learned.
func (c *congestion) dissolve(now seconds) {
	// A guess stands only if its queue did.
	learned := c.onset == nil && (c.everRefused || float64(c.inFlight) >= c.capacity/2)
	for _, r := range slices.Backward(c.routes) {
		if learned {
			r.relearn(min(r.service, r.service+r.excess), c.verified)
		}
		c.remove(now, r)
	}
}
