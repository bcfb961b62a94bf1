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
	// So many acceptances in a row mean that the overload is over.
	recoveryRun = 8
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
	at               time.Duration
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
	if c.attemptStart-t.lastRefusal > throttleLife || c.policy.NoThrottle {
		c.breaker.throttle.CompareAndSwap(t, nil)
		return false
	}
	d := t.at(c.attemptStart, scope.Criticality(c.ctx))
	if rand.Float64() >= min(mostThrottled, (d.wanted-throttleFactor*d.accepted-throttleSlack)/(d.wanted+1)) {
		return false
	}
	d.wanted++
	return true
}

// feedThrottle counts an attempt that the host took, or shed.
func (c *call) feedThrottle(now time.Duration, shed bool) {
	if shed && !c.policy.NoThrottle {
		c.breaker.throttle.CompareAndSwap(nil, &throttle{lastRefusal: now})
	}
	t := c.breaker.throttle.Load()
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.at(now, scope.Criticality(c.ctx))
	if d.wanted++; shed {
		d.run, t.lastRefusal = 0, now
		return
	}
	d.accepted++
	if d.run++; d.run >= recoveryRun {
		d.wanted = (d.wanted + d.accepted) / 2
	}
}

// wasShed reports whether a host refused an attempt for want of capacity. A rate
// limit or a short deadline concerns one caller, who must not throttle the rest.
func wasShed(err error) bool {
	return mark.Find(err, func(err error) bool {
		answer, ok := err.(*fault.AnswerError) //nolint:errorlint // Find walks the chain
		return ok && answer != nil && answer.Refused && answer.Kind == fault.Unavailable && answer.Code != string(mark.DeadlineTooShort)
	})
}
