package shed

import (
	"math"
	"slices"
)

const (
	// patience is the wait that any caller is taken to tolerate under overload,
	// until callers show otherwise by leaving.
	patience seconds = 25e-3
	// burstPatience is the wait allowed while a queue may still be a passing burst.
	burstPatience  seconds = 150e-3
	shortestWindow seconds = 20e-3
	// calm is how long the limit stays after its last refusal, at least.
	calm seconds = 5
)

// congestion limits the routes that have a queue, together, since they usually
// share what they queue for.
//
// By Little's law, a service that answers at some rate, each answer taking some
// time without waiting, holds rate × time requests at once: its capacity. Under
// overload the rate is plain to see. The time is what the routes took before the
// queue formed, and is checked by a probe.
type congestion struct {
	routes   []*route
	inFlight int

	// ceiling is set at the onset, while the queue is only kept from growing.
	ceiling float64
	// rateBefore is the rate of answers before the onset.
	rateBefore float64

	rate     float64 // answers a second
	bestRate float64 // since the last probe
	service  seconds // the mean time without waiting
	wait     seconds // the mean time beyond that
	capacity float64
	slack    seconds // patience, as callers bear it out
	// spared is the lowest rank that, with those above it, fits in the capacity.
	spared int

	window      window
	lastRefusal seconds
	everRefused bool

	probe *probe
	// verified says that service is more than a guess.
	verified  bool
	nextProbe seconds
	probeGap  float64 // in lengths of a probe
}

// window is what has happened since the estimates were last brought up to date.
type window struct {
	start, counted  seconds
	startInFlight   int
	requestSeconds  float64
	service         seconds // summed over the answers
	answers, late   int
	refusals        int
	arrivalsPerRank [ranks]int
}

func newCongestion(now seconds, r *route) *congestion {
	c := &congestion{slack: patience, spared: ranks, lastRefusal: now}
	c.add(now, r)
	c.restart(now)
	return c
}

// join adds a route, unless its delay is too small to come from the same queue.
func (c *congestion) join(now seconds, r *route, s sample) {
	if s.took-r.base < c.wait/4 {
		return
	}
	dominant := r.inFlight > c.inFlight && c.ceiling == 0
	c.add(now, r)
	if dominant {
		c.restart(now) // what was measured without it is of little use
	}
}

func (c *congestion) add(now seconds, r *route) {
	c.count(now, r.inFlight)
	c.routes = append(c.routes, r)
	r.queued, r.service, r.excess = true, r.unloaded(), max(c.wait, r.base)
	rate := 1 / max(r.gap, 1e-7)
	c.rate += rate
	c.capacity += rate * r.service
	c.service = c.capacity / c.rate
	c.rateBefore += 1 / max(r.usualGap, 1e-7)
	if c.ceiling > 0 {
		c.ceiling += float64(r.inFlight)
		c.window.startInFlight += r.inFlight
	}
}

func (c *congestion) remove(now seconds, r *route) {
	c.count(now, -r.inFlight)
	c.routes = slices.DeleteFunc(c.routes, func(other *route) bool { return other == r })
	r.queued, r.newestQuick, r.unheardOf = false, r.admitted, 0
}

// restart begins the onset.
func (c *congestion) restart(now seconds) {
	c.ceiling, c.probe, c.probeGap = float64(c.inFlight)+headroom(float64(c.inFlight)), nil, firstProbeGap
	c.verified = !slices.ContainsFunc(c.routes, func(r *route) bool { return r.doubted || r.samples < 4*convincingRun })
	c.window = window{start: now, counted: now, startInFlight: c.inFlight}
}

func (c *congestion) count(now seconds, change int) {
	c.window.requestSeconds += float64(c.inFlight) * max(0, now-c.window.counted)
	c.window.counted = max(now, c.window.counted)
	c.inFlight += change
}

// headroom is the queue that keeps a capacity busy when requests come at random.
func headroom(capacity float64) float64 { return max(0.3*capacity, 4*math.Sqrt(capacity)) }

var queueShares = [ranks]float64{0.5, 0.75, 1, 1.25}

// limit returns how many requests may be in flight for this one to be admitted.
func (c *congestion) limit(service seconds, req *request) float64 {
	rank := req.criticality.rank()
	// The queue that the request could wait out, with time left for a slow answer.
	affordable := 0.7 * (req.timeLeft - 2*service) * c.rate
	burst := c.rate * burstPatience
	if !math.IsInf(req.timeLeft, 1) {
		burst = min(affordable, c.rate)
	}
	queue := min(max(headroom(c.capacity), c.slack*c.rate)*queueShares[rank], max(affordable, 0.1*c.capacity+1))
	switch {
	case c.ceiling > 0:
		return max(c.ceiling, c.capacity+burst) * (0.6 + 0.4*queueShares[rank])
	case rank >= c.spared:
		return c.capacity + max(queue, min(burst, c.rate*burstPatience))
	case c.probe != nil && c.probe.holding:
		return c.probe.level
	default:
		return c.capacity + queue
	}
}

func (c *congestion) admits(now seconds, r *route, req *request) bool {
	c.window.arrivalsPerRank[req.criticality.rank()]++
	// A route that has hung must not fill the places of the others.
	if c.hung(now, r) {
		return r.trial(now)
	}
	inFlight := c.inFlight
	limit := c.limit(r.service, req)
	if float64(inFlight) >= limit && len(c.routes) > 1 {
		for _, other := range c.routes {
			if c.hung(now, other) {
				inFlight -= other.inFlight
			}
		}
	}
	if float64(inFlight) < limit {
		return true
	}
	c.window.refusals++
	c.lastRefusal, c.everRefused = now, true
	return false
}

// hung reports whether a route has long been silent while others answer.
func (c *congestion) hung(now seconds, r *route) bool {
	return len(c.routes) > 1 && r.witness.ctx != nil && now-max(r.witness.start, r.lastEnd) > 4*(r.service+c.wait)
}

func (c *congestion) begin(now seconds, r *route) *probe {
	c.count(now, 1)
	if c.probe != nil && c.probe.begin(now, r) {
		return c.probe
	}
	return nil
}

func (c *congestion) end(now seconds, r *route, s sample) {
	c.count(now, -1)
	r.excess += (s.took - r.service - r.excess) / 64
	c.window.answers++
	c.window.service += r.service
	if s.late {
		c.window.late++
	}
}

// needed is how many requests give a mean latency to within about a tenth.
func (c *congestion) needed() int {
	spread := 0.0
	for _, r := range c.routes {
		spread += r.spread / float64(len(c.routes))
	}
	return int(min(max(100*spread, 12), 200))
}

// scale corrects every route's time without waiting.
func (c *congestion) scale(factor float64) {
	c.service *= factor
	for _, r := range c.routes {
		r.excess += r.service * (1 - factor)
		r.service *= factor
	}
}
