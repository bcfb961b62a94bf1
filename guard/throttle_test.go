package guard_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
	"github.com/staunch/staunch/internal/scope"
)

func refusal(status int, kind fault.Kind, code string) error {
	return &fault.AnswerError{Status: status, Kind: kind, Code: code, Transient: true, Refused: true}
}

var errShed = refusal(503, fault.Unavailable, "overloaded")

// accepting is a host that takes so many calls a second, and sheds the rest.
func accepting(perSecond int) work {
	var next time.Time
	return func(context.Context) (int, error) {
		if now := time.Now(); now.Before(next) {
			return 0, errShed
		} else if next.Before(now.Add(-20 * ms)) {
			next = now
		}
		next = next.Add(time.Second / time.Duration(perSecond))
		return 0, nil
	}
}

type offered struct{ calls, throttled, succeeded int }

// offer makes calls at a steady rate.
func offer(perSecond int, span time.Duration, call func() error) (o offered) {
	for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(time.Second / time.Duration(perSecond)) {
		o.calls++
		if err := call(); err == nil {
			o.succeeded++
		} else if errors.Is(err, guard.ErrThrottled) {
			o.throttled++
		}
	}
	return o
}

func (r *rig) calling(fn work) func() error { return func() error { return r.try(fn) } }

func (r *rig) between(what string, got, low, high int) {
	r.Helper()
	if got < low || got > high {
		r.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

func TestAHostThatShedsIsSentAboutTwiceWhatItAccepts(t *testing.T) {
	guarded(t, once, func(r *rig) {
		call := r.calling(accepting(100))
		offer(1000, 2*time.Second, call)
		o := offer(1000, 10*time.Second, call)
		r.between("sent", o.calls-o.throttled, 1500, 2700)
		r.between("succeeded", o.succeeded, 900, 1010)
		r.is(guard.BreakerClosed)
		equal(r, "failures", r.failures(), 0)
	})
}

func TestAThrottledCallIsARejectionThatWasNotApplied(t *testing.T) {
	guarded(t, once, func(r *rig) {
		offer(1000, time.Second, r.calling(script(errShed)))
		var err error
		for i := 0; i < 100 && !errors.Is(err, guard.ErrThrottled); i++ {
			err = r.try(script(errShed))
		}
		v := r.verdict(err)
		equal(r, "verdict", fmt.Sprint(v.Class, v.Rejection, v.Effect, v.Health), fmt.Sprint(fault.Failure, true, fault.CallNotApplied, fault.Uncounted))
	})
}

func TestOnlySustainedSheddingIsThrottled(t *testing.T) {
	for name, c := range map[string]struct {
		host       work
		noThrottle bool
	}{
		"a third shed":       {host: accepting(667)},
		"a few refusals":     {host: script(errShed, errShed, errShed, errShed, errShed, errShed, errShed, errShed, nil)},
		"a rate limit":       {host: script(errShed, refusal(429, fault.ResourceExhausted, "rate_limited"))},
		"too short deadline": {host: script(errShed, refusal(503, fault.Unavailable, "deadline_too_short"))},
		"a stalled route":    {host: script(errShed, refusal(503, fault.Unavailable, "route_stalled"))},
		"failures":           {host: script(errShed, errDown)},
		"switched off":       {script(errShed), true},
	} {
		t.Run(name, func(t *testing.T) {
			guarded(t, guard.Policy{MaxAttempts: 1, NoThrottle: c.noThrottle, Breaker: guard.Breaker{Disabled: true}}, func(r *rig) {
				equal(r, "throttled", offer(1000, 3*time.Second, r.calling(c.host)).throttled, 0)
			})
		})
	}
}

func TestEachCriticalityAndHostIsThrottledApart(t *testing.T) {
	guarded(t, once, func(r *rig) {
		low := scope.WithCriticality(r.Context(), -2)
		o := offer(1000, 2*time.Second, func() error {
			r.matches(r.try(succeed), nil)
			must(guard.Send(low, r.Guard, guard.Exchange{Host: "other"}, succeed))
			_, err := guard.Call(low, r.Guard, script(errShed))
			return err
		})
		r.between("throttled", o.throttled, 1600, 1900)
	})
}

func TestThrottlingEndsSoonAfterTheShedding(t *testing.T) {
	for _, perSecond := range []int{10, 30, 100, 1000} {
		t.Run(fmt.Sprint(perSecond), func(t *testing.T) {
			guarded(t, once, func(r *rig) {
				offer(perSecond, 10*time.Second, r.calling(script(errShed)))
				offer(perSecond, 300*ms, r.calling(succeed))
				equal(r, "throttled", offer(perSecond, 11*time.Second, r.calling(succeed)).throttled, 0)
			})
		})
	}
}

func TestStreamsAreThrottledByTheShareThatIsShed(t *testing.T) {
	for accepted, want := range map[int][2]int{800: {0, 0}, 100: {1900, 2600}} {
		guarded(t, once, func(r *rig) {
			host := accepting(accepted)
			o := offer(1000, 3*time.Second, func() error {
				a, err := guard.Open(r.Context(), r.Guard, guard.Exchange{Stream: true}, startStream)
				if err != nil {
					return err
				}
				defer a.Close()
				if _, err = host(a); err != nil {
					_, err = guard.Reopen(a, err, startStream)
				} else {
					a.Commit()
				}
				return err
			})
			r.between("throttled", o.throttled, want[0], want[1])
		})
	}
}
