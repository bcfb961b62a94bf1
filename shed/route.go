package shed

import (
	"context"
	"math"
)

const (
	// convincingRun is how many requests in a row must be slow to suggest a queue.
	// Chance makes some slow, and a mix of work makes many, but only a queue
	// leaves none quick.
	convincingRun = 6
	// shortestWait is the least delay that is told from noise.
	shortestWait seconds = 2e-3
	// memory is how many requests the means go back.
	memory = 256
	// baseDoubling is how slowly the base follows latency upward, so that a queue
	// cannot pass for the new normal.
	baseDoubling seconds = 300
	epochLength  seconds = 10
)

// route learns how long one kind of request takes when it does not wait, and
// notices when that stops being so.
type route struct {
	inFlight  int
	admitted  uint64
	skipped   uint8
	firstSeen seconds

	samples      int
	mean, square float64 // of recent latencies
	// base is about the lowest recent mean, and spread the squared coefficient of
	// variation that went with it.
	base, spread float64
	lastEnd      seconds
	// The time between answers, lately and over a long memory.
	gap, usualGap seconds

	epochEnd seconds
	epochs   [2]epoch // this one and the one before

	newestQuick uint64 // the serial of the newest request that was not slow
	slowSince   int    // answers to newer requests than that
	newestTiny  uint64 // and of the newest that took next to no time
	slowRun     int    // how many of the longer requests in a row were slow

	// The state of the stall check.
	sinceInTime int
	mostPatient seconds // of the requests since the last answer in time
	witness     witness
	lastTrial   seconds

	member
	// doubted says that base came from a guess that the work had become slower.
	doubted bool
}

// epoch is ten seconds of answers.
type epoch struct {
	count    int
	quickest seconds
}

// witness is a request before which several others went unanswered.
type witness struct {
	ctx    context.Context
	serial uint64
	start  seconds
	ended  bool
}

func (r *route) begin(now seconds, req *request) (serial uint64) {
	r.inFlight++
	if r.admitted++; r.admitted == 1 {
		r.firstSeen = now
	}
	if r.sinceInTime == 0 {
		r.mostPatient = 0
	}
	r.mostPatient = max(r.mostPatient, req.timeLeft)
	if r.sinceInTime++; r.sinceInTime == convincingRun {
		r.witness = witness{ctx: req.ctx, serial: r.admitted, start: now}
	}
	return r.admitted
}

func (r *route) usualRate() float64 { return 1 / max(r.usualGap, 1e-7) }

// passedBy reports whether newer requests have been quick while this one waited.
func (r *route) passedBy(s sample) bool { return s.serial < r.newestQuick+convincingRun }

// young reports whether the slower requests may not have ended yet, so that the
// base is not to be trusted.
func (r *route) young(now seconds) bool {
	return r.samples < 4*convincingRun || now-r.firstSeen < 20*r.long()
}

// long is the mean weighted by time, which the quickest requests hardly move.
func (r *route) long() seconds { return r.base * (1 + r.spread) }

// slow is the latency past which a request has probably waited.
func (r *route) slow() seconds { return r.base + max(r.base/2, shortestWait) }

// end learns from a request, and reports whether it shows that a queue has formed.
func (r *route) end(now seconds, s sample) (queueing bool) {
	r.inFlight--
	elapsed := now - r.lastEnd
	r.lastEnd = now
	if !s.late && !s.failed {
		r.sinceInTime, r.witness = 0, witness{}
	} else if s.serial == r.witness.serial {
		r.witness.ended = true
		if !s.late { // its context will end now, and prove nothing
			r.sinceInTime, r.witness = 0, witness{}
		}
	}
	// A request that was cut short says nothing of how long the work takes.
	if (s.late || s.failed) && (r.samples == 0 || s.took <= r.slow()) {
		return false
	}
	queueing = r.showsQueue(now, s) && !s.failed
	r.learn(elapsed, s.took)
	return queueing
}

