package shed

import (
	"math"
	"slices"
)

const (
	// probeDepth is the share of the capacity that a probe admits: enough below it
	// that nothing waits, at the cost of the remaining share while it lasts.
	probeDepth = 2.0 / 3
	// The time between probes, in lengths of one, doubles while they agree.
	firstProbeGap = 30
	lastProbeGap  = 120
)

// probe measures the time without waiting, which cannot be seen under overload,
// by holding the limit below the capacity for one window.
type probe struct {
	level float64
	start seconds
	// drained says that the level has been reached, and the window begun.
	drained bool
	// previous is the latency in the probe just before, at twice the level.
	previous seconds
}

func (c *congestion) probeLength() seconds {
	return max(3*c.service, float64(c.needed())/(probeDepth*c.rate), shortestWindow)
}

func (c *congestion) startProbe(now seconds, level float64, previous seconds) {
	c.probe = &probe{level: max(1, math.Floor(level+0.25)), start: now, previous: previous}
}

// searchFromAbove is for a service that has changed. What was known of it no
// longer holds, and a level that is too high costs less than one too low.
func (c *congestion) searchFromAbove(now seconds, held float64) {
	c.verified, c.capacity = false, max(c.capacity, held)
	c.startProbe(now, c.capacity/2, 0)
}

func (c *congestion) awaitDrain(now seconds) {
	// Spared ranks, or requests that never end, may keep the level from being reached.
	if p := c.probe; float64(c.inFlight) <= p.level || now-p.start > 3*(c.service+c.wait) {
		p.drained = true
		c.newWindow(now)
	}
}

func (c *congestion) judgeProbe(now seconds, m measurement) {
	p := c.probe
	c.probe, c.rate = nil, max(c.rate, m.rate)
	// Requests may still have waited, unless they were as quick as they used to be,
	// no quicker than at twice the level, or too few to keep up the rate.
	factor := m.latency / m.service
	asBefore := c.trusted && c.guessed*factor < 1.2
	noQuicker := p.previous > 0 && m.latency > 0.75*p.previous
	starved := m.rate < 0.62*c.rate && !slices.ContainsFunc(c.routes, func(r *route) bool { return r.bypassed })
	if !asBefore && !noQuicker && !starved && p.level > 1 {
		c.verified, c.capacity = false, p.level
		c.startProbe(now, p.level/2, m.latency)
		return
	}
	if c.verified && math.Abs(factor-1) < 0.2 {
		factor = (1 + factor) / 2 // two estimates are better than one
		c.probeGap = min(2*c.probeGap, lastProbeGap)
	} else {
		c.probeGap = firstProbeGap
	}
	c.scale(factor)
	c.capacity, c.wait = c.rate*c.service, 0
	c.bestRate, c.heldAtBest = c.rate, c.capacity+headroom(c.capacity)
	c.verified, c.trusted, c.guessed = true, true, 1
	c.nextProbe = now + c.probeGap*c.probeLength()
}
