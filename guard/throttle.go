package guard

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/scope"
)

const (
	// A host is sent twice what it accepts, so that it can show when it has room.
	throttleFactor = 2
	// The counts fade this quickly, since overload can end at any moment.
	throttleMemory = 2 * time.Second
	// A few refusals are no pattern.
	throttleSlack = 10
	mostThrottled = 0.9
	// A call goes through at least this often, so that a quiet client too soon
	// sees that the overload is over.
	throttleProbe = 50 * time.Millisecond
	// After so many acceptances in a row, all calls go until the next refusal.
	recoveryRun = 4
	// throttleLife is how long a throttle outlasts its last refusal.
	throttleLife = 5 * throttleMemory
)

// throttle refuses calls locally while their host sheds most of them, since even
// a refusal costs an overloaded host something. Each criticality is counted
// apart, as the host sheds them apart.
type throttle struct {
	mu          sync.Mutex
	lastRefusal time.Duration
	ranks       [scope.Criticalities]demand
}

type demand struct {
	at, lastSent     time.Duration
	wanted, accepted float64
	run              int
}

func (t *throttle) at(now time.Duration, criticality int8) *demand {
	d := &t.ranks[scope.CriticalityRank(criticality)]
	if now > d.at {
		fade := math.Exp(float64(d.at-now) / float64(throttleMemory))
		d.at, d.wanted, d.accepted = now, d.wanted*fade, d.accepted*fade
	}
	return d
}

// throttles reports whether this attempt is to be held back.
func (c *call) throttles(t *throttle) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.attemptStart-t.lastRefusal > throttleLife {
		c.breaker.throttle.CompareAndSwap(t, nil)
		return false
	}
	d := t.at(c.attemptStart, scope.Criticality(c.ctx))
	excess := min(mostThrottled, (d.wanted-throttleFactor*d.accepted-throttleSlack)/(d.wanted+1))
	if c.policy.NoThrottle || d.run >= recoveryRun || c.attemptStart-d.lastSent >= throttleProbe || rand.Float64() >= excess {
		d.lastSent = c.attemptStart
		return false
	}
	d.wanted++
	return true
}

// noteAccepted counts an attempt that the host took on, however it then went.
func (c *call) noteAccepted(now time.Duration) {
	t := c.breaker.throttle.Load()
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.at(now, scope.Criticality(c.ctx))
	d.wanted++
	d.accepted++
	d.run = min(d.run+1, recoveryRun)
}

// noteShed counts an attempt that the host shed. A stream may have been taken for
// accepted, if a header came before the refusal.
func (c *call) noteShed(now time.Duration, takenForAccepted bool) {
	t := c.breaker.throttle.Load()
	if t == nil {
		t = &throttle{lastRefusal: now}
		c.breaker.throttle.CompareAndSwap(nil, t) // a refusal may be lost to a race
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.at(now, scope.Criticality(c.ctx))
	d.run, t.lastRefusal = 0, now
	if takenForAccepted {
		d.accepted = max(0, d.accepted-1)
	} else {
		d.wanted++
	}
}

// wasShed reports whether a host refused an attempt for want of capacity. A rate
// limit, a short deadline or a stalled route concerns one caller or one route,
// which must not throttle the rest.
func wasShed(err error) bool {
	return mark.Find(err, func(err error) bool {
		answer, ok := err.(*fault.AnswerError) //nolint:errorlint // Find walks the chain
		return ok && answer != nil && answer.Refused && answer.Kind == fault.Unavailable &&
			answer.Code != string(mark.DeadlineTooShort) && answer.Code != string(mark.RouteStalled)
	})
}
