package shed

import "slices"

// review brings the estimates up to date, and reports whether the congestion is
// over.
func (c *congestion) review(now seconds) (over bool) {
	passed := c.ceiling > 0 && !c.everRefused && c.inFlight < convincingRun
	if passed || now-c.lastRefusal > max(calm, 50*c.service) && c.probe == nil || now-c.lastRefusal > 600 {
		c.dissolve(now)
		return true
	}
	if c.probe != nil {
		c.followProbe(now)
		return false
	}
	w := &c.window
	if w.answers < 12 || now-w.start < max(shortestWindow, 2*c.service) || w.answers < c.needed() {
		return false
	}
	c.count(now, 0)
	m := w.measure(now)
	c.service, c.wait = m.service, max(0, m.latency-m.service)
	c.spare(m)
	if c.ceiling > 0 {
		c.endOnset(now, m)
	} else {
		c.steer(now, m)
	}
	c.newWindow(now)
	return false
}

func (c *congestion) newWindow(now seconds) {
	c.window = window{start: now, counted: now, startInFlight: c.inFlight}
}

// measurement is a window's means.
type measurement struct {
	length, latency, service seconds
	rate, inFlight           float64
}

func (w *window) measure(now seconds) measurement {
	length, answers := now-w.start, float64(w.answers)
	return measurement{
		length: length, rate: answers / length, inFlight: w.requestSeconds / length,
		latency: w.requestSeconds / answers, service: w.service / answers,
	}
}

// endOnset decides what the queue is.
func (c *congestion) endOnset(now seconds, m measurement) {
	c.rate, c.bestRate, c.capacity = m.rate, m.rate, m.rate*m.service
	c.nextProbe = now + c.probeGap*c.probeLength()
	refused := c.window.refusals > 0
	switch {
	case !refused && float64(c.inFlight) < 0.9*float64(c.window.startInFlight):
		return // a burst, and it is draining
	case !refused:
		// It may be no queue at all, but work that has become slower. That costs
		// nothing to assume: if it is wrong, the limit is reached and a probe runs.
		if m.latency > m.service && c.verified {
			c.scale(m.latency / m.service)
			c.capacity = m.inFlight
		}
		c.verified = false
	case m.rate < 0.8*c.rateBefore:
		// The service has changed, so look for its capacity from above.
		c.verified = false
		c.startProbe(now, max(m.inFlight/2, probeDepth*c.capacity))
		c.capacity = max(c.capacity, m.inFlight/2)
	case !c.verified:
		c.startProbe(now, probeDepth*c.capacity)
	}
	c.ceiling = 0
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
	c.capacity, c.bestRate = c.rate*c.service, max(c.bestRate, c.rate)

	if 10*c.window.late > c.window.answers {
		c.slack /= 2
	} else {
		c.slack = min(patience, c.slack+patience*m.length/60)
	}
	if c.window.refusals > 0 && (!c.verified || now >= c.nextProbe || c.rate < 0.8*c.bestRate) {
		c.startProbe(now, probeDepth*c.capacity)
	}
	// A route that does not wait while the others do is not in their queue.
	for _, r := range slices.Backward(c.routes) {
		if len(c.routes) > 1 && c.wait > shortestWait && r.excess < c.wait/4 {
			c.remove(now, r)
		}
	}
}

// spare finds the ranks that could not overload the service by themselves.
func (c *congestion) spare(m measurement) {
	c.spared = ranks
	arrivals := c.window.arrivalsPerRank
	all, above := 0, 0
	for _, n := range arrivals {
		all += n
	}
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
	for _, r := range slices.Backward(c.routes) {
		if c.ceiling == 0 && r.service != r.unloaded() {
			r.doubted = !c.verified
			r.base, r.mean, r.square = r.service, r.service, r.service*r.service*(1+r.spread)
		}
		c.remove(now, r)
	}
}
