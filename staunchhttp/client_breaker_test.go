package staunchhttp_test

import (
	"context"
	"testing"
	"time"

	"github.com/staunch/staunch/chaos"
	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/guard"
)

func TestTwenty500sOpenAHostsBreakerUntilItRecovers(t *testing.T) {
	dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
		d.script.Set(chaos.Status(500).Forever())
		var err error
		for range 25 {
			_, err = d.post()
		}
		clientWant(t, "calls", d.script.Calls(), 20)
		clientWantError(t, err, guard.ErrBreakerOpen)
		clientWantVerdict(t, err, "dependency_unavailable", fault.CallNotApplied)

		d.script.Set()
		_, err = clientCall(d.Client, clientRequest(t, "GET", "http://other.invalid", nil))
		clientWantError(t, err, nil)

		time.Sleep(time.Second)
		for range 3 {
			_, err = d.post()
			clientWantError(t, err, nil)
		}
		clientWant(t, "state", d.guard.Stats().State, guard.BreakerClosed)
	})
}

func TestOnlyTheDependencysOwnTroubleOpensItsBreaker(t *testing.T) {
	for name, row := range map[string]struct {
		answer           chaos.Fault
		deadline, hangUp time.Duration
		want             guard.State
	}{
		"404":                     {chaos.Status(404), time.Hour, time.Hour, guard.BreakerClosed},
		"cancelled":               {chaos.Hang(), time.Hour, 10 * time.Millisecond, guard.BreakerClosed},
		"1 ms deadline":           {chaos.Hang(), time.Millisecond, time.Hour, guard.BreakerClosed},
		"hung, callers give up":   {chaos.Hang(), time.Second, time.Hour, guard.BreakerOpen},
		"bodies that are cut off": {chaos.CutBody(1), time.Hour, time.Hour, guard.BreakerOpen},
	} {
		t.Run(name, func(t *testing.T) {
			dependencyTestBoth(t, guard.Policy{}, func(t *testing.T, d *dependency) {
				d.script.Set(row.answer.Forever())
				for range 40 {
					ctx, cancel := context.WithTimeout(t.Context(), row.deadline)
					timer := time.AfterFunc(row.hangUp, cancel)
					_, err := clientCall(d.Client, d.request("POST", "/", nil).WithContext(ctx))
					clientWant(t, "failed", err != nil, true)
					timer.Stop()
					cancel()
				}
				clientWant(t, "state", d.guard.Stats().State, row.want)
				clientWant(t, "failures counted", d.failures() > 0, row.want == guard.BreakerOpen)
			})
		})
	}
}
