package fault_test

import (
	"errors"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
)

func TestMarksAmendTheVerdict(t *testing.T) {
	seal := func(err error) error { return &mark.Mark{Cause: err, Effect: mark.Seal} }
	rejection := &mark.Mark{Code: mark.DependencyUnavailable, Rejection: true, Uncounted: true, RetriesSpent: true}
	cases{
		"transient unknown":      {fault.Transient(errStrange), "unavailable failure transient"},
		"transient outcome":      {fault.Transient(errMissing), "missing outcome transient"},
		"transient bug":          {fault.Transient(errCorrupt), "corrupt bug"},
		"transient joined panic": {fault.Transient(errors.Join(errStrange, errPanic, errStrange)), unmapped},
		"permanent":              {fault.Permanent(fault.RetryAfter(errDown, time.Second)), "down failure"},
		"the outer one wins":     {fault.Transient(fault.Permanent(errDown)), "down failure transient"},
		"the longer wait wins":   {fault.RetryAfter(fault.RetryAfter(errDown, time.Minute), -1), "down failure transient 1m0s"},
		"not applied":            {fault.NotApplied(errMissing), "missing outcome work-not-applied"},
		"first call refused":     {fault.FirstCall(errRefused), "network_failure failure transient work-not-applied"},
		"first call reset":       {fault.FirstCall(errReset), "network_failure failure transient"},
		"a unit's own word":      {seal(fault.NotApplied(errMissing)), "missing outcome call-not-applied"},
		"one call of a unit":     {fault.FirstCall(seal(errRefused)), "network_failure failure transient"},
		"a renamed rejection":    {both(errDown, rejection), "down failure transient spent uncounted rejection"},
		"a rejection and more":   {errors.Join(rejection, errDown), "dependency_unavailable failure transient spent"},
	}.run(t, t.Context())
}

func TestMarksKeepTheCause(t *testing.T) {
	wait := func(err error) error { return fault.RetryAfter(err, time.Second) }
	for i, apply := range []func(error) error{fault.Transient, fault.Permanent, fault.NotApplied, fault.FirstCall, wait} {
		if err := apply(errDown); !errors.Is(err, errDown) || err.Error() != errDown.Error() || apply(nil) != nil {
			t.Errorf("mark %d: got %v, and %v for nil", i, err, apply(nil))
		}
	}
}
