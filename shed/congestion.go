package shed

import (
	"slices"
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

	onset *onset // nil once the limit is in force

	rate       float64 // answers a second
	bestRate   float64 // since the last probe
	heldAtBest float64 // the requests in flight then
	service    seconds // the mean time without waiting
	wait       seconds // the mean time beyond that
	capacity   float64
	slack      seconds // patience, as callers bear it out
	// mild says that demand is about the capacity. Then what is refused in one
	// moment is missed in the next, so a longer queue pays.
	mild   bool
	demand float64 // arrivals a second
	// spared is the lowest rank that, with those above it, fits in the capacity.
	spared int

	window      window
	lastRefusal seconds
	everRefused bool
	lastParking seconds
	// The arrivals since spellStart, over a span long enough to even out bursts.
	spellStart    seconds
	spellArrivals float64
	lastBusy      seconds // when half of the capacity was last in use

	probe *probe
	// verified says that service is more than a guess.
	verified bool
	// trusted says that it has been at some time, and guessed by how much it has
	// been scaled since.
	trusted   bool
	guessed   float64
	nextProbe seconds
	probeGap  float64 // in lengths of a probe
}

// member is what a congestion keeps about one of its routes.
type member struct {
	queued  bool
	service seconds // the time that a request takes without waiting
	excess  seconds // the recent mean of what it takes beyond that
	// bypassed says that some of its requests were quick in spite of the queue.
	bypassed   bool
	joinedAt   uint64 // its last serial before it joined
	quickSince int    // its quick answers since

	// The requests in flight up to these serials no longer count, or soon will not.
	parked, aging         int
	parkedUpTo, agingUpTo uint64
}

func newCongestion(now seconds, r *route, s sample) *congestion {
	c := &congestion{slack: patience, spared: ranks, lastRefusal: now, spellStart: now}
	c.add(now, r, s)
	c.beginOnset(now, r, s)
	return c
}

// join adds a route, unless its delay is too small to come from the same queue.
func (c *congestion) join(now seconds, r *route, s sample) {
	// Joining by chance would have it refused along with the others.
	if s.took-r.base < c.wait/4 || c.everRefused && !r.passedBy(s) && s.serial < r.newestQuick+2*convincingRun {
		return
	}
	dominant := r.inFlight > c.inFlight && c.onset == nil
	c.add(now, r, s)
	if dominant {
		c.beginOnset(now, r, s) // what was measured without it is of little use
	}
}

func (c *congestion) add(now seconds, r *route, s sample) {
	c.count(now, r.inFlight)
	c.routes = append(c.routes, r)
	r.member = member{queued: true, service: r.unloaded(), excess: max(c.wait, s.took-r.base), joinedAt: r.admitted, bypassed: r.passedBy(s)}
	rate := 1 / max(r.gap, 1e-7)
	c.rate += rate
	c.capacity += rate * r.service
	c.service = c.capacity / c.rate
	if o := c.onset; o != nil {
		o.ceiling += float64(r.inFlight)
		o.rateBefore += r.usualRate()
	}
}

func (c *congestion) remove(now seconds, r *route) {
	c.count(now, r.parked-r.inFlight)
	c.routes = slices.DeleteFunc(c.routes, func(other *route) bool { return other == r })
	r.queued, r.newestQuick, r.slowSince, r.slowRun = false, r.admitted, 0, 0
}

func (c *congestion) count(now seconds, change int) {
	c.window.requestSeconds += float64(c.inFlight) * max(0, now-c.window.counted)
	c.window.counted = max(now, c.window.counted)
	if float64(c.inFlight) >= c.capacity/2 || c.probe != nil && float64(c.inFlight) >= c.probe.level/2 {
		c.lastBusy = now
	}
	c.inFlight += change
}

// countRequest adds or takes away one request, and reports whether it still counts.
func (c *congestion) countRequest(now seconds, r *route, serial uint64, change int) bool {
	if serial <= r.parkedUpTo {
		r.parked += change
		return false
	}
	if serial <= r.agingUpTo {
		r.aging += change
	}
	c.count(now, change)
	return true
}

func (c *congestion) end(now seconds, r *route, s sample) {
	if !c.countRequest(now, r, s.serial, -1) {
		return
	}
	r.excess += (s.took - r.service - r.excess) / 64
	c.window.answers++
	c.window.service += r.service
	if !r.bypassed || s.took >= r.base {
		c.window.quickest = min(c.window.quickest, s.took)
	}
	if s.late {
		c.window.late++
	}
	// Newcomers that are answered quickly have met no queue.
	if c.onset != nil && !r.bypassed && s.serial > r.joinedAt && s.took <= r.slow() && !s.late && !s.failed {
		if r.quickSince++; r.quickSince >= convincingRun && 10*uint64(r.quickSince) >= r.admitted-r.joinedAt {
			c.remove(now, r)
		}
	}
}

const shortestParking seconds = 0.25

// parkStragglers stops counting the requests that have been in flight far longer
// than any queue explains. A few that hang would otherwise fill every place.
func (c *congestion) parkStragglers(now seconds) {
	if c.lastRefusal <= c.lastParking || now-c.lastParking < shortestParking {
		return
	}
	// By the answers' own times, which the stragglers do not inflate.
	if slices.ContainsFunc(c.routes, func(r *route) bool { return now-c.lastParking < 10*(r.service+r.excess) }) {
		return
	}
	c.lastParking = now
	for _, r := range c.routes {
		c.count(now, -r.aging)
		r.parked, r.parkedUpTo = r.parked+r.aging, r.agingUpTo
		r.aging, r.agingUpTo = r.inFlight-r.parked, r.admitted
	}
}

// needed is how many requests give a mean latency to within about a tenth.
func (c *congestion) needed() int {
	spread := 0.0
	for _, r := range c.routes {
		spread += r.spread / float64(len(c.routes))
	}
	return int(min(max(100*spread, 12), 150))
}

// scale corrects every route's time without waiting.
func (c *congestion) scale(factor float64) {
	c.service *= factor
	c.guessed *= factor
	for _, r := range c.routes {
		r.excess += r.service * (1 - factor)
		r.service *= factor
	}
}
