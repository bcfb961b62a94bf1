package shed

import "math"

const (
	// probeDepth is the share of the capacity that a probe admits: enough below it
	// that nothing waits, at the cost of the remaining share while it lasts.
	probeDepth = 2.0 / 3
	// The time between probes, in lengths of one, doubles while they agree.
	firstProbeGap = 30
	lastProbeGap  = 120
)

// probe measures the time without waiting, which cannot be seen under overload,
// by holding the limit below the capacity for a moment.
type probe struct {
	level   float64
	holding bool
	drained bool // of the queue that it found
	start   seconds

	// It times the requests that it admitted, rather than those that ended, which
	// would favour the quick ones.
	first, last    seconds
	admitted, open int
	openSince      seconds // the sum of the open ones' starts
	took, expected seconds // summed
}

func (c *congestion) probeLength() seconds {
	return max(1.5*c.service, float64(c.needed())/(probeDepth*c.rate), shortestWindow)
}

func (c *congestion) startProbe(now seconds, level float64) {
	c.probe = &probe{level: max(1, math.Floor(level)), holding: true, start: now}
}

func (p *probe) begin(now seconds, r *route) (measured bool) {
	if !p.holding || !p.drained {
		return false
	}
	if p.admitted++; p.admitted == 1 {
		p.first = now
	}
	p.open++
	p.openSince += now
	p.expected += r.service
	return true
}

func (p *probe) end(start seconds, s sample) {
	p.open--
	p.openSince -= start
	p.took += s.took
}

func (c *congestion) followProbe(now seconds) {
	p := c.probe
	if p.holding {
		// Spared ranks may keep the level from being reached.
		if float64(c.inFlight) < p.level || now-p.start > 4*(c.service+c.wait) && c.spared < ranks {
			p.drained = true
		}
		if p.admitted >= c.needed() && now-p.first >= max(1.5*c.service, shortestWindow) {
			p.holding, p.last = false, now
		}
		return
	}
	// The stragglers count for the time that they have taken so far.
	if 50*p.open > p.admitted && (5*p.open > p.admitted || now-p.last < 10*p.took/float64(p.admitted)) {
		return
	}
	c.concludeProbe(now, (p.took+float64(p.open)*now-p.openSince)/p.expected)
}

// concludeProbe takes in that requests took factor times what was expected.
func (c *congestion) concludeProbe(now seconds, factor float64) {
	p := c.probe
	c.probe = nil
	c.count(now, 0)
	c.newWindow(now)
	rate := max(c.rate, float64(p.admitted)/(p.last-p.first))
	agrees := math.Abs(factor-1) < 0.2
	// If the service could keep up its rate at this level, requests still waited.
	if stillQueued := rate*c.service*factor < 1.2*p.level; stillQueued && p.level > 1 && !(agrees && c.verified) {
		c.scale(min(factor, 1))
		c.rate, c.capacity, c.verified = rate, p.level, false
		c.startProbe(now, p.level/2)
		return
	}
	if agrees && c.verified {
		factor = (1 + factor) / 2 // two estimates are better than one
		c.probeGap = min(2*c.probeGap, lastProbeGap)
	} else {
		c.probeGap = firstProbeGap / 3
	}
	c.scale(factor)
	if factor > 1.2 {
		rate = max(rate, c.bestRate) // it was our own limit that had lowered the rate
	}
	c.rate, c.bestRate, c.capacity, c.verified = rate, c.rate, rate*c.service, true
	c.nextProbe = now + c.probeGap*c.probeLength()
}
