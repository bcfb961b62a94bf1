package contract_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/staunch/staunch/contract"
)

func panicOf(fn func()) (value any) {
	defer func() { value = recover() }()
	fn()
	return nil
}

func grew(old, now int) bool { return now > old }

func TestABrokenContractPanicsWithItsPlace(t *testing.T) {
	_, file, line, _ := runtime.Caller(0)
	for i, c := range []struct {
		broken string
		check  func()
	}{
		{"precondition", func() { contract.Require(false, "it holds") }},
		{"postcondition", func() { contract.Ensure(false, "it holds") }},
		{"invariant", func() { contract.Invariant(false, "it holds") }},
		{"shared state", func() { contract.Corrupt("it holds") }},
		{"postcondition", func() { defer contract.Old(new(1)).Ensure(nil, grew, "it holds") }},
		{"postcondition", func() { defer contract.Old(new(1)).Ensure(new(error), grew, "it holds") }},
	} {
		v, ok := panicOf(c.check).(*contract.ViolationError)
		if !ok || v.Broken != c.broken || v.Corrupt != (c.broken == "shared state") || !strings.Contains(v.Place, t.Name()) ||
			!strings.HasSuffix(v.Place, fmt.Sprintf("(%s:%d)", file, line+5+i)) || v.Error() != "broken "+c.broken+": it holds, in "+v.Place {
			t.Errorf("case %d: got %#v", i, v)
		}
	}
}

func TestAPostconditionDeferredInALoopKnowsItsPlace(t *testing.T) {
	v, ok := panicOf(func() {
		for n := range 2 {
			defer contract.Old(&n).Ensure(nil, grew, "it grows") // such a defer is run by the runtime
		}
	}).(*contract.ViolationError)
	if !ok || !strings.Contains(v.Place, t.Name()) {
		t.Errorf("got %#v", v)
	}
}

func TestAFunctionThatDoesNotSucceedOwesNothing(t *testing.T) {
	failure := errors.New("failed")
	fail := func() (err error) {
		defer contract.Old(new(1)).Ensure(&err, grew, "it grows")
		return failure
	}
	if err := fail(); !errors.Is(err, failure) {
		t.Errorf("a failure became %v", err)
	}
	for _, holds := range []func(int, int) bool{grew, func(int, int) bool { return true }, func(int, int) bool { panic("second") }} {
		if got := panicOf(func() {
			defer contract.Old(new(1)).Ensure(nil, holds, "it grows")
			panic("first")
		}); got != "first" {
			t.Errorf("a panic became %v", got)
		}
	}
	exited := make(chan any)
	go func() {
		defer func() { exited <- recover() }()
		defer contract.Old(new(1)).Ensure(nil, grew, "it grows")
		runtime.Goexit()
	}()
	if got := <-exited; got != nil {
		t.Errorf("Goexit became %v", got)
	}
}

func addTo(n, step int) (sum int, err error) {
	contract.Require(step > 0, "the step is positive")
	defer contract.Old(&n).Ensure(&err, func(old, now int) bool { return now == old+step }, "n grows by the step")
	n += step
	contract.Invariant(n > 0, "n is positive")
	contract.Ensure(n >= step, "the sum includes the step")
	return n, nil
}

func TestContractsThatHoldAllocateNothing(t *testing.T) {
	account := &Account{balance: 1 << 30}
	joined := fmt.Errorf("load: %w", errors.Join(ErrNotFound, &QuotaError{}))
	for name, check := range map[string]func() error{
		"local variable": func() error { _, err := addTo(1000, 7); return err },
		"field":          func() error { return account.Withdraw(1) },
		"no error":       func() error { return storeErrors.Enforce("Put", nil) },
		"declared error": func() error { return everything.Enforce("Put", joined) },
	} {
		if n := testing.AllocsPerRun(100, func() { _ = check() }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}
