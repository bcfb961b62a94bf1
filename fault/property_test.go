package fault_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/staunch/staunch/fault"
)

func randomTree(r *rand.Rand, depth int) error {
	leaves := []error{
		errMissing, errDeclined, errBusy, errDown, errCorrupt, errStrange, errPanic, errRefused, errReset,
		context.Canceled, context.DeadlineExceeded, invalid("name"), &fundsError{available: "3"},
		&fault.AnswerError{Status: 404, Code: "PRIVATE", Message: "PRIVATE", Data: map[string]string{"a": "PRIVATE"}},
		&fault.AnswerError{Status: 500, Transient: true, Fields: fault.Fields{{Path: "PRIVATE"}}},
	}
	if depth == 0 || r.IntN(5) == 0 {
		return leaves[r.IntN(len(leaves))]
	}
	a := randomTree(r, depth-1)
	switch r.IntN(6) {
	case 0:
		return errors.Join(a, randomTree(r, depth-1))
	case 1:
		return listError{a, randomTree(r, depth-1)}
	case 2:
		return both(a, randomTree(r, depth-1))
	case 3:
		return &fundsError{cause: a}
	default:
		marks := []func(error) error{wrap, fault.Transient, fault.Permanent, fault.NotApplied, fault.FirstCall}
		return marks[r.IntN(len(marks))](a)
	}
}

func TestPropertiesOfRandomTrees(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 5000 {
		ctx := []context.Context{t.Context(), cancelled()}[i%2]
		a, b := randomTree(r, 4), randomTree(r, 4)
		va, vb := catalog.Classify(ctx, a), catalog.Classify(ctx, b)
		require := func(ok bool, property string) {
			t.Helper()
			if !ok {
				t.Fatalf("tree %d: %s\n%q: %+v\n%q: %+v", i, property, a, va, b, vb)
			}
		}
		require(va.Class != fault.Success && va.Code != "" && va.Message != "" && va.Status >= 400, "an error has a public view")
		require(!strings.Contains(fmt.Sprint(va), "PRIVATE"), "no error text is public")
		require(!va.Transient || va.Class == fault.Outcome || va.Class == fault.Failure, "a bug is not transient")
		require(reflect.DeepEqual(va, catalog.Classify(ctx, wrap(a))), "wrapping changes nothing")
		for _, joined := range []error{errors.Join(a, b), listError{b, a}, askingError{errors.Join(b, a)}} {
			v := catalog.Classify(ctx, joined)
			require(v.Class == max(va.Class, vb.Class), "a join is as grave as its gravest part")
			require(v.Effect == min(va.Effect, vb.Effect), "unknown is sticky")
			require(v.Unmapped == (va.Unmapped || vb.Unmapped), "an unmapped part is flagged")
		}
	}
}