func (r *route) showsQueue(now seconds, s sample) bool {
	r.age(now)
	e := &r.epochs[0]
	if e.count++; e.count == 1 || s.took < e.quickest {
		e.quickest = s.took
	}

	// Where some requests pass the queue by, as cache hits do, a run of slow ones
	// never comes. So the longer ones are watched by themselves too.
	slow := s.took > r.slow() && r.samples > 0
	if slow && s.took > 1.5*r.long() {
		r.slowRun++
	} else if s.took >= r.base {
		r.slowRun = 0
	}
	if s.took < r.base/8 {
		r.newestTiny = max(r.newestTiny, s.serial)
	}
	if !slow {
		if s.serial > r.newestQuick {
			r.newestQuick, r.slowSince = s.serial, 0
		}
		return false
	}
	if s.serial > r.newestQuick {
		r.slowSince++
	}
	// Some of the run may be other work that is merely long, so half must have ended.
	return !r.passedBy(s) && 2*r.slowSince > convincingRun || r.slowRun >= 2*convincingRun && r.newestTiny > s.serial && !r.young(now)
}

func (r *route) age(now seconds) {
	for i := 0; now >= r.epochEnd && i < len(r.epochs); i++ {
		r.epochs = [2]epoch{{}, r.epochs[0]}
		r.epochEnd += epochLength
	}
	if now >= r.epochEnd {
		r.epochEnd = now + epochLength
	}
}

func (r *route) learn(elapsed, took seconds) {
	if r.samples = min(r.samples+1, memory); r.samples > 1 {
		r.gap += (elapsed - r.gap) / float64(min(r.samples-1, 32))
		if took <= r.slow() || r.samples < memory {
			r.usualGap += (elapsed - r.usualGap) / float64(r.samples-1)
		}
	}
	if r.queued {
		return
	}
	r.mean += (took - r.mean) / float64(r.samples)
	r.square += (took*took - r.square) / float64(r.samples)
	r.base += r.base * min(elapsed, 1) * math.Ln2 / baseDoubling
	if r.samples < memory || r.mean < r.base {
		r.base, r.spread = r.mean, max(0, r.square/max(r.mean*r.mean, 1e-18)-1)
	}
}

// relearn starts again from a time that the route is now seen to take, if that is
// far from its base.
func (r *route) relearn(took seconds, verified bool) {
	if took > r.slow() || took < r.base/1.5 {
		r.doubted = !verified && took > r.base
		r.base, r.mean, r.square, r.samples = took, took, took*took*(1+r.spread), min(r.samples, memory/4)
	}
}

// unloaded undoes the bias of base, which is the lowest of many noisy means.
func (r *route) unloaded() seconds {
	if r.samples < memory {
		return r.base
	}
	return r.base * (1 + 0.1*math.Sqrt(r.spread))
}

// tooShort reports whether no recent request would have met this one's deadline.
// With nothing recent to go by it says no, so a route that has become quicker is
// found out.
func (r *route) tooShort(now seconds, req *request) bool {
	if req.timeLeft >= r.base {
		return false
	}
	r.age(now)
	count := 0
	for _, e := range r.epochs {
		if count += e.count; e.count > 0 && e.quickest <= req.timeLeft {
			return false
		}
	}
	return count >= convincingRun
}

// stalled reports whether a route that used to answer in time has kept several
// callers waiting until they left, with no answer to anyone since. No request
// need end for that to show. While the route's work drains it admits a trickle,
// and one answer in time clears it.
func (r *route) stalled(now seconds, req *request) bool {
	w := &r.witness
	if w.ctx == nil || r.samples == 0 || r.inFlight < convincingRun || req.timeLeft > 2*r.mostPatient {
		return false
	}
	silence := now - w.start
	if silence <= r.slow() || !w.ended && w.ctx.Err() == nil {
		return false
	}
	// A caller with no deadline may be a long poll, whose handler ends when it
	// leaves. Work that runs on after its caller is no long poll.
	if req.timeLeft > silence && (w.ended || !math.IsInf(req.timeLeft, 1)) {
		return false
	}
	return !r.trial(now)
}

// trial reports whether it is time to let one request find out.
func (r *route) trial(now seconds) bool {
	due := now-r.lastTrial >= max(r.slow(), 0.1)
	if due {
		r.lastTrial = now
	}
	return due
}
