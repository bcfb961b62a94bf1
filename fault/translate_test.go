package fault_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
)

func TestTranslateGivesTheSentinelsMeaningWhateverTheWording(t *testing.T) {
	cases{
		"unmapped cause":   {fault.Translate(errStrange, errMissing), "missing outcome"},
		"listing words":    {wrap(fault.Translate(errors.New("rollback; and after"), errDeclined)), "declined outcome"},
		"wrapped sentinel": {fault.Translate(errDown, wrap(errMissing)), "missing outcome"},
		"unknown sentinel": {fault.Translate(errMissing, errStrange), unmapped},
		"keeps the facts":  {fault.Translate(fault.RetryAfter(errRefused, time.Second), errDown), "down failure transient 1s call-not-applied"},
		"stays permanent":  {fault.Translate(fault.Permanent(errReset), errDown), "down failure"},
		"no sentinel":      {fault.Translate(errMissing, nil), "missing outcome"},
	}.run(t, t.Context())
	cases{"caller left": {fault.Translate(context.Canceled, errDown), "cancelled cancelled uncounted"}}.run(t, cancelled())
}

func TestTranslateReadsAndMatchesBoth(t *testing.T) {
	err := fault.Translate(errStrange, errMissing)
	if err.Error() != errMissing.Error()+": "+errStrange.Error() || !errors.Is(err, errStrange) || !errors.Is(err, errMissing) {
		t.Errorf("got %v", err)
	}
	if err := fault.Translate(nil, errMissing); err != nil {
		t.Errorf("a success became %v", err)
	}
}

func TestTranslateKeepsTheFieldsOfBoth(t *testing.T) {
	own, causes := fault.Fields{{Path: "a"}}, fault.Fields{{Path: "b"}}
	if got := classify(fault.Translate(causes.Err(), own.Err())).Fields; !slices.Equal(got, slices.Concat(own, causes)) {
		t.Errorf("got %v", got)
	}
}
