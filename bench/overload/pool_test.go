package overload

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

// shape is a server and its load at one moment.
type shape struct {
	workers int
	service time.Duration // the mean
	rate    float64       // arrivals a second
}

func (s shape) capacity() float64 { return float64(s.workers) / s.service.Seconds() }

func (s shape) loaded(load float64) shape {
	s.rate = load * s.capacity()
	return s
}

func (s shape) always(time.Duration) shape { return s }

// pool is a handler that waits in line for a worker, and finishes its work even
// if the caller has gone. Being first in, first out, it knows on arrival when a
// request will end, so each takes one sleep.
type pool struct {
	*world
	shapeAt func(time.Duration) shape
	sigma   float64
	// No work advances during the stall.
	stallFrom, stallUntil time.Duration
	// unwatched says that no limiter is timing the handler, which may then return
	// when its caller leaves. The work keeps its place; only a goroutine is saved,
	// of which a server with no limit would pile up half a million.
	unwatched bool

	mu        sync.Mutex
	lastStart time.Duration
	ends      []time.Duration // of the work under way at lastStart, in order
}

func (p *pool) book() (end time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := max(p.now(), p.lastStart)
	for len(p.ends) > 0 && (p.ends[0] <= start || len(p.ends) >= p.shapeAt(start).workers) {
		start, p.ends = max(start, p.ends[0]), p.ends[1:]
	}
	end = start + p.lognormal(p.shapeAt(start).service, p.sigma)
	if start < p.stallUntil && end > p.stallFrom {
		end += p.stallUntil - max(start, p.stallFrom)
	}
	place, _ := slices.BinarySearch(p.ends, end)
	p.lastStart, p.ends = start, slices.Insert(p.ends, place, end)
	return end
}

func (p *pool) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if end := p.book(); p.unwatched {
		wait(r.Context(), end-p.now())
	} else {
		p.sleepUntil(end)
	}
	w.WriteHeader(http.StatusOK)
}

// wait sleeps, unless ctx ends.
func wait(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
