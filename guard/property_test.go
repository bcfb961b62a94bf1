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

	"github.com/staunch/staunch/fault"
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

func TestARaceLosesNoSlotProbeResponseOrPanic(t *testing.T) {
	const slots = 6
	p := guard.Policy{
		AttemptTimeout: 8 * ms, Backoff: guard.Backoff{Base: ms}, Budget: guard.Budget{Ratio: guard.Unlimited},
		Hedge: guard.Hedge{Enabled: true, Share: 0.5}, RateLimit: guard.RateLimit{PerSecond: 1000, Burst: slots, MaxWait: 2 * ms},
		Bulkhead: guard.Bulkhead{MaxConcurrent: slots, MaxWait: 3 * ms},
		Breaker:  guard.Breaker{MinCalls: 4, FailureRatio: 0.3, Cooldown: 2 * ms, MaxCooldown: 8 * ms, Probes: slots},
	}
	var hedges atomic.Int32
	err := quick.Check(func(seed uint64) bool {
		guarded(t, p, func(r *rig) {
			r.hear = func(_ context.Context, e observe.Event) {
				if e.Hedge {
					hedges.Add(1)
				}
			}
			var unfreed, unreported atomic.Int32
			// call plans its attempts first, since they may run at once.
			call := func(random *rand.Rand) error {
				some := func() time.Duration { return time.Duration(random.IntN(10)) * ms }
				var plan []work
				for range 3 {
					deaf, panics := some()/3/ms*ms, random.IntN(15) == 0
					end := after(some(), []error{nil, nil, nil, errDown, errNotFound}[random.IntN(5)])
					plan = append(plan, func(ctx context.Context) (int, error) {
						_, err := end(ctx)
						if time.Sleep(deaf); panics {
							unreported.Add(1)
							panic("boom")
						}
						return 0, err
					})
				}
				fn := inTurn(append(plan, func(context.Context) (int, error) { r.Error("a fourth attempt"); return 0, nil })...)
				ctx := r.hangingUpAfter(4 * some())
				if random.IntN(2) == 0 {
					_, err := guard.CallSafe(ctx, r.Guard, fn)
					return err
				}
				free, err := guard.Open(ctx, r.Guard, guard.Exchange{Safe: true}, func(a *guard.Attempt) (func(), error) {
					_, err := fn(a)
					unfreed.Add(1)
					free := sync.OnceFunc(func() { a.Close(); unfreed.Add(-1) })
					a.Hold()
					a.OnDiscard(free)
					return free, err
				})
				if free != nil {
					free()
				}
				return err
			}
			var callers sync.WaitGroup
			for caller := range uint64(5) {
				random := rand.New(rand.NewPCG(seed, caller))
				callers.Go(func() {
					for range 60 {
						time.Sleep(time.Duration(random.IntN(5)) * ms)
						if _, panicked := errors.AsType[*fault.PanicError](call(random)); panicked {
							unreported.Add(-1)
						}
					}
				})
			}
			callers.Wait()
			pass(3 * ms) // no timeout has had the time to clean up
			equal(r, "slots held", r.Stats().InFlight, 0)
			equal(r, "responses not freed", unfreed.Load(), 0)
			equal(r, "panics logged", len(r.log.Where("level", "ERROR")), int(unreported.Load()))
			pass(time.Second)
			r.start(slots, after(ms, nil))
			pass(ms)
			r.is(guard.BreakerClosed)
		})
		return !t.Failed()
	}, seeded(30))
	if err != nil || hedges.Load() < 300 {
		t.Errorf("after %d hedges: %v", hedges.Load(), err)
	}
}
