package guard

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/protect"
	"github.com/staunch/staunch/internal/scope"
)

// Hedge starts a second attempt beside one that is taking unusually long, and
// uses the first answer. It applies only to calls with no side effects. A hedge
// counts toward MaxAttempts, and is paid for from the retry budget.
type Hedge struct {
	Enabled bool
	// Share is how many of the calls to hedge: the delay is learned, for each host,
	// as the time that this share exceeds. Default: 0.04.
	Share float64
	// MinDelay keeps the delay above noise. Default: 1 millisecond.
	MinDelay time.Duration
}

// hedgeDelay tracks a quantile of latency. It needs to know only whether each
// attempt outlasted it, so attempts that lose and are cancelled do not bias it.
type hedgeDelay struct {
	mu      sync.Mutex
	samples int
	delay   float64
}

// hedgeAfterCalls is how many calls show what is usual.
const hedgeAfterCalls = 20

func (h *hedgeDelay) get(policy Hedge) (time.Duration, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(time.Duration(h.delay), policy.MinDelay), h.samples >= hedgeAfterCalls
}

func (h *hedgeDelay) learn(took, mean time.Duration, policy Hedge) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.samples < hedgeAfterCalls {
		h.samples++
		h.delay = 2 * float64(mean)
		return
	}
	// The steps balance when the share is right. They are long at first.
	h.samples = min(h.samples+1, 10_000)
	step := 5 / math.Sqrt(float64(h.samples))
	if float64(took) >= h.delay {
		h.delay *= math.Exp(step * (1 - policy.Share))
	} else {
		h.delay *= math.Exp(-step * policy.Share)
	}
	h.delay = min(max(h.delay, float64(policy.MinDelay)), float64(time.Hour))
}

// leg is one of the attempts in a race, with its own copy of the call.
type leg[T any] struct {
	call
	outcome[T]
	panicked bool
}

// race makes the attempt that c has admitted, and perhaps a hedge.
func race[T any](c *call, try func(*call) outcome[T]) outcome[T] {
	// Unbuffered, so that each leg is either received or knows that it has lost.
	results, decided := make(chan *leg[T]), make(chan struct{})
	defer close(decided)
	var legs []*leg[T]
	start := func(l *leg[T]) {
		legs = append(legs, l)
		l.ctx, l.cancel = context.WithCancel(l.ctx)
		go l.run(try, results, decided)
	}
	begun := c.attemptStart
	start(&leg[T]{call: c.fork()})

	var due <-chan time.Time
	if delay, ok := c.breaker.hedgeDelay.get(c.policy.Hedge); ok {
		timer := time.NewTimer(delay)
		defer timer.Stop()
		due = timer.C
	}
	for running := 1; ; {
		select {
		case <-due:
			if hedge := (&leg[T]{call: c.fork()}); hedge.admitHedge() {
				c.attempts++
				running++
				start(hedge)
			}
		case l := <-results:
			// A transient failure decides nothing while the other may yet succeed.
			if running--; running > 0 && l.failed != nil && l.failed.verdict.Transient {
				c.merge(&l.call)
				l.discard()
				continue
			}
			for _, other := range legs {
				if other != l {
					other.cancel()
				}
			}
			if c.merge(&l.call); l.err == nil {
				c.breaker.hedgeDelay.learn(c.guard.now()-begun, c.breaker.usual.Mean(), c.policy.Hedge)
			}
			return l.outcome
		}
	}
}

func (c *call) fork() call {
	forked := *c
	forked.failed = nil
	return forked
}

// merge takes in how a leg ended.
func (c *call) merge(leg *call) {
	c.mayHaveApplied = c.mayHaveApplied || leg.mayHaveApplied
	if leg.failed != nil {
		c.remember(leg.failed.blame)
	}
}

// admitHedge lets a hedge in only where it is affordable and need not wait.
func (c *call) admitHedge() bool {
	c.attemptStart, c.extra = c.guard.now(), true
	return c.attempts != c.policy.MaxAttempts &&
		c.breaker.phase().state() == BreakerClosed && c.breaker.throttle.Load() == nil &&
		c.timeLeft(c.attemptStart) > c.breaker.usual.Mean() &&
		c.guard.budget.withdraw(c.attemptStart, c.policy.Budget) && c.admit() == nil
}

func (l *leg[T]) run(try func(*call) outcome[T], results chan<- *leg[T], decided <-chan struct{}) {
	protect.Call(func() error { l.outcome = try(&l.call); return nil }, func(panicked error) {
		if panicked != nil {
			// It cannot unwind the caller's goroutine, so it travels as an error.
			l.err, l.panicked = panicked, true
			l.noteFailure(panicked, timing{})
			l.failed.blame = blame{err: panicked, verdict: l.guard.catalog.Classify(l.ctx, panicked)}
		}
		if l.attempt == nil {
			l.cancel() // otherwise the attempt does, when it closes
		}
		select {
		case results <- l:
		case <-decided:
			l.discard()
			l.reportLatePanic()
		}
	})
}

// reportLatePanic logs a loser's panic, which no boundary will see.
func (l *leg[T]) reportLatePanic() {
	p, ok := errors.AsType[*fault.PanicError](l.err)
	if !l.panicked || !ok {
		return
	}
	l.guard.logger.LogAttrs(l.ctx, slog.LevelError, "losing attempt panicked", slog.String("dependency", l.guard.name),
		slog.String("class", fault.Bug.String()), requestID(l.ctx), slog.Any("error", l.err), slog.String("stack", string(p.Stack)))
}

func requestID(ctx context.Context) slog.Attr {
	if request := scope.From(ctx); request != nil {
		return slog.String("request_id", request.ID)
	}
	return slog.Attr{}
}
