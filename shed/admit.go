package shed

import "math"

const (
	// patience is the wait that any caller is taken to tolerate under overload,
	// until callers show otherwise by leaving.
	patience seconds = 25e-3
	// burstPatience is the wait allowed while a queue may still be a passing burst.
	burstPatience seconds = 150e-3
	// longestBurst is the most that a caller with a long deadline is made to wait.
	longestBurst seconds = 1
)

// headroom is the queue that keeps a capacity busy when requests come at random.
func headroom(capacity float64) float64 { return max(0.3*capacity, 3*math.Sqrt(capacity)) }

var queueShares = [ranks]float64{0.5, 0.75, 1, 1.25}

// allowance returns the queue that a request may join under overload, and the one
// that it may join while that is in doubt.
func (c *congestion) allowance(service seconds, req *request) (queue, burst float64) {
	queue = max(headroom(c.capacity), c.slack*c.rate)
	if math.IsInf(req.timeLeft, 1) {
		switch {
		case !c.everRefused:
			// The capacity is a guess that includes any queue, so only chance needs room.
			queue = max(4*math.Sqrt(c.capacity), c.slack*c.rate)
		case c.mild:
			queue = max(queue, 2*c.slack*c.rate)
		}
		return queue, c.rate * burstPatience
	}
	// What the request could wait out, with time left for a slow answer.
	affordable := max(0.7*(req.timeLeft-2*service)*c.rate, 0.1*c.capacity+1)
	queue, burst = max(queue, 5*math.Sqrt(c.capacity)), min(affordable, c.rate*longestBurst)
	switch {
	case !c.everRefused:
		queue = max(queue, burst)
	case c.mild:
		queue *= 3
	}
	return min(queue, affordable), burst
}

// limit returns how many requests may be in flight for this one to be admitted.
func (c *congestion) limit(now, service seconds, req *request) float64 {
	rank := req.criticality.rank()
	queue, burst := c.allowance(service, req)
	queue *= queueShares[rank]
	switch o := c.onset; {
	case o != nil && o.sudden && now-o.start < req.timeLeft/2:
		return math.Inf(1)
	case o != nil:
		rate := max(c.rate, o.rateBefore)
		ceiling := o.ceiling
		if o.firstSlow > req.timeLeft/2 { // only a wait that has been seen says that it has no hope
			ceiling = min(ceiling, c.capacity+3*req.timeLeft*rate)
		}
		return max(ceiling, c.capacity+burst*rate/c.rate) * (0.6 + 0.4*queueShares[rank])
	case rank >= c.spared:
		return c.capacity + max(queue, burst)
	case c.probe != nil:
		return c.probe.level
	default:
		return c.capacity + queue
	}
}

func (c *congestion) admits(now seconds, r *route, req *request) bool {
	c.spellArrivals++
	c.window.arrivalsPerRank[req.criticality.rank()]++
	// A route that has hung must not fill the places of the others.
	if c.hung(now, r) {
		return r.trial(now)
	}
	inFlight := c.inFlight
	limit := c.limit(now, r.service, req)
	if float64(inFlight) >= limit && len(c.routes) > 1 {
		for _, other := range c.routes {
			if c.hung(now, other) {
				inFlight -= other.inFlight - other.parked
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
