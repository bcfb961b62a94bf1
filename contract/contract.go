package contract

import (
	"fmt"
	"runtime"
	"strings"
)

// ViolationError is the value that a broken contract panics with.
type ViolationError struct {
	// Broken is "precondition", "postcondition", "invariant", "declared errors"
	// or "shared state".
	Broken string
	// Condition is what should have held.
	Condition string
	// Place is the function, file and line of the check.
	Place string
	// Corrupt says that the process must not go on.
	Corrupt bool
}

func (v *ViolationError) Error() string {
	return fmt.Sprintf("broken %s: %s, in %s", v.Broken, v.Condition, v.Place)
}

// Require checks what a function's caller owes it.
func Require(holds bool, condition string) {
	if !holds {
		panic(violation("precondition", condition))
	}
}

// Ensure checks what a function owes its caller.
func Ensure(holds bool, condition string) {
	if !holds {
		panic(violation("postcondition", condition))
	}
}

// Invariant checks what is true of a value between any two operations on it.
func Invariant(holds bool, condition string) {
	if !holds {
		panic(violation("invariant", condition))
	}
}

// Corrupt says that state shared by the whole process can no longer be trusted.
// It panics; the boundary that recovers takes no more work, and its service
// drains and exits with status 1.
func Corrupt(reason string) {
	v := violation("shared state", reason)
	v.Corrupt = true
	panic(v)
}

// Snapshot is a variable, and the value that it had.
type Snapshot[T any] struct {
	variable *T
	old      T
}

// Old keeps a shallow copy of a variable, for a postcondition that compares.
func Old[T any](variable *T) Snapshot[T] { return Snapshot[T]{variable, *variable} }

// Ensure checks how the variable has changed. Defer it directly, with the address
// of the function's error result, or nil if it has none: a function that fails or
// panics owes nothing.
func (s Snapshot[T]) Ensure(result *error, holds func(old, now T) bool, condition string) {
	// First, since on a half-changed value holds might panic too, and hide this one.
	if earlier := recover(); earlier != nil {
		panic(earlier)
	}
	if result != nil && *result != nil || holds(s.old, *s.variable) || caller().Function == "runtime.Goexit" {
		return
	}
	panic(violation("postcondition", condition))
}

func violation(broken, condition string) *ViolationError {
	at := caller()
	return &ViolationError{Broken: broken, Condition: condition, Place: fmt.Sprintf("%s (%s:%d)", at.Function, at.File, at.Line)}
}

// caller finds the nearest one outside this package.
func caller() runtime.Frame {
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	frame, more := frames.Next()
	ours := strings.TrimSuffix(frame.Function, "caller")
	for more && strings.HasPrefix(frame.Function, ours) {
		frame, more = frames.Next()
	}
	return frame
}
