package guard_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/quick"
	"time"

	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/observe"
)

func TestTheBreakerAgreesWithAPlainModel(t *testing.T) {
	p := guard.Policy{MaxAttempts: 1, Breaker: guard.Breaker{Window: 1000 * time.Hour, MinCalls: 4, Probes: 2, MaxCooldown: time.Second}}
	err := quick.Check(func(steps [200]uint8) bool {
		guarded(t, p, func(r *rig) {
			state, calls, failures := guard.BreakerClosed, 0, 0
			for _, step := range steps {
				if step%4 == 0 {
					pass(time.Second)
					if state == guard.BreakerOpen {
						state, calls = guard.BreakerHalfOpen, 0
					}
				}
				failed := step/4%2 == 0
				err := r.try(map[bool]work{true: fail, false: succeed}[failed])
				equal(r, "rejected", errors.Is(err, guard.ErrBreakerOpen), state == guard.BreakerOpen)
				calls++
				switch {
				case state == guard.BreakerOpen:
				case failed:
					if failures++; state == guard.BreakerHalfOpen || calls >= 4 && 2*failures >= calls {
						state = guard.BreakerOpen
					}
				case state == guard.BreakerHalfOpen && calls == 2:
					state, calls, failures = guard.BreakerClosed, 0, 0
				}
				r.is(state)
			}
		})
		return !t.Failed()
	}, seeded(30))
	if err != nil {
		t.Error(err)
	}
}

func TestNoSlotOrProbeIsEverLost(t *testing.T) {
	const slots = 4
	p := guard.Policy{
		AttemptTimeout: 8 * ms, Backoff: guard.Backoff{Base: ms},
		Bulkhead: guard.Bulkhead{MaxConcurrent: slots, MaxWait: 3 * ms},
		Breaker:  guard.Breaker{MinCalls: 4, Cooldown: 2 * ms, MaxCooldown: 8 * ms, Probes: slots},
	}
	err := quick.Check(func(seed uint64) bool {
		guarded(t, p, func(r *rig) {
			last := "closed" // unguarded, since one breaker's changes come one at a time
			r.hear = func(_ context.Context, e observe.Event) {
				if e.Type != observe.Breaker {
					return
				}
				if e.State == last || last == "closed" && e.State == "half-open" {
					r.Errorf("went from %s to %s", last, e.State)
				}
				last = e.State
			}
			var running atomic.Int32
			var callers sync.WaitGroup
			for caller := range uint64(10) {
				random := rand.New(rand.NewPCG(seed, caller))
				// Whole milliseconds, so that grants, timeouts and leavings collide.
				some := func() time.Duration { return time.Duration(random.IntN(10)) * ms }
				fn := func(ctx context.Context) (int, error) {
					_, held := ctx.(*guard.Attempt) // which may be closed while it runs
					if !held {
						defer running.Add(-1)
						equal(r, "within the bulkhead", running.Add(1) <= slots, true)
					}
					if random.IntN(10) == 0 {
						panic("boom")
					}
					return after(some(), []error{nil, errDown, errNotFound}[random.IntN(3)])(ctx)
				}
				callers.Go(func() {
					for range 30 {
						time.Sleep(some())
						survive(func() {
							switch ctx := r.hangingUpAfter(2 * some()); random.IntN(12) {
							case 0:
								r.set(p)
							case 1:
								r.Reset()
							case 2, 3, 4:
								_, _ = guard.Open(ctx, r.Guard, guard.Exchange{Idempotent: true}, func(a *guard.Attempt) (int, error) {
									a.Hold()
									time.AfterFunc(10*ms-some(), []func(){a.Close, a.Wait, func() { _ = a.Fail(errDown) }}[random.IntN(3)])
									return fn(a)
								})
							default:
								_, _ = guard.CallIdempotent(ctx, r.Guard, fn)
							}
						})
					}
				})
			}
			callers.Wait()
			pass(time.Second)
			r.start(slots, after(ms, nil))
			pass(ms)
			r.is(guard.BreakerClosed)
			r.start(slots, after(ms, nil))
			equal(r, "capacity", r.Stats().InFlight, slots)
			pass(ms)
		})
		return !t.Failed()
	}, seeded(30))
	if err != nil {
		t.Error(err)
	}
}
