package overload

import (
	"net/http"
	"testing"
	"time"

	"github.com/staunch/staunch/guard"
)

// scenario goes from one shape to another, at once or over a ramp.
type scenario struct {
	name           string
	before, after  shape
	changeAt, ramp time.Duration
	from, until    time.Duration // what is measured
	sigma          float64
	deadline       time.Duration
	variant        uint64
}

func (s *scenario) shapeAt(at time.Duration) shape {
	switch {
	case at < s.changeAt:
		return s.before
	case at >= s.changeAt+s.ramp:
		return s.after
	}
	mix := func(before, after float64) float64 {
		return before + (after-before)*float64(at-s.changeAt)/float64(s.ramp)
	}
	return shape{
		workers: int(mix(float64(s.before.workers), float64(s.after.workers))),
		service: time.Duration(mix(float64(s.before.service), float64(s.after.service))),
		rate:    mix(s.before.rate, s.after.rate),
	}
}

// possible is the smaller of load and capacity, summed over what is measured.
// Below capacity it goes by the requests that chance really sent.
func (s *scenario) possible(sent int64) float64 {
	const steps = 1000
	var offered, spare, full float64
	step := (s.until - s.from) / steps
	for i := range time.Duration(steps) {
		now := s.shapeAt(s.from + i*step + step/2)
		if offered += now.rate; now.rate <= now.capacity() {
			spare += now.rate
		} else {
			full += now.capacity()
		}
	}
	return float64(sent)*spare/offered + full*step.Seconds()
}

// callers connects one kind of caller to a handler. The function that it returns
// makes a request, and reports whether it succeeded.
type callers func(w *world, handler http.Handler, deadline time.Duration) func() bool

// tellingCallers send their deadline, and hang up at it.
func tellingCallers(_ *world, handler http.Handler, deadline time.Duration) func() bool {
	r := newRequest(workURL, deadline)
	return func() bool { return serve(handler, r, deadline) == http.StatusOK }
}

// silentCallers do neither, though a late answer is as useless to them.
func silentCallers(w *world, handler http.Handler, _ time.Duration) func() bool {
	return tellingCallers(w, handler, 0)
}

// callers share one client, and have their deadline in their context.
func (c client) callers(w *world, handler http.Handler, deadline time.Duration) func() bool {
	transport, r := c(link{w, handler}), newRequest(workURL, 0)
	return func() bool { return send(transport, r, deadline) }
}

var staunchCallers = staunchClient(guard.Policy{}).callers

// goodput returns a simulation of the answers in time, as a share of what is possible.
func (s scenario) goodput(protection *server, connect callers) func(*testing.T) float64 {
	return func(t *testing.T) float64 {
		w := newWorld(t, s.variant)
		call := connect(w, protection.around(&pool{world: w, shapeAt: s.shapeAt, sigma: s.sigma}), s.deadline)
		var measured tally
		w.offer(s.until, func(at time.Duration) float64 { return s.shapeAt(at).rate }, func(at time.Duration) {
			if at >= s.from {
				measured.sent.Add(1)
			}
			good := call()
			// Answers count by when they came, or the queue left at the end would add to the capacity.
			if end := w.now(); good && end-at < s.deadline && end >= s.from && end < s.until {
				measured.good.Add(1)
			}
		})
		w.busy.Wait()
		return float64(measured.good.Load()) / s.possible(measured.sent.Load())
	}
}
