package fault_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/staunch/staunch/fault"
)

// listError is a multi-error from before errors.Join, which cannot be compared.
type listError []error

func (l listError) Error() string        { return fmt.Sprint([]error(l)) }
func (l listError) Errors() []error      { return l }
func (l listError) Is(target error) bool { return errors.Is(errors.Join(l...), target) }
func (l listError) As(target any) bool   { return errors.As(errors.Join(l...), target) }

// askingError is a wrapper whose Is only asks its cause.
type askingError struct{ error }

func (e askingError) Unwrap() error        { return e.error }
func (e askingError) Is(target error) bool { return errors.Is(e.error, target) }

// claimingError translates with an Is method.
type claimingError struct{ error }

func (e claimingError) Unwrap() error      { return e.error }
func (claimingError) Is(target error) bool { return target == errDeclined }

func TestTheGravestPartOfAJoinWins(t *testing.T) {
	cases{
		"bug over outcome":      {errors.Join(errMissing, errStrange), unmapped},
		"failure over outcome":  {errors.Join(errMissing, errReset), "network_failure failure"},
		"bug over failure":      {errors.Join(errDown, errCorrupt), "corrupt bug"},
		"first among equals":    {errors.Join(errDeclined, errMissing), "declined outcome"},
		"all parts transient":   {errors.Join(errBusy, fault.RetryAfter(errDown, time.Second)), "down failure transient 1s"},
		"unmapped stays seen":   {errors.Join(errCorrupt, errStrange), "corrupt bug unmapped"},
		"unknown is sticky":     {errors.Join(errRefused, errReset), "network_failure failure transient"},
		"no part applied":       {errors.Join(errRefused, fault.NotApplied(errDown)), "network_failure failure transient call-not-applied"},
		"an older multi-error":  {listError{errMissing, errStrange}, unmapped},
		"the same, with a type": {listError{&fundsError{}, errCorrupt}, "corrupt bug"},
		"under a delegating Is": {askingError{errors.Join(errMissing, errStrange)}, unmapped},
		"empty":                 {listError{nil}, unmapped},
	}.run(t, t.Context())
	cases{
		"outcome over cancellation": {errors.Join(context.Canceled, errBusy), "busy outcome transient"},
		"bug over cancellation":     {listError{context.Canceled, errStrange}, unmapped},
	}.run(t, cancelled())
}

func TestATranslationBeatsItsCause(t *testing.T) {
	cases{
		"name first":            {both(errDeclined, errStrange), "declined outcome"},
		"name last":             {both(errReset, errDeclined), "declined outcome"},
		"the first of two":      {both(errDeclined, errMissing), "declined outcome"},
		"the outer of two":      {askingError{both(errDeclined, wrap(errMissing))}, "declined outcome"},
		"by a type":             {&fundsError{cause: errDown}, "funds outcome"},
		"by an Is method":       {claimingError{errDown}, "declined outcome"},
		"keeps the facts":       {both(errDown, fault.RetryAfter(errRefused, time.Second)), "down failure transient 1s call-not-applied"},
		"and its own cause's":   {both(&fundsError{cause: errReset}, errRefused), "funds outcome"},
		"not if it is wrapped":  {both(wrap(errMissing), errReset), "network_failure failure"},
		"not if no rule has it": {both(errStrange, errReset), unmapped},
	}.run(t, t.Context())
}

func TestACatchAllFailureDoesNotBlameUsForACallerWhoLeft(t *testing.T) {
	cases{
		"failure": {both(errDown, wrap(context.Canceled)), "cancelled cancelled uncounted"},
		"bug":     {both(errCorrupt, context.Canceled), "corrupt bug"},
	}.run(t, cancelled())
}
