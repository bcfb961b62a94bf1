package guard_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestTheZeroPolicyHasTheDocumentedDefaults(t *testing.T) {
	want := guard.Policy{
		Timeout: 30 * time.Second, AttemptTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		MaxAttempts: 3, MaxReplayBytes: 1 << 20, MaxHosts: 10_000,
		Hedge: guard.Hedge{Share: 0.045, MinDelay: ms}, RateLimit: guard.RateLimit{MaxWait: time.Second},
		Backoff:  guard.Backoff{Base: 50 * ms, Max: 5 * time.Second},
		Budget:   guard.Budget{Ratio: 0.1, Floor: 10},
		Breaker:  guard.Breaker{Window: 10 * time.Second, MinCalls: 20, FailureRatio: 0.5, SlowRatio: 0.5, Cooldown: time.Second, MaxCooldown: 10 * time.Second, Probes: 3},
		Bulkhead: guard.Bulkhead{MaxConcurrent: 1024, MaxWait: 50 * ms},
	}
	g := must(guard.New(guard.Config{Name: "payments"}))
	if got := g.Policy(); !reflect.DeepEqual(got, want) || g.Name() != "payments" {
		t.Errorf("%s has %+v", g.Name(), got)
	}
}

func TestAnyOneSettingWorksAndItsPolicyCanBeSetAgain(t *testing.T) {
	for _, p := range []guard.Policy{
		{Timeout: 2 * time.Second}, {Timeout: 20 * ms}, {Timeout: guard.Unlimited}, {Timeout: math.MaxInt64},
		{AttemptTimeout: time.Minute}, {AttemptTimeout: guard.Unlimited},
		{Timeout: time.Second, AttemptTimeout: time.Second, MaxAttempts: 1},
		{Backoff: guard.Backoff{Base: time.Minute}}, {Backoff: guard.Backoff{Max: ms}},
		{Breaker: guard.Breaker{Cooldown: time.Minute}}, {Breaker: guard.Breaker{MaxCooldown: ms}},
		{Breaker: guard.Breaker{Window: math.MaxInt64}},
		{Bulkhead: guard.Bulkhead{MaxConcurrent: guard.Unlimited}},
	} {
		guarded(t, p, func(r *rig) {
			r.set(r.Policy())
			r.matches(r.try(after(15*ms, nil)), nil)
		})
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	for want, p := range map[string]guard.Policy{
		"Name Timeout AttemptTimeout IdleTimeout MaxAttempts MaxAttemptsByKind MaxReplayBytes MaxHosts": {
			Timeout: -2, AttemptTimeout: -2, IdleTimeout: -2, MaxAttempts: -2, MaxAttemptsByKind: map[fault.Kind]int{99: 1}, MaxReplayBytes: -1, MaxHosts: -1,
		},
		"Base Backoff.Max Jitter Ratio Floor MaxConcurrent MaxWait": {
			Backoff: guard.Backoff{Base: -1, Max: -1, Jitter: 9}, Budget: guard.Budget{Ratio: math.NaN(), Floor: -1}, Bulkhead: guard.Bulkhead{MaxConcurrent: -2, MaxWait: -1},
		},
		"Window MinCalls FailureRatio SlowAfter SlowRatio .Cooldown MaxCooldown Probes": {
			Breaker: guard.Breaker{Window: 1, MinCalls: -1, FailureRatio: 50, SlowAfter: -1, SlowRatio: -1, Cooldown: -1, MaxCooldown: -1, Probes: -1},
		},
		// Settings that switch each other off.
		"AttemptTimeout retry": {Timeout: 600 * ms, AttemptTimeout: 600 * ms},
		"SlowAfter never":      {Breaker: guard.Breaker{SlowAfter: time.Minute}},
		"MaxWait leaves":       {Bulkhead: guard.Bulkhead{MaxWait: time.Minute}},
		"Base exceeds":         {Backoff: guard.Backoff{Base: 2 * ms, Max: ms}},
		"Cooldown exceeds":     {Breaker: guard.Breaker{Cooldown: 2 * ms, MaxCooldown: ms}},
	} {
		_, err := guard.New(guard.Config{Policy: p})
		for word := range strings.FieldsSeq(want) {
			if !strings.Contains(err.Error(), word) {
				t.Errorf("no %q in: %v", word, err)
			}
		}
	}
}

func TestAReloadKeepsStateCountsAndProbes(t *testing.T) {
	guarded(t, once, func(r *rig) {
		_ = r.repeat(10, fail)
		r.set(guard.Policy{MaxAttempts: 1, Breaker: guard.Breaker{Disabled: true}})
		r.set(guard.Policy{MaxAttempts: 1, Breaker: guard.Breaker{MinCalls: 11}})
		_ = r.try(fail)
		r.set(once)
		r.is(guard.BreakerOpen)
		pass(time.Second)
		r.start(3, after(ms, nil))
		r.set(guard.Policy{})
		r.matches(r.try(succeed), guard.ErrBreakerOpen)
		pass(ms)
		r.is(guard.BreakerClosed)
	})
}

func TestACallKeepsThePolicyThatItBeganWith(t *testing.T) {
	guarded(t, guard.Policy{}, func(r *rig) {
		done := r.start(1, script(errDown, errDown, nil))
		r.set(once)
		equal(r, "a bad policy is refused", r.SetPolicy(guard.Policy{MaxHosts: -1}) != nil, true)
		r.matches(<-done, nil)
		r.matches(r.try(script(errDown, nil)), guard.ErrAttemptsSpent)
	})
}

func TestADisabledBreakerClosesAndEarlierCallsCannotOpenIt(t *testing.T) {
	disabled := guard.Policy{Breaker: guard.Breaker{Disabled: true}}
	guarded(t, once, func(r *rig) {
		r.open()
		r.set(disabled)
		r.is(guard.BreakerClosed)
		r.set(once)
		r.start(30, after(ms, errDown))
		r.set(disabled)
		pass(ms)
		r.is(guard.BreakerClosed)
	})
}

func TestAShorterWindowTakesEffectAtOnce(t *testing.T) {
	guarded(t, guard.Policy{Breaker: guard.Breaker{Window: time.Hour}}, func(r *rig) {
		r.matches(r.repeat(1000, succeed), nil)
		r.set(once)
		_ = r.repeat(120, after(100*ms, errDown))
		r.is(guard.BreakerOpen)
	})
}

func TestResizingTheBulkheadKeepsItsSlots(t *testing.T) {
	guarded(t, oneSlot, func(r *rig) {
		r.start(2, after(5*time.Second, nil))
		r.set(guard.Policy{})
		equal(r, "in flight", r.Stats().InFlight, 2)
		r.set(oneSlot)
		r.matches(r.try(succeed), guard.ErrBulkheadFull)
		pass(5 * time.Second)
	})
}
