package shed

import (
	"context"

	"github.com/staunch/staunch/fault"
)

// Ticket is a request's place in a limiter. The zero Ticket holds none.
type Ticket struct {
	limiter  *Limiter
	ctx      context.Context
	route    *route
	serial   uint64
	start    seconds
	done     bool
	pauses   int
	pausedAt seconds
}

// Done gives the place back when the request has been answered, or has become a
// stream. class is that of its error, if it had one. Only the first call counts.
func (t *Ticket) Done(class fault.Class) {
	l := t.limiter
	if l == nil {
		return
	}
	now := l.now()
	s := sample{serial: t.serial, failed: class >= fault.Failure, late: t.ctx.Err() != nil}
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.done {
		return
	}
	if t.done = true; t.pauses == 0 {
		s.took = max(now-t.start, shortestTime)
		l.finish(now, t, s)
	}
}

// Pause gives the place up, and stops the request's clock, while it waits for its
// client. Otherwise a slow upload would look like a queue. Pauses may overlap.
func (t *Ticket) Pause() { t.pause(1) }

// Resume ends a [Ticket.Pause]. It is never refused.
func (t *Ticket) Resume() { t.pause(-1) }

func (t *Ticket) pause(change int) {
	l := t.limiter
	if l == nil {
		return
	}
	now := l.now()
	l.mu.Lock()
	defer l.mu.Unlock()
	was := t.pauses > 0
	if t.pauses += change; t.done || was == (t.pauses > 0) {
		return
	}
	if was {
		t.start += now - t.pausedAt
	}
	t.pausedAt = now
	l.inFlight -= change
	if t.route.inFlight -= change; t.route.queued {
		l.jam.countRequest(now, t.route, t.serial, -change)
	}
}

// shortestTime stands in for none at all, which a coarse clock can report.
const shortestTime seconds = 1e-6

// sample is a request that has ended.
type sample struct {
	serial uint64
	took   seconds
	failed bool
	// late says that its caller had gone.
	late bool
}

func (l *Limiter) finish(now seconds, t *Ticket, s sample) {
	r := t.route
	l.inFlight--
	queueing := r.end(now, s)
	switch {
	case r.queued:
		l.jam.end(now, r, s)
	case !queueing || l.inFlight < convincingRun || l.policy.Disabled:
	case l.jam == nil:
		l.jam = newCongestion(now, r, s)
	default:
		l.jam.join(now, r, s)
	}
}
