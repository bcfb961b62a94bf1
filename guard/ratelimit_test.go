package guard_test

import (
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func paced(perSecond float64, burst int) guard.Policy {
	return guard.Policy{RateLimit: guard.RateLimit{PerSecond: perSecond, Burst: burst}}
}

func TestAfterABurstAttemptsWaitTheirTurn(t *testing.T) {
	guarded(t, paced(10, 0), func(r *rig) {
		start := time.Now()
		r.matches(r.repeat(10, succeed), nil)
		equal(r, "the burst took", time.Since(start), 0)
		r.matches(r.repeat(10, script(errBusy, nil)), nil)
		equal(r, "ten more and a retry took", time.Since(start), 1100*ms)
	})
}

func TestATurnThatIsTooFarOffIsRefusedAtOnce(t *testing.T) {
	guarded(t, paced(2, 1), func(r *rig) {
		r.start(3, succeed) // the last waits exactly MaxWait
		start := time.Now()
		err := r.try(succeed)
		r.matches(err, guard.ErrRateLimited)
		v := r.verdict(err)
		equal(r, "wait asked for", v.RetryAfter, 1500*ms)
		equal(r, "not applied", v.Rejection && v.Effect == fault.CallNotApplied, true)
		pass(time.Second)
		_, err = guard.Call(r.within(500*ms), r.Guard, succeed)
		r.matches(err, guard.ErrRateLimited)
		r.matches(r.try(succeed), nil)
		equal(r, "refusals took no turn", time.Since(start), 1500*ms)
		equal(r, "calls that the breaker saw", r.Stats().Hosts[""], guard.HostStats{Calls: 4})
	})
}

func TestACallerMayLeaveWhileWaitingItsTurn(t *testing.T) {
	guarded(t, paced(1, 1), func(r *rig) {
		r.matches(r.try(succeed), nil)
		runs, err := guard.Call(r.hangingUpAfter(ms), r.Guard, succeed)
		r.matches(err, errHungUp)
		equal(r, "runs", runs, 0)
	})
}

func TestARetryThatIsRateLimitedKeepsItsFailure(t *testing.T) {
	guarded(t, paced(0.1, 1), func(r *rig) {
		err := r.try(fail)
		r.matches(err, guard.ErrRateLimited, errDown)
		equal(r, "effect", r.verdict(err).Effect, fault.MayHaveApplied)
	})
}

func TestANewRateAppliesAtOnceAndAReloadGivesNoTurns(t *testing.T) {
	guarded(t, paced(0.001, 5), func(r *rig) {
		r.matches(r.repeat(5, succeed), nil)
		r.set(paced(0.001, 5))
		r.matches(r.try(succeed), guard.ErrRateLimited)
		r.set(paced(100, 1))
		start := time.Now()
		r.matches(r.try(succeed), nil)
		r.set(guard.Policy{})
		r.matches(r.repeat(100, succeed), nil)
		equal(r, "took", time.Since(start), 10*ms)
	})
}
