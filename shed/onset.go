package shed

import (
	"math"
	"slices"
)

// onset is the start of a congestion, while it is not yet known what the delay
// is: a burst that will drain, work that has become slower, or overload. Only
// the last is worth refusing anyone for.
type onset struct {
	start seconds
	// ceiling keeps the queue from growing meanwhile, and lets it stand.
	ceiling float64
	// rateBefore is the rate of answers before the delay.
	rateBefore float64

	// sudden says that the delay does not look like a queue: answers dried up, or
	// latency leapt, or only some requests are slow. There is no ceiling until
	// even the quickest answers are seen to grow slower, as in a queue they must.
	sudden    bool
	firstSlow seconds // the latency that began it

	// Of the previous window.
	lastStart, lastQuickest seconds
	lastRate                float64
	lastAnswers             int
	rises                   int // of the quickest answer, in a row
}

const (
	// leap is how many times its usual time a first slow request must take to be sudden.
	leap = 8
	// wildSpread is that of a route whose mean says little about any one request.
	wildSpread            = 4
	shortestOnset seconds = 100e-3
)

func (c *congestion) beginOnset(now seconds, r *route, s sample) {
	held := float64(c.inFlight)
	c.onset = &onset{start: now - s.took, firstSlow: s.took, ceiling: held + headroom(held), lastQuickest: math.Inf(1)}
	for _, r := range c.routes {
		c.onset.rateBefore += r.usualRate()
	}
	c.onset.sudden = r.bypassed || r.spread > wildSpread || r.young(now) || s.took > leap*r.long() || c.rate < 0.5*c.onset.rateBefore
	c.probe, c.probeGap, c.guessed = nil, firstProbeGap, 1
	c.verified = !slices.ContainsFunc(c.routes, func(r *route) bool { return r.doubted || r.young(now) })
	c.trusted = c.verified
	c.newWindow(now)
}

// due reports whether the window says enough.
func (o *onset) due(now seconds, w *window, needed int) bool {
	// To say that the queue stands takes longer than to see it grow.
	if surplus, noise := w.surplus(); w.refusals == 0 && math.Abs(surplus) <= 1.5*noise && now-w.start < w.requestSeconds/float64(w.answers)/2 {
		return false
	}
	if o.sudden {
		return w.answers >= max(24, o.lastAnswers*3/2) && now-w.start >= max(w.quickest, shortestWindow)
	}
	return w.answers >= max(8, needed/4) && now-w.start >= shortestWindow
}

// showsQueue reports whether the windows so far, with w, prove a queue.
func (o *onset) showsQueue(w *window, m measurement) bool {
	// A queue adds to each request's wait the share of its time that is surplus.
	surplus, _ := w.surplus()
	share := surplus / float64(max(1, w.arrivals()))
	least := max(o.lastQuickest+max(0.5*share*(w.start-o.lastStart), o.lastQuickest/3), 0.5*share*(w.start-o.start))
	if o.rises++; w.quickest <= least {
		o.rises = 0
	}
	// Slower work would also bring more answers as more of it is in flight.
	proved := o.rises >= 2 || o.rises == 1 && m.rate < 1.1*o.lastRate
	o.lastStart, o.lastQuickest, o.lastRate, o.lastAnswers = w.start, w.quickest, m.rate, w.answers
	return proved
}

// judgeOnset decides what the delay is, or waits another window.
func (c *congestion) judgeOnset(now seconds, m measurement) {
	o, w, held := c.onset, &c.window, float64(c.inFlight)
	c.rate, c.bestRate, c.capacity = m.rate, m.rate, m.rate*m.service
	c.heldAtBest, c.demand = held, float64(w.arrivals())/m.length

	surplus, noise := w.surplus()
	growing, shrinking := surplus > 1.5*noise, surplus < -3*noise
	expected := o.rateBefore * m.length
	collapsed := float64(w.answers) < min(0.8*expected, expected-2*math.Sqrt(expected))
	queue := o.showsQueue(w, m)
	// Once callers are let down, it no longer matters why.
	harmful := queue || 10*w.late > w.answers || o.sudden && w.refusals > 0

	switch {
	case growing && (o.sudden || collapsed) && !harmful:
		o.sudden = true
		return // answers may yet pick up
	case surplus < -noise && !harmful && held < c.capacity+c.rate*longestBurst:
		return // a burst, and it is draining
	case w.refusals == 0 && now-o.start < max(shortestOnset, 3*c.service) && held < c.capacity+max(c.rate, o.rateBefore)*burstPatience:
		return // too soon to tell, and nobody waits long yet
	case !growing && !shrinking && w.refusals == 0 && !harmful:
		c.assumeSlowerWork(now, max(m.inFlight, held)/m.rate/m.service)
	case collapsed || o.sudden:
		if queue || !collapsed && harmful {
			held = min(held, 2*c.rate*o.firstSlow) // if it is a queue, the work takes no longer than that did
		}
		c.searchFromAbove(now, held)
	case !c.verified:
		c.startProbe(now, probeDepth*c.capacity, 0)
	}
	c.onset, c.nextProbe = nil, now+c.probeGap*c.probeLength()
}

// assumeSlowerWork takes a delay that has stopped growing for the new time that the
// work takes. That costs little if it is a queue after all: the queue grows again,
// and a probe finds that out. So that a queue cannot creep up on one guess after
// another, the next guess needs a probe or a leap.
func (c *congestion) assumeSlowerWork(now seconds, factor float64) {
	doubted := slices.ContainsFunc(c.routes, func(r *route) bool { return r.doubted })
	if c.onset.sudden && (!doubted || factor > 2) {
		for _, r := range slices.Backward(c.routes) {
			r.relearn(r.service*factor, false)
			c.remove(now, r)
		}
		return
	}
	if factor > 1 && c.verified {
		c.scale(factor)
		c.capacity = c.rate * c.service
	}
	c.verified = false
}
