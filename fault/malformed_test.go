package fault_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/staunch/staunch/fault"
)

type loopError struct{ causes []error }

func (*loopError) Error() string     { return "loop" }
func (e *loopError) Unwrap() []error { return e.causes }

func TestMalformedErrorsAreBugs(t *testing.T) {
	chain := &fundsError{}
	chain.cause = chain
	tree := &loopError{}
	tree.causes = []error{tree, tree, errMissing}
	nested := func(depth int) error {
		err := errMissing
		for range depth - 1 {
			err = fault.Permanent(err)
		}
		return err
	}
	cases{
		"cyclic tree":              {tree, unmapped},
		"cyclic, but catalogued":   {chain, "funds outcome"},
		"a bug after the limit":    {errors.Join(chain, errCorrupt), unmapped},
		"at the limit":             {nested(1000), "missing outcome"},
		"past the limit":           {nested(1001), unmapped},
		"very deep":                {nested(100_000), unmapped},
		"very wide":                {errors.Join(slices.Repeat([]error{errMissing}, 5000)...), unmapped},
		"typed nil":                {(*fundsError)(nil), unmapped},
		"typed nil answer":         {errors.Join(errMissing, (*fault.AnswerError)(nil)), unmapped},
		"uncomparable":             {askingError{listError{errDown}}, "down failure transient"},
		"a panic with a known one": {errPanic, "internal bug uncounted"},
	}.run(t, t.Context())
}

func TestARuleThatPanicsGivesABug(t *testing.T) {
	c := mustCatalog(fault.As(fault.Entry{Code: "funds", Kind: fault.NotFound}, func(*fundsError) fault.Detail { panic("oops") }))
	if got := brief(c.Classify(t.Context(), &fundsError{})); got != unmapped {
		t.Errorf("got %q", got)
	}
}
