package guard

import (
	"math"
	"sync"
	"time"
)

// hedgeDelay tracks a quantile of a host's latency. It rises for each attempt
// that outlasts it and falls for each that does not, by steps that balance at
// the policy's share. So it needs no time from a loser, which never finishes.
type hedgeDelay struct {
	mu      sync.Mutex
	samples int
	delay   float64
	// unreached counts the attempts since one last outlasted the delay.
	unreached int
}

// hedgeAfterCalls is how many answers show what is usual.
const hedgeAfterCalls = 20

// get reports false until enough is known.
func (h *hedgeDelay) get(policy Hedge) (time.Duration, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bounded(policy), h.samples >= hedgeAfterCalls
}

// seed notes an answer to an attempt that began before enough was known.
func (h *hedgeDelay) seed(mean time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.samples < hedgeAfterCalls {
		h.samples++
		h.delay = 2 * float64(mean)
	}
}

// reach returns how much longer an attempt must wait for its hedge. If the delay
// dips too low, the first to reach it raises it for all those in flight.
func (h *hedgeDelay) reach(ran time.Duration, policy Hedge) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if left := h.bounded(policy) - ran; left > 0 {
		return left
	}
	h.unreached = 0
	h.step(1 - policy.Share)
	return 0
}

// beat notes an answer that came within the delay.
func (h *hedgeDelay) beat(mean time.Duration, policy Hedge) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bounded(policy)
	h.step(-policy.Share)
	// Steps down are too short to come back from a stall. So many attempts in a
	// row do not beat the right delay by chance.
	if h.unreached++; float64(h.unreached)*policy.Share >= 8 {
		h.unreached, h.delay = 0, min(h.delay, 4*float64(mean))
	}
}

// step is long at first, and never so short that a change is not followed.
func (h *hedgeDelay) step(by float64) {
	h.samples = min(h.samples+1, 2500)
	h.delay *= math.Exp(by * 2 / math.Sqrt(float64(h.samples)))
}

func (h *hedgeDelay) bounded(policy Hedge) time.Duration {
	h.delay = min(max(h.delay, float64(policy.MinDelay)), float64(forever))
	return time.Duration(h.delay)
}
